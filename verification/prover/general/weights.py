"""Facts on the logarithm of a total weight: its tangent, Hoeffding's lemma, Jensen's and Gibbs' inequalities."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from regretcheck.verification.prover.kernel.expressions import (
    ONE,
    ZERO,
    Atom,
    Expr,
    added,
    array,
    function,
    product,
    substituted,
    summed,
)
from regretcheck.verification.prover.kernel.lemmas import Lemma
from regretcheck.verification.prover.kernel.statements import Relation

from .abstraction import Abstraction
from .facts import Fact
from .shapes import (
    atoms_in,
    coefficient,
    content,
    exp,
    functions,
    inv,
    is_a,
    leaves,
    log,
    new_variable,
    opened,
    over,
    places,
    rewritten,
    sorts_in,
    vectors,
    zero,
)
from .simplifier import Simplifier

MAX_RANGES = 2  # upper ends of an entry: that of its domain, and the largest entry


class Mass(NamedTuple):
    """A positive sum, and its term at i, which is not negative."""

    whole: Fact
    term: Fact
    i: Atom


def masses(known: Simplifier, exprs: Sequence[Expr]) -> list[Mass]:
    """The sums under a logarithm, the laws, and the number of coordinates."""
    atoms, found = atoms_in(exprs), []
    for sort in sorts_in(atoms):
        i = new_variable(sort, *exprs)
        logged = [x.args[0] for expr in exprs for x in functions(expr, "log", "inv")]
        bodies = [body for body, rest in (opened(arg, i) for arg in logged) if rest == 0]
        for body in dict.fromkeys([*bodies, *known.laws(added(dict.fromkeys(vectors(atoms, i))), i)]):
            whole, term = known.sign(known.simplified(summed([i], body)), strict=True), known.sign(body)
            found += [Mass(whole, term, i)] if whole and term else []
    return found


def _pairs(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[tuple[Mass, Mass, Expr]]:
    """Each with what multiplies the first's terms to give the second's."""
    divisors = [x.args[0] for x in functions(exprs[0], "inv")]
    for old, new in permutations(masses(known, exprs), 2):
        common, rest = content(new.term.term)
        have, (need, one) = dict(common), content(old.term.term)
        if old.i is not new.i or one != 1 or new.whole.term == 1:
            continue
        gained = product((x, n) for x, k in common if (n := k - dict(need).get(x, 0)) > 0) * rest
        lost = product((x, n) for x, k in need if (n := k - have.get(x, 0)) > 0)
        if lost == 1:
            yield old, new, gained
        elif _is_exponential(lost) and old.whole.term in divisors:  # as when the play had a guess of this loss in it
            yield old, new, known.simplified(gained * inv(lost))


def _is_exponential(factor: Expr) -> bool:
    return len(factor.terms) == 1 and all(
        is_a(x, "exp") or (is_a(x, "inv") and _is_exponential(x.args[0])) for x in factor.atoms
    )


def tangents(known: Simplifier, goal: Expr) -> Iterator[Fact]:
    """log b - log a <= b/a - 1."""
    pairs = [(old.whole, new.whole) for old, new, _ in _pairs(known, [goal])]
    logged = dict.fromkeys(x.args[0] for x in goal.atoms if is_a(x, "log") and x.free)
    signs = [fact for arg in logged if (fact := known.sign(arg, strict=True))]
    if not pairs and len(signs) == 2:
        pairs = [(signs[0], signs[1]), (signs[1], signs[0])]
    for a, b in pairs:
        yield known.simple(
            known.law(lambda a, b: Relation(b * inv(a) - 1 - log(b) + log(a)), a, b).named("log x <= x - 1")
        )


def candidates(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    exprs = [exprs[0], *(x.expr for expr in exprs[1:] for x in expr.atoms if is_a(x, "log"))]
    found = masses(known, exprs)
    for mass in found:
        yield from _one_term(known, mass, exprs[0])
        for law in (law for law in found if law.whole.term == 1 and law.i is mass.i and mass.whole.term != 1):
            yield _gibbs(known, mass, law.term)
    for old, new, ratio in _pairs(known, exprs):
        yield from _hoeffding(known, old, ratio, exprs[0])
        yield from _jensen(known, old, new, ratio, exprs)
        yield from _mean_exponent(known, old, new, ratio, exprs[0])
    for a, b in permutations(found, 2):
        yield from _power_means(known, a, b)


def _one_term(known: Simplifier, mass: Mass, goal: Expr) -> Iterator[Fact]:
    for index in places(goal).get(over(mass.i), ()) if mass.whole.term != 1 else ():
        if term := known.sign(known.simplified(substituted(mass.term.term, {mass.i: index})), strict=True):
            others = known.simple(known.term_of_sum(mass.term, mass.i, index))
            rises = known.law(lambda a, b: Relation(log(a + b) - log(a)), term, others)
            yield known.simple(rises.named("one term of a sum"))


def _gibbs(known: Simplifier, mass: Mass, law: Fact) -> Fact:
    """Of the law q: sum q log(q Z/m) >= 0."""
    pointwise = known.law(
        lambda q, m, Z: Relation((1 - zero(m)) * q * (log(q) - log(m) + log(Z)) - (1 - zero(m)) * q + m * inv(Z)),
        law,
        mass.term,
        mass.whole,
    )
    return known.simple(known.book.apply("summed", pointwise, mass.i.expr).named("Gibbs' inequality"))


def _mean_exponent(known: Simplifier, old: Mass, new: Mass, ratio: Expr, goal: Expr) -> Iterator[Fact]:
    """Jensen's inequality from below: the logarithm of the mean ratio is at least the mean of its logarithm."""
    if _is_exponential(ratio) and log(new.whole.term).atom in goal.atoms:
        exponent = known.simplified(log(ratio))
        pointwise = known.law(
            lambda m, x, a, b: Relation(m * (exp(x) * a * inv(b) - 1 - x - log(a) + log(b))),
            old.term,
            exponent,
            old.whole,
            new.whole,
        )
        whole = known.book.apply("summed", pointwise, old.i.expr)
        share = known.sign(inv(old.whole.term))
        yield from [known.simple(known.book.added((whole, share)).named("Jensen's inequality"))] if share else ()


def ranges(known: Simplifier, entry: Expr, i: Atom, goal: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Bounds on an entry that are the same at each i."""
    lows: list[Expr] = []
    highs: list[Expr] = []
    for fact in known.stated(goal + entry * i.expr):
        slope = coefficient(fact.term, entry.atom).exact if entry.atom else None
        if slope and i not in (rest := (fact.term - entry * slope) * (1 / abs(slope))).free:
            (lows if slope > 0 else highs).append(-rest if slope > 0 else rest)
        elif i not in (rest := fact.term + entry**2).free:
            yield -function("sqrt", rest), function("sqrt", rest)
        else:
            rests = dict.fromkeys(fact.term + function("abs", side) for side in (entry, -entry))
            yield from ((-rest, rest) for rest in rests if i not in rest.free and i in fact.term.free)
    yield from ((low, high) for low in lows[:1] for high in highs[:MAX_RANGES])


def _hoeffding(known: Simplifier, old: Mass, ratio: Expr, goal: Expr) -> Iterator[Fact]:
    i, exponent = old.i, known.simplified(log(ratio))
    entries = [x for x in exponent.atoms if i in x.free]
    slope = coefficient(exponent, entries[0]) if entries else ZERO
    if slope == 0 or i in slope.free:
        return
    varying = known.simplified(exponent * inv(slope)) if len(entries) > 1 else entries[0].expr
    for low, high in ranges(known, varying, i, goal) if slope * varying == exponent else ():
        ends = slope * low, slope * high
        a, b = (known.simplified(function(name, *ends)) for name in ("min", "max"))
        arrays = {"m": array([i], old.term.term), "x": array([i], exponent), "a": a, "b": b}
        yield from map(known.simple, known.given_fact("hoeffding-weighted", arrays)[:1])


def derivative(expr: Expr, x: Atom) -> Expr:
    def slope(y: Atom) -> Expr:
        if y is x or x not in y.expr.all_atoms:
            return ONE if y is x else ZERO
        outer = {"exp": y.expr, "log": inv(y.args[0]), "inv": -(y.expr**2), "sqrt": inv(2 * y.expr)}.get(y.name, ZERO)
        return outer * derivative(y.args[0], x)

    def of_factor(row: list[tuple[Atom, int]], y: Atom, k: int) -> Expr:
        return product((z, n - (z is y)) for z, n in row if n > (z is y)) * slope(y) * k

    return added(of_factor(row, y, k) * c for row, c in expr.ordered for y, k in row)


def _jensen(known: Simplifier, old: Mass, new: Mass, ratio: Expr, exprs: Sequence[Expr]) -> Iterator[Fact]:
    """The ratio is a concave function of one entry, whose mean under the old weights occurs too."""
    i, book = old.i, known.book
    entries = [x for x in leaves(ratio) if i in x.free]
    if len(entries) != 1 or summed([i], old.term.term * entries[0].expr).atom not in leaves(exprs[0]):
        return
    (x,) = entries
    mean = summed([i], old.term.term * x.expr) * inv(old.whole.term)

    def at(expr: Expr, point: Expr) -> Expr:
        return rewritten(expr, lambda y: point if y is x else None)

    def tangent(point: Expr) -> Expr:
        return at(ratio, point) + at(derivative(ratio, x), point) * (x.expr - point) - ratio

    for low, high in ranges(known, x.expr, i, exprs[0]) if known.plausible(Relation(tangent(mean))) else ():
        general = Abstraction()
        point = general.unknown(mean)  # to the lemma, the mean is any point of the range
        general.keep(point)
        facts = [known.later(Relation(p)) for y in (x.expr, mean) for p in (y - low, high - y)]
        premises = [general.of(Relation(p)) for y in (x.expr, point) for p in (y - low, high - y)]
        parameters = [fact for fact in known.nearby(ratio + high * high + low) if x not in fact.term.all_atoms]
        lemma = Lemma(
            (*(general.of(fact.relation) for fact in parameters), *premises), general.of(Relation(tangent(point)))
        )
        below = book.apply("arithmetic", lemma, list(general.values.items()), [*parameters, *facts])
        weighted = known.simple(book.apply("summed", book.added((below, old.term)), i.expr))
        rises = known.law(lambda a, b: Relation(log(a + b) - log(a)), new.whole, weighted)
        yield known.simple(rises.named("Jensen's inequality"))


def _power_means(known: Simplifier, a: Mass, b: Mass) -> Iterator[Fact]:
    """Two sums of exponentials, of one vector at two rates."""
    if a.i is not b.i or 1 in (a.whole.term, b.whole.term):
        return
    rates, rests = [], []
    for mass in (a, b):
        common, rest = content(known.simplified(log(mass.term.term)))
        rates.append(product((x, k) for x, k in common if mass.i not in x.free))
        rests.append(product((x, k) for x, k in common if mass.i in x.free) * rest)
    if rests[0] == rests[1] and rests[0] != 0:
        arrays = {"m": array([a.i], ONE), "x": array([a.i], rests[0]), "r": rates[0], "s": rates[1]}
        yield from map(known.simple, known.given_fact("power-means", arrays)[:1])
