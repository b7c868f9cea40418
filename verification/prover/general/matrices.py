"""Positive definite matrices that grow by one vector at a time."""

from collections.abc import Iterator, Sequence
from functools import partial

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    Atom,
    Expr,
    array,
    axes_of,
    entry,
    substituted,
    summed,
    value,
    with_args,
)
from regretcheck.verification.prover.kernel.logic import library_instance
from regretcheck.verification.prover.kernel.reading import INVERSE, LOGDET, definite
from regretcheck.verification.prover.kernel.statements import Relation

from .facts import Fact
from .rewriting import Rewriting
from .shapes import (
    AFTER,
    BEFORE,
    coefficient,
    factors,
    leaves,
    multiplied,
    new_variable,
    over,
    part,
    places,
    rewritten,
    zero,
)

_UPDATES = {INVERSE: "sherman-morrison", LOGDET: "determinant-lemma"}


def _latest(matrix: Expr) -> dict[str, Expr] | None:
    """A and x, if the matrix is A + x x' and x belongs to one round."""

    def is_of_a_round(monomial: Expr) -> bool:
        return any(y.kind == "value" and any(k.sort == ROUNDS for k in y.free) for y in monomial.atoms)

    i, j = axes_of(matrix)
    body = entry(matrix, i.expr, j.expr)
    new = part(body, is_of_a_round)
    x = multiplied(p**k for p, k in factors(new)[1] if i in p.free and j not in p.free)
    fits = new != body and x * substituted(x, {i: j.expr}) == new
    return {"A": array([i, j], body - new), "x": array([i], x)} if fits else None


def _as_a_multiple_of_the_identity(known: Rewriting, matrix: Expr) -> list[Fact]:
    i, j = axes_of(matrix)
    identity, body = zero(i.expr - j.expr), entry(matrix, i.expr, j.expr)
    c = coefficient(body, identity.atoms[0])
    fits = c * identity == body and not c.free & {i, j}
    return known.given_fact("logdet-identity", {"c": c}, over(i)) if fits else []


def of_matrix(known: Rewriting, x: Atom) -> Iterator[Fact]:
    """Equations for an entry of an inverse, or for a log-determinant."""
    update = _latest(x.args[0])
    facts = known.given_fact(_UPDATES[x.name], update) if update else _as_a_multiple_of_the_identity(known, x.args[0])
    for fact in known.instances(facts[0], places(x.expr)) if facts else ():
        if (c := coefficient(fact.term, x).exact) and x not in (fact.term - x.expr * c).all_atoms:
            yield known.book.added((fact, ONE * (1 / c)))


def is_definite(known: Rewriting, matrix: Expr) -> Fact | None:
    """definite(matrix) - 1 == 0."""
    wanted, update = definite(matrix) - 1, _latest(matrix)
    facts = known.given_fact("determinant-lemma", update) if update else _as_a_multiple_of_the_identity(known, matrix)
    for fact in (*facts, *known.facts):
        if fact.sign == "==" and fact.term in (wanted, -wanted):
            return known.book.added((fact, ONE if fact.term == wanted else -ONE))
    lasts = {x.args[1] for x in entry(matrix, *(i.expr for i in axes_of(matrix))).atoms if x.kind == "total"}
    if len(lasts) != 1:
        return None
    (last,) = lasts
    before = rewritten(matrix, lambda x: with_args(x, [x.args[0], BEFORE]) if x.kind == "total" else None)
    for k, now in enumerate((AFTER, NOW.expr)):  # as the rule of induction lists its conclusions
        if last + k in places(matrix).get(ROUNDS, ()):
            invariant = Relation(definite(before) - 1, "==").at(now)
            return known.instance(known.later(invariant, partial(_by_induction, known, before, k)), {NOW: last + k})
    return None


def _by_induction(known: Rewriting, before: Expr, k: int) -> Fact | None:
    """The step is spelled out, since to simplify it would be to ask for what is being proved."""
    book, invariant = known.book, Relation(definite(before) - 1, "==")
    start, after = known.show(invariant.at(ONE)), substituted(before, {NOW: AFTER})
    update = _latest(known.simplified(after))
    if start is None or update is None or update["A"] != before:
        return None
    instance = "determinant-lemma", [("d", over(axes_of(before)[0]))], list(update.items())
    wanted = [one.term for one in library_instance(*instance)[1]].index(1 - definite(known.simplified(after)))
    grown = book.apply("library", *instance, [book.added(), book.apply("assumption", invariant)], wanted)
    (outer,) = definite(after).atoms
    same = book.apply("congruence", outer.expr, [book.apply("congruence", outer.args[0], [known.equation(after)])])
    return book.apply("induction", 1, [invariant], [start], [book.added(same, (grown, -ONE))], k)


def candidates(known: Rewriting, exprs: Sequence[Expr]) -> Iterator[Fact]:
    atoms = list(leaves(exprs[0]))
    for x in (x for x in atoms if x.name == LOGDET):
        yield from known.given_fact("logdet-trace", {"A": x.args[0]})[:1]
    for matrix in dict.fromkeys(x.args[0] for x in exprs[0].all_atoms if x.name == INVERSE):
        yield from _undone(known, matrix, atoms)


def _undone(known: Rewriting, matrix: Expr, atoms: list[Atom]) -> Iterator[Fact]:
    """a' A A^-1 b == a' b, for the vectors of a product that has both the matrix and its inverse."""
    i = new_variable(over(axes_of(matrix)[0]), *(x.expr for x in atoms))
    j = new_variable(over(i), i.expr, matrix)
    parts = {(x.kind, x.name) for x in entry(matrix, i.expr, j.expr).atoms}
    vectors: dict[Expr, None] = {}
    for x in (x for x in atoms if x.kind == "sum" and len(x.bound) > 2):
        inside = x.args[0].atoms
        if any(y.name == INVERSE for y in inside) and any((y.kind, y.name) in parts for y in inside):
            own = [(y, y.free.intersection(x.bound)) for y in inside]
            vectors |= {substituted(y.expr, dict.fromkeys(k, i.expr)): None for y, k in own if len(k) == 1}
    for b in vectors:
        for fact in known.given_fact("inverse-undone", {"A": matrix, "x": array([i], b)})[:1]:
            at_i = known.instance(fact, dict.fromkeys(fact.term.free - matrix.free - b.free, i.expr))
            solved = summed([j], value(INVERSE, matrix, i.expr, j.expr, symmetric=True) * substituted(b, {i: j.expr}))
            for a in (*vectors, solved):
                yield known.book.apply("summed", known.book.added((at_i, a)), i.expr).named(fact.why)
