"""Numbers that Python computed before tracing began.

A short decimal or a simple fraction is taken at its word. Any other float has an unknown history, and its digits
do not tell how many of them are right. So it gets a slack, which depends on its size alone: the share of it that
rounding may have made. No violation counts that moving the constants within their slack could explain.
"""

import math
from fractions import Fraction
from typing import Any

import numpy as np

from regretcheck.bounds.formula import simple_fraction
from regretcheck.verification.graph.arrays import broadcast, table
from regretcheck.verification.graph.entrywise import array
from regretcheck.verification.graph.nodes import Node, Tape, Untraceable
from regretcheck.verification.graph.slack import FLOAT64_RESIDUE, slack

SHORT = 7  # digits. A computed float is so short by chance once in 10^9
MAX_RECIPROCAL = 10**5  # 1/n is simple up to here. Smaller powers of two are what cancellation leaves in float32
TABLE_ROUNDINGS = 4  # in units of a table's own type, and on the scale of its largest entry


def constants(tape: Tape, value: Any) -> Node:
    """A number or a table from Python code."""
    if getattr(getattr(value, "dtype", np.dtype(float)), "kind", "?") not in "fiub":
        raise Untraceable(f"random or complex values, here of type {value.dtype}, have no rigorous rule")
    numbers = np.asarray(value)
    if numbers.dtype == np.float16:
        raise Untraceable("values of type float16 have no rigorous rule")
    if not numbers.size:
        return broadcast(tape.zero, numbers.shape)
    if numbers.dtype.kind != "f":
        return table(array(np.frompyfunc(tape.constant, 1, 1)(numbers)))
    largest = float(np.abs(numbers[np.isfinite(numbers)]).max(initial=0))
    table_error = TABLE_ROUNDINGS * float(np.finfo(numbers.dtype).eps) * largest

    def read(x: float) -> Node:
        exact = _as_written(x) if math.isfinite(x) else x
        if exact is not None:
            return tape.constant(exact)
        return tape.rounded(x, min(1.0, max(slack(x, FLOAT64_RESIDUE), table_error / abs(x))))

    return table(array(np.frompyfunc(read, 1, 1)(numbers)))


def _as_written(x: float) -> Fraction | None:
    if (fraction := simple_fraction(x, SHORT)) is not None:
        return fraction
    if 1 / MAX_RECIPROCAL <= abs(x) < 1 and 1 / (n := round(1 / x)) == x:
        return Fraction(1, n)
    return None
