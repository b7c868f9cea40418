"""Derivatives of a program by a reverse sweep, and with them a bound on its rounding error.

Each operation rounds its value v by about eps |v|, which moves the result by eps |v| times the
derivative in v. The sum of those terms tells a real violation from noise, at little extra cost.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import reduce

from regretcheck.verification.graph.arrays import broadcast, fold
from regretcheck.verification.graph.entrywise import each
from regretcheck.verification.graph.nodes import Node, needed
from regretcheck.verification.graph.ops import INEXACT_IN_FLOATS, Op
from regretcheck.verification.graph.sizes import Shape

from . import pullbacks

ROUNDING = 2.0**-50  # the unit of the noise: a few roundings of a float64


def _above(a: Node | float, b: Node | float, bar: Node) -> Node:
    return each(Op.ABOVE, a, b, bar)


def _digamma(x: Node) -> Node:
    return (each(Op.LGAMMA, x * 1.00001) - each(Op.LGAMMA, x * 0.99999)) / (x * 0.00002)


# From an operation's value y, the derivative `bar` in y, and its operands: the derivative in each operand.
_PULLBACKS: dict[Op, Callable[..., tuple[Node | None, ...]]] = {
    Op.ADD: lambda y, bar, a, b: (bar, bar),
    Op.SUB: lambda y, bar, a, b: (bar, -bar),
    Op.NEG: lambda y, bar, a: (-bar,),
    Op.NONNEG: lambda y, bar, a: (bar,),
    Op.MID: lambda y, bar, a: (bar,),
    Op.WHOLE_LOG: lambda y, bar, a, power, base: (bar, None, None),
    Op.WIDEN: lambda y, bar, a, radius: (bar, None),
    Op.ABS: lambda y, bar, a: (bar - 2 * _above(0, a, bar),),
    Op.MAX: lambda y, bar, a, b: (bar - _above(b, a, bar), _above(b, a, bar)),
    Op.MIN: lambda y, bar, a, b: (bar - _above(a, b, bar), _above(a, b, bar)),
    Op.SELECT: lambda y, bar, c, a, b: (None, _above(c, 0, bar), bar - _above(c, 0, bar)),
}
# These can be infinite or NaN, in a branch not taken or at a point such as sqrt(0). They then count as 0.
_SINGULAR: dict[Op, Callable[..., tuple[Node, ...]]] = {
    Op.MUL: lambda y, bar, a, b: (bar * b, bar * a),
    Op.DIV: lambda y, bar, a, b: (bar / b, -(bar / b * y)),
    # A gap over its scale. Where they are equal the quotient is flat, but the gap's noise must still show.
    Op.RATIO: lambda y, bar, a, b: (bar / b, -(bar / b * each(Op.MIN, y, 0.5))),
    Op.SQUARE: lambda y, bar, a: (bar * (a + a),),
    Op.SQRT: lambda y, bar, a: (bar / (y + y),),
    Op.POW: lambda y, bar, a, b: (bar * b * y / a, bar * y * each(Op.LOG, a)),
    Op.EXP: lambda y, bar, a: (bar * y,),
    Op.EXPM1: lambda y, bar, a: (bar * (y + 1),),
    Op.LOG: lambda y, bar, a: (bar / a,),
    Op.LOG1P: lambda y, bar, a: (bar / (1 + a),),
    Op.SIN: lambda y, bar, a: (bar * each(Op.COS, a),),
    Op.COS: lambda y, bar, a: (-(bar * each(Op.SIN, a)),),
    Op.TANH: lambda y, bar, a: (bar * (1 - y * y),),
    Op.ATAN: lambda y, bar, a: (bar / (1 + a * a),),
    Op.ERF: lambda y, bar, a: (bar * each(Op.EXP, -(a * a)) * (2 / math.sqrt(math.pi)),),
    Op.ERFC: lambda y, bar, a: (bar * each(Op.EXP, -(a * a)) * (-2 / math.sqrt(math.pi)),),
    Op.LAMBERTW: lambda y, bar, a: (bar / (a + each(Op.EXP, y)),),
    Op.LGAMMA: lambda y, bar, a: (bar * _digamma(a),),
}


def pull_back(
    outputs: Sequence[Node], bars: Sequence[Node], inputs: Sequence[Sequence[Node]], noise: Node
) -> tuple[list[list[Node]], Node]:
    """The derivative of sum(bar * output) in each input, and `noise` plus the rounding met on the way."""
    given = {node for group in inputs for node in group}
    terms: dict[Node, list[Node]] = {}
    effects: dict[Shape, list[Node]] = defaultdict(list)  # those of one shape are summed in one pass
    for node, bar in zip(outputs, bars, strict=True):
        terms.setdefault(node, []).append(bar)
    for node in reversed(needed(outputs, stop=given)):
        if node in given or node not in terms:
            continue
        bar = reduce(Node.__add__, terms.pop(node))
        if node.op in INEXACT_IN_FLOATS or node.op is Op.ROUNDED:
            # The certifier wants a margin of twice what a rounded constant's slack explains.
            weight = 2 * node.value[1] / ROUNDING if node.op is Op.ROUNDED else 1
            effects[node.shape].append(_effect(bar, node) * weight)
        for arg, part in zip(node.args, _parts(node, bar), strict=False):
            if part is None or arg.core.op is Op.CONST:
                continue
            if node.op in _SINGULAR or node.op in pullbacks.COMPUTING:
                part = each(Op.FINITE, part)
            if node.op in pullbacks.COMPUTING:  # its rounding is as if each operand had been rounded
                effects[part.shape].append(_effect(part, arg))
            terms.setdefault(arg, []).append(pullbacks.summed_to(arg.shape, part))

    noise = sum((fold(Op.ADD, reduce(Node.__add__, alike)) for alike in effects.values()), noise)

    def total(node: Node) -> Node:
        return reduce(Node.__add__, terms[node]) if node in terms else broadcast(noise.tape.zero, node.shape)

    return [[total(node) for node in group] for group in inputs], noise


def _parts(node: Node, bar: Node) -> Sequence[Node | None]:
    if rule := pullbacks.MOVING.get(node.op) or pullbacks.COMPUTING.get(node.op):
        return rule(node, bar, *node.value, *node.args)
    rule = _PULLBACKS.get(node.op) or _SINGULAR.get(node.op)
    return rule(node, bar, *node.args) if rule else ()


def _effect(bar: Node, x: Node) -> Node:
    return each(Op.FINITE, abs(bar * x))
