"""A claim as a number to maximise, compiled with its gradient for every horizon and batch size."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from regretcheck.verification.floats.adjoint import ROUNDING, pull_back
from regretcheck.verification.floats.choice import AnyKernel, kernel_for
from regretcheck.verification.floats.kernel import LANES, aligned_zeros
from regretcheck.verification.graph.arrays import broadcast
from regretcheck.verification.graph.entrywise import all_listed, each, listed, select
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, needed, width
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program

from . import scores
from .space import Point, Space

INFEASIBLE = -1e12  # merits below this belong to points that break a hypothesis
KEPT_STRAYS = 16  # between two audits


class Objective:
    """The kernels of one program: before, during and after the rounds, forwards and backwards."""

    def __init__(self, program: Program, on_sizes: Collection[str] = ()) -> None:
        """`on_sizes` names hypotheses that the choice of horizons takes care of."""
        self.program, self.space, self.tape = program, Space(program), program.tape
        tape, space = self.tape, self.space
        self.given, self.row = all_listed(space.given), all_listed(space.row)
        self.options = [program.T if program.T.op is Op.INPUT else tape.input(), tape.input()]  # T, and the yardstick
        self.options += all_listed(program.named.values())  # the sizes that are held in classes
        self.yardsticks = max(map(len, scores.yardsticks(program.goal)))
        links = dict(program.states)

        def running(first: float, update: Callable[[Node], Node]) -> Node:
            state = tape.input(ROUND)
            links[state] = tape.constant(first), update(state)
            return each(Op.LAST, links[state][1])

        score, violations = scores.score(program.goal, self.options[1]), dict.fromkeys((START, ROUND, END), tape.zero)
        if program.goal.each_round:
            looked_at = each(Op.LE, (self.given[0] + 1) / 2 * program.T, program.t)
            this_round = score
            score = running(-1e300, lambda worst: each(Op.MAX, worst, select(looked_at, this_round, -1e300)))
        for hypothesis in space.hypotheses:
            # The ladder passes through horizons that a hypothesis on sizes alone rules out.
            inputs = {n for n in needed(hypothesis.small + hypothesis.large) if n.op is Op.INPUT}
            if hypothesis.name not in on_sizes or inputs - {program.T}:
                violations[hypothesis.stage] += scores.violation(hypothesis)
        violation = violations[START] + violations[END]
        if violations[ROUND] is not tape.zero:
            violation += running(0, lambda total: total + violations[ROUND])

        strays = dict.fromkeys((START, ROUND), tape.zero)
        for stray in program.strays:
            strays[stray.excess.stage] += each(Op.ABOVE, stray.excess, 0, 1)
        self.strayed: list[Point] = []  # runs in which a play left its domain, for the certifier to look at

        # A value of the last round is read from a state that holds it.
        reached = needed([score, violation, *strays.values(), *space.equations.solutions.values()], links)
        holders = {links[node][1]: node for node in reached if node in links}
        self.states = [node for node in reached if node in links]
        lasts = [node for node in reached if node.op is Op.LAST]
        for term in (node.args[0] for node in lasts if node.args[0] not in holders):
            (holders[term],) = tape.like([term], ROUND)
            links[holders[term]] = broadcast(tape.zero, term.shape), term
            self.states.append(holders[term])
        self.finals = dict(zip(self.states, tape.like(self.states, END), strict=True))
        rewrite = space.decoder()
        rewrite.done.update({node: self.finals[holders[node.args[0]]] for node in lasts})
        self.firsts, self.nexts = (rewrite(links[state][k] for state in self.states) for k in (0, 1))
        self.score, self.violation = rewrite([score, violation])
        self.plays = [rewrite(listed(play)) for play in program.plays]
        self.strays = dict(zip(strays, rewrite(strays.values()), strict=True))
        outputs = [*self.nexts, self.score, self.violation, *self.strays.values()]
        early = [x.core for x in [*(arg for node in needed(outputs) if node.stage for arg in node.args), *outputs]]
        self.constants = list(
            dict.fromkeys(x for x in early if x.stage == START and x.op not in (Op.CONST, Op.ROUNDED))
        )

    @property
    def round_inputs(self) -> list[Sequence[Node]]:
        return [self.constants, [self.program.t], self.row, self.states]

    @cached_property
    def forward(self) -> tuple[AnyKernel, AnyKernel, AnyKernel]:
        # Strays are counted beside the states, so that the backward sweep does not pay for them.
        seen, finals = self.tape.input(), list(self.finals.values())
        return (
            kernel_for([self.given, self.options], [self.constants, self.firsts]),
            kernel_for([*self.round_inputs, [seen]], [self.nexts, [seen + self.strays[ROUND]]]),
            kernel_for([self.constants, finals, [seen]], [[self.score, self.violation], [seen + self.strays[START]]]),
        )

    @cached_property
    def backward(self) -> tuple[AnyKernel, AnyKernel, AnyKernel]:
        tape, given, row, finals = self.tape, self.given, self.row, list(self.finals.values())
        d_constants, d_states = (tape.like(nodes) for nodes in (self.constants, self.states))
        penalty, noise = tape.input(), tape.input()
        # Far from 0 the score is climbed in its logarithm, which keeps the steps alike.
        size = 1 + abs(self.score)
        (d_end, d_finals), end_noise = pull_back(
            [self.score, self.violation], [1 / size, -penalty], [self.constants, finals], tape.zero
        )
        (d_round, d_row, d_before), round_noise = pull_back(
            self.nexts, d_states, [self.constants, row, self.states], noise
        )
        (d_given, _), start_noise = pull_back(
            self.constants + self.firsts, d_constants + d_states, [given, self.options], noise
        )
        return (
            kernel_for([self.constants, finals, [penalty]], [d_end, d_finals, [end_noise]]),
            kernel_for(
                [*self.round_inputs, d_constants, d_states, [noise]],
                [[a + b for a, b in zip(d_constants, d_round, strict=True)], d_before, [round_noise], d_row],
            ),
            kernel_for([given, self.options, d_constants, d_states, [noise]], [d_given, [start_noise]]),
        )

    @cached_property
    def retractions(self) -> list[AnyKernel]:
        pairs = enumerate((self.space.given, self.space.row))
        return [kernel_for([all_listed(x)], [self.space.retract(x, bool(each_round))]) for each_round, x in pairs]

    def cost(self, T: int, *, gradient: bool = False) -> float:
        """The work of one run, in nanoseconds of an ordinary core. It is counted, never timed."""
        start, each_round, end = self.forward
        once, per_round = start.cost + end.cost, each_round.cost + 8 * self.space.width
        return (once + per_round * T * bool(self.states)) * (5 if gradient else 1) / LANES


def packed(runs: Sequence[np.ndarray]) -> np.ndarray:
    """Arrays of (steps, width) as the kernels want them. The last is repeated to fill its group."""
    groups, (steps, width) = -(-len(runs) // LANES), runs[0].shape
    memory = aligned_zeros(groups, steps * width)  # a group is one stretch, which a run is quickly copied into
    for k in range(groups * LANES):
        memory[k // LANES, :, k % LANES] = runs[min(k, len(runs) - 1)].ravel()
    return memory.reshape(groups, steps, width, LANES).swapaxes(0, 1)


def unpacked(x: np.ndarray, count: int) -> list[np.ndarray]:
    return [x[:, k // LANES, :, k % LANES].copy() for k in range(count)]


class Batch:
    """Points of one horizon, laid out for the kernels, with room for their results."""

    def __init__(
        self, objective: Objective, points: Sequence[Point], yardstick: int = 0, sizes: Sequence[int] = ()
    ) -> None:
        """`sizes` are those of the dimensions that are held in classes."""
        self.objective, self.count, self.rounds = objective, len(points), len(points[0].rows)
        self.given, self.rows = packed([p.given[None] for p in points]), packed([p.rows for p in points])
        for kernel, x in zip(objective.retractions, (self.given, self.rows), strict=True):
            if x.size:
                kernel.bind(x, x)()
        self.options = np.array([self.rounds, yardstick, *sizes], dtype=float).repeat(LANES).reshape(1, 1, -1, LANES)
        self.t = np.arange(1.0, self.rounds + 1).repeat(LANES).reshape(-1, 1, 1, LANES)
        self.constants, self.report = self.room(width(objective.constants)), self.room(2)
        self.strays = self.room(1)

    def room(self, width: int, steps: int = 1) -> np.ndarray:
        return aligned_zeros(steps, self.given.shape[1], width)

    def points(
        self, merits: np.ndarray, given: np.ndarray | None = None, rows: np.ndarray | None = None
    ) -> list[Point]:
        givens = unpacked(self.given if given is None else given, self.count)
        sequences = unpacked(self.rows if rows is None else rows, self.count)
        return list(map(Point, (x[0] for x in givens), sequences, merits.ravel().tolist(), strict=False))

    def _forward(self, states: np.ndarray) -> list[Callable[[], None]]:
        start, each_round, end = self.objective.forward
        before, after = (states[:-1], states[1:]) if len(states) > 1 else (states, states)
        calls = [start.bind(self.given, self.options, self.constants, states[:1])]
        if states.size:
            calls.append(each_round.bind(self.constants, self.t, self.rows, before, self.strays, after, self.strays))
        return [*calls, end.bind(self.constants, states[-1:], self.strays, self.report, self.strays)]

    def _merits(self, noise: np.ndarray | float) -> np.ndarray:
        score, violation = self.report[0, :, 0], self.report[0, :, 1]
        if self.strays.any():
            self._keep_strays(violation <= scores.SLACK)
        merit = score - noise * (ROUNDING * (1 + np.abs(score)))
        return np.where(
            violation > scores.SLACK, INFEASIBLE * (1 + violation), np.maximum(merit, INFEASIBLE / 2) + violation
        )

    def _keep_strays(self, feasible: np.ndarray) -> None:
        """Keep the tamest lane that strayed, since far-out inputs often stray by rounding alone."""
        strayed = (self.strays[0, :, 0] > 0) & feasible
        self.strays.fill(0)
        if strayed.any() and len(self.objective.strayed) < KEPT_STRAYS:
            wildness = np.abs(self.given).sum(axis=(0, 2)) + np.abs(self.rows).max(axis=(0, 2), initial=0)
            group, lane = np.unravel_index(np.where(strayed, wildness, np.inf).argmin(), strayed.shape)
            point = Point(self.given[0, group, :, lane].copy(), self.rows[:, group, :, lane].copy())
            self.objective.strayed.append(point)

    def scores(self) -> np.ndarray:
        """Merits with no allowance for rounding. NaN where the claim is undefined in floats."""
        for call in self._forward(self.room(width(self.objective.states))):
            call()
        return self._merits(0.0).ravel()[: self.count]

    def with_gradient(self) -> Callable[[], np.ndarray]:
        """A call that fills `d_given` and `d_rows`, and gives each lane's score less its rounding error."""
        objective = self.objective
        end, each_round, start = objective.backward
        states = self.room(width(objective.states), self.rounds + 1)
        d_constants, d_states, noise = (
            self.room(width(objective.constants)),
            self.room(width(objective.states)),
            self.room(1),
        )
        self.d_given, self.d_rows, self.penalty = (
            self.room(self.given.shape[2]),
            self.room(self.rows.shape[2], self.rounds),
            self.room(1),
        )
        sums = d_constants, d_states, noise
        calls = [*self._forward(states), end.bind(self.constants, states[-1:], self.penalty, *sums)]
        if states.size:
            backwards = self.t[::-1], self.rows[::-1], states[-2::-1]
            calls.append(each_round.bind(self.constants, *backwards, *sums, *sums, self.d_rows[::-1]))
        calls.append(start.bind(self.given, self.options, *sums, self.d_given, noise))

        def evaluate() -> np.ndarray:
            for call in calls:
                call()
            return self._merits(noise[0, :, 0])

        return evaluate
