"""A claim for every horizon, at fixed dimensions, from a potential and invariants.

Between two rounds, a sum over the rounds means the sum so far, t is the round to come, and the T
written in the statement is the number of rounds played. The balance is then

    (the side claimed smaller) - (the side claimed larger) + (the potential).

It must start at or below 0, never rise in a round, and at the end imply the claim.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple, cast

import numpy as np

from regretcheck.bounds.domains import Size
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula, Relation
from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.certifier.arithmetic import Number
from regretcheck.verification.graph.arrays import reshape
from regretcheck.verification.graph.domains import Comparison, Input
from regretcheck.verification.graph.nodes import ROUND, START, Node
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.status import Status
from regretcheck.verification.tracing import formulas
from regretcheck.verification.tracing.tracer import Tracer

from .errors import GiveUp
from .kernel.cases import Line, Obligation
from .kernel.rounds import Frame, Rounds, of_stage
from .tactics.points import Values, is_false, truths
from .tactics.settling import Settled, settle, shortened

MAX_CORNERS = 16
PER_NODE = 30 * MICROSECOND  # for tracing
PLAYED, BALANCE = "rounds played", "the balance"  # no formula can spell these names


class Failure(NamedTuple):
    """The part of the argument that was not proved, and in which respect."""

    part: str
    what: str
    settled: Settled
    values: dict[str, Number]


class _SoFar:
    """The claim's names, with T as the number of rounds played."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.tape, self.played = tracer, tracer.tape, tracer.tape.input()
        self.over_rounds = tracer.over_rounds

    def nodes(self, name: str) -> Node:
        return self.played if name == "T" else self.tracer.nodes(name)


def _comparison(relation: Relation, names: formulas.Names) -> Comparison:
    ordered = relation.ascending()
    small, large = (formulas.evaluate(side, names) for side in (ordered.lhs, ordered.rhs))
    if ordered.sign == "!=" or (small.ndim and large.ndim and small.shape != large.shape):
        raise InputError(f"'{relation}' must be an inequality or identity whose sides have one shape")
    return Comparison(str(relation), small, ordered.sign, large)


def _balance(carried: Comparison, potential: Node) -> Node:
    ((small, large),) = carried.pairs()
    if small.size != 1 or potential.size != 1:
        raise InputError("a potential is one number, and so is each side of the statement")
    return reshape(small - large + potential, ())


class Induction:
    """`through` is a statement to carry in place of the claim's, such as the same for any one comparator."""

    def __init__(
        self,
        tracer: Tracer,
        work: Budget,
        seed: int = 0,
        potential: Formula | None = None,
        invariants: Sequence[Relation] = (),
        through: Relation | None = None,
    ) -> None:
        claim, so_far = tracer.claim, _SoFar(tracer)
        self.work, self.seed, self.horizons = work, seed, cast(Size, claim.definitions["T"])
        # Only the claim's own conditions are given. What the potential brings in is not.
        own, own_hypotheses = set(tracer.inputs), len(tracer.hypotheses)
        facts = [_comparison(link, tracer) for link in invariants]
        named = {PLAYED: so_far.played}
        for k, fact in enumerate(facts):
            named |= {f"{k} small": fact.small[0], f"{k} large": fact.large[0]}
        if tracer.goal.stage != ROUND:
            carried = _comparison(through or claim.statement, so_far)
            extra = tracer.tape.zero if potential is None else formulas.evaluate(potential, tracer)
            named[BALANCE], self.sign = _balance(carried, extra), "==" if carried.sign == "==" else "<="
        elif potential is not None:
            raise InputError("a claim on every round needs no potential, only invariants")
        self.names = tracer.arrays(claim.reached())

        self.program = program = Program(tracer.graph(named | self.names), dense=False)
        work.spend(PER_NODE * program.tape.length)
        self.tape, self.played = program.tape, program.named[PLAYED].item()
        self.balance = program.named[BALANCE].item() if BALANCE in named else None
        self.invariants = [
            (fact.name, Comparison(fact.name, program.named[f"{k} small"], fact.sign, program.named[f"{k} large"]))
            for k, fact in enumerate(facts)
            if math.prod(fact.shape)
        ]
        brought_in = len(tracer.hypotheses) - own_hypotheses
        self.facts = [fact for name in program.inputs if name in own for fact in program.inputs[name].membership()]
        self.facts += program.hypotheses[: len(program.hypotheses) - brought_in]
        self.comparators = [point for name, point in program.inputs.items() if name not in own]
        if any(point.each_round for point in self.comparators):
            raise InputError("the potential uses a value of each round that the claim does not")
        used = [program.goal, *self.facts, *(fact for _, fact in self.invariants)]
        outputs = [node for fact in used for node in fact.small + fact.large]
        self.nodes = program.needed(outputs if self.balance is None else [*outputs, self.balance])
        self.states = [node for node in self.nodes if node in program.states]

    def failure(self) -> Failure | None:
        """None if the claim is proved."""
        first = 0
        failed = self._start(first)
        if failed and failed.settled.status == Status.UNDEFINED:  # as log T and a running maximum are before round 1
            failed = self._start(first := 1)
        return failed or self._step(first) or self._conclusion()

    # The three parts

    def _start(self, played: int) -> Failure | None:
        rounds, given, hypotheses = self._setting()
        state, goals = rounds.first_state(self.states, given), []
        if played:
            frame = rounds.in_round(given, self.tape.one, state)
            hypotheses += rounds.lines(of_stage(self.facts, ROUND), frame)
            goals += [("the claim", line) for line in rounds.lines(of_stage([self.program.goal], ROUND), frame)]
            state = rounds.next_state(self.states, frame)
        now = self._between(given, state, self.tape.constant(played))
        goals += self._admissible(rounds, state, now)
        if self.balance is not None:
            what = f"smaller side + potential {self.sign} larger side"
            goals.append((what, Line(rounds.copy(self.balance, now), self.sign, self.tape.zero)))
        return self._settle("start", rounds, hypotheses, goals)

    def _step(self, first: int) -> Failure | None:
        rounds, given, hypotheses = self._setting()
        t, state = rounds.fresh("t"), self._any_state(rounds, hypotheses, self.states)
        before, frame = self._between(given, state, t - 1), rounds.in_round(given, t, state)
        hypotheses += [Line(self.tape.constant(first + 1), "<=", t), Line(t, "<=", given[self.program.T])]
        hypotheses += rounds.lines(of_stage(self.facts, ROUND), frame) + self._invariants(rounds, before)
        updated = rounds.next_state(self.states, frame)
        after = self._between(given, updated, t)
        goals = self._admissible(rounds, updated, after)
        goals += [("the claim", line) for line in rounds.lines(of_stage([self.program.goal], ROUND), frame)]
        if self.balance is not None:
            line = Line(rounds.copy(self.balance, after), self.sign, rounds.copy(self.balance, before))
            goals.append(
                (f"rise in the smaller side + rise in the potential {self.sign} rise in the larger side", line)
            )
        # In a run of one round that starts after it, no step is left to take.
        return self._settle("step", rounds, hypotheses, goals, may_be_empty=bool(first))

    def _conclusion(self) -> Failure | None:
        rounds, given, hypotheses = self._setting(comparators=False)
        corners = [corner for corner in self._corners(rounds, given) if self._inside(rounds, hypotheses, corner)]
        if self.balance is None:
            if not corners:  # the start and the step took for granted that there is such a value
                names = ", ".join(point.name for point in self.comparators)
                raise GiveUp(f"the invariants use {names}, whose domain may be empty")
            return None
        state, T = self._any_state(rounds, hypotheses, self.states), given[self.program.T]
        # A state that depends on a comparator ends at another value for each corner.
        chosen = {node for point in self.comparators for node in point.nodes.flat}
        moving = [node for node in self.states if not chosen.isdisjoint(self.program.needed([node]))]
        for k, corner in enumerate(corners, 1):
            end = self._between(corner, state | self._any_state(rounds, hypotheses, moving, f" at corner {k}"), T)
            hypotheses += self._invariants(rounds, end)
            hypotheses.append(Line(rounds.copy(self.balance, end), self.sign, self.tape.zero))
        lines = rounds.lines([self.program.goal], self._between(given, state, T))
        return self._settle("conclusion", rounds, hypotheses, [("the claim", line) for line in lines])

    # Their pieces

    def _setting(self, *, comparators: bool = True) -> tuple[Rounds, Frame, list[Line]]:
        rounds, program = Rounds(self.program, self.work), self.program
        skipped = set() if comparators else {point.name for point in self.comparators}
        given = rounds.inputs(p for p in program.inputs.values() if not p.each_round and p.name not in skipped)
        T = given[program.T] = rounds.fresh("T")
        size = self.horizons
        hypotheses = [Line(self.tape.constant(size.least), "<=", T)]
        hypotheses += [Line(T, "<=", self.tape.constant(most)) for most in [size.most] if most]
        facts = of_stage(self.facts, START) + [
            f for point in self.comparators if comparators for f in point.membership()
        ]
        return rounds, given, hypotheses + rounds.lines(facts, dict(given))

    def _between(self, given: Frame, state: Frame, played: Node) -> Frame:
        after = {self.program.states[node][1]: value for node, value in state.items()}
        sums = {node: after[node.args[0]] for node in self.nodes if node.op is Op.LAST and node.args[0] in after}
        return given | state | sums | {self.program.t: played + 1, self.played: played}

    def _any_state(self, rounds: Rounds, hypotheses: list[Line], nodes: list[Node], suffix: str = "") -> Frame:
        names = self._state_names()
        state = {
            node: rounds.fresh(names.get(node, f"unnamed sum or state {k + 1}") + suffix)
            for k, node in enumerate(nodes)
        }
        hypotheses += [Line(self.tape.zero, "<=", value) for node, value in state.items() if node.nonnegative]
        return state

    def _state_names(self) -> dict[Node, str]:
        before = {after: node for node, (_, after) in self.program.states.items()}
        names: dict[Node, str] = {}
        for name in self.names:
            for index, node in np.ndenumerate(array := self.program.named[name]):
                state = before.get(node.args[0] if node.op is Op.LAST else node, cast(Node, node))
                names.setdefault(state, f"{name}{list(index) if array.size > 1 else ''}")
        return names

    def _invariants(self, rounds: Rounds, frame: Frame) -> list[Line]:
        return [line._replace(excludes=False) for line in rounds.lines([fact for _, fact in self.invariants], frame)]

    def _admissible(self, rounds: Rounds, state: Frame, frame: Frame) -> list[tuple[str, Line]]:
        """The state is made of real numbers, and keeps the invariants."""
        goals = [("the state", Line(value, "==", value)) for value in state.values()]
        return goals + [
            (f"the invariant {text}", line) for text, fact in self.invariants for line in rounds.lines([fact], frame)
        ]

    def _corners(self, rounds: Rounds, given: Frame) -> Iterator[Frame]:
        """Values for the names that only the potential uses."""
        options = [list(self._corners_of(point)) for point in self.comparators]
        for choice in itertools.islice(itertools.product(*options), MAX_CORNERS):
            pairs = (zip(p.nodes.flat, corner, strict=True) for p, corner in zip(self.comparators, choice, strict=True))
            yield given | {node: rounds.copy(value, dict(given)) for pair in pairs for node, value in pair}

    def _corners_of(self, point: Input) -> Iterator[Sequence[Node]]:
        n, zero, one = point.nodes.size, self.tape.zero, self.tape.one
        if point.domain.kind in ("ball", "simplex"):
            ends = [point.limits["radius"], -point.limits["radius"]] if "radius" in point.limits else [one]
            return ([end if j == k else zero for j in range(n)] for k in range(n) for end in ends)
        ends = [point.limits[key] for key in ("lower", "upper") if key in point.limits]
        return itertools.islice(
            itertools.product(ends if len(ends) == 2 else [*ends, zero, one], repeat=n), MAX_CORNERS
        )

    def _inside(self, rounds: Rounds, hypotheses: list[Line], corner: Frame) -> bool:
        lines = rounds.lines([fact for point in self.comparators for fact in point.membership()], dict(corner))
        return not lines or self._settle("", rounds, hypotheses, [("", line) for line in lines]) is None

    def _settle(
        self,
        part: str,
        rounds: Rounds,
        hypotheses: list[Line],
        goals: list[tuple[str, Line]],
        may_be_empty: bool = False,
    ) -> Failure | None:
        obligation = Obligation(dict(rounds.names), list(hypotheses), [line for _, line in goals], rounds.choices)

        def fails(values: Values, among: Sequence[Line] = obligation.goals) -> bool:
            self.work.spend(2000 * MICROSECOND)
            return _breaks(obligation.hypotheses, among, values)

        settled = settle(obligation, self.work, fails, self.seed)
        if settled.status == Status.HOLDS or (settled.status == Status.INFEASIBLE and may_be_empty):
            return None
        values = settled.values
        if settled.status == Status.VIOLATED:
            values = shortened(values, lambda other: fails(other, [obligation.goals[settled.goal]]))
        what = goals[settled.goal][0] if goals else ""
        return Failure(part, what, settled, {obligation.names[node]: x for node, x in values.items()})


def _breaks(hypotheses: Sequence[Line], goals: Sequence[Line], values: Values) -> bool:
    """Whether Arb finds a goal false at these values, and no hypothesis false."""
    return not any(map(is_false, truths(hypotheses, values))) and any(map(is_false, truths(goals, values)))
