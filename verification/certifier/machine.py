"""Running a traced program on exact inputs, in either arithmetic."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
from flint import fmpq

from regretcheck.verification import clock
from regretcheck.verification.graph.nodes import END, LEAVES, ROUND, START, Node, rational
from regretcheck.verification.tracing.tracer import Program
from regretcheck.verification.witness import Witness

from .arithmetic import Arithmetic, Number

BLOCK = 512  # operations between two looks at the clock: under a second at the highest precision


def _rationals(column: np.ndarray) -> Iterator[fmpq]:
    """A long sequence holds a few objects many times, so each is converted once."""
    known: dict[int, fmpq] = {}
    for x in column.astype(object, copy=False):  # the array keeps them alive, so an id names one value
        if id(x) not in known:
            known = known if len(known) < 10_000 else {}
            known[id(x)] = rational(x)
        yield known[id(x)]


class Machine:
    """Computes all that `outputs` need. `moves` scales each rounded constant by 1 + its move."""

    def __init__(
        self,
        program: Program,
        outputs: Iterable[Node],
        arithmetic: Arithmetic,
        moves: Mapping[Node, float] | None = None,
    ) -> None:
        self.program, self.bits = program, arithmetic.bits
        nodes = program.needed([*outputs, program.T])
        self.slot = {node: k for k, node in enumerate(nodes)}
        self.values: list[Number] = [node.value for node in nodes]
        rules: dict[str, Callable[..., Number]] = {}
        code: dict[int, list[tuple[int, Callable[..., Number], list[int]]]] = {START: [], ROUND: [], END: []}
        for k, node in enumerate(nodes):
            if node.op == "rounded":
                self.values[k] = rational(node.value[0]) * (1 + rational((moves or {}).get(node, 0)))
            elif node.op not in LEAVES:
                if node.op not in rules:
                    rules[node.op] = arithmetic.rule(node.op)
                code[node.stage].append((k, rules[node.op], [self.slot[arg] for arg in node.args]))
        self.blocks = {stage: [ops[k : k + BLOCK] for k in range(0, len(ops), BLOCK)] for stage, ops in code.items()}

    def __getitem__(self, node: Node) -> Number:
        return self.values[self.slot[node]]

    def _execute(self, stage: int) -> None:
        values, timed = self.values, clock.running()
        for block in self.blocks[stage]:
            if timed:
                timed.tick()
            for k, rule, args in block:
                if len(args) == 2:
                    values[k] = rule(values[args[0]], values[args[1]])
                elif len(args) == 1:
                    values[k] = rule(values[args[0]])
                else:
                    values[k] = rule(values[args[0]], values[args[1]], values[args[2]])

    def run(self, witness: Witness) -> Iterator[tuple[int, int]]:
        """Yield the stage and the round each time that new values can be read."""
        program, values, slot = self.program, self.values, self.slot
        columns, timed = [], clock.running()
        for name, point in program.inputs.items():
            for index, node in np.ndenumerate(point.nodes):
                if (k := slot.get(node)) is None:
                    continue
                if point.each_round:
                    columns.append((k, _rationals(witness.inputs[name][(slice(None), *index)])))
                else:
                    values[k] = rational(witness.inputs[name][index])
        values[slot[program.T]] = fmpq(witness.rounds)
        self._execute(START)
        yield START, 0

        states = [
            (slot[node], slot[first], slot[after]) for node, (first, after) in program.states.items() if node in slot
        ]
        upcoming = [values[first] for _, first, _ in states]
        for t in range(1, witness.rounds + 1) if any(node.stage == ROUND for node in slot) else ():
            if timed:
                timed.share, timed.doing = t / witness.rounds, f"in round {t:,} at {self.bits} bits"
            if program.t in slot:
                values[slot[program.t]] = fmpq(t)
            for k, column in columns:
                values[k] = next(column)
            for (k, _, _), value in zip(states, upcoming, strict=True):
                values[k] = value
            self._execute(ROUND)
            yield ROUND, t
            upcoming = [values[after] for _, _, after in states]
        self._execute(END)
        yield END, witness.rounds

    def stopped(self, T: int | None = None) -> "Machine":
        """A copy in which the current round was the last. With `T`, the horizon is that from the start."""
        other = copy.copy(self)
        other.values = list(self.values)
        if T is not None:
            other.values[self.slot[self.program.T]] = fmpq(T)
            other._execute(START)
        other._execute(END)
        return other


Watch = Callable[[Machine, int, int], None]  # sees the machine, the stage and the round, as they pass
