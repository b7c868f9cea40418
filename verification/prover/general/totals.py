"""Induction over the rounds, and the facts on totals that it gives at once."""

from collections.abc import Iterator, Sequence

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    Atom,
    Expr,
    as_images,
    renamed,
    substituted,
    summed,
    total,
)
from regretcheck.verification.prover.kernel.statements import Relation

from .facts import Fact
from .shapes import AFTER, BEFORE, HORIZON, atoms_in
from .simplifier import Simplifier

MAX_EXCHANGED = 2  # indices. That is enough for a norm or a quadratic form


def by_change(known: Simplifier, invariant: Relation, start: Fact, change: Fact, k: int = 0, first: int = 1) -> Fact:
    """From its start, and the fact that no round lowers it. It is after round t if `k` is 0, and else before."""
    step = known.book.added(known.book.apply("assumption", invariant), change)
    return known.book.apply("induction", first, [invariant], [start], [step], k)


def unchanging(known: Simplifier, between: Expr, k: int = 0, first: int = 1) -> Fact:
    """That what is 0 at the start, and plainly the same after each round, is 0."""
    invariant = Relation(between, "==")

    def find() -> Fact | None:
        later = known if first == 1 else known.assuming(Relation(NOW.expr - first))
        start = known.show(invariant.at(ONE * first))
        change = start and later.show(Relation(invariant.at(AFTER).term - between, "=="))
        return start and change and by_change(known, invariant, start, change, k, first)

    return known.later(invariant if k else invariant.at(AFTER), find)


def _exchanged(x: Atom, last: Expr) -> Expr | None:
    """A total of sums as a sum of totals."""
    indices: list[Atom] = []
    body, (s,) = ONE, x.bound
    for y, k in x.args[0].ordered[0][0]:
        for _ in range(k):
            new = renamed(y.bound, [*x.free, *indices]) if y.kind == "sum" else {}
            body *= substituted(y.args[0], as_images(new)) if new else y.expr
            indices += new.values()
    return summed(indices, total(s, body, last)) if 0 < len(indices) <= MAX_EXCHANGED else None


def candidates(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    """The facts of each round added up, and totals of sums as sums of totals."""
    atoms = atoms_in(exprs)
    everything = {y: None for x in atoms for y in x.expr.all_atoms if y.kind == "total" and y.args[1] == HORIZON}
    if not everything:
        return
    names = {y.name for x in everything for y in x.expr.all_atoms if y.kind == "value"}
    found = []
    for fact in known.facts:
        own = {y.name for y in fact.term.all_atoms if y.kind == "value" and NOW in y.free}
        if fact.term.free == {NOW} and own and own <= names and not known.assumed & {fact.relation}:
            found.append(known.simple(known.book.apply("totalled", fact, NOW.expr, HORIZON).named(fact.why)))
    yield from found
    for x in atoms_in([*exprs, *(fact.term for fact in found)]):
        if x in everything or (x.kind == "total" and x.args[1] == HORIZON):
            if body_sign := known.evident(x.expr):
                yield body_sign
            if not x.free and (other := _exchanged(x, BEFORE)):
                same = unchanging(known, total(x.bound[0], x.args[0], BEFORE) - other)
                yield known.simple(known.instance(same, {NOW: HORIZON}))
