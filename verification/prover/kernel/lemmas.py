"""A lemma on real numbers, as an obligation for the rules on signs."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from regretcheck.verification.graph.entrywise import each, select
from regretcheck.verification.graph.nodes import Node, Tape
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.errors import require

from .cases import Line, Obligation
from .expressions import Atom, Expr
from .statements import Relation


def _where_positive(op: Op) -> Callable[[Node], Node]:
    return lambda x: select(each(Op.LT, 0, x), each(op, x), 0)


FUNCTIONS: dict[str, Callable[..., Node]] = {
    "inv": lambda x: select(each(Op.EQ, x, 0), 0, 1 / x),
    "sqrt": lambda x: select(each(Op.LE, 0, x), each(Op.SQRT, x), 0),
    "log": _where_positive(Op.LOG),
    "lgamma": _where_positive(Op.LGAMMA),
    "positive": lambda x: each(Op.LT, 0, x),
    "zero": lambda x: each(Op.EQ, x, 0),
    **{name: partial(each, Op(name)) for name in ("max", "min", "exp", "abs", "floor", "sin", "cos", "atan", "erf")},
}


class Lemma(NamedTuple):
    """For all real values of its unknowns, which have no arguments."""

    premises: tuple[Relation, ...]
    conclusion: Relation

    def obligation(self) -> Obligation:
        tape = Tape()
        names: dict[Node, str] = {}
        nodes: dict[Atom, Node] = {}

        def node(expr: Expr) -> Node:
            products = (math.prod((nodes[x] ** k for x, k in row), start=tape.constant(c)) for row, c in expr.ordered)
            return sum(products, tape.zero)

        def line(relation: Relation) -> Line:
            for x in (x for x in relation.term.all_atoms if x not in nodes):
                if x.kind == "function":
                    nodes[x] = FUNCTIONS[x.name](*map(node, x.args))
                else:
                    require(x.kind == "value" and not x.args and x.sort is None, "a lemma speaks of numbers only")
                    nodes[x] = tape.input()
                    names[nodes[x]] = x.name
            return Line(tape.zero, relation.sign.replace(">", "<"), node(relation.term))

        return Obligation(names, [*map(line, self.premises)], [line(self.conclusion)])
