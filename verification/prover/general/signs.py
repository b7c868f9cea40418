"""The sign of an expression, mostly from its form."""

from collections.abc import Iterator
from typing import Self

from regretcheck.verification.prover.kernel.expressions import (
    ROUNDS,
    Atom,
    Expr,
    array,
    binder,
    function,
    is_indicator,
    product,
    size,
    substituted,
    summed,
    with_args,
)
from regretcheck.verification.prover.kernel.reading import INVERSE
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls
from .facts import Fact
from .knowledge import Knowledge
from .shapes import (
    body_of,
    factors,
    functions,
    is_a,
    is_parameter,
    leaves,
    multiplied,
    new_variable,
    opened,
    over,
    sorts_in,
    zero,
)

MAX_NEARBY = 24  # facts for one lemma
_KEEP_SIGN = ("inv", "sqrt", "abs")


class Signs(Knowledge):
    _signs: dict[Relation, Fact | None]

    def simplified(self, expr: Expr) -> Expr:
        raise NotImplementedError

    def copy(self) -> Self:
        new = super().copy()
        new._signs = {relation: fact for relation, fact in self._signs.items() if fact}
        return new

    def sign(self, expr: Expr, *, strict: bool = False) -> Fact | None:
        """That a simplified expression is above 0, or at least 0."""
        relation = Relation(expr, ">" if strict else ">=")
        return self.evident(expr, strict=strict) or (self.show(relation) if self.plausible(relation) else None)

    def not_zero(self, expr: Expr) -> Fact | None:
        """That it or its negative is above 0."""
        return self.sign(expr, strict=True) or self.sign(-expr, strict=True)

    def evident(self, expr: Expr, *, strict: bool = False) -> Fact | None:
        relation = Relation(expr, ">" if strict else ">=")
        if relation not in self._signs:
            self._signs[relation] = None
            if expr.exact is not None:
                found = self.by_algebra(relation) if expr.exact > 0 or (expr == 0 and not strict) else None
            elif self.plausible(relation):
                found = next(filter(None, self._by_form(expr, relation)), None)
            else:
                found = None
            self._signs[relation] = found
        return self._signs[relation]

    def _by_form(self, expr: Expr, relation: Relation) -> Iterator[Fact | None]:
        strict = relation.sign == ">"
        if expr.atom:
            yield self._of_atom(expr.atom, relation)
        elif all(c > 0 for c in expr.terms.values()):
            yield self._of_monomials(expr, relation)
        for fact in self.stated(expr) + [one for x in expr.atoms for one in calls.about(self, x)]:
            # It is a positive multiple of a known fact, plus a number that is not negative.
            monomial = next(iter(product(row) for row, _ in expr.ordered if row))
            (key,) = monomial.terms
            scale = expr.terms[key] / fact.term.terms[key] if key in fact.term.terms else 0
            left = (expr - fact.term * scale).exact if scale > 0 or (scale and fact.sign == "==") else None
            if left is not None and (left > 0 or (left == 0 and (fact.sign == ">" or not strict))):
                yield fact if fact.relation.implies(relation) else self.by_algebra(relation, [fact], expr.atoms)
        for sort in sorts_in(expr.atoms) if not strict and not expr.atom else ():
            body, rest = opened(expr, i := new_variable(sort, expr))
            if rest == 0 and (found := self._as_a_square(body)):
                yield self.book.apply("summed", found, i.expr)

    def _as_a_square(self, body: Expr) -> Fact | None:
        constant, found = factors(body)
        odd = multiplied(p for p, k in found if k % 2) * constant
        sign = self.evident(odd) if any(k > 1 for _, k in found) else None
        root = multiplied(p ** (k // 2) for p, k in found if k > 1)
        return sign and self.law(lambda a, b: Relation(a * b * b), sign, root)

    def _of_monomials(self, expr: Expr, relation: Relation) -> Fact | None:
        premises, strict = [], False
        for row, _ in expr.ordered:
            positive = [self.sign(x.expr, strict=True) for x, _ in row] if relation.sign == ">" else [None] * len(row)
            strict = strict or all(positive)
            for (x, k), fact in zip(row, positive, strict=True):
                premises += [fact or self.sign(x.expr)] if fact or k % 2 else []
        if all(premises) and (strict or relation.sign != ">"):
            return self.by_algebra(relation, filter(None, premises), expr.atoms)
        return None

    def _of_atom(self, x: Atom, relation: Relation) -> Fact | None:
        strict = relation.sign == ">"
        if x.kind == "function":
            if is_a(x, "exp") or (not strict and (is_indicator(x) or is_a(x, "sqrt", "abs"))):
                return self.law(lambda a: Relation(function(x.name, a), relation.sign), x.args[0])
            signs = [self.sign(arg, strict=strict) for arg in x.args] if is_a(x, *_KEEP_SIGN, "max", "min") else [None]
            if any(signs) if is_a(x, "max") else all(signs):
                terms = (fact or arg for fact, arg in zip(signs, x.args, strict=True))
                return self.law(lambda *args: Relation(function(x.name, *args), relation.sign), *terms)
        elif x.kind == "total" and not strict:
            s = new_variable(ROUNDS, x.expr)
            found = self.sign(self.simplified(body := substituted(x.args[0], {x.bound[0]: s.expr})))
            return (found and found.term == body and self.book.apply("totalled", found, s.expr, x.args[1])) or None
        elif x.kind == "peak" and x.args[1] == size(ROUNDS):
            (s,) = x.bound
            found = self.sign(x.args[0], strict=strict)
            return found and self.instance(self.book.added(self.meanings(x)[-1], found), {s: x.args[1]})
        elif x.kind == "sum":
            return self._of_sum(x, strict)
        return self.largest_mass(x) if strict else None

    def _of_sum(self, x: Atom, strict: bool) -> Fact | None:
        if not strict and (found := self._of_a_form(x)):
            return found
        for sort in sorts_in([x]):
            body = body_of(x, i := new_variable(sort, x.expr))
            if found := self.evident(body, strict=strict):
                return self.book.apply("summed", found, i.expr)
            if strict and (weak := self.evident(body)) and (found := self.by_one_term(weak, i)):
                return found
        return None

    def by_one_term(self, weak: Fact, i: Atom) -> Fact | None:
        """That a sum of terms which are not negative is above 0: some entry of a law is."""
        for law in self.laws(weak.term, i):
            top = binder("argmax", [i], law)
            if entry := self.show(Relation(substituted(weak.term, {i: top}), ">")):
                return self.book.added(self.term_of_sum(weak, i, top), entry)
        return None

    def _of_a_form(self, x: Atom) -> Fact | None:
        """x' A^-1 x."""
        for inverse in (y for y in x.args[0].atoms if y.name == INVERSE and len(x.bound) == 2):
            i, j = x.bound
            vector = multiplied(y.expr**k for y, k in x.args[0].ordered[0][0] if i in y.free and j not in y.free)
            facts = self.given_fact("inverse-positive", {"A": inverse.args[0], "x": array([i], vector)})
            return facts[0] if facts and facts[0].term == x.expr else None
        return None

    def laws(self, expr: Expr, i: Atom) -> list[Expr]:
        """The entries at i in the expression that are not negative and add up to 1."""
        found = (
            x.expr
            for x in expr.all_atoms
            if x.kind == "value" and x.args[-1:] == (i.expr,) and x.free <= expr.free | {i}
        )
        return [p for p in found if self.simplified(summed([i], p)) == 1 and self.evident(p)]

    def term_of_sum(self, weak: Fact, i: Atom, index: Expr) -> Fact:
        """A sum of terms that are not negative is at least the one at this index."""
        j = new_variable(over(i), weak.term, index)
        others = self.law(lambda a, b: Relation(a * (1 - zero(b))), self.instance(weak, {i: j.expr}), j.expr - index)
        return self.book.apply("summed", others, j.expr)

    def largest_mass(self, x: Atom) -> Fact | None:
        """That the largest entry of a law is above 0."""
        top = x.args[-1].atom if x.kind == "value" and x.args else None
        if not (top and top.kind == "argmax" and top.args[0].atom and top.args[0].atom.name == x.name):
            return None
        bounded = self.simple(self.book.apply("summed", self.meanings(top)[-1], top.bound[0].expr))
        count = self.evident(size(over(top)), strict=True)
        return count and self.by_algebra(Relation(x.expr, ">"), [count, bounded])

    def nearby(self, expr: Expr, facts: list[Fact] | None = None, *, everything: bool = False) -> list[Fact]:
        """The signs of its parts, and the facts that speak of nothing but those parts and parameters."""
        own = leaves(expr)
        found = self.stated(expr) if facts is None else list(facts)
        found += [self.simple(one) for x in own for one in calls.about(self, x)]
        found = [fact for fact in found if everything or all(x in own or is_parameter(x) for x in leaves(fact.term))]
        linked = set(own)
        for _ in range(2):
            linked.update(*(leaves(fact.term) for fact in found if not linked.isdisjoint(leaves(fact.term))))
        found = [fact for fact in found if linked.issuperset(leaves(fact.term))]
        parts = [x.expr for x in own if x.kind != "value"]
        parts += [arg for x in functions(expr, "inv", "sqrt", "log") for arg in x.args if arg.exact is None]
        for x in (x for x in own if x.kind == "total" and x.args[1] == size(ROUNDS)):
            # A total that stops a round early is written as the whole one less its last term.
            if not own.keys().isdisjoint(substituted(x.args[0], {x.bound[0]: x.args[1]}).atoms):
                found += map(self.simple, filter(None, [self.evident(with_args(x, [x.args[0], x.args[1] - 1]))]))
        signs = (self.evident(p, strict=True) or self.evident(p) for p in parts if p != expr)
        return list({fact.relation: fact for fact in [*filter(None, signs), *found]}.values())[
            : None if everything else MAX_NEARBY
        ]
