"""The search at fixed dimensions: a ladder of horizons, each started from its neighbours' best."""

import copy
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regretcheck.verification.floats.kernel import LANES
from regretcheck.verification.graph.nodes import width
from regretcheck.verification.graph.program import Program

from .ascent import Ascent, Style
from .effort import Effort
from .moves import Moves
from .objective import INFEASIBLE, Batch, Objective
from .reactive import Reactive
from .scripts import Script
from .space import Point

# The Python around the kernels, in the nanoseconds of `Objective.cost`.
PER_MOVE, PER_BATCH, PER_STEP, PER_COMPILED_OPERATION = 40e3, 300e3, 25e3, 250e3
MEMORY = 2**25  # floats in one batch
KEPT = 6


@dataclass
class Rung:
    """The best points found at one horizon, best first."""

    points: list[Point] = field(default_factory=list)
    stale: int = 0  # visits since the last real gain

    @property
    def merit(self) -> float:
        return self.points[0].merit if self.points else -np.inf


def best_distinct(points: Sequence[Point], count: int) -> list[Point]:
    """The best points, passing over those whose merit shows them to be copies."""
    kept: list[Point] = []
    for point in sorted((p for p in points if p.merit > -np.inf), key=lambda p: -p.merit):
        if len(kept) < count and (not kept or kept[-1].merit - point.merit > 1e-5 * abs(point.merit)):
            kept.append(point)
    return kept


class Ladder:
    def __init__(
        self, program: Program, scripts: Sequence[Script], seed: int, effort: Effort, on_sizes: Collection[str] = ()
    ) -> None:
        self.program, self.effort = program, effort
        self.objective = objective = Objective(program, on_sizes)
        self.space = objective.space
        self.ascent, self.reactive = Ascent(objective), Reactive(objective)
        self.moves = Moves(self.space, scripts, f"{seed} {sorted(program.sizes.items())}")
        self.rungs: dict[int, Rung] = {}
        self.styles: list[Style] = []  # those whose lanes won
        self.jumping = 0.4  # the share of the work that goes to jumps; it follows what pays
        self.bits_lost = 0.0  # by the certifier in each round, once that has stopped it
        self.undefined: list[Point] = []  # NaN in floats, for the certifier to look at
        self.met: set[int] = set()  # the horizons at which a point met the hypotheses
        self.size = sum(kernel.size for kernel in objective.forward)
        self.yardstick = 0
        effort.spend(self.size * PER_COMPILED_OPERATION)

    @cached_property
    def scouts(self) -> list["Ladder"]:
        """Searches of their own on the same kernels, one for each term of the bound. Only their merits' signs agree."""
        scouts = [copy.copy(self) for _ in range(self.objective.yardsticks)]
        for k, scout in enumerate(scouts, 1):
            scout.yardstick, scout.rungs, scout.styles, scout.undefined = k, {}, [], []
        return scouts

    def adopt(self, points: Sequence[Point]) -> None:
        """Keep those of a scout's points that are good by this ladder's measure too."""
        rung = self.rungs.setdefault(len(points[0].rows), Rung())
        rung.points = best_distinct([*rung.points, *self.scored(points)], KEPT)

    def _batch(self, points: Sequence[Point]) -> Batch:
        given, rows = np.stack([p.given for p in points]), np.stack([p.rows for p in points])
        return Batch(self.objective, given, rows, self.yardstick)

    def _most_lanes(self, T: int) -> int:
        floats = (T + 1) * (width(self.objective.states) + 8 * self.space.width + 1)
        return max(LANES, MEMORY // floats // LANES * LANES)

    def scored(self, points: Sequence[Point]) -> list[Point]:
        """The points, moved into the space, with their merits."""
        T, result = len(points[0].rows), []
        lanes = self._most_lanes(T)
        for first in range(0, len(points), lanes):
            batch = self._batch(points[first : first + lanes])
            merits = batch.scores()
            self.effort.spend(PER_BATCH + batch.count * self.objective.cost(T), batch.count)
            if (merits > 0).any():  # only the backward sweep tells a violation from rounding
                merits = batch.with_gradient()().ravel()
                self.effort.spend(PER_BATCH + batch.count * self.objective.cost(T, gradient=True))
            result += batch.points(merits)
        self._note_instances(result)
        self.undefined += [p for p in result if np.isnan(p.merit)][:2]
        return [p._replace(merit=-np.inf) if np.isnan(p.merit) else p for p in result]

    def _note_instances(self, points: Sequence[Point]) -> None:
        if any(point.merit > INFEASIBLE for point in points):
            self.met.add(len(points[0].rows))

    def _style(self) -> Style:
        """Mostly near one that has done well of late."""
        random = self.moves.random
        if self.styles and random.random() < 0.65:
            given, row, coupling = random.choice(self.styles[-5:])
            given, row = (min(0.5, rate * random.lognormvariate(0, 0.5)) for rate in (given, row))
            return Style(given, row, coupling)
        coupling = random.choice((0, 0, 0.9, 0.9))
        row = 0.003 * (10 if coupling else 100) ** random.random()
        return Style(0.001 * 200 ** random.random() if self.space.width else row, row, coupling)

    def climbed(
        self,
        points: Sequence[Point],
        steps: int,
        frozen: np.ndarray | None = None,
        stop: Callable[[], bool] = lambda: False,
    ) -> list[Point]:
        styles = [self._style() for _ in points]
        self.effort.spend(PER_BATCH + steps * self._step_cost(len(points[0].rows), len(points)), steps * len(points))
        found = self.ascent.climb(self._batch(points), styles, steps, frozen, stop)
        self._note_instances(found)
        winner = max(range(len(found)), key=lambda k: found[k].merit)
        if found[winner].merit > max(p.merit for p in points) + 1e-9:
            self.styles.append(styles[winner])
        return found

    def _step_cost(self, T: int, lanes: int) -> float:
        return PER_STEP + lanes * self.objective.cost(T, gradient=True)

    def _move_cost(self, T: int) -> float:
        return PER_MOVE + self.objective.cost(T) + 12 * T * self.space.width

    def least_work(self, T: int) -> float:
        """What a visit needs to be of any use."""
        return 40 * self._step_cost(T, LANES) + 24 * self._move_cost(T)

    def neighbours(self, T: int) -> list[Rung]:
        """The nearest rung below and above."""
        known = [n for n, rung in self.rungs.items() if rung.points]
        nearest = max((n for n in known if n < T), default=0), min((n for n in known if n > T), default=0)
        return [self.rungs[n] for n in nearest if n]

    def visit(
        self, T: int, work: float, guests: Sequence[Point] = (), stop: Callable[[], bool] = lambda: False
    ) -> Rung:
        """Spend about this much work at one horizon: propose, evolve, climb."""
        rung, moves, choice = self.rungs.setdefault(T, Rung()), self.moves, self.moves.random.choice
        work = max(work, self.least_work(T))
        proposals = int(self.jumping * work / self._move_cost(T))
        count = min(max(4, proposals // 6), 4 * self._most_lanes(T), 400)
        nearby = [p for other in self.neighbours(T) for p in (*other.points, *other.points[:1] * 5)] + list(guests)
        families = [[moves.fresh(T) for _ in range(count if nearby else 3 * count)]]
        if nearby:
            families.append([moves.stretched(choice(nearby), T) for _ in range(2 * count)])
        if self.reactive.possible and T > 1:
            pool = [p for family in families for p in family] + rung.points
            families.append(self.reactive.answers([choice(pool) for _ in range(count // 2)], moves.noise))
        made = [point for family in families for point in family]
        self.effort.spend(len(made) * (self._move_cost(T) - self.objective.cost(T)))
        scored = iter(self.scored(made))
        families = [[next(scored) for _ in family] for family in families]
        elite = best_distinct([*rung.points, *(p for family in families for p in family)], KEPT)
        if not elite:
            return rung
        proposed, elite = elite[0].merit, self.evolved(elite, proposals - len(made), stop)

        budget, per_lane = (1 - self.jumping) * work, self.objective.cost(T, gradient=True)
        # Lanes are nearly free while Python's overhead dominates. Beyond that, long climbs pay more than many.
        groups = max((budget / (100 * LANES * per_lane)) ** (1 / 3), PER_STEP / (LANES * per_lane))
        lanes = min(LANES * int(np.clip(groups, 1, 16)), self._most_lanes(T))
        # The best so far take half of the lanes, and each family's best share the rest.
        starts = [elite[k // 2 % len(elite)] for k in range(lanes // 2)]
        ranked = [best_distinct(family, lanes) or elite for family in families]
        ranked = [ranked[min(1, len(ranked) - 1)], *ranked]
        starts += [(f := ranked[k % len(ranked)])[k // len(ranked) % len(f)] for k in range(lanes - len(starts))]
        steps = int(np.clip(budget / self._step_cost(T, lanes), 40, 6000))
        found = self.climbed(starts, steps, stop=stop)
        jumped, climbed = elite[0].merit - proposed, max(p.merit for p in found) - elite[0].merit
        if 1e-9 < jumped + max(climbed, 0) < np.inf:
            self.jumping += 0.2 * (0.15 + 0.6 * jumped / (jumped + max(climbed, 0)) - self.jumping)
        before = rung.merit
        rung.points = best_distinct([*found, *rung.points], KEPT)
        rung.stale = 0 if rung.merit - before > 0.01 * abs(rung.merit) + 1e-9 else rung.stale + 1
        return rung

    def evolved(self, elite: list[Point], proposals: int, stop: Callable[[], bool]) -> list[Point]:
        """Generations of random jumps, each keeping the best: the search that needs no gradient."""
        T = len(elite[0].rows)
        brood = min(LANES * max(2, int(np.sqrt(max(proposals, 0)) / 2)), self._most_lanes(T))
        for _ in range(proposals // brood):
            if stop():
                break
            parents = (elite[int(len(elite) * self.moves.random.random() ** 3)] for _ in range(brood))
            children = [self.moves.mutated(parent) for parent in parents]
            self.effort.spend(brood * (self._move_cost(T) - self.objective.cost(T)))
            # Children go first, so that they can drift along a plateau.
            elite = best_distinct([*self.scored(children), *elite], KEPT)
        return elite

    def feasible(self, T: int) -> list[Point]:
        return [p for p in self.rungs.get(T, Rung()).points if p.merit > INFEASIBLE]
