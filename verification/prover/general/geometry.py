"""Facts on inner products that may help with a goal: angles at projections, squares, Cauchy-Schwarz."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from regretcheck.verification.prover.kernel.expressions import ONE, Atom, Expr, array, summed
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls
from .facts import Fact
from .shapes import (
    atoms_in,
    factors,
    functions,
    is_state,
    leaves,
    multiplied,
    new_variable,
    opened,
    sorts_in,
    vectors,
)
from .simplifier import Simplifier

MAX_VECTORS = 8


def _square(known: Simplifier, i: Atom, vector: Expr, weight: Expr = ONE) -> Iterator[Fact]:
    if sign := known.evident(weight):
        pointwise = known.law(lambda a, b: Relation(a * b * b), sign, vector)
        yield known.simple(known.book.apply("summed", pointwise, i.expr).named("a square"))


def of_calls(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    """What the library says of the projections and losses in the goal."""
    exprs = exprs[:1]
    tangents = [known.simple(fact) for fact in calls.tangents(known, exprs[0].all_atoms)]
    tangents = [fact for fact in tangents if fact.term.free <= exprs[0].free]
    yield from tangents
    atoms = atoms_in([*exprs, *(fact.term for fact in tangents)])
    for x in filter(calls.is_projection, atoms):  # in one dimension, or one entry
        yield from map(known.simple, calls.about(known, x))
    for sort in sorts_in(atoms):
        i = new_variable(sort, *exprs)
        points = list(dict.fromkeys(vectors(atoms, i)))
        projections = [p.atom for p in points if p.atom and calls.is_projection(p.atom)]
        for x in projections:
            call = calls.Projection(x)
            yield from (known.simple(fact) for fact in calls.about(known, x) if i not in fact.term.free)
            for point in points:
                if point != x.expr and point.atom and point.atom.kind == "value":
                    yield from map(known.simple, call.angle(known, array([i], point)))
            yield from _square(known, i, call.at("v", i) - x.expr, call.at("H", i))
        for x, y in combinations(projections, 2):
            moves = [calls.Projection(z).at("v", i) - z.expr for z in (x, y)]
            yield from _square(known, i, moves[0] - moves[1])


def squares(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    atoms = atoms_in(exprs)
    for sort in sorts_in(atoms):
        i = new_variable(sort, *exprs)
        found = [x for x in dict.fromkeys(vectors(atoms, i)) if summed([i], x * x).atom in atoms][:MAX_VECTORS]
        for a, b in combinations(found, 2):
            if summed([i], a * b).atom in atoms:
                yield from (fact for way in (1, -1) for fact in _square(known, i, a + b * way))


def _normed(expr: Expr, i: Atom) -> Iterator[Expr]:
    """The vectors whose norms occur."""
    for root in functions(expr, "sqrt"):
        body, rest = opened(root.args[0], i)
        found = [(p, k) for p, k in factors(body)[1] if i in p.free]
        if rest == 0 and found and all(k % 2 == 0 for _, k in found):
            yield multiplied(p ** (k // 2) for p, k in found)


def cauchy_schwarz(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    atoms = atoms_in(exprs)
    for sort in sorts_in(atoms):
        i = new_variable(sort, *exprs)
        single = list(dict.fromkeys(vectors(atoms, i)))[:MAX_VECTORS]
        plays = [x for x in single if calls.is_projection(x.atoms[0]) or is_state(x.atoms[0])]
        steps = [a - b for a, b in combinations(plays, 2)]
        normed = [vector for expr in exprs for vector in _normed(expr, i)]
        found = {max(x, -x, key=lambda y: y.digest): None for x in (*normed, *steps, *single, ONE)}
        for a, b in combinations(found, 2):
            inner = known.simplified(summed([i], a * b))
            wanted = any(x * way in normed for x in (a, b) for way in (1, -1)) or ONE in (a, b) or not normed
            if wanted and inner.exact is None and atoms.keys() >= leaves(inner).keys():
                for first in (a, -a):
                    arrays = {"a": array([i], first), "b": array([i], b)}
                    yield from map(known.simple, known.given_fact("cauchy-schwarz", arrays)[:1])
