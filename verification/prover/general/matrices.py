"""Positive definite matrices that grow by one vector at a time."""

from collections.abc import Iterator

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    Atom,
    Expr,
    array,
    entry,
    substituted,
    with_args,
)
from regretcheck.verification.prover.kernel.reading import INVERSE, LOGDET, definite
from regretcheck.verification.prover.kernel.statements import Relation

from .facts import Fact
from .rewriting import Rewriting
from .shapes import (
    AFTER,
    BEFORE,
    coefficient,
    factors,
    multiplied,
    new_variable,
    part,
    places,
    rewritten,
    zero,
)


def _latest(matrix: Expr) -> dict[str, Expr] | None:
    """A and x, if the matrix is A + x x' and x belongs to one round."""
    assert matrix.atom
    (i, j), body = matrix.atom.bound, matrix.atom.args[0]
    new = part(body, lambda m: any(y.kind == "value" and {k.sort for k in y.free} & {ROUNDS} for y in m.atoms))
    x = multiplied(p**k for p, k in factors(new)[1] if i in p.free and j not in p.free)
    x = next((x * way for way in (1, -1) if x * substituted(x, {i: j.expr}) == new), None)  # type: ignore[assignment]
    return None if x is None or new == body else {"A": array([i, j], body - new), "x": array([i], x)}


def _multiple_of_identity(known: Rewriting, matrix: Expr) -> list[Fact]:
    assert matrix.atom
    i, j = matrix.atom.bound
    (identity,) = zero(i.expr - j.expr).atoms
    c = coefficient(matrix.atom.args[0], identity)
    fits = c * identity.expr == matrix.atom.args[0] and not c.free & {i, j}
    return known.given_fact("logdet-identity", c=c, sort=i.sort) if fits else []  # type: ignore[arg-type]


def of_matrix(known: Rewriting, x: Atom) -> Iterator[Fact]:
    """Equations for an entry of an inverse, or a log-determinant."""
    update = _latest(x.args[0])
    facts = (
        known.given_fact({INVERSE: "sherman-morrison", LOGDET: "determinant-lemma"}[x.name], **update) if update else []
    )
    for fact in (facts or _multiple_of_identity(known, x.args[0]))[:1]:
        for one in known.instances(fact, places(x.expr)):
            if (c := coefficient(one.term, x).exact) and x not in (one.term - x.expr * c).all_atoms:
                yield known.book.added((one, ONE * (1 / c)))


def is_definite(known: Rewriting, matrix: Expr) -> Fact | None:
    """definite(matrix) - 1 == 0."""
    wanted, update = definite(matrix) - 1, _latest(matrix)
    facts = known.given_fact("determinant-lemma", **update) if update else _multiple_of_identity(known, matrix)
    facts += [one for fact in known.facts if wanted.atoms[0] in fact.term.atoms for one in [fact]]
    for fact in facts:
        if fact.term in (wanted, -wanted):
            return known.book.added((fact, ONE if fact.term == wanted else -ONE))
    lasts = {x.args[1] for x in matrix.all_atoms if x.kind == "total" and x.free <= matrix.free | {*matrix.atom.bound}}  # type: ignore[union-attr]
    if len(lasts) != 1:
        return None
    (last,) = lasts
    before = rewritten(matrix, lambda x: with_args(x, [x.args[0], BEFORE]) if x.kind == "total" else None)
    for offset, k in ((0, 0), (1, 1)):
        if (round := last + offset) in places(last + 0 * matrix + matrix).get(ROUNDS, ()):
            invariant = known.later(
                Relation(definite(substituted(before, {NOW: BEFORE + 2 - offset})) - 1, "=="),
                lambda k=k: _by_induction(known, before, k),  # type: ignore[misc]
            )
            return known.instance(invariant, {NOW: round})
    return None


def _by_induction(known: Rewriting, before: Expr, k: int) -> Fact | None:
    book, invariant = known.book, Relation(definite(before) - 1, "==")
    start, after = known.show(invariant.at(ONE)), substituted(before, {NOW: AFTER})
    update = _latest(known.simplified(after))
    if start is None or update is None:
        return None
    # The premise of the lemma is the assumption, and must not be looked for again.
    from regretcheck.verification.prover.kernel.logic import library_instance

    assert before.atom
    instance = "determinant-lemma", [("d", before.atom.bound[0].sort)], list(update.items())
    _, conclusions = library_instance(*instance)
    wanted = 1 - definite(known.simplified(after))
    premises = [book.added(), book.apply("assumption", invariant)]
    grown = book.apply("library", *instance, premises, [one.term for one in conclusions].index(wanted))
    (outer,) = definite(after).atoms
    same = book.apply("congruence", outer.expr, [book.apply("congruence", outer.args[0], [known.equation(after)])])
    return book.apply("induction", 1, [invariant], [start], [book.added(same, (grown, -ONE))], k)


def candidates(known: Rewriting, atoms: list[Atom]) -> Iterator[Fact]:
    everything = dict.fromkeys(y for x in atoms for y in x.expr.all_atoms)
    for x in (x for x in atoms if x.name == LOGDET):
        yield from known.given_fact("logdet-trace", A=x.args[0])[:1]
    for matrix in dict.fromkeys(x.args[0] for x in everything if x.name == INVERSE):
        assert matrix.atom
        yield from _undone(known, matrix, atoms)


def _undone(known: Rewriting, matrix: Expr, atoms: list[Atom]) -> Iterator[Fact]:
    """a' A A^-1 b == a' b, for the vectors that occur, and for A^-1 times them."""
    from regretcheck.verification.prover.kernel.expressions import summed, value

    i = new_variable(matrix.atom.bound[0].sort, *(x.expr for x in atoms))  # type: ignore[union-attr,arg-type]
    inner = entry(matrix, i.expr, i.expr).atoms
    long = [
        x for x in atoms if x.kind == "sum" and len(x.bound) > 2 and any(y.name == INVERSE for y in x.args[0].atoms)
    ]
    found = {
        substituted(y.expr, {j: i.expr}): None
        for x in long
        if any(y.name == z.name and y.kind == z.kind for y in x.args[0].atoms for z in inner)
        for y in x.args[0].atoms
        for j in x.bound
        if y.free & set(x.bound) == {j}
    }
    j = new_variable(i.sort, i.expr, matrix)  # type: ignore[arg-type]
    for b in found:
        for fact in known.given_fact("inverse-undone", A=matrix, x=array([i], b))[:1]:
            (k,) = fact.term.free - matrix.free - b.free - {i} or {i}
            at_i = known.instance(fact, {k: i.expr})
            solved = summed([j], value(INVERSE, matrix, i.expr, j.expr, symmetric=True) * substituted(b, {i: j.expr}))
            for a in (*found, solved):
                yield known.book.apply("summed", known.book.added((at_i, a)), i.expr).named(fact.why)
