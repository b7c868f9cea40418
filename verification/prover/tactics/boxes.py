"""Branch and bound: cover a region with boxes, on each of which a term is not negative."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

from flint import arb

from regretcheck.verification.prover.algebra.enclosures import Zero, holds_on
from regretcheck.verification.prover.algebra.intervals import ONE, ZERO, Box, Interval
from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.kernel.boxes import halves, whole

MAX_SPLITS, FARTHEST = 260, arb((1, 9000))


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
    """Exhaust `open_boxes()`: if `complete` is still true, `cuts` is what the kernel's rule asks for.

    `otherwise(box)` may settle a box on which enclosures fail, as on a tail.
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
        self.cuts: list[tuple[int, arb] | None] = []

    def open_boxes(self) -> Iterator[Box]:
        """The boxes that have to be split, the widest first."""
        pending = deque([(whole(self.region, self.variables), 0)])
        while pending:
            box, splits = pending.popleft()
            if holds_on(box, self.region, self.f, self.strict, self.zeros) or self.otherwise(box):
                self.cuts.append(None)
                continue
            yield box
            for turn in range(splits, min(splits + len(self.variables), MAX_SPLITS + 1)):
                x = self.variables[turn % len(self.variables)]
                middle = cut(box[x])
                if box[x].lo < middle < box[x].hi and (middle.is_zero() or 1 / FARTHEST < abs(middle) < FARTHEST):
                    self.cuts.append((x, middle))
                    pending += [(half, turn + 1) for half in halves(box, x, middle)]
                    break
            else:
                self.complete = False
