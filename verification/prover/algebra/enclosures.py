"""Whether a term is positive, or not negative, on one box: by intervals, Taylor's theorem or its slopes."""

from collections.abc import Sequence
from typing import NamedTuple

from regretcheck.verification.budget import MICROSECOND

from .intervals import Box, Interval, OnBox, taylor
from .regions import Region
from .terms import Term

ORDER = 8  # of the Taylor expansions


class Zero(NamedTuple):
    """A point a where a term in one variable and its first `order - 1` derivatives are exactly 0."""

    at: Interval
    order: int
    sides: frozenset[int]  # the signs that x - a may have in the region


def holds_on(box: Box, region: Region, f: Term, strict: bool, zeros: Sequence[Zero]) -> bool:
    """Whether f >= 0, or f > 0, is shown at the box's points that are in the region and where f is defined."""
    on = OnBox(region.algebra, box)
    on.algebra.work.spend(60 * MICROSECOND)
    if any(not on(term).signs & signs for term, signs in region.facts) or _enough(on(f), strict):
        return True
    if len(f.variables) != 1:
        return on.smooth(f) and _by_slopes(f, on, strict)
    side = box[f.variables[0]]
    if side.bounded and on.smooth(f):
        return any(_by_zero(f, side, zero, strict) for zero in zeros) or _by_taylor(f, side, strict)
    return False


def _enough(values: Interval, strict: bool) -> bool:
    return bool(values.lo > 0 if strict else values.lo >= 0)


def _by_taylor(f: Term, side: Interval, strict: bool) -> bool:
    middle = side.ball().mid()
    wide = taylor(f, side.ball(), ORDER + 1)
    narrow = wide and taylor(f, middle, ORDER)
    if not wide or not narrow:
        return False
    step, total = side + Interval.of(-middle), Interval.of(narrow[0])
    for k in range(1, ORDER + 1):
        if _enough(total + Interval.of(wide[k]) * step**k, strict):
            return True
        total += Interval.of(narrow[k] if k < ORDER else 0) * step**k
    return False


def _by_zero(f: Term, side: Interval, zero: Zero, strict: bool) -> bool:
    """f(x) is (x - a)^k times the kth Taylor coefficient at a point between a and x."""
    sides = zero.sides & (side + -zero.at).signs
    series = taylor(f, side.ball().union(zero.at.ball()), zero.order + 1)
    way = Interval.of(series[-1]).sign if series else 0
    return all(way * s**zero.order >= strict for s in sides) and way != 0


def _by_slopes(f: Term, on: OnBox, strict: bool) -> bool:
    """Move to the face where a monotone f is least, and then use the mean value theorem."""
    algebra, box = on.algebra, dict(on.box)
    slopes = {x: algebra.derivative(f, x) for x in f.variables}
    for x, slope in slopes.items():
        rate = on(slope)
        end = box[x].lo if rate.lo >= 0 else box[x].hi if rate.hi <= 0 else None
        if end is not None and end.is_finite():
            box[x] = Interval(end, end)
            on = OnBox(algebra, box)
    if not all(box[x].bounded for x in slopes):
        return _enough(on(f), strict)
    centre = {x: Interval.of(box[x].ball().mid()) for x in slopes}
    if not all(box[x].lo <= c.lo and c.hi <= box[x].hi for x, c in centre.items()):
        return False
    total = OnBox(algebra, centre)(f)
    for x, slope in slopes.items():
        total += on(slope) * (box[x] + -centre[x])
    return _enough(total, strict) or _enough(on(f), strict)
