"""JAX's entrywise primitives, each as the function of real numbers that it approximates."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np

from regretcheck.algorithms import primitives
from regretcheck.verification.graph.entrywise import choose, each, quotient, select, sign
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.ops import FUNCTIONS, Op

from .inverses import INVERSES, odd

LOG10_E = 0.4342944819032518  # JAX's log10 multiplies the natural logarithm by this

exp, expm1, log, log1p, sqrt, floor = (
    partial(each, op) for op in (Op.EXP, Op.EXPM1, Op.LOG, Op.LOG1P, Op.SQRT, Op.FLOOR)
)
less, equal, isnan, atan = (partial(each, op) for op in (Op.LT, Op.EQ, Op.ISNAN, Op.ATAN))


def truncated(x: Node) -> Node:
    return select(less(x, 0), -floor(-x), floor(x))


def remainder(a: Node, b: Node) -> Node:
    times = truncated(a / b)
    return select(equal(times, 0), a, a - b * times)  # b may be infinite


def wrapped(x: Node, dtype: np.dtype) -> Node:
    """An integer, brought into the range of its type."""
    least, count = int(np.iinfo(dtype).min), 256**dtype.itemsize
    return x - count * floor((x - least) / count)


def converted(x: Node, source: np.dtype, target: np.dtype) -> Node:
    if target.kind == "b" and source.kind != "b":
        return 1 - equal(x, 0)
    if source.kind == "f" and target.kind in "iu":  # where the number does not fit, the machine decides
        below, above = (-1, 256**target.itemsize) if target.kind == "u" else (-math.inf, math.inf)
        return select(each(Op.AND, less(below, x), less(x, above)), truncated(x), Special.INDETERMINATE)
    return wrapped(x, target) if (source.kind, target.kind) == ("u", "i") else x


def _equal(a: Node, b: Node) -> Node:
    """x == x and x == inf are how JAX asks what kind of float x is, so they have an answer for NaN."""
    if a is b:
        return 1 - isnan(a)
    if b.core.value in (Special.INFINITY, Special.MINUS_INFINITY):
        return select(isnan(a), 0, equal(a, b))
    return equal(a, b)


def _times(a: Node, b: Node) -> Node:
    return _in_base(a, 10) if b.core.op is Op.ROUNDED and b.core.value[0] == LOG10_E else a * b


def _in_base(logarithm: Node, base: int) -> Node:
    return quotient(logarithm, logarithm.tape.apply(Op.LOG, base))


def _atan2(y: Node, x: Node) -> Node:
    """Zero has no sign here, so the negative axis has the angle pi."""
    pi = 4 * atan(x.tape.one)
    flat = atan(y / x) + select(less(x, 0), odd(y, pi), 0)
    steep = odd(y, pi) / 2 - atan(x / y)
    return select(less(abs(y), abs(x)), flat, select(equal(y, 0), 0, steep))


def _round(x: Node, *, rounding_method: int, **_: Any) -> Node:
    nearest = floor(abs(x) + 0.5)
    if rounding_method == 1:  # ties go to the even neighbour
        nearest = nearest - equal(nearest - abs(x), 0.5) * (nearest - 2 * floor(nearest / 2))
    return select(less(x, 0), -nearest, nearest)


def _select_n(which: Node, *cases: Node) -> Node:
    return select(which, cases[1], cases[0]) if len(cases) == 2 else choose(which, cases)


def _normal_cdf(x: Node) -> Node:
    return each(Op.ERFC, -x / sqrt(x.tape.constant(2))) / 2


_SAME_NAME = (
    Op.ADD,
    Op.SUB,
    Op.NEG,
    Op.ABS,
    Op.SQUARE,
    Op.SQRT,
    Op.POW,
    Op.FLOOR,
    Op.MAX,
    Op.MIN,
    Op.LT,
    Op.LE,
    Op.AND,
)
ENTRYWISE: dict[str, Callable[..., Node]] = {op: partial(each, op) for op in (*FUNCTIONS, *_SAME_NAME)}
ENTRYWISE |= {
    "add_any": partial(each, Op.ADD),
    "mul": _times,
    "div": quotient,
    primitives.midpoint.name: partial(each, Op.MID),
    "copy": lambda x: x,
    "stop_gradient": lambda x: x,
    "gt": lambda a, b: less(b, a),
    "ge": lambda a, b: each(Op.LE, b, a),
    "eq": _equal,
    "ne": lambda a, b: 1 - _equal(a, b),
    "lt_to": less,  # floats' total order also places NaN, which is left undefined here
    "le_to": partial(each, Op.LE),
    "is_finite": lambda x: select(isnan(x), 0, less(abs(x), math.inf)),
    "select_n": _select_n,
    "clamp": lambda low, x, high: each(Op.MIN, each(Op.MAX, x, low), high),
    "sign": sign,
    "ceil": lambda x: -floor(-x),
    "rem": remainder,
    "rsqrt": lambda x: 1 / sqrt(x),
    "cbrt": lambda x: odd(x, abs(x) ** Fraction(1, 3)),
    "exp2": lambda x: 2**x,
    "log2": lambda x: _in_base(log(x), 2),
    "one_minus_square": lambda x: 1 - x * x,
    **dict.fromkeys(("fma", "fmuladd"), lambda a, b, c: a * b + c),
    "polynomial": lambda x, *coefficients: reduce(lambda high, low: high * x + low, coefficients[::-1]),
    "logistic": lambda x: 1 / (1 + exp(-x)),
    "sinh": lambda x: (expm1(x) - expm1(-x)) / 2,
    "cosh": lambda x: (exp(x) + exp(-x)) / 2,
    "tan": lambda x: each(Op.SIN, x) / each(Op.COS, x),
    **INVERSES,
    "atan2": _atan2,
    "or": lambda a, b: 1 - each(Op.AND, 1 - a, 1 - b),
    "not": lambda a: 1 - a,
    "xor": lambda a, b: abs(a - b),
}
# Functions that JAX writes with series or with the bits of a float, by the primitive that calls them and their name.
WHOLE_FUNCTIONS: dict[tuple[str, str], Callable[[Node], Node]] = {
    ("custom_jvp_call", "_ndtr"): _normal_cdf,
    ("custom_jvp_call", "_log_ndtr"): lambda x: log(_normal_cdf(x)),
    ("custom_jvp_call", "log_ndtr"): lambda x: log(_normal_cdf(x)),
    ("custom_jvp_call", "exp_neg_half_sq"): lambda x: exp(-(x * x) / 2),
    ("custom_jvp_call", "exp_neg_sq"): lambda x: exp(-(x * x)),
    ("jit", "signbit"): lambda x: select(equal(x, 0), Special.INDETERMINATE, less(x, 0)),
}
RULES: dict[str, Callable[..., Node]] = {
    "integer_pow": lambda x, *, y, tape, **_: x ** tape.size(y),
    "round": _round,
    "dim_as_value": lambda *, dim, tape, **_: tape.size(dim),
}
