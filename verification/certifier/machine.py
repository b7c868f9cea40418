"""Running a traced program on exact inputs, in either arithmetic."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache

import numpy as np
from flint import fmpq

from regretcheck.verification import clock
from regretcheck.verification.graph.entrywise import listed
from regretcheck.verification.graph.nodes import END, ROUND, START, Node
from regretcheck.verification.graph.numbers import rational
from regretcheck.verification.graph.ops import ENTRYWISE, LEAVES, Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.witness import Witness

from . import dense
from .arithmetic import Arithmetic, Number
from .blocks import Block, entries, value_of

STRETCH = 512  # operations between two looks at the clock: under a second at the highest precision
HORIZON = -1  # as a stage, the part of START that depends on T


def _rationals(column: np.ndarray) -> Iterator[fmpq]:
    """A long sequence holds a few objects many times, so each is converted once."""
    known: dict[int, fmpq] = {}
    for x in column.astype(object, copy=False):  # the array keeps them alive, so an id names one value
        if id(x) not in known:
            known = known if len(known) < 10_000 else {}
            known[id(x)] = rational(x)
        yield known[id(x)]


def _exact(array: np.ndarray) -> Number | Block:
    return value_of(np.frompyfunc(rational, 1, 1)(array))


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
        rules = cache(arithmetic.rule)
        code: dict[int, list[tuple[int, Callable[..., Number], list[int]]]] = {START: [], ROUND: [], END: []}
        for k, node in enumerate(nodes):
            if node.op is Op.ROUNDED:
                self.values[k] = rational(node.value[0]) * (1 + rational((moves or {}).get(node, 0)))
            elif node.op not in LEAVES:
                on_arrays = program.tape.dense and (node.shape or node.op not in ENTRYWISE)
                rule = dense.rule(node, arithmetic) if on_arrays else rules(node.op)
                code[node.stage].append((k, rule, [self.slot[arg] for arg in node.args]))
        after_T = {program.T}
        for node in nodes:
            if node.stage == START and not after_T.isdisjoint(node.args):
                after_T.add(node)
        code[HORIZON] = [step for step in code[START] if nodes[step[0]] in after_T]
        self.stretches = {
            stage: [ops[k : k + STRETCH] for k in range(0, len(ops), STRETCH)] for stage, ops in code.items()
        }

    def __getitem__(self, node: Node) -> Number:
        return self.values[self.slot[node]]

    def entries(self, nodes: Iterable[Node]) -> list[Number]:
        """The values of these scalars, or of all the entries of these arrays."""
        values = [self.values[self.slot[node]] for node in nodes]
        return [x for value in values for x in entries(value).flat] if self.program.tape.dense else values

    def _execute(self, stage: int) -> None:
        values, timed = self.values, clock.running()
        for stretch in self.stretches[stage]:
            if timed:
                timed.tick()
            for k, rule, args in stretch:
                if len(args) == 2:
                    values[k] = rule(values[args[0]], values[args[1]])
                elif len(args) == 1:
                    values[k] = rule(values[args[0]])
                else:
                    values[k] = rule(*[values[arg] for arg in args])

    def run(self, witness: Witness) -> Iterator[tuple[int, int]]:
        """Yield the stage and the round each time that new values can be read."""
        program, values, slot = self.program, self.values, self.slot
        columns, timed = [], clock.running()
        for name, point in program.inputs.items():
            nodes = listed(point.nodes)
            for j, node in enumerate(nodes):
                if node not in slot:
                    continue
                if not point.each_round:
                    values[slot[node]] = _exact(witness.inputs[name].reshape(len(nodes), *node.shape)[j])
                    continue
                rows = witness.inputs[name].reshape(-1, len(nodes), *node.shape)[:, j]
                columns.append((slot[node], map(_exact, rows) if node.shape else _rationals(rows)))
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

    def stopped(self, T: int | None = None) -> Machine:
        """A copy in which the current round was the last. With `T`, the horizon is that from the start."""
        other = copy.copy(self)
        other.values = list(self.values)
        if T is not None:
            other.values[self.slot[self.program.T]] = fmpq(T)
            other._execute(HORIZON)
        other._execute(END)
        return other


type Watch = Callable[[Machine, int, int], None]  # sees the machine, the stage and the round, as they pass
