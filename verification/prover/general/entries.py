"""Facts on one entry of a vector, times a weight and summed."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from regretcheck.verification.prover.kernel.expressions import ONE, Atom, Expr, summed
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls
from .facts import Fact
from .shapes import atoms_in, body_of, leaves, multiplied, new_variable, places, sorts_in, together
from .simplifier import Simplifier


def candidates(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    atoms = atoms_in(exprs)
    for sort in sorts_in(atoms):
        i = new_variable(sort, *exprs)
        bodies = [body_of(x, i) for x in atoms if x.kind == "sum" and any(j.sort == sort for j in x.bound)]
        inside = atoms_in(bodies)
        whole = i.expr + together(x.expr for x in (*atoms, *inside) if x.sort is None or x.args)
        facts = known.stated(whole) + [known.simple(one) for x in inside for one in calls.about(known, x)]
        facts = [fact for fact in facts if any(i in x.free and x in inside for x in leaves(fact.term))]
        for fact in (fact for body in bodies for fact in _of_a_sum(known, body, i, places(whole)[sort])):
            if i in fact.term.free:
                facts.append(fact)
            else:
                yield fact
        for first, second in _products(known, facts, bodies, i):
            term = known.simplified(summed([i], first.term * second.term))
            is_new = [x not in atoms for x in leaves(term) if x.kind == "sum"]
            if sum(is_new) <= 1 and not all(is_new):
                weighted = known.book.added((first, second))
                yield known.simple(known.book.apply("summed", weighted, i.expr).named(first.why))


def _of_a_sum(known: Simplifier, body: Expr, i: Atom, indices: Sequence[Expr]) -> Iterator[Fact]:
    """Its sign, and that it is at least each of its terms."""
    if weak := known.evident(body):
        yield known.book.apply("summed", weak, i.expr)
        for index in (index for index in indices if len(body.atoms) == 1 or index != i.expr):
            yield known.simple(known.term_of_sum(weak, i, index).named("one term of a sum"))
    elif known.plausible(Relation(-body)):
        yield known.book.apply("summed", known.later(Relation(-body)), i.expr)


def _products(known: Simplifier, facts: Sequence[Fact], bodies: Sequence[Expr], i: Atom) -> list[tuple[Fact, Fact]]:
    """Each fact with each part of a summand that is not negative, and two bounds on one entry with each other."""

    def entry(fact: Fact) -> Atom | None:
        found = [x for x in fact.term.atoms if i in x.free]
        return found[0] if len(found) == 1 and len(fact.term.terms) > 1 and fact.sign != "==" else None

    weights = [ONE]
    for body in bodies:
        parts = [x.expr for x in body.atoms if known.evident(x.expr)]
        weights += [*parts, multiplied(parts), *(multiplied(p for p in parts if p is not q) for q in parts)]
    signs = [sign for weight in dict.fromkeys(weights) if (sign := known.evident(weight))]
    bounds = [(a, b) for a, b in combinations(facts, 2) if entry(a) and entry(a) == entry(b)]
    return [(fact, sign) for fact in facts for sign in signs] + bounds
