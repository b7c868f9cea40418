"""Hypotheses that are equations, each solved for an input or projected on. No penalty would land on one exactly."""

import copy
from collections.abc import Collection
from fractions import Fraction

from flint import ctx, fmpq

from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.domains import Comparison
from regretcheck.verification.graph.entrywise import all_listed, each, listed, select
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, needed
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.graph.rewriting import Rewriter, rebuilt
from regretcheck.verification.witness import Witness

from .surfaces import Values, projection, substituted

EXACT_BITS = 4096  # a longer solution would not fit in a certificate
NOT_AFFINE = 2  # as a degree


class Equations:
    """`solutions` has, for some entries of the inputs, the value that they take in place of their own."""

    def __init__(self, program: Program, unknowns: Collection[Node]) -> None:
        self.program, self.unknowns = program, unknowns
        self.solutions: Values = {}
        self.conditions: list[Comparison] = []  # that the solutions must still meet
        entries = (node for point in program.inputs.values() for node in listed(point.nodes))
        self._known = {program.T, program.t, *all_listed(program.named.values()), *program.states, *entries}

    def solve(self, hypothesis: Comparison) -> bool:
        """Whether each of its entries was solved."""
        if hypothesis.sign != "==" or self.program.tape.dense:
            return False
        solved = [self._solve(self._gap(hypothesis.name, *sides)) for sides in hypothesis.pairs()]
        return all(solved)

    def _gap(self, name: str, small: Node, large: Node) -> Node:
        """A root is seldom rational, so both sides are squared if one is a root."""
        if Op.SQRT in (small.op, large.op):
            self.conditions += [Comparison(name, 0, "<=", side) for side in (small, large) if not side.nonnegative]
            small, large = small * small, large * large
        return Rewriter(_without_roots)([small - large])[0]

    def _solve(self, gap: Node) -> bool:
        program = self.program
        if any(node.op is Op.INPUT and node not in self._known for node in program.needed([gap])):
            return False  # it reads a black box's play
        at_the_end = gap.stage == END
        if at_the_end:  # the last round must make it up
            (gap,) = Rewriter(lambda node, *args: args[0] if node.op is Op.LAST else rebuilt(node, *args))([gap])
        (gap,) = substituted([gap], self.solutions)
        free = [x for x in needed([gap]) if x in self.unknowns and x not in self.solutions and x.stage == gap.stage]
        if (x := next((x for x in reversed(free) if _degree(gap, x) == 1), None)) is not None:
            solution = _solved_for(x, gap)
            self._add({x: select(each(Op.EQ, program.t, program.T), solution, x) if at_the_end else solution})
            return True
        if at_the_end or not free or not (onto := self._projection(gap, free)):
            return False
        self._add(onto)
        return True

    def _projection(self, gap: Node, free: list[Node]) -> Values | None:
        """That of one input if it will do, so that a radius stays as it is. Otherwise that of all together."""
        by_input = ([x for x in listed(point.nodes) if x in free] for point in self.program.inputs.values())
        groups = [group for group in by_input if 1 < len(group) < len(free)]
        return next(filter(None, (projection(gap, group) for group in [*groups, free])), None)

    def _add(self, solutions: Values) -> None:
        earlier = substituted(self.solutions.values(), solutions)
        self.solutions = dict(zip(self.solutions, earlier, strict=True)) | solutions

    def applied(self, witness: Witness) -> Witness:
        """With the solutions put in, where they are rational."""
        if not self.solutions:
            return witness
        program, inputs = copy.copy(self.program), {name: x.copy() for name, x in witness.inputs.items()}
        program.states = {
            state: (first, after)
            for state, ends in program.states.items()
            for first, after in [substituted(ends, self.solutions)]
        }
        places = [
            (x, inputs[name].reshape(-1, point.nodes.size)[:, k])
            for name, point in program.inputs.items()
            for k, x in enumerate(listed(point.nodes))
            if x in self.solutions
        ]
        with ctx.workprec(EXACT_BITS):
            machine = Machine(program, self.solutions.values(), Balls(EXACT_BITS))
            for stage, t in machine.run(witness):
                for x, column in places:
                    if x.stage == stage and type(value := machine[self.solutions[x]]) is fmpq:
                        column[t - 1 if stage == ROUND else START] = Fraction(int(value.p), int(value.q))
        return Witness(witness.sizes, inputs)


def _without_roots(node: Node, *args: Node) -> Node:
    if node.op is Op.SQUARE and args[0].op is Op.SQRT:
        (square,) = args[0].args
        return square.args[0] if square.op is Op.NONNEG else square
    return rebuilt(node, *args)


def _solved_for(x: Node, gap: Node) -> Node:
    at_0, at_1 = (substituted([gap], {x: value})[0] for value in (x.tape.zero, x.tape.one))
    return select(each(Op.EQ, at_0, at_1), x, at_0 / (at_0 - at_1))


def _degree(output: Node, x: Node) -> int:
    """As a polynomial in x: 0, 1, or else NOT_AFFINE."""
    degrees: dict[Node, int] = {}
    for node in needed([output]):
        inner = [degrees[arg] for arg in node.args]
        if node is x or not any(inner):
            degrees[node] = int(node is x)
        elif node.op is Op.MUL:
            degrees[node] = min(sum(inner), NOT_AFFINE)
        else:
            by_constant = (node.op is Op.DIV and not inner[1]) or (node.op is Op.SELECT and not inner[0])
            degrees[node] = max(inner) if by_constant or node.op in (Op.ADD, Op.SUB, Op.NEG) else NOT_AFFINE
    return degrees[output]
