"""Facts on inner products that may help with a goal: angles at projections, squares, Cauchy-Schwarz."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from regretcheck.verification.prover.kernel.expressions import ONE, Atom, Expr, Sort, array, summed
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls
from .facts import Fact
from .shapes import body_of, factors, functions, is_state, leaves, multiplied, new_variable, opened, places, vectors
from .simplifier import Simplifier

MAX_VECTORS = 8


def atoms_in(exprs: Sequence[Expr]) -> dict[Atom, None]:
    return {x: None for expr in exprs for x in leaves(expr)}


def sorts_in(atoms: Sequence[Atom] | dict[Atom, None]) -> list[Sort]:
    return list(dict.fromkeys(i.sort for x in atoms if x.kind == "sum" for i in x.bound if i.sort is not None))


def _square(known: Simplifier, i: Atom, vector: Expr, weight: Expr = ONE) -> Iterator[Fact]:
    if sign := known.evident(weight):
        pointwise = known.law(lambda a, b: Relation(a * b * b), sign, vector)
        yield known.simple(known.book.apply("summed", pointwise, i.expr).named("a square"))


def of_calls(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    """What the library says of the projections and losses in the goal."""
    exprs = exprs[:1]
    free = frozenset().union(*(expr.free for expr in exprs))
    everything = [x for expr in exprs for x in expr.all_atoms]
    tangents = [
        known.simple(fact) for fact in calls.tangents(known, dict.fromkeys(everything)) if fact.term.free <= free
    ]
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
                for way in (1, -1):
                    yield from map(
                        known.simple,
                        known.given_fact("cauchy-schwarz", {"a": array([i], a * way), "b": array([i], b)})[:1],
                    )


def of_entries(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    """Facts on one entry, times a weight and summed, where that brings in few new sums."""
    atoms = atoms_in(exprs)
    at = {sort: indices for expr in exprs for sort, indices in places(expr).items()}
    for sort in sorts_in(atoms):
        i = new_variable(sort, *exprs)
        bodies = [body_of(x, i) for x in atoms if x.kind == "sum" and any(j.sort == sort for j in x.bound)]
        inside = atoms_in(bodies)
        whole = sum((x.expr**2 for x in (*atoms, *inside) if x.sort is None or x.args), i.expr)
        at = places(whole)
        facts = known.stated(whole, at) + [known.simple(one) for x in inside for one in calls.about(known, x)]
        facts = [
            fact
            for fact in facts
            if i in fact.term.free and any(i in x.free and x in inside for x in leaves(fact.term))
        ]
        for body in bodies:
            if weak := known.evident(body):
                yield known.book.apply("summed", weak, i.expr)
                for index in (index for index in at.get(sort, ()) if len(body.atoms) == 1 or index != i.expr):
                    bound = known.simple(known.term_of_sum(weak, i, index).named("one term of a sum"))
                    if index == i.expr:
                        facts.append(bound)
                    else:
                        yield bound
            elif known.plausible(Relation(-body)):
                yield known.book.apply("summed", known.later(Relation(-body)), i.expr)
        weights = [ONE]
        for body in bodies:
            parts = [x.expr for x in body.atoms if known.evident(x.expr)]
            weights += [*parts, multiplied(parts), *(multiplied(p for p in parts if p is not q) for q in parts)]
        signs = [sign for weight in dict.fromkeys(weights) if (sign := known.evident(weight))]
        pairs = [(fact, sign) for fact in facts for sign in signs]
        pairs += [
            (a, b)
            for a, b in combinations(facts, 2)
            if _of_one_entry(a, i) and _of_one_entry(a, i) == _of_one_entry(b, i)
        ]
        for pair in pairs:
            term = known.simplified(summed([i], pair[0].term * pair[1].term))
            new = [x for x in leaves(term) if x.kind == "sum" and x not in atoms]
            if len(new) <= 1 and term.exact is None and any(x in atoms for x in leaves(term) if x.kind == "sum"):
                yield known.simple(known.book.apply("summed", known.book.added(pair), i.expr).named(pair[0].why))


def _of_one_entry(fact: Fact, i: Atom) -> Atom | None:
    found = [x for x in fact.term.atoms if i in x.free]
    return found[0] if len(found) == 1 and len(fact.term.terms) > 1 and fact.sign != "==" else None
