"""Derivatives of a scalar program by a reverse sweep, and with them a bound on its rounding error.

Each operation rounds its value v by about eps |v|, which moves the result by eps |v| times the
derivative in v. The sum of those terms tells a real violation from noise, at little extra cost.
"""

import math
from collections.abc import Callable, Sequence
from functools import reduce

from regretcheck.verification.graph.nodes import FUNCTIONS, Node, each, needed

ROUNDING = 2.0**-50  # the unit of the noise: a few roundings of a float64
_ROUNDS = {"add", "sub", "mul", "div", "square", "sqrt", "pow", *FUNCTIONS}


def _above(a: Node | float, b: Node | float, bar: Node) -> Node:
    return each("above", a, b, bar)


def _digamma(x: Node) -> Node:
    return (each("lgamma", x * 1.00001) - each("lgamma", x * 0.99999)) / (x * 0.00002)


# From an operation's value y, the derivative `bar` in y, and its operands: the derivative in each operand.
_PULLBACKS: dict[str, Callable[..., tuple[Node | None, ...]]] = {
    "add": lambda y, bar, a, b: (bar, bar),
    "sub": lambda y, bar, a, b: (bar, -bar),
    "neg": lambda y, bar, a: (-bar,),
    "nonneg": lambda y, bar, a: (bar,),
    "mid": lambda y, bar, a: (bar,),
    "whole_log": lambda y, bar, a, power, base: (bar, None, None),
    "widen": lambda y, bar, a, radius: (bar, None),
    "abs": lambda y, bar, a: (bar - 2 * _above(0, a, bar),),
    "max": lambda y, bar, a, b: (bar - _above(b, a, bar), _above(b, a, bar)),
    "min": lambda y, bar, a, b: (bar - _above(a, b, bar), _above(a, b, bar)),
    "select": lambda y, bar, c, a, b: (None, _above(c, 0, bar), bar - _above(c, 0, bar)),
}
# These can be infinite or NaN, in a branch not taken or at a point such as sqrt(0). They then count as 0.
_SINGULAR: dict[str, Callable[..., tuple[Node, ...]]] = {
    "mul": lambda y, bar, a, b: (bar * b, bar * a),
    "div": lambda y, bar, a, b: (bar / b, -(bar / b * y)),
    # A gap over its scale. Where they are equal the quotient is flat, but the gap's noise must still show.
    "ratio": lambda y, bar, a, b: (bar / b, -(bar / b * each("min", y, 0.5))),
    "square": lambda y, bar, a: (bar * (a + a),),
    "sqrt": lambda y, bar, a: (bar / (y + y),),
    "pow": lambda y, bar, a, b: (bar * b * y / a, bar * y * each("log", a)),
    "exp": lambda y, bar, a: (bar * y,),
    "expm1": lambda y, bar, a: (bar * (y + 1),),
    "log": lambda y, bar, a: (bar / a,),
    "log1p": lambda y, bar, a: (bar / (1 + a),),
    "sin": lambda y, bar, a: (bar * each("cos", a),),
    "cos": lambda y, bar, a: (-(bar * each("sin", a)),),
    "tanh": lambda y, bar, a: (bar * (1 - y * y),),
    "atan": lambda y, bar, a: (bar / (1 + a * a),),
    "erf": lambda y, bar, a: (bar * each("exp", -(a * a)) * (2 / math.sqrt(math.pi)),),
    "lgamma": lambda y, bar, a: (bar * _digamma(a),),
}


def pull_back(
    outputs: Sequence[Node], bars: Sequence[Node], inputs: Sequence[Sequence[Node]], noise: Node
) -> tuple[list[list[Node]], Node]:
    """The derivative of sum(bar * output) in each input, and `noise` plus the rounding met on the way."""
    given = {node for group in inputs for node in group}
    terms: dict[Node, list[Node]] = {}
    for node, bar in zip(outputs, bars, strict=True):
        terms.setdefault(node, []).append(bar)
    for node in reversed(needed(outputs, stop=given)):
        if node in given or node not in terms:
            continue
        bar = reduce(Node.__add__, terms.pop(node))
        if node.op in _ROUNDS or node.op == "rounded":
            # The certifier wants a margin of twice what a rounded constant's slack explains.
            weight = 2 * node.value[1] / ROUNDING if node.op == "rounded" else 1
            noise = noise + each("finite", abs(bar * node)) * weight
        if rule := _PULLBACKS.get(node.op) or _SINGULAR.get(node.op):
            for arg, part in zip(node.args, rule(node, bar, *node.args), strict=True):
                if part is not None and arg.op != "const":
                    terms.setdefault(arg, []).append(each("finite", part) if node.op in _SINGULAR else part)
    zero = noise.tape.zero
    return [[reduce(Node.__add__, terms.get(node, [zero])) for node in group] for group in inputs], noise
