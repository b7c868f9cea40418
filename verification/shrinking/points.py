"""Making a counterexample small: fewer dimensions, fewer rounds, plain patterns, simple fractions."""

from collections.abc import Callable, Iterator
from decimal import Context
from fractions import Fraction

import numpy as np

from regretcheck.verification.graph.entrywise import array
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.witness import Witness

GRIDS = (1, 2, 5, 10, 50, 100, 1000, 10**4, 10**6, 10**9, None)
MODERATE = (0.5, 0.65, 0.8)  # coordinates that stand for about 1, 10 and 300
SHRINK_WORK = 12e6  # nanoseconds for one try at a smaller size


Chain = list[tuple[Ladder, Point]]  # points that fail in floats, at ever smaller sizes


def _tries(adversary: Adversary, found: Chain) -> tuple[Callable[[Ladder, int], bool], float]:
    """A try at a smaller size, which adds to the chain if it fails there too; and the work at which to stop."""
    work = max(SHRINK_WORK, 1e9 * adversary.effort.work / 40)

    def fails(other: Ladder, T: int) -> bool:
        source, best = found[-1]
        guests = [best if other is source else other.moves.embedded(best, source.space) for _ in range(8)]
        rung = other.visit(T, work, guests)
        if rung.merit > 0:
            found.append((other, rung.points[0]))
        return rung.merit > 0

    return fails, adversary.effort.work + max(0.6, adversary.effort.work / 2)


def smaller(adversary: Adversary, ladder: Ladder, point: Point) -> Chain:
    """The lowest dimension first, and then the shortest horizon there."""
    found = [(ladder, point)]
    fails, limit = _tries(adversary, found)
    for sizes in adversary.fewer_dimensions(ladder):
        other = adversary.ladder(sizes)
        horizons = adversary.allowed(other, [len(point.rows), 2 * len(point.rows)])
        if any(fails(other, T) for T in horizons) or adversary.effort.work > limit:
            break
    return found[:-1] + shorter(adversary, *found[-1])


def shorter(adversary: Adversary, ladder: Ladder, point: Point) -> Chain:
    """Bisection on the horizon."""
    effort, found = adversary.effort, [(ladder, point)]
    fails, limit = _tries(adversary, found)
    low, high = 0, len(found[-1][1].rows)  # the claim is taken to hold up to `low`
    while effort.work < limit and "T" not in ladder.program.sizes:
        between = adversary.allowed(ladder, np.unique(np.linspace(low + 1, high - 1, 33).astype(int)).tolist())
        between = [T for T in between if low < T < high]
        if not between:
            # Failing need not be monotone: it may depend on parity.
            just_below = adversary.allowed(ladder, [T for T in (high - 2, high - 3) if T > 0])
            if not any(fails(ladder, T) for T in just_below):
                break
            low, high = 0, len(found[-1][1].rows)
        elif fails(ladder, T := between[len(between) // 2]):
            high = T
        else:
            low = T
    return found


def _roughness(point: Point) -> float:
    """About how long the sequence is to describe: its changes of pattern, and its values off the corners."""
    rows = point.rows
    same = [np.pad((rows[lag:] == rows[:-lag]).all(axis=1), (lag, 0)) for lag in (1, 2, 3) if lag < len(rows)]
    breaks = min((np.count_nonzero(~s) for s in same), default=1)
    changes = np.count_nonzero(~np.any(same, axis=0)) if same else 1
    return changes + 0.2 * breaks + 0.5 * np.count_nonzero(np.unique(2 * rows) % 1) + 0.01 * np.count_nonzero(rows % 1)


def plainer(ladder: Ladder, point: Point, above: float = 0) -> Point:
    """A point that still fails, with parameters at their plainest values and rounds in plain patterns."""
    T, cost = len(point.rows), ladder.least_work(len(point.rows))
    frozen = np.zeros(len(point.given), dtype=bool)
    for part in ladder.space.of(each_round=False) if cost < 1e8 else ():
        trial = frozen.copy()
        trial[part.columns] = True
        old, unit = point.given[part.columns], part.unit
        units = [np.round(old / unit).clip(-1, 1) * unit, np.sign(old) * unit]
        plain = [np.zeros_like(old), *units, *(old.clip(-x, x) for x in MODERATE)]
        starts = [Point(point.given.copy(), point.rows) for _ in range(4 * len(plain))]
        for k, start in enumerate(starts):
            start.given[part.columns] = plain[k // 4]
        failing = [p for p in ladder.scored(starts[::4])[:1] if p.merit > above]
        failing = failing or [p for p in ladder.climbed(starts, 80, frozen=trial) if p.merit > above]
        if failing:
            point, frozen = failing[0], trial
    if not point.rows.size:
        return point
    typical = ladder.space.typical[1]
    reach = np.ones_like(typical)
    for part in (part for part in ladder.space.of(each_round=True) if not part.has_plain_corners):
        tamed = [Point(point.given, point.rows.copy()) for _ in MODERATE]
        for x, other in zip(MODERATE, tamed, strict=True):
            other.rows[:, part.columns] = other.rows[:, part.columns].clip(-x, x)
        point, reach[part.columns] = next(
            ((p, x) for p, x in zip(ladder.scored(tamed), MODERATE, strict=True) if p.merit > above), (point, 1)
        )
    for _ in range(int(np.clip(1e8 / cost, 1, 20))):
        snapped = [np.round(point.rows / typical * n) * typical / n for n in (1, 2, 10)]
        moved = [ladder.moves.mutated(point).rows for _ in range(16)]
        options = [
            Point(point.given, rows.clip(-reach, reach)) for rows in (*snapped, *moved, *_repeats(point.rows, T))
        ]
        before = _roughness(point)
        options = [p for p in options if _roughness(p) < before]
        point = min(
            [point, *(p for p in ladder.scored(options) if p.merit > above)] if options else [point], key=_roughness
        )
    return point


def _repeats(rows: np.ndarray, T: int) -> Iterator[np.ndarray]:
    """The sequence with its first or last rounds repeated over more and more of it."""
    for period in (1, 2):
        for length in {T, 3 * T // 4, T // 2, T // 4} - {0, 1} if period <= T else ():
            steps = np.arange(T)
            yield rows[np.where(steps < length, steps % period, steps)]
            yield rows[np.where(steps >= T - length, T - 1 - (T - 1 - steps) % period, steps)]


def roundings(ladder: Ladder, point: Point, tries: int, loss: float | None = None) -> Iterator[Witness]:
    """Exact inputs near the point, the simplest first. With few tries, floats pick the grids worth trying."""
    grids: list[int | None] = list(GRIDS)
    if tries < len(GRIDS):
        trials = ladder.scored([Point(np.round(point.given * q) / q, np.round(point.rows * q) / q) for q in GRIDS[:-1]])
        enough = point.merit - (max(0.75 * point.merit, 1e-7 * (point.merit <= 0)) if loss is None else loss)
        grids = [*[q for q, p in zip(GRIDS, trials, strict=False) if p.merit > enough][: tries - 1], None]
    for grid in grids:
        if witness := ladder.space.witness(point, grid, grid):
            yield witness


def simplest(witness: Witness, fails: Callable[[Witness], bool], tries: int) -> Witness:
    """Replace each distinct value, everywhere that it occurs in an input, by a simpler one that still fails."""
    for name in witness.inputs:
        for value in sorted(set(witness.inputs[name].flat), key=_height, reverse=True):
            for option in _simpler(value):
                if (tries := tries - 1) < 0:
                    return witness
                x = witness.inputs[name]
                trial = Witness(witness.sizes, witness.inputs | {name: np.where(x == value, array(option), x)})
                if fails(trial):
                    witness = trial
                    break
    return witness


def _height(x: Fraction) -> int:
    return abs(x.numerator) + x.denominator


def _simpler(x: Fraction) -> list[Fraction]:
    near = [x.limit_denominator(q) for q in (1, 2, 3, 5, 10, 30, 100, 1000, 10**5)]
    decimals = [Fraction(Context(digits).divide(x.numerator, x.denominator)) for digits in (1, 2, 4)]
    round_numbers = [(1 if x > 0 else -1) * Fraction(n) ** (1 if abs(x) > 1 else -1) for n in (1, 2, 3, 10, 100, 1000)]
    options = {Fraction(0), *round_numbers, *near, *decimals}
    return sorted((y for y in options if _height(y) < _height(x)), key=_height)
