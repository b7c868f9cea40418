"""One visit to a horizon: propose starts, evolve the best by jumps, and climb from them."""

import math
from collections.abc import Sequence

import numpy as np

from regretcheck.verification.floats.kernel import LANES

from .ladder import DEAREST_CLIMB, NOISE, PER_STEP, Ladder, Rung, Stop, best_distinct, never
from .space import Point
from .stretches import resampled

# Starts. They come in families, counted in shares. About half of the moves are left for jumps.
SHARES_OF_MOVES = 6
FEWEST_IN_A_SHARE, MOST_IN_A_SHARE = 4, 400
MOST_BATCHES_IN_A_SHARE = 4  # every start is held in memory
FRESH_SHARES, STRETCHED_SHARES = 1, 2  # with nothing to stretch, all three are fresh
REACTING_SHARES = 0.5
BEST_NEIGHBOUR = 5  # extra chances that a neighbouring rung's best point has of being stretched

# Jumps.
PARENT_GREED = 3  # the best of six is then the parent of over half of the children
FEWEST_GROUPS = 2  # groups of lanes in a generation; fewer do not repay the cost of a batch

# Climbs.
USUAL_STEPS, MOST_STEPS = 100, 6000  # a climb has seldom more to gain by then
MOST_GROUPS = 16  # of lanes
LANE_GROWTH = 1 / 3  # with the work, since long climbs pay more than many

# The share of the work that goes to moves follows their share of the gain, within limits that keep both alive.
LEAST_JUMPING, MOST_JUMPING = 0.15, 0.75
ADAPTATION = 0.2

REAL_GAIN = 0.01  # of the distance to a violation; a rung that gains less has gone stale


def visit(ladder: Ladder, T: int, work: float, guests: Sequence[Point] = (), stop: Stop = never) -> Rung:
    """Spend about this much work at one horizon. `guests` are points from elsewhere to start from."""
    rung = ladder.rungs.setdefault(T, Rung())
    work = max(work, min(ladder.least_work(T), DEAREST_CLIMB))
    moves = int(ladder.jumping * work / ladder.proposal_cost(T))
    families = _scored(ladder, T, _families(ladder, T, moves, guests))
    starts = [point for family in families.values() for point in family]
    proposed = best_distinct([*rung.points, *starts])
    if not proposed:
        return rung
    elite = _evolved(ladder, proposed, moves - len(starts), stop)
    climbed = _climbed(ladder, elite, families, (1 - ladder.jumping) * work, stop)

    by_jumps = elite[0].merit - proposed[0].merit
    by_climbs = max(p.merit for p in climbed) - elite[0].merit
    _rebalance(ladder, by_jumps, max(by_climbs, 0))
    before = rung.merit
    rung.points = best_distinct([*climbed, *rung.points])
    gained = rung.merit - before > REAL_GAIN * abs(rung.merit) + NOISE
    rung.stale = 0 if gained else rung.stale + 1
    return rung


def glance(ladder: Ladder, T: int, work: float, guests: Sequence[Point], stop: Stop = never) -> Rung:
    """A visit that only stretches the guests and lets the best jump. It needs no gradient, and keeps their patterns."""
    rung, moves = ladder.rungs.setdefault(T, Rung()), max(FEWEST_GROUPS * LANES, int(work / ladder.proposal_cost(T)))
    brood = min(ladder.most_lanes(T), max(FEWEST_GROUPS * LANES, moves // 2))
    # The plainest stretch goes first, so that it stays among equals.
    starts = [plainest_stretch(guests[0], T)]
    starts += [ladder.moves.stretched(guests[k % len(guests)], T) for k in range(brood - 1)]
    if elite := best_distinct([*_scored(ladder, T, {"stretched": starts})["stretched"], *rung.points]):
        rung.points = elite if elite[0].merit > 0 else _evolved(ladder, elite, moves - brood, stop)
    return rung


def plainest_stretch(point: Point, T: int) -> Point:
    return Point(point.given, resampled(point.rows, T, period=2))


def _families(ladder: Ladder, T: int, moves: int, guests: Sequence[Point]) -> dict[str, list[Point]]:
    """New points, those of other sizes stretched to this one, and some of either made to answer the learner."""
    dice = ladder.moves.dice
    most = min(MOST_IN_A_SHARE, MOST_BATCHES_IN_A_SHARE * ladder.most_lanes(T))
    share = min(max(FEWEST_IN_A_SHARE, moves // SHARES_OF_MOVES), most)
    nearby = [*_from_neighbours(ladder, T), *guests]
    fresh = FRESH_SHARES if nearby else FRESH_SHARES + STRETCHED_SHARES
    families = {"fresh": [ladder.moves.fresh(T) for _ in range(fresh * share)]}
    if nearby:
        families["stretched"] = [
            ladder.moves.stretched(dice.choice(nearby), T) for _ in range(STRETCHED_SHARES * share)
        ]
    if ladder.reactive.possible and T > 1 and (count := int(REACTING_SHARES * share)):
        pool = [point for family in families.values() for point in family] + ladder.rungs[T].points
        families["reacting"] = ladder.reactive.answers(
            ladder.batch([dice.choice(pool) for _ in range(count)]), dice.noise
        )
    return families


def _from_neighbours(ladder: Ladder, T: int) -> list[Point]:
    return [point for rung in ladder.neighbours(T) for point in (*rung.points, *rung.points[:1] * BEST_NEIGHBOUR)]


def _scored(ladder: Ladder, T: int, families: dict[str, list[Point]]) -> dict[str, list[Point]]:
    """In one batch."""
    points = [point for family in families.values() for point in family]
    ladder.budget.count(len(points) * ladder.move_cost(T))
    scored = iter(ladder.scored(points))
    return {name: [next(scored) for _ in family] for name, family in families.items()}


def _evolved(ladder: Ladder, elite: list[Point], moves: int, stop: Stop) -> list[Point]:
    """Generations of random jumps, each keeping the best: the search that needs no gradient."""
    T, dice = len(elite[0].rows), ladder.moves.dice
    # A generation has about four times as many children as there are generations.
    groups = max(FEWEST_GROUPS, int(math.sqrt(max(moves, 0)) / 2))
    brood = min(LANES * groups, ladder.most_lanes(T))
    for _ in range(moves // brood):
        if stop():
            break
        children = [ladder.moves.mutated(elite[dice.rank(len(elite), PARENT_GREED)]) for _ in range(brood)]
        ladder.budget.count(brood * ladder.move_cost(T))
        # Children go first, so that they can drift along a plateau.
        elite = best_distinct([*ladder.scored(children), *elite])
    return elite


def _climbed(
    ladder: Ladder, elite: list[Point], families: dict[str, list[Point]], work: float, stop: Stop
) -> list[Point]:
    T = len(elite[0].rows)
    per_group = LANES * ladder.objective.cost(T, gradient=True)
    nearly_free = PER_STEP / per_group  # while Python's overhead dominates
    groups = max(nearly_free, (work / (USUAL_STEPS * per_group)) ** LANE_GROWTH)
    lanes = min(LANES * int(np.clip(groups, 1, MOST_GROUPS)), ladder.most_lanes(T))
    steps = int(np.clip(work / ladder.step_cost(T, lanes), ladder.fewest_steps(T), MOST_STEPS))
    # Each of the best is climbed twice, in different styles.
    veterans = [elite[k // 2 % len(elite)] for k in range(lanes // 2)]
    return ladder.climbed(veterans + _newcomers(families, elite, lanes // 2), steps, stop=stop)


def _newcomers(families: dict[str, list[Point]], elite: list[Point], count: int) -> list[Point]:
    """Each family's best in turn. A start that scores badly may still climb higher than the best so far."""
    ranked = [best_distinct(family, count) or elite for family in families.values()]
    ranked.insert(0, ranked[min(1, len(ranked) - 1)])  # what was made from other points goes first, and twice
    turns = (divmod(k, len(ranked)) for k in range(count))
    return [ranked[family][rank % len(ranked[family])] for rank, family in turns]


def _rebalance(ladder: Ladder, by_jumps: float, by_climbs: float) -> None:
    if NOISE < by_jumps + by_climbs < np.inf:
        deserved = LEAST_JUMPING + (MOST_JUMPING - LEAST_JUMPING) * by_jumps / (by_jumps + by_climbs)
        ladder.jumping += ADAPTATION * (deserved - ladder.jumping)
