"""Runs whose own ratio rises with T, behind a worst case that does not.

A bound may be nearly tight at every horizon, as where one term dwarfs the rest. The best ratio is then flat, and hides
a modest run that will overtake it. So many runs are lengthened side by side, for as long as each is on course to fail.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from regretcheck.verification.floats.kernel import LANES

from .ladder import Ladder
from .space import Point
from .visit import plainest_stretch

STEP = 4
HORIZONS = tuple(64 * STEP**k for k in range(7))  # by the first, a run has mostly settled into its law
MOST_FRESH = 200  # runs, beside the best that are known
LENGTHENINGS = 4  # of each run in each step: repeated, slowed down, and stretched twice at random
DEAREST = 4  # times the work of a step, for one group of lanes. A dearer horizon is left out


def risers(ladder: Ladder, horizons: Sequence[int], work: float) -> Iterator[Point]:
    """The best run at each horizon after the first. `work` is for one horizon."""
    first, *later = horizons
    known = [point for each in (ladder, *ladder.scouts) for T in each.rungs for point in each.feasible(T)[:1]]
    runs = [ladder.moves.stretched(point, first) for point in known]
    runs += [ladder.moves.fresh(first) for _ in range(min(MOST_FRESH, int(work / ladder.proposal_cost(first))))]
    runs = [run for run in _scored(ladder, runs) if _ratio(run) > 0]
    runs.sort(key=_ratio, reverse=True)
    for done, T in enumerate(later, 1):
        affordable = int(work / ladder.proposal_cost(T))
        if not runs or affordable * DEAREST < LANES:
            return
        runs = runs[: max(affordable, LANES) // LENGTHENINGS]
        longer = _lengthened(ladder, runs, T)
        yield max(longer, key=_ratio)
        ahead = [_extrapolated(before, now, len(later) - done) for before, now in zip(runs, longer, strict=True)]
        runs = [longer[k] for k in np.argsort(ahead)[::-1] if ahead[k] > 1]


def _ratio(point: Point) -> float:
    return 1 + point.merit


def _extrapolated(before: Point, now: Point, steps: int) -> float:
    """The ratio after so many steps. A rise faster than that of T itself does not last."""
    growth = np.clip(_ratio(now) / _ratio(before), 0, STEP)
    return _ratio(now) * growth**steps if growth else 0


def _lengthened(ladder: Ladder, runs: Sequence[Point], T: int) -> list[Point]:
    options = []
    for run in runs:
        repeated = run.rows.take(np.arange(T), axis=0, mode="wrap")
        options += [Point(run.given, repeated), plainest_stretch(run, T)]
        options += [ladder.moves.stretched(run, T) for _ in range(LENGTHENINGS - 2)]
    scored = _scored(ladder, options)
    return [max(scored[k : k + LENGTHENINGS], key=_ratio) for k in range(0, len(scored), LENGTHENINGS)]


def _scored(ladder: Ladder, points: Sequence[Point]) -> list[Point]:
    if not points:
        return []
    ladder.budget.count(len(points) * ladder.move_cost(len(points[0].rows)))
    return ladder.scored(points)
