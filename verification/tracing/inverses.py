"""The inverse circular and hyperbolic functions, through atan, log and sqrt. Formulas and JAX's code share them."""

from collections.abc import Callable
from functools import partial

from regretcheck.verification.graph.entrywise import each, select
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.ops import Op

atan, log, log1p, sqrt = (partial(each, op) for op in (Op.ATAN, Op.LOG, Op.LOG1P, Op.SQRT))


def odd(x: Node, magnitude: Node) -> Node:
    return select(each(Op.LT, x, 0), -1, 1) * magnitude


def _asin(x: Node) -> Node:
    """By the half angle, which has no pole at the ends."""
    return 2 * atan(x / (1 + sqrt((1 - x) * (1 + x))))


def _acos(x: Node) -> Node:
    """At 1, the difference of two enclosures of pi/2 would not be exactly 0."""
    return select(each(Op.EQ, x, 1), 0, 2 * atan(x.tape.one) - _asin(x))


INVERSES: dict[str, Callable[[Node], Node]] = {
    "asin": _asin,
    "acos": _acos,
    "asinh": lambda x: odd(x, log(abs(x) + sqrt(1 + x * x))),  # which does not cancel below 0
    "acosh": lambda x: log(x + sqrt(x - 1) * sqrt(x + 1)),
    "atanh": lambda x: (log1p(x) - log1p(-x)) / 2,
}
