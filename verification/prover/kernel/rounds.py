"""A program's rounds written out, so that what is left is a plain graph on named inputs."""

import itertools
import math
from collections.abc import Iterable, Mapping

import numpy as np
from flint import fmpq

from regretcheck.bounds.claim import Claim
from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.graph.domains import Comparison, Input
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, needed
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.prover.errors import GiveUp

from .cases import Line, Obligation

MAX_NODES, MAX_CHOICES, MAX_CASES, MAX_OPERATIONS = 4000, 16, 12, 1500
type Frame = dict[Node, Node]  # what stands for each input, state and `last`


class Rounds:
    """Builds the named inputs of an obligation, and copies of the program's nodes on them."""

    def __init__(self, program: Program, work: Budget) -> None:
        self.program, self.tape, self.work = program, program.tape, work
        self.names: dict[Node, str] = {}
        self.choices: dict[Node, list[fmpq]] = {}

    def fresh(self, name: str) -> Node:
        node = self.tape.input()
        self.names[node] = name
        return node

    def inputs(self, points: Iterable[Input], suffix: str = "") -> Frame:
        frame: Frame = {}
        for point in points:
            for index, node in np.ndenumerate(point.nodes):
                frame[node] = self.fresh(f"{point.name}{suffix}{list(index) if point.nodes.size > 1 else ''}")
                if choices := _choices(point):
                    self.choices[frame[node]] = choices
        return frame

    def copy(self, node: Node, frame: Frame) -> Node:
        """The node with the frame's replacements. The frame remembers what was copied."""
        nodes = [] if node in frame else needed([node], stop=frame)
        self.work.spend((10 * len(nodes) + len(frame) / 10) * MICROSECOND)
        if len(nodes) > MAX_NODES:
            raise GiveUp("the program is too large")
        for one in nodes:
            if one not in frame:
                if one.op in (Op.INPUT, Op.LAST):
                    raise GiveUp(
                        "between rounds only states, sum(...), max(...) and min(...) are known, and it uses more"
                    )
                frame[one] = self.tape.apply(one.op, *(frame[arg] for arg in one.args)) if one.args else one
        return frame[node]

    def lines(self, comparisons: Iterable[Comparison], frame: Frame) -> list[Line]:
        return [
            Line(self.copy(small, frame), fact.sign, self.copy(large, frame), fact.stage == START)
            for fact in comparisons
            for small, large in zip(fact.small, fact.large, strict=True)
        ]

    def in_round(self, given: Frame, t: Node, state: Mapping[Node, Node], suffix: str = "") -> Frame:
        """The frame of one round, with new inputs."""
        points = [point for point in self.program.inputs.values() if point.each_round]
        return given | {self.program.t: t} | self.inputs(points, suffix) | dict(state)

    def first_state(self, states: Iterable[Node], given: Frame) -> Frame:
        return {node: self.copy(self.program.states[node][0], dict(given)) for node in states}

    def next_state(self, states: Iterable[Node], frame: Frame) -> Frame:
        return {node: self.copy(self.program.states[node][1], frame) for node in states}


class Unrolled:
    """A claim on all real inputs, at one value of each size. `frames` has the start, and then each round."""

    def __init__(self, program: Program, sizes: dict[str, int], work: Budget) -> None:
        if len(program.operations) > MAX_OPERATIONS:
            raise GiveUp("the program is too large")
        if has_rounds(program) and "T" not in sizes:
            raise GiveUp("it runs over rounds, but has no horizon")
        rounds, facts, goal = Rounds(program, work), conditions(program), [program.goal]
        given = rounds.inputs(point for point in program.inputs.values() if not point.each_round)
        given[program.T] = program.tape.constant(sizes.get("T", 1))
        self.frames: list[Frame] = [given]
        hypotheses, goals = (rounds.lines(of_stage(lines, START), given) for lines in (facts, goal))
        states = [node for node in program.operations if node in program.states]
        state = rounds.first_state(states, given)
        for t in range(1, sizes.get("T", 0) + 1):
            frame = rounds.in_round(given, program.tape.constant(t), state, f"({t})")
            self.frames += [frame]
            hypotheses += rounds.lines(of_stage(facts, ROUND), frame)
            goals += rounds.lines(of_stage(goal, ROUND), frame)
            state = rounds.next_state(states, frame)
        end = dict(given)
        for node in program.operations:
            if node.op is Op.LAST:
                end[node] = rounds.copy(node.args[0], self.frames[-1])
        hypotheses += rounds.lines(of_stage(facts, END), end)
        goals += rounds.lines(of_stage(goal, END), end)
        self.obligation = Obligation(rounds.names, hypotheses, goals, rounds.choices)


def every_choice(claim: Claim) -> list[dict[str, int]] | None:
    """Every choice of the sizes, if there are only a few."""
    ranges = dict(sorted(claim.size_ranges().items(), key=lambda item: item[0] != "T"))
    if any(size.most is None for size in ranges.values()):
        return None
    options = [range(size.least, (size.most or 0) + 1) for size in ranges.values()]
    if math.prod(map(len, options)) > MAX_CASES:
        return None
    return [dict(zip(ranges, values, strict=True)) for values in itertools.product(*options)]


def _choices(point: Input) -> list[fmpq]:
    """All the integers of its domain, if they are few."""
    if point.domain.kind != "integers":
        return []
    lower, upper, step = (point.limits[key].exact for key in ("lower", "upper", "step"))
    if lower is None or upper is None or step is None or not 0 <= upper - lower < MAX_CHOICES * step:
        return []
    return [n for k in range(MAX_CHOICES) if (n := lower + k * step) <= upper]


def conditions(program: Program) -> list[Comparison]:
    """The domains, then the hypotheses."""
    return [fact for point in program.inputs.values() for fact in point.membership()] + program.hypotheses


def of_stage(facts: Iterable[Comparison], *stages: int) -> list[Comparison]:
    return [fact for fact in facts if fact.stage in stages]


def has_rounds(program: Program) -> bool:
    return any(node.stage & ROUND for node in program.operations)
