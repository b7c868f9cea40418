"""The search on a black box: random and evolved inputs at every horizon, and its reference's worst cases."""

import copy
import heapq
import math
import random
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.verification.graph.nodes import ROUND
from regretcheck.verification.outcome import Evidence, Outcome, Searched, Verdict
from regretcheck.verification.search.adversary import SCRIPTS, Adversary
from regretcheck.verification.search.caps import caps
from regretcheck.verification.search.effort import Effort
from regretcheck.verification.search.moves import Moves
from regretcheck.verification.search.scripts import drawn_scripts
from regretcheck.verification.search.sizes import LADDER, Sizes
from regretcheck.verification.search.space import Point, Space
from regretcheck.verification.shrinking.witnesses import shrunk
from regretcheck.verification.witness import Witness

from .recorded import Programs, Recorded
from .trial import UNJUDGED, Trial, answered, attempt, evidence

# Work in nanoseconds. Python code is slow to run, so a second of effort buys it two.
PER_RUN, PER_OPERATION, PER_TRACE, DISCOUNT = 1.2e6, 600, 2e7, 0.5
SHRINK_WORK, LONGEST_REPLAY = 1.5e9, 1e10
GRIDS = (None, None, None, 1000, 10, 10, 2, 1)  # generic values, and simple ones that make ties
KEPT, SHORT = 4, 32


class Parent(NamedTuple):
    merit: float
    moves: Moves
    point: Point


def _retracted(space: Space, point: Point) -> Point:
    """The point with its coordinates in [-1, 1], and a ball's in the unit ball."""
    point = Point(point.given.clip(-1, 1), point.rows.clip(-1, 1))
    for part in space.parts:
        if part.chart.tied:
            raw = point.rows if part.point.each_round else point.given
            x = part.cut(raw)
            raw[..., part.columns] = (x / np.linalg.norm(x, axis=-1, keepdims=True).clip(1)).reshape(
                *raw.shape[:-1], -1
            )
    return point


def _size(witness: Witness) -> int:
    return math.prod(witness.sizes.values())


class Gate:
    def __init__(self, claim: Claim, seed: int, effort: Effort, shrink: bool = True) -> None:
        self.claim, self.seed, self.effort, self.shrink = claim, seed, effort, shrink
        self.sizes, self.programs, self.random = Sizes(claim), Programs(claim), random.Random(seed)
        self.plan = self.sizes.dimensions()[: 3 + (effort.total > 1) + 2 * (effort.total > 10)]
        self.options = {T: [s for s in self.plan if self.sizes.horizons(s, [T])] for T in sorted(self._horizons())}
        self.moves: dict[Recorded, Moves] = {}
        self.parents: dict[int, list[Parent]] = {}  # by horizon
        self.held: dict[int, Trial] = {}  # the closest approach, by horizon
        self.searched: dict[str, set[int]] = {}
        self.doubt: Evidence | None = None  # a suspicion that was neither confirmed nor cleared
        self.infeasible, self.unjudged = "", 0

    def decide(self) -> Outcome:
        fault = None
        for trial in self._trials():
            if trial.status == "violated" and (found := self._confirmed(trial)):
                return self._result("refuted", evidence=found)
            if trial.status == "fault" and (fault is None or trial.final):
                fault = trial
            # A refutation says more than a fault, so look for one a little longer.
            if fault and (fault.final or self.effort.left < 0.7 * self.effort.total):
                break
        if found := self._evidence(self._shrunk(fault)) if fault else self.doubt:
            return self._result("undecided", found.finding.explained(), evidence=found)
        return self._unrefuted()

    # Runs

    def _cost(self, program: Recorded, T: int) -> float:
        each_round = sum(node.stage == ROUND for node in program.operations)
        return PER_RUN + T * (program.box.round_cost + PER_OPERATION * each_round)

    def _attempt(self, witness: Witness) -> Trial:
        program = self.programs(witness.sizes)
        twice = self.effort.runs % 8 == 0
        trial = attempt(program, witness, twice=twice, hasty=witness.rounds > SHORT)
        self.effort.spend(DISCOUNT * self._cost(program, witness.rounds) * (trial.runs + twice / 2), 1)
        return trial

    def _tried(self, moves: Moves, point: Point, grid: int | None, *, retries: int = 1) -> Iterator[Trial]:
        T, point = len(point.rows), _retracted(moves.space, point)
        if not (witness := moves.space.witness(point, grid, grid)):
            self.effort.spend(PER_RUN)
            return
        trial = self._attempt(witness)
        self.unjudged += trial.status == "unjudged"
        if trial.status == "infeasible":
            self.infeasible = trial.reason
        if trial.status in ("holds", "violated"):
            family = [Parent(trial.merit, moves, point), *self.parents.get(T, ())]
            self.parents[T] = sorted(family, key=lambda parent: -parent.merit)[:KEPT]
        if trial.status == "holds":
            self.held[T] = max(self.held.get(T, trial), trial, key=lambda t: t.merit)
            for name, n in witness.sizes.items():
                self.searched.setdefault(name, set()).add(n)
        yield trial
        # Worst cases often sit on ties, which rounding may break either way. An uneven first round breaks them.
        if trial.status == "unjudged" and trial.merit > 0 and not self.programs(witness.sizes).compares:
            for _ in range(retries):
                rows = point.rows.copy()
                rows[0] = 0.9 * rows[0] + moves.noise.uniform(-0.1, 0.1, rows.shape[1])
                yield from self._tried(moves, Point(point.given, rows), None, retries=0)

    # Candidates

    def _trials(self) -> Iterator[Trial]:
        """Every horizon gets the same work, so that short runs are many and long ones come last."""
        options = self.options
        first = self.programs(options[min(options)][0] | {"T": min(options)})
        queue = sorted((self._cost(first, T), T) for T in options)
        borrowed = first.box.reference is None or first.compares
        while self.effort.left > 0 or not self.effort.runs:
            if not borrowed and self.effort.left < 0.85 * self.effort.total:
                borrowed = True
                yield from self._worst_cases(first)
            spent, T = heapq.heappop(queue)
            before = self.effort.work
            self.effort.report(f"running the black box, T = {T}")
            yield from self._tried(*self._candidate(T, options[T]), self.random.choice(GRIDS))
            heapq.heappush(queue, (spent + 1e9 * (self.effort.work - before) / DISCOUNT, T))
            if self.effort.left <= 0:
                break

    def _horizons(self) -> set[int]:
        found = set()
        for sizes in self.plan:
            allowed = self.sizes.horizons(sizes)
            found |= {next((T for T in allowed if n <= T), allowed[-1]) for n in LADDER}
        return found

    def _candidate(self, T: int, options: list[dict[str, int]]) -> tuple[Moves, Point]:
        kind, known = self.random.random(), sorted(self.parents)
        source = T if kind < 0.4 else self.random.choice([*(n for n in known if T / 3 < n < 3 * T), T])
        if kind < 0.55 and source in self.parents:
            family = self.parents[source]
            _, moves, point = family[int(len(family) * self.random.random() ** 2)]
            if source == T:
                return moves, moves.mutated(point)
            if moves.space.program.sizes in options:
                return moves, moves.stretched(point, T)
        program = self.programs(self.random.choice(options) | {"T": T})
        if program not in self.moves:
            self.effort.spend(PER_TRACE)
            scripts = drawn_scripts(self.seed, SCRIPTS)
            self.moves[program] = Moves(Space(program.adversarys()), scripts, f"{self.seed} {len(self.moves)}")
        moves = self.moves[program]
        reacts = program.answers and T > 2 and not program.compares and self.random.random() < 0.4
        point = moves.fresh(T)
        if reacts:
            return moves, self._reacting(program, moves, point)
        return moves, self._lopsided(moves, point) if self.random.random() < 0.5 else point

    def _lopsided(self, moves: Moves, point: Point) -> Point:
        """Some inputs at 0 or far from the others' scale. Epsilons and thresholds show only there."""
        given, rows = point.given.copy(), point.rows.copy()
        for part in moves.space.parts:
            kind = self.random.random()
            if part.point.each_round:
                rows[:, part.columns] *= 10 ** self.random.uniform(-7, 0) if kind < 0.4 else 1
            elif kind < 0.5 and not part.ends.get("lower", True):  # a closed end, such as an offset of 0
                given[part.columns] = -1
            elif kind > 0.8:
                given[part.columns] = moves.noise.uniform(-1, 1, given[part.columns].shape)
        return Point(given, rows)

    def _reacting(self, program: Recorded, moves: Moves, point: Point) -> Point:
        """After its first round, the point answers each play with the corner that is most aligned with it."""
        rows, space, T = point.rows.copy(), moves.space, len(point.rows)
        parts = [part.columns for part in space.parts if part.point.name in program.answers]
        columns = np.concatenate([np.arange(rows.shape[1])[part] for part in parts])
        corners = moves.noise.permuted(np.resize([1.0, -1.0], (len(columns), T - 1)), axis=1).T
        rows[0, columns] = moves.noise.uniform(-1, 1, len(columns)) * space.typical[1][columns]
        rows[1:, columns] = corners * space.typical[1][columns]
        given, rows, _ = menu = _retracted(space, Point(point.given, rows))
        way, centre = self.random.choice((1, 1, -1)), self.random.choice(("mean", "mean", 0, 0.5))
        offered = rows[1:33, columns]
        chosen: list[int] = []

        def answer(play: np.ndarray) -> int:
            signal = play - (play.mean() * (play.size > 1) if centre == "mean" else centre)
            chosen.append(1 + int((way * offered @ np.resize(signal, len(columns))).argmax()) if chosen else 0)
            return chosen[-1]

        if witness := space.witness(menu, None, None):
            answered(program, witness, answer)
            self.effort.spend(DISCOUNT * self._cost(program, T))
        rows[: len(chosen), columns] = rows[chosen][:, columns]
        return Point(given, rows)

    def _worst_cases(self, first: Recorded) -> Iterator[Trial]:
        """Attack the reference with gradients, and run the box on what came closest at each size."""
        play = copy.copy(first.play)
        play.learner = first.box.reference
        claim = self.claim.replace(where={first.name: play})
        if claim.reached() != self.claim.reached():  # the box has parameters of its own
            return
        effort = Effort(budget=self.effort.total / 3) if self.effort.timed else copy.copy(self.effort)
        effort.work = 0.0
        adversary = Adversary(claim, self.seed, effort)
        for _ in adversary.visits():
            pass
        results, left = adversary.results(), 0.4e9 * self.effort.total
        failing = sorted((pair for pair in results if pair[1].merit > 0), key=lambda pair: len(pair[1].rows))
        # Where the reference fails, the box probably does too, so those runs are made at almost any price.
        chosen = [pair for pair in failing[:3] + results[:1] if pair[1].merit > 0]
        chosen = [pair for pair in chosen if self._cost(first, len(pair[1].rows)) < LONGEST_REPLAY]
        for pair in results:
            if (cost := DISCOUNT * self._cost(first, len(pair[1].rows))) < left / 2:
                chosen.append(pair)
                left -= cost
        for ladder, point in sorted(chosen, key=lambda pair: len(pair[1].rows)):
            yield from self._tried(ladder.moves, point, None, retries=3)

    # Verdicts

    def _evidence(self, trial: Trial) -> Evidence:
        return evidence(self.programs(trial.witness.sizes), trial)

    def _shrunk(self, trial: Trial) -> Trial:
        if not self.shrink:
            return trial
        self.effort.report("shrinking")
        limit = self.effort.work + DISCOUNT * SHRINK_WORK / 1e9
        if trial.status == "violated" and not self.programs(trial.witness.sizes).compares:
            trial = self._at_smaller_sizes(trial, (self.effort.work + limit) / 2)
        return shrunk(self.claim, self.sizes, trial, self._attempt, lambda: self.effort.work < limit)

    def _at_smaller_sizes(self, trial: Trial, limit: float) -> Trial:
        """A bound that fails on a long run seldom fails on a piece of it, so search again."""
        for _ in range(150):
            horizons = [T for T in self.options if trial.witness.rounds >= T]
            if self.effort.work > limit or not horizons:
                break
            T = self.random.choice(horizons[-4:] if self.random.random() < 0.4 else horizons[:11])
            options = self.options[T][: 1 + self.random.randrange(2)]
            for other in self._tried(*self._candidate(T, options), self.random.choice(GRIDS)):
                if other.status == "violated" and _size(other.witness) < _size(trial.witness):
                    trial = other
        return trial

    def _confirmed(self, trial: Trial) -> Evidence | None:
        smallest = self._shrunk(trial)
        for candidate in [smallest] + [trial] * (smallest is not trial):
            found = self._evidence(candidate)
            if found.finding.status == "violated":
                return found
            self.doubt = self.doubt or (
                None if found.finding.status == "holds" or found.finding.reason == UNJUDGED else found
            )
        self.parents = {T: kept for T, family in self.parents.items() if (kept := [p for p in family if p.merit <= 0])}
        return None

    def _unrefuted(self) -> Outcome:
        ranked = sorted(self.held.values(), key=lambda trial: -trial.merit)
        closest = next((e for e in map(self._evidence, ranked) if e.finding.status == "holds"), None)
        if closest is None and self.infeasible and not ranked:
            return self._result("undecided", f"no instance met the hypotheses: the last broke '{self.infeasible}'")
        if closest is None:
            reason = (
                "no run could be judged: the inputs are out of the float type's range, or rounding decides the plays"
            )
            return self._result("undecided", reason)
        if self.unjudged:
            left_out = f"; {self.unjudged} of the runs were not judged, since rounding could decide them"
            closest = replace(closest, black_box=closest.black_box + left_out)
        far = self._evidence(self.held[max(self.held)])
        longer = far.finding.status == "holds" and far.witness.rounds > closest.witness.rounds
        return replace(self._result("survived", evidence=closest), longest=far if longer else None)

    def _result(self, verdict: Verdict, reason: str = "", evidence: Evidence | None = None) -> Outcome:
        sizes = {name: sorted(values) for name, values in self.searched.items()}
        limits = tuple(caps(self.claim, next(iter(self.programs.traced.values())), self.effort, sizes))
        searched = Searched(self.effort.runs, sizes, self.seed, limits)
        return Outcome(self.claim, verdict, reason, evidence, searched=searched)
