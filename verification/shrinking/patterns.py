"""A counterexample with its parameters at plain values, and its rounds in plain patterns."""

from collections.abc import Iterator

import numpy as np

from regretcheck.verification.budget import MILLISECOND
from regretcheck.verification.floats.kernel import LANES
from regretcheck.verification.search.ladder import Ladder, best_distinct
from regretcheck.verification.search.space import Part, Point
from regretcheck.verification.search.visit import PARENT_GREED, plainest_stretch

WORK = 100 * MILLISECOND  # for one parameter, and for all passes over the rounds
MODERATE = (0.5, 0.65, 0.8)  # coordinates that stand for about 1, 10 and 300
REPAIR_STEPS = 80  # of a climb in which the rest makes up for a parameter that was moved

MOST_PASSES, JUMPS_IN_A_PASS = 20, 16
SNAPS = (1, 2, 10)  # grids of corners, halves and tenths
REPEATED_PERIODS, REPEATED_SHARES = (1, 2), (1, 0.75, 0.5, 0.25)

# How long a sequence is to describe. A round that repeats none of the last few counts 1.
LAGS = (1, 2, 3)
PER_BREAK, PER_ODD_VALUE, PER_INNER_ENTRY = 0.2, 0.5, 0.01
# A sequence has a pattern if it has so few changes, and so few stretches that repeat. A report has room for that.
MOST_CHANGES, MOST_STRETCHES = 6, 5

# The search among sequences with a pattern.
BROOD, FEWEST_GENERATIONS, MOST_GENERATIONS = 48, 6, 30
REPAINTING = 0.4  # the chance that a child changes a round wherever it occurs


def plainer(ladder: Ladder, point: Point, above: float = 0) -> Point:
    """A point whose merit is still above this."""
    if ladder.least_work(len(point.rows)) < WORK:
        point = _plain_parameters(ladder, point, above)
    return plainer_rounds(ladder, point, above)


def plainer_rounds(ladder: Ladder, point: Point, above: float) -> Point:
    if not point.rows.size:
        return point
    point, reach = _moderate_rounds(ladder, point, above)
    for _ in range(int(np.clip(WORK / ladder.least_work(len(point.rows)), 1, MOST_PASSES))):
        options = [Point(point.given, rows.clip(-reach, reach)) for rows in _other_rounds(ladder, point)]
        roughness = _roughness(point)
        if smoother := [option for option in options if _roughness(option) < roughness]:
            point = min([point, *(p for p in ladder.scored(smoother) if p.merit > above)], key=_roughness)
    return point


def _plain_parameters(ladder: Ladder, point: Point, above: float) -> Point:
    """One after another. Those that have become plain stay so."""
    plain = np.zeros(len(point.given), dtype=bool)
    for part in ladder.space.of(each_round=False):
        frozen = plain.copy()
        frozen[part.columns] = True
        options = [_with_parameter(point, part, x) for x in _plain_values(point.given[part.columns], part.unit)]
        failing = [p for p in ladder.scored(options)[:1] if p.merit > above]
        if not failing:
            starts = [option for option in options for _ in range(LANES)]
            failing = [p for p in ladder.climbed(starts, REPAIR_STEPS, frozen) if p.merit > above]
        if failing:
            point, plain = failing[0], frozen
    return point


def _plain_values(x: np.ndarray, unit: float) -> list[np.ndarray]:
    """The plainest first."""
    nearest = np.round(x / unit).clip(-1, 1) * unit
    return [np.zeros_like(x), nearest, np.sign(x) * unit, *(x.clip(-limit, limit) for limit in MODERATE)]


def _with_parameter(point: Point, part: Part, x: np.ndarray) -> Point:
    given = point.given.copy()
    given[part.columns] = x
    return Point(given, point.rows)


def _moderate_rounds(ladder: Ladder, point: Point, above: float) -> tuple[Point, np.ndarray]:
    """The point without the far scales that it does not need, and how far out each column may still go."""
    reach = np.ones(point.rows.shape[1])
    for part in ladder.space.of(each_round=True):
        if part.has_plain_corners:
            continue
        options = [Point(point.given, point.rows.copy()) for _ in MODERATE]
        for limit, option in zip(MODERATE, options, strict=True):
            option.rows[:, part.columns] = option.rows[:, part.columns].clip(-limit, limit)
        for limit, option in zip(MODERATE, ladder.scored(options), strict=True):
            if option.merit > above:
                point, reach[part.columns] = option, limit
                break
    return point, reach


def _other_rounds(ladder: Ladder, point: Point) -> Iterator[np.ndarray]:
    typical = ladder.space.typical[1]
    yield from (np.round(point.rows / typical * grid) * typical / grid for grid in SNAPS)
    yield from (ladder.moves.mutated(point).rows for _ in range(JUMPS_IN_A_PASS))
    yield from _repeats(point.rows)


def _repeats(rows: np.ndarray) -> Iterator[np.ndarray]:
    """The sequence with its first or last rounds repeated over more and more of it."""
    T, steps = len(rows), np.arange(len(rows))
    for period in REPEATED_PERIODS:
        for length in {int(share * T) for share in REPEATED_SHARES} - {0, 1}:
            yield rows[np.where(steps < length, steps % period, steps)]
            yield rows[np.where(steps >= T - length, T - 1 - (T - 1 - steps) % period, steps)]


def has_pattern(rows: np.ndarray) -> bool:
    differs = _differences(rows)
    breaks = np.count_nonzero(np.diff(differs, axis=1), axis=1).min() // 2  # in its best period
    return bool(differs.all(axis=0).sum() <= MOST_CHANGES and breaks < MOST_STRETCHES)


def patterned(ladder: Ladder, T: int, source: Point) -> Point | None:
    """The best point of this horizon that a short search finds among those with a pattern."""
    moves, dice = ladder.moves, ladder.moves.dice
    brood = min(BROOD, ladder.most_lanes(T))
    stretched = plainest_stretch(source, T)
    fresh = [moves.fresh(T) for _ in range(brood)]
    sequences = [*_repeats(stretched.rows), *(point.rows for point in fresh)]
    children = [*(Point(source.given, rows) for rows in sequences), *fresh]
    elite: list[Point] = []
    for _ in range(int(np.clip(WORK / (brood * ladder.proposal_cost(T)), FEWEST_GENERATIONS, MOST_GENERATIONS))):
        if children := [child for child in children if has_pattern(child.rows)]:
            elite = best_distinct([*ladder.scored(children), *elite])
        if not elite:
            return None
        parents = [elite[dice.rank(len(elite), PARENT_GREED)] for _ in range(brood)]
        children = [moves.repainted(x) if dice.chance(REPAINTING) else moves.mutated(x) for x in parents]
    return elite[0]


def _differences(rows: np.ndarray) -> np.ndarray:
    """For each lag, whether each round differs from the one so far back."""
    differs = np.ones((len(LAGS), len(rows)), dtype=bool)
    for k, lag in enumerate(LAGS):
        differs[k, lag:] = (rows[lag:] != rows[:-lag]).any(axis=1)
    return differs


def _roughness(point: Point) -> float:
    """Its changes of pattern, the breaks in its best period, and its values off the corners."""
    rows, differs = point.rows, _differences(point.rows)
    changes, breaks = differs.all(axis=0).sum(), differs.sum(axis=1).min()
    odd_values = np.count_nonzero(np.unique(2 * rows) % 1)
    return changes + PER_BREAK * breaks + PER_ODD_VALUE * odd_values + PER_INNER_ENTRY * np.count_nonzero(rows % 1)
