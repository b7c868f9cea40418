"""Branch and bound: cover a region with boxes, on each of which a term is not negative."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flint import arb

from regretcheck.verification.budget import MICROSECOND
from regretcheck.verification.prover.algebra.intervals import LINE, ONE, ZERO, Box, Interval, OnBox, taylor
from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.algebra.terms import Term

ORDER = 8  # of the Taylor expansions
MAX_SPLITS, FARTHEST = 260, arb((1, 9000))


class Zero(NamedTuple):
    """A point a where a term in one variable and its first `order - 1` derivatives are exactly 0."""

    at: Interval
    order: int
    sides: frozenset[int]  # the signs that x - a may have in the region


def cut(side: Interval) -> arb:
    """Where to split: in the middle, or on a logarithmic scale if the ends differ in magnitude."""
    lo, hi = side.lo, side.hi
    if lo < 0:
        return ZERO if hi > 0 else -cut(-side)
    if lo < 1 and hi > 8:
        return ONE
    if not hi.is_finite():
        return max((2 * lo).mid(), (lo * lo).mid())
    if lo.is_zero():
        return min((hi / 2).mid(), (hi * hi).mid())
    return arb((1, int(float((lo * hi).log_base(2)) // 2))) if hi > 16 * lo else ((lo + hi) / 2).mid()


class Cover:
    """Exhaust `open_boxes()`: if `complete` is still true, f >= 0, or f > 0, wherever it is defined in the region.

    `otherwise(box)` may prove that on a box where enclosures are of no use, as on a tail.
    """

    def __init__(
        self,
        region: Region,
        f: Term,
        strict: bool,
        zeros: Sequence[Zero] = (),
        otherwise: Callable[[Box], bool] = lambda _: False,
    ) -> None:
        self.region, self.f, self.strict, self.zeros, self.otherwise = region, f, strict, zeros, otherwise
        self.variables, self.complete = f.variables or region.variables, True

    def open_boxes(self) -> Iterator[Box]:
        """The boxes that have to be split, the widest first."""
        whole = dict(self.region.enclosure.box)
        pending = deque([(dict.fromkeys(self.variables, LINE) | whole, 0)])
        while pending:
            box, splits = pending.popleft()
            if self._settled(box):
                continue
            yield box
            x = self.variables[splits % len(self.variables)]
            side, middle = box[x], cut(box[x])
            if splits > MAX_SPLITS or not (middle.is_zero() or 1 / FARTHEST < abs(middle) < FARTHEST):
                self.complete = False
            elif side.lo < middle < side.hi:
                halves = Interval(side.lo, middle), Interval(middle, side.hi)
                pending += [(box | {x: half}, splits + 1) for half in halves]
            else:
                pending.append((box, splits + 1))

    def _enough(self, values: Interval) -> bool:
        return bool(values.lo > 0 if self.strict else values.lo >= 0)

    def _settled(self, box: Box) -> bool:
        f, on = self.f, OnBox(self.region.algebra, box)
        on.algebra.work.spend(60 * MICROSECOND)
        if any(not on(term).signs & signs for term, signs in self.region.facts) or self._enough(on(f)):
            return True
        if len(f.variables) != 1:
            return on.smooth(f) and self._by_slopes(on)
        side = box[f.variables[0]]
        if side.bounded and on.smooth(f):
            return any(self._by_zero(side, zero) for zero in self.zeros) or self._by_taylor(side)
        return self.otherwise(box)

    def _by_taylor(self, side: Interval) -> bool:
        middle = side.ball().mid()
        wide = taylor(self.f, side.ball(), ORDER + 1)
        narrow = wide and taylor(self.f, middle, ORDER)
        if not wide or not narrow:
            return False
        step, total = side + Interval.of(-middle), Interval.of(narrow[0])
        for k in range(1, ORDER + 1):
            if self._enough(total + Interval.of(wide[k]) * step**k):
                return True
            total += Interval.of(narrow[k] if k < ORDER else 0) * step**k
        return False

    def _by_zero(self, side: Interval, zero: Zero) -> bool:
        """f(x) is (x - a)^k times the kth Taylor coefficient at a point between a and x."""
        sides = zero.sides & (side + -zero.at).signs
        series = taylor(self.f, side.ball().union(zero.at.ball()), zero.order + 1)
        way = Interval.of(series[-1]).sign if series else 0
        return all(way * s**zero.order >= self.strict for s in sides) and way != 0

    def _by_slopes(self, on: OnBox) -> bool:
        """Move to the face where a monotone f is least, and then use the mean value theorem."""
        f, algebra, box = self.f, on.algebra, dict(on.box)
        slopes = {x: algebra.derivative(f, x) for x in f.variables}
        for x, slope in slopes.items():
            rate = on(slope)
            end = box[x].lo if rate.lo >= 0 else box[x].hi if rate.hi <= 0 else None
            if end is not None and end.is_finite():
                box[x] = Interval(end, end)
                on = OnBox(algebra, box)
        if not all(box[x].bounded for x in slopes):
            return self._enough(on(f))
        centre = {x: Interval.of(box[x].ball().mid()) for x in slopes}
        if not all(box[x].lo <= c.lo and c.hi <= box[x].hi for x, c in centre.items()):
            return False
        total = OnBox(algebra, centre)(f)
        for x, slope in slopes.items():
            total += on(slope) * (box[x] + -centre[x])
        return self._enough(total) or self._enough(on(f))
