"""Simplifying, from the inside out. Each rewrite is an equation, whose proof waits until it is needed."""

from collections.abc import Iterator
from typing import Self

from regretcheck.verification.budget import MICROSECOND
from regretcheck.verification.prover.kernel.expressions import (
    ONE,
    Atom,
    Expr,
    Monomial,
    added,
    product,
    replaced,
    substituted,
    with_args,
)
from regretcheck.verification.prover.kernel.statements import Relation

from .facts import Book, Fact
from .samples import Samples
from .shapes import HORIZON, coefficient, inv, multiplied, places
from .signs import Signs

PER_ATOM, PER_MONOMIAL = 120 * MICROSECOND, 25 * MICROSECOND


def _key(x: Atom) -> tuple:
    """What two instances of one atom have in common."""
    return x.kind, x.name, frozenset(y.name for y in x.args[0].atoms if y.kind == "value") if x.bound else None


class Rewriting(Signs):
    """`rules` are equations that say what to put for an atom."""

    def __init__(self, book: Book, samples: Samples) -> None:
        super().__init__(book, samples)
        self.rules: dict[tuple, list[tuple[Atom, Fact, bool]]] = {}
        self.forget()

    def forget(self) -> None:
        """After more is learnt, what was left as it was may simplify."""
        self._signs = {}
        self._simplest: dict[Expr, tuple[Expr, Fact | None]] = {}
        self._rewrites: dict[Atom | Monomial, Fact | None] = {}
        self._simple: dict[Fact, Fact] = {}

    def copy(self) -> Self:
        new = super().copy()
        new.rules = {key: list(rules) for key, rules in self.rules.items()}
        new._rewrites = {x: fact for x, fact in self._rewrites.items() if fact}
        new._simplest, new._simple = {}, {}
        return new

    def add_rule(self, x: Atom, equation: Fact, *, at_the_end: bool = True) -> None:
        """The equation is linear in the atom. Unless `at_the_end`, it is not used for the last round as such."""
        scaled = self.book.added((equation, inv(coefficient(equation.term, x))))
        self.rules.setdefault(_key(x), []).insert(0, (x, scaled, at_the_end))
        self._simplest, self._simple = {}, {}
        self._rewrites = {
            y: fact for y, fact in self._rewrites.items() if fact and not (isinstance(y, Atom) and _key(y) == _key(x))
        }

    def of_atom(self, x: Atom) -> Iterator[Fact | None]:
        """Equations x - simpler == 0, for an atom whose arguments are simple."""
        for pattern, equation, at_the_end in self.rules.get(_key(x), ()):
            at = {sort: [i for i in indices if at_the_end or i != HORIZON] for sort, indices in places(x.expr).items()}
            for images in self.choices(equation, at):
                if substituted(pattern.expr, images) == x.expr:
                    yield self.instance(equation, images)

    def of_monomial(self, monomial: Monomial) -> Iterator[Fact | None]:
        """Equations monomial - simpler == 0."""
        return iter(())

    def of_polynomial(self, expr: Expr) -> Fact | None:
        """An equation expr - simpler == 0."""
        return None

    def simplified(self, expr: Expr) -> Expr:
        return self._simplify(expr)[0]

    def equation(self, expr: Expr) -> Fact:
        """expr - simplified(expr) == 0."""
        return self._simplify(expr)[1] or self.book.added()

    def simple(self, fact: Fact) -> Fact:
        if fact not in self._simple:
            term, equation = self._simplify(fact.term)
            found = equation and self.later(Relation(term, fact.sign), lambda: self.book.added(fact, (equation, -ONE)))
            self._simple[fact] = (found or fact).named(fact.why)
        return self._simple[fact]

    def restored(self, fact: Fact, expr: Expr) -> Fact:
        """From a fact on the simplified expression, the same on the expression."""
        equation = self._simplify(expr)[1]
        return self.book.added(fact, equation) if equation else fact

    def _simplify(self, expr: Expr) -> tuple[Expr, Fact | None]:
        if expr not in self._simplest:
            self._simplest[expr] = expr, None  # a sign that is asked for on the way may need this very expression
            try:
                self._simplest[expr] = self._in_steps(expr)
            except BaseException:
                self._simplest.pop(expr, None)
                raise
        return self._simplest[expr]

    def _in_steps(self, expr: Expr) -> tuple[Expr, Fact | None]:
        self.work.spend(PER_MONOMIAL * len(expr.terms))
        step = self._atoms_rewritten(expr) or self._monomials_rewritten(expr) or self.of_polynomial(expr)
        if step is None:
            return expr, None
        result, rest = self._simplify(expr - step.term)
        return result, self.later(Relation(expr - result, "=="), lambda: self.book.added(step, rest)) if rest else step

    def _atoms_rewritten(self, expr: Expr) -> Fact | None:
        equations = {x: fact for x in expr.atoms if (fact := self._rewrite(x))}
        if not equations:
            return None
        images = {x: x.expr - fact.term for x, fact in equations.items()}

        def find() -> Fact:
            multipliers: dict[Atom, list[Expr]] = {x: [] for x in equations}
            for row, c in expr.ordered:
                old = [x for x, k in row for _ in range(k)]
                for k in (k for k, x in enumerate(old) if x in images):
                    done = multiplied(images.get(x, x.expr) for x in old[:k])
                    multipliers[old[k]].append(done * multiplied(x.expr for x in old[k + 1 :]) * c)
            return self.book.added(*((equations[x], added(parts)) for x, parts in multipliers.items()))

        return equations[expr.atom] if expr.atom else self.later(Relation(expr - replaced(expr, images), "=="), find)

    def _monomials_rewritten(self, expr: Expr) -> Fact | None:
        parts = [(fact, ONE * c) for row, c in expr.ordered if (fact := self._rewrite(frozenset(row)))]
        whole = added(fact.term * c for fact, c in parts)
        return self.later(Relation(whole, "=="), lambda: self.book.added(*parts)) if parts else None

    def _rewrite(self, x: Atom | Monomial) -> Fact | None:
        if x not in self._rewrites:
            self.work.spend(PER_ATOM if isinstance(x, Atom) else PER_MONOMIAL)
            if isinstance(x, Atom):
                found = self.inside(x) or next((fact for fact in self.of_atom(x) if fact and fact.term != 0), None)
            else:
                found = next((fact for fact in self.of_monomial(x) if fact and fact.term != 0), None)
            self._rewrites[x] = found
        return self._rewrites[x]

    def inside(self, x: Atom) -> Fact | None:
        """The atom is the same with its arguments simplified."""
        results = [self._simplify(arg) for arg in x.args]
        new = with_args(x, (arg for arg, _ in results))
        if new == x.expr:
            return None

        def find() -> Fact:
            return self.book.apply("congruence", x.expr, [fact or self.book.added() for _, fact in results])

        return self.later(Relation(x.expr - new, "=="), find)

    def times(self, equation: Fact, rest: Monomial) -> Fact:
        """An equation for a part of a monomial, as one for the whole."""
        term = equation.term * product(rest)
        return self.later(Relation(term, "=="), lambda: self.book.added((equation, product(rest))))
