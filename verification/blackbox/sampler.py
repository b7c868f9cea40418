"""The search on a black box: random and evolved inputs at every horizon, and its reference's worst cases."""

import heapq
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from regretcheck.bounds.claim import Claim
from regretcheck.verification.budget import MICROSECOND, MILLISECOND, SECOND, Budget
from regretcheck.verification.graph.nodes import ROUND
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.dice import Dice
from regretcheck.verification.search.moves import Moves
from regretcheck.verification.search.scripts import drawn_scripts
from regretcheck.verification.search.sizes import LADDER, Sizes
from regretcheck.verification.search.space import Point, Space
from regretcheck.verification.status import Status
from regretcheck.verification.witness import Witness

from . import attacks
from .recorded import Programs, Recorded
from .trial import Trial, answered, attempt

# What a run was measured to cost. Python code is slow, so a second of work buys it two.
PER_RUN, PER_OPERATION, PER_TRACE = 1.2 * MILLISECOND, 0.6 * MICROSECOND, 20 * MILLISECOND
DISCOUNT = 0.5
REPEATED, REPEAT_COST = 8, 0.5  # one run in so many is made again, unjudged, to see that the box repeats itself
SHORT = 32  # rounds; on a longer run the whole allowance is measured only for a violation that is to be reported

DIMENSIONS = {0: 3, 1: 4, 10: 6}  # how many choices of them are traced, for a budget of more than so many seconds
GRIDS = (None, None, None, 1000, 10, 10, 2, 1)  # generic values, and simple ones that make ties

# Where the next point comes from. Runs are few, so much of the work goes to exploring.
KEPT, PARENT_GREED = 4, 2  # the best of four at a horizon is then the parent of half of its children
ORIGINS = {"this horizon": 0.4, "a near horizon": 0.15, "nothing": 0.45}
NEAR = 3  # times as long or as short
REACTING, LOPSIDED = 0.4, 0.5  # the chances for a new point, tried in this order
UNEVEN_TRIES, UNEVEN_TRIES_OF_A_WORST_CASE = 1, 3

# The reference's worst cases. Most bugs show sooner than its search ends, so sampling goes first.
BORROW_AFTER = 0.15  # of the budget
BORROW_SECONDS = 1 / 3  # of a timed budget; counted work is not charged for it
REPLAYS_SHARE = 0.4  # of the budget, for running the box on them
FAILING_REPLAYS, LONGEST_REPLAY = 3, 5 * SECOND  # where the reference fails, the box probably does too

# Long runs of two phases. They are the longest that the box gets.
TURN_AFTER, TURN_SHARE, TURN_GRID = 0.6, 0.15, 10  # shares of the budget: before them, and for each
SHORTER_TURNS = 8  # times shorter ones go first, since a long violation is dear to certify

# Looking for a smaller violation.
SMALLER_TRIES, SMALLER_DIMENSIONS = 150, 2
JUST_SHORTER, JUST_SHORTER_RUNGS, SHORT_RUNGS = 0.4, 4, 11  # the chance of a rung just below; else one up to T = 64


class Parent(NamedTuple):
    merit: float
    moves: Moves
    point: Point


class Sampler:
    def __init__(self, claim: Claim, seed: int, budget: Budget) -> None:
        self.claim, self.seed, self.budget, self.dice = claim, seed, budget, Dice(str(seed))
        self.sizes, self.programs = Sizes(claim), Programs(claim)
        plan = self.sizes.dimensions()[: max(n for seconds, n in DIMENSIONS.items() if budget.seconds > seconds)]
        horizons = sorted({T for sizes in plan for T in _rungs(self.sizes.horizons(sizes))})
        self.dimensions = {T: [sizes for sizes in plan if self.sizes.horizons(sizes, [T])] for T in horizons}
        self.first = self.programs(self.dimensions[horizons[0]][0] | {"T": horizons[0]})
        self._moves: dict[Recorded, Moves] = {}
        self._parents: dict[int, list[Parent]] = {}  # by horizon

        self.held: dict[int, Trial] = {}  # the closest approach, by horizon
        self.met: dict[str, set[int]] = {}  # the values of each size at which a run held
        self.broken = ""  # the hypothesis that the last infeasible run broke
        self.unjudged = 0

    def trials(self) -> Iterator[Trial]:
        """Search until the budget is spent. To ask for more after a violation is to say that it was cleared."""
        for trial in self._at_every_horizon():
            yield trial
            if trial.status == Status.VIOLATED:
                self._drop_violations()

    def at_smaller_sizes(self, trial: Trial, affordable: Callable[[], bool]) -> Trial:
        """The smallest violation that a short search finds."""
        for _ in range(SMALLER_TRIES):
            horizons = [T for T in self.dimensions if trial.witness.rounds >= T]
            if not (horizons and affordable()):
                break
            likely = horizons[-JUST_SHORTER_RUNGS:] if self.dice.chance(JUST_SHORTER) else horizons[:SHORT_RUNGS]
            T = self.dice.choice(likely)
            for other in self._sampled(T, self.dimensions[T][: self.dice.randint(1, SMALLER_DIMENSIONS)]):
                if other.status == Status.VIOLATED and _volume(other.witness) < _volume(trial.witness):
                    trial = other
        return trial

    def short_violations(self, affordable: Callable[[], bool]) -> Iterator[Trial]:
        horizons = [T for T in self.dimensions if T <= SHORT] or [min(self.dimensions)]
        while affordable():
            T = self.dice.choice(horizons)
            yield from (trial for trial in self._sampled(T, self.dimensions[T][:1]) if trial.status == Status.VIOLATED)

    def _at_every_horizon(self) -> Iterator[Trial]:
        """Every horizon gets the same work, so that short runs are many and long ones come last."""
        budget, borrowed, turned = self.budget, False, False
        queue = sorted((_cost(self.first, T), T) for T in self.dimensions)
        while True:
            if not borrowed and budget.used > BORROW_AFTER * budget.total:
                borrowed = True
                yield from self._worst_cases()
            (spent, T), before = heapq.heappop(queue), budget.spent
            budget.report(f"running the black box, T = {T}")
            yield from self._sampled(T, self.dimensions[T])
            heapq.heappush(queue, (spent + budget.spent - before, T))
            if not turned and budget.used > TURN_AFTER * budget.total:
                turned = True
                yield from self._long_turns()
            if budget.left <= 0:
                return

    def _drop_violations(self) -> None:
        families = {T: [parent for parent in family if parent.merit <= 0] for T, family in self._parents.items()}
        self._parents = {T: family for T, family in families.items() if family}

    # Runs

    def attempt(self, witness: Witness) -> Trial:
        program, twice = self.programs(witness.sizes), self.budget.runs % REPEATED == 0
        trial = attempt(program, witness, twice=twice, hasty=witness.rounds > SHORT)
        self.budget.count(_cost(program, witness.rounds) * (trial.runs + (REPEAT_COST if twice else 0)), runs=1)
        return trial

    def _sampled(self, T: int, dimensions: list[dict[str, int]]) -> Iterator[Trial]:
        moves, point = self._descendant(T, dimensions) or self._new(T, self.dice.choice(dimensions))
        return self._tried(moves, point, self.dice.choice(GRIDS), UNEVEN_TRIES)

    def _tried(self, moves: Moves, point: Point, grid: int | None, uneven_tries: int) -> Iterator[Trial]:
        point = attacks.retracted(moves.space, point)
        if not (witness := moves.space.witness(point, grid)):
            self.budget.count(PER_RUN)
            return
        trial = self.attempt(witness)
        self._note(trial, Parent(trial.merit, moves, point))
        yield trial
        fails_within_rounding = trial.status == Status.UNRESOLVED and trial.merit > 0
        if fails_within_rounding and not self.programs(witness.sizes).compares:
            for _ in range(uneven_tries):
                yield from self._tried(moves, attacks.uneven(self.dice, point), None, uneven_tries=0)

    def _note(self, trial: Trial, parent: Parent) -> None:
        T = len(parent.point.rows)
        if trial.status in (Status.HOLDS, Status.VIOLATED):
            self._parents[T] = sorted([parent, *self._parents.get(T, ())], key=lambda other: -other.merit)[:KEPT]
        if trial.status == Status.HOLDS:
            self.held[T] = max(self.held.get(T, trial), trial, key=lambda other: other.merit)
            for name, n in trial.witness.sizes.items():
                self.met.setdefault(name, set()).add(n)
        elif trial.status == Status.INFEASIBLE:
            self.broken = trial.reason
        elif trial.status == Status.UNRESOLVED:
            self.unjudged += 1

    # Points

    def _descendant(self, T: int, dimensions: list[dict[str, int]]) -> tuple[Moves, Point] | None:
        origin, source = self.dice.pick(ORIGINS), T
        if origin == "a near horizon":
            source = self.dice.choice([*(n for n in sorted(self._parents) if T / NEAR < n < NEAR * T), T])
        if origin == "nothing" or not (family := self._parents.get(source)):
            return None
        _, moves, point = family[self.dice.rank(len(family), PARENT_GREED)]
        if source == T:
            return moves, moves.mutated(point)
        return (moves, moves.stretched(point, T)) if moves.space.program.sizes in dimensions else None

    def _moves_at(self, T: int, dimensions: dict[str, int]) -> Moves:
        program = self.programs(dimensions | {"T": T})
        if program not in self._moves:
            self.budget.count(PER_TRACE)
            seed = f"{self.seed} {len(self._moves)}"
            self._moves[program] = Moves(Space(program.adversarys()), drawn_scripts(self.seed), seed)
        return self._moves[program]

    def _new(self, T: int, dimensions: dict[str, int]) -> tuple[Moves, Point]:
        program, moves = self.programs(dimensions | {"T": T}), self._moves_at(T, dimensions)
        point = moves.fresh(T)

        def run(witness: Witness, answer: attacks.Answer) -> None:
            answered(program, witness, answer)
            self.budget.count(_cost(program, T))

        can_react = program.answers and T > 2 and not program.compares
        if can_react and self.dice.chance(REACTING):
            return moves, attacks.reacting(self.dice, program, moves.space, point, run)
        return moves, attacks.lopsided(self.dice, moves.space, point) if self.dice.chance(LOPSIDED) else point

    def _long_turns(self) -> Iterator[Trial]:
        affordable = [T for T in self.dimensions if _cost(self.first, T) < TURN_SHARE * self.budget.total]
        longest = max(affordable, default=0)
        for T in (T for T in affordable if T > SHORT and longest in (T, SHORTER_TURNS * T)):
            # Two coordinates, if they are allowed, can be driven apart.
            dimensions = next((x for x in self.dimensions[T] if min(x.values(), default=2) > 1), self.dimensions[T][0])
            moves = self._moves_at(T, dimensions)
            for point in attacks.long_turns(self.dice, moves.space, T):
                if not self.budget.out_of_time():
                    yield from self._tried(moves, point, TURN_GRID, uneven_tries=0)

    def _worst_cases(self) -> Iterator[Trial]:
        """Attack the reference with gradients, and run the box on what came closest at each size."""
        if (claim := attacks.with_the_reference(self.claim, self.first)) is None:
            return
        budget = self.budget
        seconds = BORROW_SECONDS * budget.seconds if budget.timed else budget.seconds
        borrowed = Budget(seconds, timed=budget.timed, progress=budget.progress)
        adversary = Adversary(claim, self.seed, borrowed, far=False)  # a box must be given every coordinate
        for _ in adversary.visits(keep_violations=True):
            pass
        results = [Parent(point.merit, ladder.moves, point) for ladder, point in adversary.results()]
        for _, moves, point in sorted(self._worth_replaying(results), key=lambda found: len(found.point.rows)):
            yield from self._tried(moves, point, None, UNEVEN_TRIES_OF_A_WORST_CASE)

    def _worth_replaying(self, results: list[Parent]) -> list[Parent]:
        """The shortest and the widest that fail, at almost any price, and then the best while the work lasts."""
        failing = [found for found in results if found.merit > 0]
        urgent = sorted(failing, key=lambda found: len(found.point.rows))[:FAILING_REPLAYS] + failing[:1]
        chosen = [found for found in urgent if _cost(self.first, len(found.point.rows)) < LONGEST_REPLAY]
        left = REPLAYS_SHARE * self.budget.total
        for found in results:
            if (cost := _cost(self.first, len(found.point.rows))) < left / 2:  # no one run takes all
                chosen.append(found)
                left -= cost
        return chosen


def _rungs(allowed: list[int]) -> set[int]:
    return {next((T for T in allowed if n <= T), allowed[-1]) for n in LADDER}


def _cost(program: Recorded, T: int) -> float:
    each_round = sum(node.stage == ROUND for node in program.operations)
    return DISCOUNT * (PER_RUN + T * (program.box.round_cost + PER_OPERATION * each_round))


def _volume(witness: Witness) -> int:
    return math.prod(witness.sizes.values())
