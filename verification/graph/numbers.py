"""The values that a constant can have: exact rationals, and what is no real number."""

import math
import operator
from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

from .ops import Op

ZERO, ONE = fmpq(0), fmpq(1)


class Special(Enum):
    """Values that are not real numbers."""

    INFINITY = math.inf
    MINUS_INFINITY = -math.inf
    UNDEFINED = "undefined"  # as 0/0 is
    # Floats give something here and the reals do not, as for a comparison with NaN. It is as undefined as 0/0,
    # but code that asks whether it is NaN gets no answer.
    INDETERMINATE = "indeterminate"
    UNKNOWN = "unknown"  # at this precision


NO_VALUE = (Special.UNDEFINED, Special.INDETERMINATE)


def truth(fact: bool) -> fmpq:
    return ONE if fact else ZERO


# The operations that take rationals to rationals. DIV is not defined at 0.
RATIONAL: dict[Op, Callable[..., Any]] = {
    Op.ADD: operator.add,
    Op.SUB: operator.sub,
    Op.MUL: operator.mul,
    Op.DIV: operator.truediv,
    Op.NEG: operator.neg,
    Op.ABS: abs,
    Op.SQUARE: lambda a: a * a,
    Op.FLOOR: lambda a: fmpq(a.floor()),
    Op.MAX: max,
    Op.MIN: min,
    Op.LT: lambda a, b: truth(a < b),
    Op.LE: lambda a, b: truth(a <= b),
    Op.EQ: lambda a, b: truth(a == b),
    Op.AND: operator.mul,
    Op.ISNAN: lambda a: ZERO,
    Op.MID: lambda a: a,
}


def rational(x: Any) -> fmpq:
    """flint rejects Fraction, so go by numerator and denominator."""
    if isinstance(x, fmpq):
        return x
    exact = x if isinstance(x, Fraction | int) else Fraction(x.item() if isinstance(x, np.generic) else x)
    return fmpq(exact.numerator, exact.denominator)


def exactly(x: Any) -> fmpq | Special:
    """A float means the very number that it holds."""
    if isinstance(x, float) and not math.isfinite(x):
        return Special.UNDEFINED if math.isnan(x) else Special(x)
    return x if isinstance(x, Special) else rational(x)
