"""A program's nodes as expressions, with what must hold for them to be defined.

An array is read as its entry at one variable for each axis that is longer than 1. A value of a round has the round
as its first argument, and a state is the one that this round finds.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple, cast

import numpy as np

from regretcheck.verification.graph.domains import Input
from regretcheck.verification.graph.entrywise import array as object_array
from regretcheck.verification.graph.nodes import ROUND, Node, Nodes, needed
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.ops import ENTRYWISE, Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.prover.errors import GiveUp, require

from . import entrywise
from .entrywise import Entry, finite
from .expressions import (
    NOW,
    ONE,
    ROUNDS,
    ZERO,
    Atom,
    Expr,
    Sort,
    array,
    binder,
    fresh,
    function,
    number,
    size,
    substituted,
    summed,
    total,
    value,
    variable,
)

INVERSE, LOGDET, DEFINITE = "the inverse", "the log-determinant", "is positive definite"  # of the symmetric part
_REFUSED = {
    Op.ROUNDED: "the code holds a constant that was rounded before tracing",
    Op.WIDEN: "the code solves an inner problem by enclosure",
}


class Recurrence(NamedTuple):
    state: Expr
    first: Node
    next: Node


def sort_of(n: Sort) -> Sort:
    """The rules hold only for sorts that are never empty."""
    require(n.isidentifier() and n != ROUNDS if isinstance(n, str) else n > 0, f"an axis has the length {n}")
    return str(n) if isinstance(n, str) else n


def axes(shape: Iterable[Sort]) -> list[Expr]:
    """The index on each axis."""
    return [ZERO if n == 1 else variable(sort_of(n), k).expr for k, n in enumerate(shape, 1)]


def variables(indices: Iterable[Expr]) -> list[Atom]:
    return [x.atom for x in indices if x.atom]


def definite(matrix: Expr) -> Expr:
    """1 or 0."""
    return function("positive", value(DEFINITE, matrix))


class Reader:
    """If `typed`, an input that is an index or a symmetric matrix is an atom of that kind."""

    def __init__(self, program: Program, recurrences: Mapping[str, Sequence[Nodes]], *, typed: bool) -> None:
        self.program, self.typed = program, typed
        self.laws: set[str] = set()  # the inputs that may have zero mass, whose logarithm is then -infinity
        self.folded: dict[Node, Expr] = {}  # nodes that are read as a state of the next round
        self.recurrences: dict[Node, Recurrence] = {}
        self._read: dict[Node, Entry | GiveUp] = {program.t: Entry(NOW.expr), program.T: Entry(size(ROUNDS))}
        for point in program.inputs.values():
            self._input(point)
        for name, arrays in recurrences.items():
            for (node, label), first, after in zip(labelled(name, arrays[0]), *map(_flat, arrays[1:]), strict=True):
                state = value(label, NOW.expr, *(i.expr for i in variables(axes(node.shape))))
                self.recurrences[node] = Recurrence(state, first, after)

    def _input(self, point: Input) -> None:
        for node, label in labelled(point.name, point.nodes):
            indices = [i.expr for i in variables(axes(node.shape))]
            symmetric = self.typed and point.domain.kind == "matrices" and node.ndim > 1 and node.shape[-1] != 1
            args = [NOW.expr, *indices] if node.stage & ROUND else indices
            self._read[node] = Entry(value(label, *args, symmetric=symmetric, sort=self._index_sort(point)))
            if point.domain.kind == "simplex" and not point.domain.open_lower:
                self.laws.add(label)

    def _index_sort(self, point: Input) -> Sort | None:
        """n, if the domain is the integers from 0 to the open size n - 1."""
        if not (self.typed and point.domain.kind == "integers"):
            return None
        lower, upper, step = (point.limits[key] for key in ("lower", "upper", "step"))
        if lower.exact != 0 or step.exact != 1 or any(x.op is Op.INPUT for x in needed([upper])):
            return None
        count = (self.read(upper).real + 1).atom
        return count.name if count and count.kind == "size" else None

    def read(self, node: Node) -> Entry:
        found = self.unfolded(node)
        return found._replace(real=self.folded[node]) if node in self.folded else found

    def unfolded(self, node: Node) -> Entry:
        if node not in self._read:
            try:
                self._read[node] = self._compute(node)
            except GiveUp as error:
                self._read[node] = error
        if isinstance(found := self._read[node], GiveUp):
            raise found
        return found

    def at(self, node: Node, indices: list[Expr]) -> Entry:
        """Its entry there, with NumPy's broadcasting."""
        pairs = zip(axes(node.shape), indices[len(indices) - node.ndim :], strict=True)
        images = {i.atom: j for i, j in pairs if i.atom and i != j}
        return self.read(node).mapped(lambda x: substituted(x, images))

    def _whole(self, node: Node) -> Entry:
        found = finite(self.read(node))
        bound = variables(axes(node.shape))
        return Entry(array(bound, found.real), faults=_anywhere(bound, found.faults))

    def _compute(self, node: Node) -> Entry:
        op, args, here = node.op, node.args, axes(node.shape)
        if node in self.recurrences:
            first = self.read(self.recurrences[node].first)
            return Entry(self.recurrences[node].state, first.infinite, first.way)
        if node in self.program.running:
            return self._so_far(*self.program.running[node])
        require(op not in _REFUSED, _REFUSED.get(op, ""))
        match op:
            case Op.CONST if isinstance(node.value, Special):
                return entrywise.special(node.value)
            case Op.CONST:
                return Entry(number(node.value))
            case Op.SIZE:
                return Entry(_size(node.value))
            case Op.LAST:
                return self.at(args[0], here).mapped(lambda x: substituted(x, {NOW: size(ROUNDS)}))
            case _ if op in ENTRYWISE:
                return entrywise.applied(op, [self.at(arg, here) for arg in args], self.laws)
            case Op.BROADCAST:
                return self.at(args[0], here)
            case Op.RESHAPE if [n for n in node.shape if n != 1] == [n for n in args[0].shape if n != 1]:
                long = iter(variables(here))
                return self.at(args[0], [ZERO if n == 1 else next(long).expr for n in args[0].shape])
            case Op.TRANSPOSE:
                return self.at(args[0], [here[node.value[0].index(k)] for k in range(node.ndim)])
            case Op.IOTA:
                return Entry(here[0])
            case Op.TAKE:
                return self._taken(args[0], [finite(self.at(arg, here)) for arg in args[1:]])
            case Op.REDUCE | Op.ARGMAX:
                how, gone = node.value if op is Op.REDUCE else (op, (args[0].ndim - 1,))
                shape, kept = args[0].shape, iter(here)
                inner = _new_axes([shape[k] for k in gone], here)
                indices = [inner[gone.index(k)] if k in gone else next(kept) for k in range(len(shape))]
                return _reduced(how, variables(inner), self.at(args[0], indices))
            case Op.MATMUL:
                (k,) = _new_axes(args[0].shape[-1:], here)
                left, right = self.at(args[0], [*here[:-1], k]), self.at(args[1], [*here[:-2], k, here[-1]])
                return _reduced(Op.ADD, variables([k]), entrywise.applied(Op.MUL, [left, right], self.laws))
            case Op.SOLVE | Op.LOGDET if args[0].ndim == 2 and args[0].shape[0] != 1:
                return self._of_matrix(node, here)
            case Op.CALL:
                wholes = [self._whole(arg) for arg in args]
                given = [x.real for x in wholes]
                undefined = function("zero", value(f"{node.value[0]} is defined", *given))
                faults = frozenset({undefined}).union(*(x.faults for x in wholes))
                return Entry(value(node.value[0], *given, *(i.expr for i in variables(here))), faults=faults)
        raise GiveUp(f"the prover has no rule for the operation '{op}' at every size")

    def _so_far(self, op: Op, term: Node) -> Entry:
        found = finite(self.read(term))
        faults = frozenset(total(NOW, fault, NOW.expr) for fault in found.faults)
        if op is Op.ADD:
            return Entry(total(NOW, found.real, NOW.expr), faults=faults)
        way = 1 if op is Op.MAX else -1
        return Entry(binder("peak", [NOW], found.real * way, NOW.expr) * way, faults=faults)

    def _taken(self, source: Node, indices: list[Entry]) -> Entry:
        fits = all(n in (1, index.real.sort) for n, index in zip(source.shape, indices, strict=True))
        require(fits, "an index is computed, or its domain is not that of its axis")
        found = self.at(source, [index.real for index in indices])
        return found._replace(faults=found.faults.union(*(index.faults for index in indices)))

    def _of_matrix(self, node: Node, here: list[Expr]) -> Entry:
        A = node.args[0]
        i, j = axes(A.shape)
        halves = finite(self.at(A, [i, j])), finite(self.at(A, [j, i]))
        matrix = array(variables([i, j]), (halves[0].real + halves[1].real) * function("inv", number(2)))
        faults = _anywhere(variables([i, j]), halves[0].faults) | {1 - definite(matrix)}
        if node.op is Op.LOGDET:
            return Entry(value(LOGDET, matrix), faults=faults)
        (k,) = _new_axes(A.shape[:1], here)
        column = finite(self.at(node.args[1], [k, here[1]]))
        solved = summed(variables([k]), value(INVERSE, matrix, here[0], k, symmetric=True) * column.real)
        return Entry(solved, faults=faults | _anywhere(variables([k]), column.faults))


def _flat(nodes: Nodes) -> list[Node]:
    return list(object_array(nodes).flat)


def labelled(name: str, nodes: Nodes) -> list[tuple[Node, str]]:
    """An unrolled array has a name for each entry."""
    table = object_array(nodes)
    return [(cast(Node, x), f"{name}{list(index) if table.size > 1 else ''}") for index, x in np.ndenumerate(table)]


def _size(n: str) -> Expr:
    name, _, less = n.partition(" - ")  # JAX compares an index with n - 1
    return size(sort_of(name)) - int(less) if less.isdecimal() else size(sort_of(n))


def _new_axes(shape: Iterable[Sort], taken: list[Expr]) -> list[Expr]:
    shape = list(shape)
    new = fresh(map(sort_of, shape), variables(taken))
    return [ZERO if n == 1 else x.expr for n, x in zip(shape, new, strict=True)]


def _anywhere(bound: list[Atom], faults: Iterable[Expr]) -> frozenset[Expr]:
    return frozenset(summed([i for i in bound if i in fault.free], fault) for fault in faults)


def _reduced(op: Op, bound: list[Atom], x: Entry) -> Entry:
    if op is Op.ADD:
        return Entry(summed(bound, x.real), summed(bound, x.infinite), x.way, _anywhere(bound, x.faults))
    if op is Op.MAX and x.way < 0:
        # As the shift in a softmax, it will cancel. So nothing need be known of it, except that it is finite.
        largest = value("the largest finite entry", array(bound, x.real), array(bound, x.infinite))
        all_infinite = 1 - function("positive", summed(bound, function("zero", x.infinite)))
        return Entry(largest, faults=_anywhere(bound, x.faults) | {all_infinite})
    x = finite(x)
    faults = _anywhere(bound, x.faults)
    if op is Op.ARGMAX:
        return Entry(binder("argmax", bound, x.real) if bound else ZERO, faults=faults)
    if op is Op.AND:
        return Entry(ONE - function("positive", summed(bound, function("zero", x.real))), faults=faults)
    require(op in (Op.MAX, Op.MIN), "the prover has no rule for a product over the coordinates")

    def at_the_best(body: Expr, i: Atom) -> Expr:
        return substituted(body, {i: binder("argmax", [i], body if op is Op.MAX else -body)})

    return Entry(reduce(at_the_best, bound, x.real), faults=faults)
