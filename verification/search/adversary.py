"""The whole search: ladders at several dimensions, swept with doubling work where the ratio still grows."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import MAX_DIMENSION, MAX_SIZE, InputError
from regretcheck.verification.budget import MILLISECOND, Budget
from regretcheck.verification.graph.classes import Asymmetric
from regretcheck.verification.graph.nodes import Untraceable, width
from regretcheck.verification.tracing.programs import Programs
from regretcheck.verification.tracing.tracer import NeedsFixedHorizon

from . import schedule
from .ladder import NOISE, PER_COMPILED_OPERATION, Ladder, Rung
from .schedule import Schedule
from .scripts import drawn_scripts
from .sizes import GROWTH, Sizes
from .space import Point
from .visit import visit

MAX_RUN = 5_000_000  # inputs, at some 400 bytes each in a search
STATES_PER_INPUT = 8  # a state takes so much less memory

# Sweeps. The first is cheap, so that an easy counterexample is found at once.
FIRST_WORK = 3 * MILLISECOND  # for each rung
DOUBLINGS = 10  # by then one visit takes three seconds
LEAST_REACH = 2 * FIRST_WORK  # a rung that costs no more is climbed in any sweep
FEW_ROUNDS = 3  # the shortest run in which the state moves, and is then used
LEAST_USEFUL = 0.5  # a visit is put off while its share is less than this part of what it needs
SHORT = 12  # one drawn horizon is at most this, since a claim may fail at one small size alone
ALL_SHORT_SWEEP = 1  # in which each of those is visited

# Dimensions. The most promising ladder leads, and the others together get less than it does.
FOLLOWERS_HANDICAP = 2
SIZE_PENALTY = 0.1  # of the distance to a violation, for each doubling of the program
NEW_LADDERS = 2  # in a sweep
NEWCOMERS_SHARE = 1 / 8  # of the leader's work, for a ladder's first sweep
COMPILING_SHARE = 0.25  # of the work that is left, for one more program
GROWTH_MARGIN = 0.5  # on the power by which programs have grown so far, since a cubic term shows late
LEAST_GROWTH = 1.1  # keeps that power finite between sizes of the same volume
GUEST_COPIES = 2  # of another dimension's best point, since there are several ways to fill it up

# Classes of coordinates.
FAR_SWEEP = 2  # in which they join; by then an easy counterexample of few dimensions has been found
FAR_SIZES = (MAX_SIZE, 1000)  # the largest may be of no use, as where a fault needs more rounds than dimensions
FEWEST_IN_CLASSES = 10  # coordinates. Fewer are written out, which leaves each of them free
CLASSES_PENALTY = 2  # in doublings of the program, since two classes leave little freedom

# Scouts attack the terms of the bound that are dwarfed at the best point.
FIRST_SCOUTING = 2  # sweep; before it, the best point says little
DWARFED = 4  # a term that is less than a quarter of the bound
TIGHT = 1e-3  # a ratio this near 1 has little left to gain, and most is left to find in its terms
SCOUTS_SHARE, SCOUTS_SHARE_IF_TIGHT = 0.25, 2
ADOPTED = 2  # of a scout's points, after each visit

Visits = Iterator[tuple[Ladder, int]]


class Adversary:
    def __init__(
        self, claim: Claim, seed: int, budget: Budget, horizons: Sequence[int] = (), *, far: bool = True
    ) -> None:
        """`horizons` are searched whatever that costs, and no others count. `far` adds huge dimensions, on classes."""
        self.claim, self.seed, self.budget, self._far = claim, seed, budget, far
        self.sizes = Sizes(claim, horizons, largest=MAX_SIZE)
        self.scripts = drawn_scripts(seed)
        self.programs = Programs(claim)
        self.ladders: list[Ladder] = []
        self.asymmetric: dict[str, str] = {}  # why a size cannot be held in classes
        try:
            self.plan = self.sizes.dimensions(self._growths())
            first = self.ladder(self.plan[0])
        except NeedsFixedHorizon:
            self.plan = self.sizes.dimensions(GROWTH, with_horizon=True)
            first = self.ladder(self.plan[0])
        self.swept, self.waiting = [first], self.plan[1:]
        owed = self.allowed(first)[-1 if horizons else 0]
        if owed * (first.space.width + width(first.program.states) // STATES_PER_INPUT) > MAX_RUN:
            raise Untraceable(f"a run of {owed} rounds holds more numbers than the limit of {MAX_RUN} for a search")

    def _growths(self) -> list[int]:
        """After the smallest dimensions comes a drawn one, so that other seeds try other sizes."""
        smallest = 3
        return [*GROWTH[:smallest], smallest + self.scripts[-1].extra_dimensions, *GROWTH[smallest:]]

    def ladder(self, sizes: dict[str, int]) -> Ladder:
        """With every coordinate written out, but for those of a dimension that is too large for that."""
        if huge := [name for name, n in sizes.items() if name != "T" and n > MAX_DIMENSION]:
            try:
                return self.on_classes(sizes, huge)
            except Asymmetric as error:
                limit = f"{huge[0]} = {sizes[huge[0]]} is past the limit of {MAX_DIMENSION}"
                raise InputError(f"{limit} for a claim that tells its coordinates apart: {error}") from None
        for ladder in self.ladders:
            if ladder.sizes == sizes and not ladder.classes:
                return ladder
        self.ladders.append(self._new_ladder(sizes))
        return self.ladders[-1]

    def on_classes(self, sizes: dict[str, int], names: list[str]) -> Ladder:
        """It is `Untraceable` if the claim tells the coordinates of those sizes apart."""
        for ladder in self.ladders:
            if list(ladder.classes) == names and ladder.sizes == sizes:
                return ladder
        others = {name: n for name, n in sizes.items() if name not in names}
        alike = (x for x in self.ladders if list(x.classes) == names and others.items() <= x.sizes.items())
        twin = next(alike, None)
        self.ladders.append(twin.resized(sizes) if twin else self._new_ladder(sizes, names))
        return self.ladders[-1]

    def _new_ladder(self, sizes: dict[str, int], in_classes: Sequence[str] = ()) -> Ladder:
        return Ladder(self.programs, sizes, self.scripts, self.seed, self.budget, self.sizes.hypotheses, in_classes)

    def dimensions(self) -> list[str]:
        return [name for name in self.sizes.ranges if name != "T"]

    def _far_ladders(self) -> Iterator[Ladder]:
        """Each dimension on classes, far beyond the plan. A bound that has lost one may be tight at all small ones."""
        first = self.ladders[0]
        for name in self.dimensions() if self._far and self.claim.statement.sign != "==" else ():
            for most in FAR_SIZES:
                sizes = self.sizes.farthest(first.sizes, name, most)
                if sizes is None or sizes[name] < max(FEWEST_IN_CLASSES, 2 * first.sizes[name]):
                    continue
                try:
                    yield self.on_classes(sizes, [other for other in sizes if other in (name, *first.classes)])
                except Untraceable as error:
                    self.asymmetric[name] = str(error)
                    break

    def fewer_dimensions(self, ladder: Ladder) -> list[dict[str, int]]:
        """Allowed sizes below this ladder's, the smallest first: those of the plan, and those just below."""
        sizes = ladder.sizes
        planned = [other for other in self.plan if sum(other.values()) < sum(sizes.values())]
        just_below = [sizes | {name: n - k} for name, n in sizes.items() for k in (3, 2, 1) if n > k]
        options = planned + list(filter(self.sizes.permits, just_below))
        distinct = [other for k, other in enumerate(options) if other not in options[:k]]
        return sorted(distinct, key=lambda other: sum(other.values()))

    def allowed(self, ladder: Ladder, horizons: list[int] | None = None) -> list[int]:
        return self.sizes.horizons(ladder.sizes, horizons)

    # What it has found

    def results(self, *, far: bool | None = None) -> list[tuple[Ladder, Point]]:
        """The best feasible point at each size that the claim covers, best first.

        `far` keeps only the ladders that have more in classes than the first has, or only the others.
        """
        found = [
            (ladder, point)
            for ladder in self.ladders
            if far in (None, ladder.classes != self.ladders[0].classes)
            for T in self.allowed(ladder, sorted(ladder.rungs))
            for point in ladder.feasible(T)[:1]
        ]
        return sorted(found, key=lambda pair: -pair[1].merit)

    def best_by_horizon(self) -> dict[int, tuple[Ladder, Point]]:
        """At each horizon, the best point of any dimension. A larger one must be clearly better."""
        best: dict[int, tuple[Ladder, Point]] = {}
        for ladder, point in sorted(self.results(far=False), key=lambda pair: pair[0].size):
            if (T := len(point.rows)) not in best or point.merit > best[T][1].merit + NOISE:
                best[T] = ladder, point
        return dict(sorted(best.items()))

    def sizes_met(self) -> dict[str, list[int]]:
        """The values of each size at which some point met the hypotheses."""
        met: dict[str, set[int]] = {}
        for ladder in self.ladders:
            for T in self.allowed(ladder, sorted(ladder.met)) if ladder.met else ():
                for name, n in ({"T": T} | ladder.sizes).items():
                    met.setdefault(name, set()).add(n)
        return {name: sorted(values) for name, values in met.items() if name in self.sizes.ranges}

    # Sweeps

    def visits(self, *, keep_violations: bool = False) -> Visits:
        """Search until the budget is spent, yielding after each visit to a size that the claim covers.

        To ask for the next visit is to say that the last one's violations were rounding noise. They are then dropped,
        so that they do not steer the search, unless `keep_violations` is set.
        """
        for ladder, T in self._sweeps():
            yield ladder, T
            if not keep_violations:
                ladder.drop_violations(T)

    def _sweeps(self) -> Visits:
        for sweep in itertools.count():
            work, spent_before = FIRST_WORK * 2 ** min(sweep, DOUBLINGS), self.budget.spent
            leader = self.leader()
            for ladder in list(self.swept):
                leads = ladder is leader
                yield from self._sweep(ladder, work if leads else self._followers_work(work), sweep, leads=leads)
            if sweep >= FIRST_SCOUTING:
                yield from self._scouted(leader, work, sweep)
            for ladder in self._newcomers(sweep):
                if ladder not in self.swept:
                    self.swept.append(ladder)
                    yield from self._sweep(ladder, max(FIRST_WORK, NEWCOMERS_SHARE * work), sweep, leads=False)
            idle = self.budget.spent == spent_before and sweep >= DOUBLINGS
            if self.budget.left <= 0 or idle:
                # Like the shortest horizons, the far sizes are owed a look whatever the effort.
                for ladder in self._far_ladders() if sweep < FAR_SWEEP and not self.budget.out_of_time() else ():
                    self.swept.append(ladder)
                    yield from self._sweep(ladder, FIRST_WORK, 0, leads=False)
                return

    def _newcomers(self, sweep: int) -> Iterator[Ladder]:
        if sweep == FAR_SWEEP:
            yield from self._far_ladders()
        for _ in range(min(sweep, NEW_LADDERS)):
            if sizes := self._next_sizes():
                yield self.ladder(sizes)

    def _followers_work(self, work: float) -> float:
        return work / (FOLLOWERS_HANDICAP + len(self.swept))

    def _sweep(self, ladder: Ladder, work: float, sweep: int, *, leads: bool) -> Visits:
        """Go up the ladder until a rung is too dear."""
        plan, budget = self._schedule(ladder, sweep), self.budget
        merits: list[float] = []  # of the rungs so far
        gained = False  # at the last visit
        filling = self._filling_horizon(ladder) if sweep == 0 and ladder is self.ladders[0] else 0
        for T in sorted({*plan.horizons, filling} - {0}):
            # Whatever that costs, the first sweep reaches a horizon that counts, and one that fills a matrix.
            first_visit = sweep == 0 or (bool(ladder.classes) and T not in ladder.rungs)
            owed = first_visit and (max(plan.target, FEW_ROUNDS) >= T or filling == T)
            growing, least = schedule.is_growing(merits), ladder.least_work(T)
            reach = schedule.REACH if growing and (leads or plan.target >= T) else 1
            if not owed and least > min(reach * max(work, LEAST_REACH), budget.left):
                if filling > T:
                    continue
                return
            rung = ladder.rungs.get(T)
            # What was just gained below may carry over to a stale rung.
            share = plan.weight(T) * (1 if gained and growing else schedule.freshness(rung))
            due = owed or rung is None or share * work >= LEAST_USEFUL * least
            if due:
                gained = not self._visit(ladder, T, share * work).stale
            if T in plan.rungs:
                merits.append(ladder.rungs[T].merit)
            if due and (T in plan.covered or filling == T):
                yield ladder, T

    def _visit(self, ladder: Ladder, T: int, work: float) -> Rung:
        budget = self.budget
        budget.report(", ".join(f"{name} = {n}" for name, n in ({"T": T} | ladder.sizes).items()))
        return visit(ladder, T, min(work, budget.left), self._guests(ladder, T), budget.out_of_time)

    def _filling_horizon(self, ladder: Ladder) -> int:
        """The first at which a matrix in the state may have been filled by a vector a round, or 0 if there is none."""
        graph = ladder.program.graph
        carried = [graph.operations[state].shape for state, _, _ in graph.states]
        side = max((shape[0] for shape in carried if len(shape) == 2 and shape[0] == shape[1]), default=0)
        return next(iter(self.allowed(ladder, [side + 1])), 0) if side and "T" not in ladder.sizes else 0

    def _schedule(self, ladder: Ladder, sweep: int) -> Schedule:
        rungs = self._rungs(ladder)
        drawn = self._drawn_horizons(ladder, sweep) if sweep else []
        covered = {*self.allowed(ladder, rungs), *drawn}
        return Schedule(rungs, drawn, covered, target=max(covered) if self.sizes.only else min(covered))

    def _rungs(self, ladder: Ladder) -> list[int]:
        allowed = self.allowed(ladder)
        return allowed if "T" in ladder.sizes else schedule.rungs(allowed, all_wanted=bool(self.sizes.only))

    def _drawn_horizons(self, ladder: Ladder, sweep: int) -> list[int]:
        """Two horizons off the rungs, and once all the short ones. A claim may fail only where T is odd, say."""
        if sweep == ALL_SHORT_SWEEP and ladder is self.ladders[0]:
            return self.allowed(ladder, list(range(1, SHORT + 1)))
        first, second = (self.scripts[(2 * sweep + k) % len(self.scripts)].horizon for k in (0, 1))
        return self.allowed(ladder, [first, second % SHORT + 1])

    def _scouted(self, ladder: Ladder, work: float, sweep: int) -> Visits:
        best = max((p for rung in ladder.rungs.values() for p in rung.points), key=lambda p: p.merit, default=None)
        if best is None:
            return
        scouts = [scout for scout in ladder.scouts if abs(scout.scored([best])[0].merit) >= DWARFED * abs(best.merit)]
        share = SCOUTS_SHARE_IF_TIGHT if best.merit > -TIGHT else SCOUTS_SHARE
        for scout in scouts:
            for _, T in self._sweep(scout, work * share / len(scouts), sweep, leads=True):
                if points := scout.feasible(T)[:ADOPTED]:
                    ladder.adopt(points)
                    scout.drop_violations(T)
                    yield ladder, T

    # Dimensions

    def leader(self) -> Ladder:
        return max(self.swept, key=self._promise)

    def _promise(self, ladder: Ladder) -> float:
        """The merit on the longer half of the ladder, with a small preference for small programs."""
        merits = [ladder.rungs[T].merit for T in self._rungs(ladder) if T in ladder.rungs]
        has_scaffolding = self.allowed(ladder)[0] > 1
        best = max(merits[-2:] if has_scaffolding else merits[len(merits) // 2 :], default=-np.inf)
        doublings = math.log2(ladder.size / self.ladders[0].size) if not ladder.classes else CLASSES_PENALTY
        return best - (SIZE_PENALTY * abs(best) + NOISE) * doublings

    def _next_sizes(self) -> dict[str, int] | None:
        """The first sizes still waiting whose program should be affordable."""
        for sizes in self.waiting:
            if self._expected_size(sizes) * PER_COMPILED_OPERATION < COMPILING_SHARE * self.budget.left:
                self.waiting.remove(sizes)
                return sizes
        return None

    def _expected_size(self, sizes: dict[str, int]) -> float:
        """By a power law through the first program and the largest. Until there are two, any is tried."""
        first = self.ladders[0]
        largest = max((x for x in self.ladders if x.classes == first.classes), key=lambda ladder: ladder.size)
        if largest is first:
            return 0
        grown = _volume(largest.sizes) / _volume(first.sizes)
        power = GROWTH_MARGIN + math.log(largest.size / first.size) / math.log(max(grown, LEAST_GROWTH))
        return largest.size * np.power(_volume(sizes) / _volume(largest.sizes), power)

    def _guests(self, ladder: Ladder, T: int) -> list[Point]:
        """The best points of this horizon at the other dimensions. A scout measures otherwise, so it gets none."""
        others = [] if ladder.yardstick else [other for other in self.ladders if other is not ladder]
        best = [(other, point) for other in others for point in other.feasible(T)[:1]]
        return [ladder.moves.embedded(point, other.space) for other, point in best for _ in range(GUEST_COPIES)]


def _volume(sizes: dict[str, int]) -> int:
    return math.prod(sizes.values())
