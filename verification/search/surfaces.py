"""Rational maps onto the surface `gap == 0`, for an equation that is linear in no one input, such as a unit norm.

A witness is rational and must meet the equation exactly, so dividing by a Euclidean norm will not do. Each map is
proposed blindly, and is kept if it lands on the surface at some trial points.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import pairwise

from regretcheck.verification.graph.entrywise import each, select
from regretcheck.verification.graph.nodes import Node, needed
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.rewriting import Rewriter

TRIALS = 4  # points, and the opposite of each
MOST_RADII = 6  # of the equation's other values, which are tried as one coordinate of a point on the surface
MOST_AXES = 3  # along which they are tried

type Values = dict[Node, Node]  # what stands for each unknown


def substituted(nodes: Iterable[Node], values: Mapping[Node, Node]) -> list[Node]:
    rewrite = Rewriter()
    rewrite.done.update(values)
    return rewrite(nodes)


def projection(gap: Node, unknowns: Sequence[Node]) -> Values | None:
    """A map of the unknowns onto the surface, which leaves its points where they are."""
    trials = _trial_points(gap, unknowns)
    if _lands(gap, scaled := _along_rays(gap, unknowns), trials):
        return scaled
    bases = (base for base in _plain_points(gap, unknowns) if _is_on(gap, base, trials))
    chords = (_along_chords(gap, base) for base in bases)
    return next((chord for chord in chords if _lands(gap, chord, trials)), None)


def _at(gap: Node, point: Values) -> Node:
    return substituted([gap], point)[0]


def _along_rays(gap: Node, unknowns: Sequence[Node]) -> Values:
    """For a norm that is rational at rational points, as the 1-norm and the maximum are."""
    at_origin = _at(gap, dict.fromkeys(unknowns, gap.tape.zero))
    scale = at_origin / (at_origin - gap)
    diagonal = _at(scale, dict.fromkeys(unknowns, gap.tape.one))  # for the origin, which has no ray
    return {x: select(each(Op.EQ, gap, at_origin), diagonal, scale * x) for x in unknowns}


def _along_chords(gap: Node, base: Values) -> Values:
    """For a quadric. On the line base + s (x - base) the gap is a s^2 + b s, whose second root is rational."""
    opposite = _at(gap, {x: 2 * start - x for x, start in base.items()})
    a, b = (gap + opposite) / 2, (gap - opposite) / 2
    s = select(each(Op.EQ, a, 0), 0, -b / a)
    return {x: start + s * (x - start) for x, start in base.items()}


def _plain_points(gap: Node, unknowns: Sequence[Node]) -> Iterator[Values]:
    """The origin, the diagonal's first point, and points on an axis."""
    tape, moving = gap.tape, set(unknowns)
    for node in needed([gap]):
        if not moving.isdisjoint(node.args):
            moving.add(node)
    origin = dict.fromkeys(unknowns, tape.zero)
    yield origin
    yield dict.fromkeys(unknowns, tape.one)
    others = [node for node in needed([gap]) if node not in moving]
    roots = [tape.constant(node.exact.sqrt()) for node in others if node.exact is not None and _is_square(node)]
    for radius in dict.fromkeys([tape.one, *roots, *others][:MOST_RADII]):
        yield from (origin | {x: radius} for x in unknowns[:MOST_AXES])


def _is_square(constant: Node) -> bool:
    return constant.value > 0 and constant.value.p.is_square() and constant.value.q.is_square()


def _trial_points(gap: Node, unknowns: Sequence[Node]) -> list[Values]:
    """Values of all the inputs. Those that stay as they are are positive, as a radius is."""
    dice, inputs = random.Random(0), [node for node in needed([gap]) if node.op is Op.INPUT]
    points = []
    for _ in range(TRIALS):
        point = {x: gap.tape.constant(Fraction(dice.randint(1, 99), dice.randint(1, 99))) for x in inputs}
        point |= {x: dice.choice((1, -1)) * point[x] for x in unknowns}
        points += [point, point | {x: -point[x] for x in unknowns}]
    return points


def _is_on(gap: Node, point: Values, trials: Sequence[Values]) -> bool:
    there = _at(gap, point)
    return all(_at(there, trial) is gap.tape.zero for trial in trials)


def _lands(gap: Node, onto: Values, trials: Sequence[Values]) -> bool:
    """And is curved. Otherwise it has reached one point or one line, as of x^2 == y^2, and would hide the rest."""
    if not _is_on(gap, onto, trials):
        return False
    others = {x: value for x, value in trials[0].items() if x not in onto}
    images = [substituted(onto.values(), trial | others) for trial in trials]
    middles = ({x: (p + q) / 2 for x, p, q in zip(onto, *pair, strict=True)} for pair in pairwise(images))
    return any(_at(gap, others | middle) is not gap.tape.zero for middle in middles)
