"""How near a comparison is to failing, as a number whose sign says whether it fails."""

from functools import reduce

import numpy as np

from regretcheck.verification.graph.arrays import fold
from regretcheck.verification.graph.domains import Comparison, joined
from regretcheck.verification.graph.entrywise import each, select
from regretcheck.verification.graph.nodes import START, Node
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.ops import Op

SLACK = 1e-14  # rounding that a hypothesis is forgiven here; the certifier forgives none
UNDERFLOW = 1e-280  # below this, a value may be a large multiple of one that lost its digits
MAX_TERMS = 6


def terms(node: Node, most: int = MAX_TERMS) -> list[Node]:
    """At most so many values that add up to this one, but for their signs. Products are multiplied out."""
    node = node.core
    a, b = (node.args[0], node.args[-1]) if node.args and most > 1 else (node, node)
    match node.op if most > 1 else None:
        case Op.ADD | Op.SUB:
            last = terms(b, most // 2)
            return terms(a, most - len(last)) + last
        case Op.NEG:
            return terms(a, most)
        case Op.SELECT if node.args[1].value is Special.UNDEFINED:  # a formula's guard against dividing by 0
            return terms(b, most)
        case Op.DIV:
            return [x / b for x in terms(a, most)]
        case Op.MUL:
            first = terms(a, most)
            return [x * y for x in first for y in terms(b, most // len(first))]
    return [node]


def _excess(small: Node, large: Node, scale: Node, *, absolute: bool) -> Node:
    """small - large, relative to the scale. NaN where that is undefined."""
    gap = abs(small - large) if absolute else small - large
    scale = select(each(Op.EQ, scale, 0), abs(gap), scale)
    # 0 <= 0 says little, and must not hide the points that say more.
    excess = select(each(Op.LT, abs(gap) + scale, UNDERFLOW), -1, each(Op.RATIO, gap, scale))
    return select(each(Op.EQ, gap, -np.inf), -1, excess)


def _size(small: Node, large: Node, *, both: bool) -> Node:
    if small.tape.zero in (small.core, large.core):  # `a - b <= 0` is judged as `a <= b` would be
        parts = terms(large if small.core is small.tape.zero else small, 50)
        return reduce(Node.__add__, map(abs, parts)) if len(parts) > 1 else small.tape.one
    return abs(small) + abs(large) if both else abs(large)


def yardsticks(goal: Comparison) -> list[list[Node]]:
    """For each entry, the terms of the larger side, if it has several."""
    found = [terms(large) if goal.sign != "==" else [] for large in goal.large]
    return [parts if len(parts) > 1 else [] for parts in found]


def score(goal: Comparison, yardstick: Node) -> Node:
    """Above 0 where the claim fails. For an inequality between positive sides, their ratio less 1.

    In a bound A + B, the ratio may be highest where B is tiny beside A, and there a wrong constant in B does not
    show. So where `yardstick` is k > 0, the gap is measured against the kth term alone.
    """
    identity, scores = goal.sign == "==", []
    for small, large, parts in zip(goal.small, goal.large, yardsticks(goal), strict=True):
        scale = _size(small, large, both=identity)
        for k, part in enumerate(parts, 1):
            scale = select(each(Op.EQ, yardstick, k), abs(part), scale)
        scores.append(_excess(small, large, scale, absolute=identity))
    return joined(Op.MAX, scores)


def violation(hypothesis: Comparison) -> Node:
    total = hypothesis.small[0].tape.zero
    for small, large in hypothesis.pairs():
        if hypothesis.sign != "!=":
            excess = _excess(small, large, _size(small, large, both=True), absolute=hypothesis.sign == "==")
            total += fold(Op.ADD, each(Op.MAX, excess, 0))
        if hypothesis.sign in ("<", "!="):
            total += fold(Op.ADD, each(Op.EQ, small - large, 0)) * (100 * SLACK)
    return select(each(Op.ISNAN, total), 1, total) if hypothesis.stage == START else total
