"""The search at fixed dimensions: the best points at each horizon, and how to score and climb others there."""

import copy
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from regretcheck.verification.budget import MICROSECOND, SECOND, Budget
from regretcheck.verification.floats.kernel import LANES
from regretcheck.verification.graph.nodes import Untraceable, width
from regretcheck.verification.graph.program import Program
from regretcheck.verification.tracing.programs import Programs
from regretcheck.verification.witness import Witness

from .ascent import Ascent
from .classes import CLASSES, on_classes
from .moves import Moves
from .objective import INFEASIBLE, Batch, Objective
from .reactive import Reactive
from .scripts import Script
from .space import Point, Space
from .styles import Styles

# What the Python around the kernels was measured to cost.
PER_MOVE, PER_BATCH, PER_STEP = 40 * MICROSECOND, 300 * MICROSECOND, 25 * MICROSECOND
PER_MOVED_NUMBER = 0.012 * MICROSECOND
PER_COMPILED_OPERATION = 250 * MICROSECOND

MEMORY = 2**25  # floats in one batch, which is 256 MB
COPIES = 8  # of each input, that a climb holds
KEPT = 6  # points at each horizon, so that one local maximum does not hold the search
DISTINCT = 1e-5  # merits that differ by a smaller share belong to copies of one point
NOISE = 1e-9  # a smaller gain in merit may be rounding
UNDEFINED_KEPT = 2  # from each batch; the certifier looks at no more

# With fewer steps Adam has not found its scale, and with fewer moves some family of starts is missing.
FEWEST_STEPS, FEWEST_MOVES = 40, 24
DEAREST_CLIMB = 5 * SECOND
FIRST_JUMPING = 0.4  # the share of a visit's work that goes to moves, until it is known what pays


type Stop = Callable[[], bool]  # whether to break off


def never() -> bool:
    return False


@dataclass
class Rung:
    """The best points found at one horizon, best first."""

    points: list[Point] = field(default_factory=list)
    stale: int = 0  # visits since the last real gain

    @property
    def merit(self) -> float:
        return self.points[0].merit if self.points else -np.inf


def best_distinct(points: Sequence[Point], count: int = KEPT) -> list[Point]:
    """The best points, passing over copies. Among equals the earlier one stays."""
    kept: list[Point] = []
    for point in sorted((p for p in points if p.merit > -np.inf), key=lambda p: -p.merit):
        if len(kept) == count:
            break
        if not kept or kept[-1].merit - point.merit > DISTINCT * abs(point.merit):
            kept.append(point)
    return kept


class Ladder:
    def __init__(
        self,
        programs: Programs,
        sizes: dict[str, int],
        scripts: Sequence[Script],
        seed: int,
        budget: Budget,
        on_sizes: Collection[str] = (),
        in_classes: Collection[str] = (),
    ) -> None:
        self.sizes, self.classes = sizes, dict.fromkeys(in_classes, CLASSES)
        program = on_classes(programs.opened(sizes), sizes, self.classes) if in_classes else programs(sizes)
        self.program, self._programs, self.budget = program, programs, budget
        self.objective = objective = Objective(program, on_sizes)
        self.space = objective.space
        self.ascent, self.reactive = Ascent(objective), Reactive(objective)
        self.moves = Moves(self.space, scripts, f"{seed} {sorted(sizes.items())}")
        self.size = sum(kernel.size for kernel in objective.forward)
        self.met: set[int] = set()  # the horizons at which a point met the hypotheses
        self.jumping = FIRST_JUMPING
        self._begin(yardstick=0)
        budget.count(self.size * PER_COMPILED_OPERATION)

    @property
    def certified(self) -> Program:
        """The program for the certifier. The search's own may come from an open graph, which is not trusted."""
        return self._programs.fixed(self.sizes, self.classes)

    def witness(self, point: Point, grid: int | None) -> Witness | None:
        """Exact inputs near the point, in steps of about 1/grid."""
        space = self._space_at_these_sizes if self.classes else self.space
        return space.witness(point, grid) if space else None

    @cached_property
    def _space_at_these_sizes(self) -> Space | None:
        try:
            return Space(self.certified)
        except Untraceable:  # another axis happens to be as long
            return None

    def resized(self, sizes: dict[str, int]) -> Ladder:
        """A new search on the same kernels, with other values for the sizes that are held in classes."""
        other = copy.copy(self)
        for cached in ("scouts", "_space_at_these_sizes"):
            vars(other).pop(cached, None)
        other.sizes, other.met = sizes, set()
        other._begin(yardstick=0)
        return other

    def _begin(self, yardstick: int) -> None:
        """Set what a scout does not share with its ladder."""
        self.yardstick = yardstick
        self.rungs: dict[int, Rung] = {}
        self.styles = Styles(self.moves.dice, has_rows=bool(self.space.width))
        self._undefined: list[Point] = []

    @cached_property
    def scouts(self) -> list[Ladder]:
        """Searches of their own on the same kernels, one for each term of the bound. Only their merits' signs agree."""
        scouts = [copy.copy(self) for _ in range(self.objective.yardsticks)]
        for yardstick, scout in enumerate(scouts, 1):
            scout._begin(yardstick)
        return scouts

    # What it has found

    def feasible(self, T: int) -> list[Point]:
        return [p for p in self.rungs.get(T, Rung()).points if p.merit > INFEASIBLE]

    def violations(self, T: int) -> list[Point]:
        """The points at which the claim fails in floats."""
        return [p for p in self.rungs[T].points if p.merit > 0]

    def drop_violations(self, T: int) -> None:
        self.rungs[T].points = [p for p in self.rungs[T].points if p.merit <= 0]

    def take_undefined(self) -> list[Point]:
        """Runs that had a NaN in floats since the last call."""
        taken, self._undefined = self._undefined, []
        return taken

    def take_strays(self) -> list[Point]:
        """Runs that had a play outside its domain in floats since the last call."""
        taken = self.objective.strayed.copy()
        self.objective.strayed.clear()
        return taken

    def neighbours(self, T: int) -> list[Rung]:
        """The nearest rung below and above."""
        known = [n for n, rung in self.rungs.items() if rung.points]
        below = max((n for n in known if n < T), default=0)
        above = min((n for n in known if n > T), default=0)
        return [self.rungs[n] for n in (below, above) if n]

    def adopt(self, points: Sequence[Point]) -> None:
        """Keep those of a scout's points that are good by this ladder's measure too."""
        rung = self.rungs.setdefault(len(points[0].rows), Rung())
        rung.points = best_distinct([*rung.points, *self.scored(points)])

    # What work costs

    def step_cost(self, T: int, lanes: int) -> float:
        return PER_STEP + lanes * self.objective.cost(T, gradient=True)

    def move_cost(self, T: int) -> float:
        """Of making a point, without scoring it."""
        return PER_MOVE + PER_MOVED_NUMBER * self.space.numbers(T)

    def proposal_cost(self, T: int) -> float:
        return self.move_cost(T) + self.objective.cost(T)

    def least_work(self, T: int) -> float:
        """What a visit needs to be of any use."""
        return FEWEST_STEPS * self.step_cost(T, LANES) + FEWEST_MOVES * self.proposal_cost(T)

    def fewest_steps(self, T: int) -> int:
        """Of a climb. Where even a short one is very dear, it is cut shorter."""
        return int(np.clip(DEAREST_CLIMB / self.step_cost(T, LANES), 1, FEWEST_STEPS))

    def most_lanes(self, T: int) -> int:
        floats = (
            (T + 1) * (width(self.objective.states) + 1)
            + COPIES * self.space.numbers(T + 1)
            + width(self.objective.constants)
        )
        return max(LANES, MEMORY // floats // LANES * LANES)

    # Runs

    def scored(self, points: Sequence[Point]) -> list[Point]:
        """The points, moved into the space, with their merits."""
        T, result = len(points[0].rows), []
        lanes = self.most_lanes(T)
        for first in range(0, len(points), lanes):
            batch = self.batch(points[first : first + lanes])
            merits = batch.scores()
            self.budget.count(PER_BATCH + batch.count * self.objective.cost(T), batch.count)
            if (merits > 0).any():  # only the backward sweep tells a violation from rounding
                merits = batch.with_gradient()().ravel()
                self.budget.count(PER_BATCH + batch.count * self.objective.cost(T, gradient=True))
            result += batch.points(merits)
        self._note_instances(result)
        self._undefined += [p for p in result if math.isnan(p.merit)][:UNDEFINED_KEPT]
        return [p._replace(merit=-np.inf) if math.isnan(p.merit) else p for p in result]

    def climbed(
        self, points: Sequence[Point], steps: int, frozen: np.ndarray | None = None, stop: Stop = never
    ) -> list[Point]:
        """The best that a climb from each point reaches. `frozen` marks given coordinates that must not move."""
        styles = [self.styles.drawn() for _ in points]
        self.budget.count(PER_BATCH + steps * self.step_cost(len(points[0].rows), len(points)), steps * len(points))
        found = self.ascent.climb(self.batch(points), styles, steps, frozen, stop)
        self._note_instances(found)
        winner = max(range(len(found)), key=lambda k: found[k].merit)
        if found[winner].merit > max(p.merit for p in points) + NOISE:
            self.styles.winners.append(styles[winner])
        return found

    def batch(self, points: Sequence[Point]) -> Batch:
        return Batch(self.objective, points, self.yardstick, [self.sizes[name] for name in self.classes])

    def _note_instances(self, points: Sequence[Point]) -> None:
        if any(point.merit > INFEASIBLE for point in points):
            self.met.add(len(points[0].rows))
