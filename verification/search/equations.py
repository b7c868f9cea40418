"""Hypotheses that are equations, each solved for one input. No penalty would ever land on one exactly."""

import copy
from collections.abc import Collection, Iterable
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

EXACT_BITS = 4096  # a longer solution would not fit in a certificate
NOT_AFFINE = 2  # as a degree


class Equations:
    """`solutions` has, for some entries of the inputs, the value that they take in place of their own."""

    def __init__(self, program: Program, unknowns: Collection[Node]) -> None:
        self.program, self.unknowns = program, unknowns
        self.solutions: dict[Node, Node] = {}
        entries = (node for point in program.inputs.values() for node in listed(point.nodes))
        self._known = {program.T, program.t, *all_listed(program.named.values()), *program.states, *entries}

    def solve(self, hypothesis: Comparison) -> bool:
        """Whether each of its entries was solved."""
        if hypothesis.sign != "==" or self.program.tape.dense:
            return False
        solved = [self._solve(small - large) for small, large in hypothesis.pairs()]
        return all(solved)

    def _solve(self, gap: Node) -> bool:
        program = self.program
        if any(node.op is Op.INPUT and node not in self._known for node in program.needed([gap])):
            return False  # it reads a black box's play
        at_the_end = gap.stage == END
        if at_the_end:  # the last round must make it up
            (gap,) = Rewriter(lambda node, *args: args[0] if node.op is Op.LAST else rebuilt(node, *args))([gap])
        (gap,) = _substituted([gap], self.solutions)
        free = [x for x in needed([gap]) if x in self.unknowns and x not in self.solutions and x.stage == gap.stage]
        if (x := next((x for x in reversed(free) if _degree(gap, x) == 1), None)) is None:
            return False
        at_0, at_1 = (_substituted([gap], {x: value})[0] for value in (program.tape.zero, program.tape.one))
        solution = select(each(Op.EQ, at_0, at_1), x, at_0 / (at_0 - at_1))
        if at_the_end:
            solution = select(each(Op.EQ, program.t, program.T), solution, x)
        earlier = _substituted(self.solutions.values(), {x: solution})
        self.solutions = dict(zip(self.solutions, earlier, strict=True)) | {x: solution}
        return True

    def applied(self, witness: Witness) -> Witness:
        """With the solutions put in, where they are rational."""
        if not self.solutions:
            return witness
        program, inputs = copy.copy(self.program), {name: x.copy() for name, x in witness.inputs.items()}
        program.states = {
            state: (first, after)
            for state, ends in program.states.items()
            for first, after in [_substituted(ends, self.solutions)]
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


def _substituted(nodes: Iterable[Node], values: dict[Node, Node]) -> list[Node]:
    rewrite = Rewriter()
    rewrite.done.update(values)
    return rewrite(nodes)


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
