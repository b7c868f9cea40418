"""Looking for a point of a region where a term is negative: narrowly, far out, or barely. It only guesses."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from flint import arb, arb_mat, fmpq

from regretcheck.verification.prover.algebra.regions import ANY, NEGATIVE, POSITIVE, Fact, Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp

from .boxes import Cover, cut
from .hints import TINY, Point, nearby
from .signs import Prover

DISTANCES = (1, 2, 3, 4, 6, 8, 11, 15, 20, 26, 33, 42, 55, 70)  # powers of 1/10
MAX_DOUBTFUL = 2  # each may take the certifier to its highest precision
MAX_CORNERED = 5  # variables, each of which triples the points
INSIDE = fmpq(1, 10**30)  # the share of the way from a corner to a sample


def suspects(prover: Prover, region: Region, f: Term, strict: bool, effort: int) -> Iterator[Point]:
    """Points where f is negative, or if `strict` may be 0. Each effort, from 0 to 2, looks in other places."""
    hints, tried = prover.hints, []
    sources = ((), (_near_corners, _solved, _at_anchors, _near_anchors), (_in_boxes, _drawn))[effort]

    def fails(point: Point | None) -> bool:
        if point is None or not point.inside(region):
            return False
        tried.append(point)
        value = point(f)
        return bool(value < 0 or (strict and value.is_finite() and value.contains(0)))

    yield from sorted(filter(fails, hints.samples(region)), key=_length)
    for source in sources:
        with suppress(GiveUp):
            yield from islice(filter(fails, source(prover, region, f, strict)), 3)
    if effort == 2:  # the certifier can go on to more bits, where these do not tell the sign
        doubtful = (p for p in sorted(hints.samples(region), key=_length) if p(f).contains(0) and not p(f).is_zero())
        yield from islice(doubtful, MAX_DOUBTFUL)
    if effort == 2 and f.variables:
        with suppress(GiveUp):
            moderate = [p for p in tried if all(abs(p.coordinate(x)) < 1000 for x in f.variables) and p(f).is_finite()]
            lowest = sorted(moderate, key=lambda point: point(f).mid())
            for start in lowest[:3] + hints.rng.sample(moderate, min(len(moderate), 2 * prover.level.depth)):
                yield from islice(filter(fails, _descent(region, f, start)), 1)


def _length(point: Point) -> int:
    return sum(x.height_bits() for x in point.values.values())


def _drawn(prover: Prover, region: Region, f: Term, strict: bool) -> Iterator[Point | None]:
    return (prover.hints.draw(region) for _ in range(prover.level.boxes))


def _solved(prover: Prover, region: Region, f: Term, strict: bool) -> Iterator[Point]:
    for signs in (NEGATIVE, ANY - POSITIVE)[: 1 + strict]:
        _, model = prover.solver.check(region, [*region.facts, Fact(f, signs)], 1, prover.level.steps)
        yield from [] if model is None else [prover.hints.point(model)]


def _at_anchors(prover: Prover, region: Region, f: Term, strict: bool) -> Iterator[Point]:
    """With every variable at a special point. An irrational one is approached from both sides."""
    hints, origin = prover.hints, prover.hints.point({})
    options = [
        list(
            dict.fromkeys(
                origin.exactly(a, way) for a in hints.anchors(region, f, x)[::-1] if not a.variables for way in (1, -1)
            )
        )
        for x in f.variables
        if 1 < len(f.variables) < 4
    ]
    start = next(hints.stream(region), origin)
    for values in islice(product(*options), 300 if options else 0):
        yield start.moved(dict(zip(f.variables, values, strict=True)))


def _near_corners(prover: Prover, region: Region, f: Term, strict: bool) -> Iterator[Point]:
    """With each variable at an end or the middle of its range, and from there a short way towards a sample."""
    sides = [region.enclosure.atom(x) for x in f.variables]
    if not (1 < len(sides) <= MAX_CORNERED and all(side.bounded for side in sides)):
        return
    ranges = [[nearby(end + end * arb(0, TINY)) for end in (side.lo, side.hi)] for side in sides]
    for inner in sorted(prover.hints.samples(region), key=_length)[:1]:
        for corner in product(*((lo, hi, (lo + hi) / 2) for lo, hi in ranges)):
            yield inner.moved(
                {x: c + (inner.coordinate(x) - c) * INSIDE for x, c in zip(f.variables, corner, strict=True)}
            )


def _near_anchors(prover: Prover, region: Region, f: Term, strict: bool) -> Iterator[Point]:
    """At each special point, and ever closer to it from both sides."""
    hints = prover.hints
    starts = sorted(hints.samples(region), key=_length)[: 1 if len(f.variables) == 1 else 8][::-2] or [hints.point({})]
    for x in f.variables or region.variables:
        for a in hints.anchors(region, f, x) if f.variables else hints.edges(region, x):
            for start in starts:
                at = start.exactly(a)
                steps = (way * fmpq(1, 10**k) * max(abs(at), fmpq(1)) for k in DISTANCES for way in (1, -1))
                yield from (start.moved({x: at + step}) for step in (0, *steps))


def _in_boxes(prover: Prover, region: Region, f: Term, strict: bool) -> Iterator[Point]:
    cover = Cover(region, f, strict)
    start = (prover.hints.samples(region) or [prover.hints.point({})])[0]
    for box in islice(cover.open_boxes(), 3 * prover.level.boxes) if 0 < len(cover.variables) <= 3 else ():
        yield start.moved({x: nearby(cut(box[x])) for x in cover.variables})


def _descent(region: Region, f: Term, point: Point) -> Iterator[Point]:
    """Newton's method, damped, and one variable at a time where that is blocked by an edge."""
    algebra, variables = f.algebra, f.variables
    slopes = [algebra.derivative(f, x) for x in variables]
    bends = [[algebra.derivative(slope, y) for y in variables] for slope in slopes]
    everything = list(range(len(variables)))
    for _ in range(60):
        before = point
        for free in [everything, *([k] for k in everything if len(variables) > 1)]:
            gradient = arb_mat([[point(slopes[k]).mid()] for k in free])
            hessian = arb_mat([[point(bends[j][k]).mid() for k in free] for j in free])
            scale = sum(abs(entry) for entry in hessian.entries()) + sum(abs(entry) for entry in gradient.entries())
            identity = arb_mat([[int(j == k) for k in free] for j in free])
            for damping in (1e-20, 1e-3, 0.1, 1, 10, 1000):
                step = (hessian + identity * (scale * damping)).solve(gradient, nonstop=True)
                ends = {variables[k]: arb(point.coordinate(variables[k])) - step[n, 0] for n, k in enumerate(free)}
                moved = point.moved({x: nearby(_clipped(region, x, end.mid())) for x, end in ends.items()})
                if moved(f) < point(f) and moved.inside(region):
                    point = moved
                    yield point
                    break
            if point is not before:
                break
        else:
            return


def _clipped(region: Region, x: int, value: arb) -> arb:
    side = region.enclosure.atom(x)
    inside = min(max(value, side.lo), side.hi)
    return inside + inside * arb(0, arb((1, -300)))
