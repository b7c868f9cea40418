"""The rewrites for each kind of atom, and what a new fact adds to them."""

from collections.abc import Iterator

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ROUNDS,
    Atom,
    Expr,
    Monomial,
    is_indicator,
    replaced,
    total,
    with_args,
)
from regretcheck.verification.prover.kernel.reading import DEFINITE, INVERSE, LOGDET
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls, identities, matrices
from .facts import Fact
from .rewriting import Rewriting
from .shapes import (
    BEFORE,
    HORIZON,
    coefficient,
    factors,
    functions,
    inv,
    is_a,
    is_parameter,
    monomials,
    new_variable,
    opened,
    places,
    sorts_in,
    zero,
)


class Simplifier(Rewriting):
    lines_only = False  # whether it only adds up what it was told, and so may use no fact of the library

    def of_atom(self, x: Atom) -> Iterator[Fact | None]:
        yield from super().of_atom(x)
        inner = x.args[0].atom if x.args else None
        if x.kind in ("total", "peak"):
            yield from self._of_total(x)
        elif x.name in (INVERSE, LOGDET):
            yield from () if self.lines_only else matrices.of_matrix(self, x)
        elif inner and inner.name == DEFINITE:
            yield matrices.is_definite(self, inner.args[0])
        elif inner and calls.is_call(inner) and inner.name.endswith(calls.DEFINED):
            yield from (fact for fact in calls.about(self, inner) if fact.term == x.expr)
        elif x.kind == "function":
            yield from self._at_two_values(x)
            yield from identities.of_function(self, x)

    def of_monomial(self, monomial: Monomial) -> Iterator[Fact | None]:
        for part, fact in identities.of_product(self, monomial):
            yield fact and self.times(fact, monomial - part)
        for x, k in monomial:
            for fact, _ in self.two_values(x) if k > 1 else ():
                yield self.times(fact, monomial - {(x, k)} | ({(x, k - 2)} if k > 2 else set()))

    def of_polynomial(self, expr: Expr) -> Fact | None:
        return identities.cancelled(self, expr)

    def two_values(self, x: Atom) -> Iterator[tuple[Fact, list[Expr]]]:
        """An equation in which x^2 is linear in x, and its roots."""
        for fact in self.facts if x.kind == "value" else ():
            if fact.sign == "==" and [y.name for y in fact.term.atoms] == [x.name]:
                for one in self.instances(fact, places(x.expr)):
                    roots = [x.expr - p * inv(coefficient(p, x)) for p, _ in factors(one.term)[1]]
                    is_quadratic = one.term.terms.get(frozenset({(x, 2)})) == 1 and len(roots) == 2
                    if is_quadratic and all(root.exact is not None for root in roots):
                        yield one, roots

    def _at_two_values(self, x: Atom) -> Iterator[Fact]:
        """A function of nothing but parameters and inputs with two values is linear in each of those."""
        inputs = [y for arg in x.args for y in arg.atoms if not is_parameter(y)]
        found = [next(self.two_values(y), None) for y in inputs]
        if found and all(found) and found[0]:
            (fact, (a, b)), y = found[0], inputs[0]
            at_a, at_b = (with_args(x, (replaced(arg, {y: root}) for arg in x.args)) for root in (a, b))
            yield self.by_algebra(Relation(x.expr - at_a - (at_b - at_a) * (y.expr - a) * inv(b - a), "=="), [fact])

    def _of_total(self, x: Atom) -> Iterator[Fact | None]:
        """A total is taken up to the round before t, or up to the horizon."""
        body, last = x.args
        if x.kind == "total" and body == 1:
            for k, round in enumerate((last, last + 1)):
                if round.sort == ROUNDS or round in (ONE, HORIZON):
                    yield self.instance(self._count(k), {NOW: round})
        if last.sort == ROUNDS or last == 1:
            yield next(fact for fact in self.meanings(x) if fact.sign == "==")
        elif last == HORIZON - 1 and x.kind == "total":
            yield self.book.added((self.meanings(with_args(x, [body, HORIZON]).atoms[0])[0], -ONE))

    def _count(self, k: int) -> Fact:
        """The total of 1 is the number of rounds."""
        book, s = self.book, new_variable(ROUNDS)
        invariant = Relation(total(s, ONE, BEFORE) - BEFORE, "==")
        step = book.added(book.apply("assumption", invariant), book.apply("meaning", total(s, ONE, NOW.expr), 0))
        return book.apply("induction", 1, [invariant], [book.added()], [step], k)

    def cancels(self, expr: Expr) -> Fact | None:
        """That it is 0 as a rational function of its parts."""
        term = self.simplified(expr)
        if term == 0:
            return self.equation(expr)
        signs = [self.not_zero(x.args[0]) for x in functions(term, "inv")]
        signs += [self.evident(x.args[0]) for x in functions(term, "sqrt")]
        hidden = [x for x in functions(term) if not is_a(x, "inv", "sqrt")]
        fact = self.by_algebra(Relation(term, "=="), filter(None, signs), hidden)
        return self.restored(fact, expr) if self.book.stands(fact) else None

    # Learning

    def learn(self, fact: Fact) -> None:
        fact = self.simple(fact)
        term = fact.term
        if term.exact is not None:
            if term.exact < 0 or (term == 0) == (fact.sign == ">") or (term != 0 and fact.sign == "=="):
                self.facts.append(fact)  # a contradiction
            return
        roots = [x for x in term.atoms if is_a(x, "sqrt") and coefficient(term, x) == -1 and fact.sign == ">="]
        inside = self.evident(roots[0].args[0]) if len(roots) == 1 and roots[0].args[0].atoms else None
        if inside and not (term + roots[0].expr).free:  # a bound on a norm is of more use squared
            bound = term + roots[0].expr
            self.facts.append(self.by_algebra(Relation(bound), [fact, inside]))
            fact = self.simple(self.by_algebra(Relation(bound * bound - inside.term), [fact, inside]).named(fact.why))
        self.facts.append(fact)
        term = fact.term
        self._signs = {relation: found for relation, found in self._signs.items() if found}
        self._simplest, self._simple = {}, {}
        self._rewrites = {x: found for x, found in self._rewrites.items() if found}
        if fact.sign == "==":
            if is_a(term.atom, "zero") and (weak := self.evident(term.atoms[0].args[0])):
                self.learn(self.by_algebra(Relation(weak.term, ">"), [weak, fact]))
            for y in term.atoms[0].args[0].atoms if is_a(term.atom, "zero") else ():
                for root, values in self.two_values(y):  # it is not the one, and so it is the other
                    others = [Relation(y.expr - c, "==") for c in values if zero(y.expr - c) != term]
                    if len(others) == 1:
                        self.learn(self.by_algebra(others[0], [root, fact]))
            self._solve(fact)
        if fact.sign != ">":
            self._bound_each_term(fact)

    def _bound_each_term(self, fact: Fact) -> None:
        """A bound on a sum of terms that are not negative is one on each, as for a norm or a law."""
        for x in (x for x in fact.term.atoms if x.kind == "sum" and len(x.bound) == 1):
            c = coefficient(fact.term, x).exact or 0
            bound = fact.term - x.expr * c
            is_above = c < 0 or (c > 0 and fact.sign == "==")
            if is_above and bound != 0 and all(map(is_parameter, bound.atoms)) and (weak := self.evident(x.args[0])):
                others = self.term_of_sum(weak, x.bound[0], x.bound[0].expr)
                self.learn(self.book.added(others, (fact, ONE * (-1 / c))))

    def _solve(self, fact: Fact) -> None:
        """Use an equation to do without one of its atoms, or to learn that each of its parts is 0."""
        term = fact.term
        if self._parts_vanish(fact):
            return
        for x in sorted(term.atoms, key=lambda x: not str(x.name).startswith("state")):
            c = coefficient(term, x).exact
            rest = term - x.expr * (c or 0)
            plain = rest.exact is not None or (x.kind == "value" and x.name.startswith("state"))
            if c and plain and x.free == term.free and x not in rest.all_atoms and (x.kind != "variable" or x is NOW):
                self.add_rule(x, fact)
                return

    def _parts_vanish(self, fact: Fact) -> bool:
        term = fact.term if fact.term.ordered[0][1] > 0 else -fact.term
        parts = monomials(term)
        if len(parts) > 1 and all(signs := [self.evident(p) for p in parts]):
            for p in parts:
                self.learn(self.by_algebra(Relation(p, "=="), [fact, *filter(None, signs)], term.atoms))
            return True
        for way in (1, -1):
            for sort in sorts_in(term.atoms):
                body, rest = opened(term * way, i := new_variable(sort, term))
                if rest == 0 and self.plausible(Relation(body, "==")) and (weak := self._surely(body)):
                    j = new_variable(sort, term, i.expr)
                    premises = [fact, self.term_of_sum(weak, i, j.expr), one := self.instance(weak, {i: j.expr})]
                    self.learn(self.by_algebra(Relation(one.term, "=="), premises))
                    if term.atom:
                        self.add_rule(term.atom, fact)
                    return True
        if len(parts) == 1 and len(term.atoms) == 1 and not term.atom and term.ordered[0][0][0][1] > 1:
            self.learn(self.by_algebra(Relation(term.atoms[0].expr, "=="), [fact], term.atoms))
            return True
        return False

    def _surely(self, body: Expr) -> Fact | None:
        """That it is not negative, whatever the samples say in this case."""
        if all(map(is_indicator, body.atoms)):
            fact = self.by_algebra(Relation(body))
            return fact if self.book.stands(fact) else None
        return self.evident(body) or self._as_a_square(body)
