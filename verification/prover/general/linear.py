"""Subtracting multiples of known facts from a goal until its sums are gone.

A linear programme picks the facts, at one value of the parameters. Their multipliers are then solved for exactly, as
rational functions. A point at which what is left is negative is the next value to try.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from scipy.linalg import qr
from scipy.optimize import linprog

from regretcheck.verification.budget import MILLISECOND
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import ONE, ZERO, Atom, Expr, Monomial, added, function, product
from regretcheck.verification.prover.kernel.statements import Relation

from .abstraction import Abstraction
from .facts import Fact
from .pools import Pool, on_numbers
from .shapes import functions, inv, is_a, is_parameter, leaves, multiplied
from .simplifier import Simplifier

MAX_POINTS, PER_PROGRAMME = 8, 4 * MILLISECOND
SPARSE, NEGLIGIBLE = 1e-7, 1e-9  # the price of using a fact; a multiplier that counts as 0
NO_UNKNOWN: Monomial = frozenset()

type Row = dict[Monomial, Expr]  # the coefficient of each product of unknowns


def coefficients_among(exprs: Sequence[Expr]) -> Callable[[Atom], bool]:
    """As few atoms as can be: the parameters, and what is divided by."""
    divisors = [x for expr in exprs for x in expr.atoms if is_a(x, "inv")]
    inside = {y for x in divisors for y in (*functions(x.expr), *leaves(x.expr))}
    return lambda x: is_parameter(x) or x in inside


class Elimination:
    """The atoms for which `is_unknown` holds are to cancel. If none is given, all that occur only linearly do."""

    def __init__(
        self, known: Simplifier, goal: Relation, facts: Sequence[Fact], is_unknown: Callable[[Atom], bool] | None = None
    ) -> None:
        self.known, self.goal = known, goal
        exprs = [goal.term, *(fact.term for fact in facts)]
        hidden = {x for expr in exprs for x in expr.atoms if is_unknown and is_unknown(x)}
        self.general = general = Abstraction([] if is_unknown else exprs, hidden)
        terms = [general(expr) for expr in exprs]
        self.unknowns = {general(x.expr).atom for x in hidden} if is_unknown else self._linear(terms)
        self.target, *rows = map(self._row, terms)
        self.rows = {fact: row for fact, row in zip(facts, rows, strict=True) if row.keys() - {NO_UNKNOWN}}
        self.plain = [fact for fact in facts if fact not in self.rows]

    def _linear(self, terms: list[Expr]) -> set[Any]:
        values = self.general.values
        inside = {y for term in terms for x in functions(term) for y in leaves(x.expr)}
        sums = {x for term in terms for x in term.atoms if x.kind == "value" and x not in inside}
        sums = {
            x
            for x in sums
            if (y := values[x.name].atom) and (y.kind in ("sum", "total") or "/" in str(y.name) or " " in str(y.name))
        }
        for row in (row for term in terms for row in term.terms):
            if sum(k for x, k in row if x in sums) > 1:
                sums -= {x for x, _ in row}
        return sums

    def _row(self, term: Expr) -> Row:
        parts: dict[Monomial, list[Expr]] = {}
        for row, c in term.ordered:
            unknown = frozenset(factor for factor in row if factor[0] in self.unknowns)
            parts.setdefault(unknown, []).append(product(frozenset(row) - unknown) * c)
        return {unknown: added(some) for unknown, some in parts.items()}

    def _usable(self) -> list[Fact]:
        """Without the facts that have an unknown which nothing could cancel."""
        facts = list(self.rows)
        while True:
            seen: dict[Monomial, int] = dict.fromkeys([*self.target, NO_UNKNOWN], 2)
            for unknown in (unknown for fact in facts for unknown in self.rows[fact]):
                seen[unknown] = seen.get(unknown, 0) + 1
            kept = [fact for fact in facts if all(seen[unknown] > 1 for unknown in self.rows[fact])]
            if len(kept) == len(facts):
                return facts
            facts = kept

    def coverable(self) -> bool:
        present = {unknown for fact in self._usable() for unknown in self.rows[fact]}
        return present >= self.target.keys() - {NO_UNKNOWN}

    # The two ways to finish

    def by_what_is_left(self) -> Fact | None:
        """What is left is a goal of its own."""
        if self.target.keys() <= {NO_UNKNOWN} or not self.coverable():
            return None
        pool, tried = Pool(self.known, self.general, made_up=False), set()
        for point in range(min(pool.points, 3)):
            found = self._combination(pool, np.ones(pool.points, bool), point)
            if found and found[2] and found[1] not in tried:
                used, left, _ = found
                tried.add(left)
                if rest := self.known.show(Relation(self.general.back(left), self.goal.sign)):
                    return self._summary(self.known.book.added(used, rest))
        return None

    def by_a_lemma(self) -> Fact | None:
        """What is left must follow from the facts that have no unknown."""
        if not self.coverable():
            return None
        known, general = self.known, self.general
        kept = [x for row in (self.target, *self.rows.values()) for c in row.values() for x in c.atoms]
        near = known.nearby(
            added(general.back(x.expr) ** 2 for x in dict.fromkeys(kept)) + 0, self.plain, everything=True
        )
        plain = list({fact.relation: fact for fact in near}.values())
        relations = [general.of(fact.relation) for fact in plain]
        pool, sign = Pool(known, general), self.goal.sign
        bounds = [(known.book.added(), self.target.get(NO_UNKNOWN, ZERO))] if self.target.keys() <= {NO_UNKNOWN} else []
        for _ in range(MAX_POINTS):
            pool.hunt(relations, [left for _, left in bounds])
            possible = pool.meets(relations)
            unsettled = reduce(np.logical_and, (pool.fails(Relation(left, sign)) for _, left in bounds), possible)
            if not unsettled.any():
                return self._finished(bounds, plain, pool, possible) if bounds else None
            found = self._combination(pool, possible, int(np.argmax(unsettled)))
            if found is None:
                break
            used, left, of_the_goal = found
            if of_the_goal:
                bounds.append((used, left))
            else:  # a consequence of the facts alone, which rules this point out
                plain.append(known.simple(used))
                relations.append(Relation(-left))
        return None

    def _finished(
        self, bounds: list[tuple[Fact, Expr]], plain: list[Fact], pool: Pool, possible: np.ndarray
    ) -> Fact | None:
        known, sign = self.known, self.goal.sign
        for used, left in bounds:
            if not (possible & pool.fails(Relation(left, sign))).any():
                rest = self._on_numbers(Relation(self.general.back(left), sign), plain)
                return rest and self._summary(known.book.added(used, rest))
        lefts = [self.general.back(left) for _, left in bounds]
        largest = lefts[0]
        for left in lefts[1:]:
            largest = function("max", largest, left)
        rest = self._on_numbers(Relation(largest, sign), plain)
        return rest and known.by_algebra(self.goal, [rest, *(used for used, _ in bounds)])

    def _on_numbers(self, relation: Relation, facts: list[Fact]) -> Fact | None:
        known = self.known
        term = known.simplified(relation.term)
        found = known.evident(term, strict=relation.sign == ">")
        if not found:
            linked = set(leaves(term))
            for _ in range(2):
                sharing = (
                    leaves(fact.term)
                    for fact in facts
                    if any(x in linked and not is_parameter(x) for x in leaves(fact.term))
                )
                linked = linked.union(*sharing)
            near = [fact for fact in facts if all(x in linked or is_parameter(x) for x in leaves(fact.term))]
            near = list({fact.relation: fact for fact in (*known.nearby(term, []), *near)}.values())
            found = on_numbers(known, Relation(term, relation.sign), near)
        return found and known.restored(found, relation.term)

    @staticmethod
    def _summary(fact: Fact) -> Fact:
        return fact.named("the sum")

    # One combination

    def _combination(self, pool: Pool, possible: np.ndarray, point: int) -> tuple[Fact, Expr, bool] | None:
        """That the goal, or else 0, is at least what is left; what is left; and whether it is the goal."""
        while picked := self._picked(pool, point):
            support, target = picked
            if failing := [fact for fact in support if not self.known.book.stands(fact)]:
                self.rows = {fact: row for fact, row in self.rows.items() if fact not in failing}
                continue
            try:
                multipliers = self._solved(support, target, pool, point)
            except GiveUp:
                return None
            if any(fact.sign != "==" and (possible & (pool(m) < 0)).any() for fact, m in multipliers.items()):
                return None
            return self._subtracted(multipliers, target)
        return None

    def _picked(self, pool: Pool, point: int) -> tuple[list[Fact], Row] | None:
        self.known.work.spend(PER_PROGRAMME)
        facts = self._usable()
        columns = [(fact, way) for fact in facts for way in ((1, -1) if fact.sign == "==" else (1,))]
        unknowns = list(dict.fromkeys([NO_UNKNOWN, *self.target, *(key for fact in facts for key in self.rows[fact])]))
        if not columns:
            return None
        A = np.array([way * self._numbers(self.rows[fact], unknowns, pool, point) for fact, way in columns]).T
        b = self._numbers(self.target, unknowns, pool, point)
        if not (np.isfinite(A).all() and np.isfinite(b).all()):
            return None
        A = A / np.maximum(np.abs(A).max(0), NEGLIGIBLE)
        cost = A[0] + SPARSE * (1 + np.arange(len(columns)) / len(columns))
        result, target = linprog(cost, A_eq=A[1:], b_eq=b[1:], method="highs-ds"), self.target
        if result.status != 0 or b[0] - A[0] @ result.x < -1e-6 * (abs(b[0]) + np.abs(A[0]) @ result.x):
            result, target = linprog(cost, np.ones((1, len(cost))), [1], A[1:], 0 * b[1:], method="highs-ds"), {}
            if result.status != 0 or result.fun > -SPARSE:
                return None
        used = result.x > NEGLIGIBLE * result.x.max(initial=0)
        support = list(dict.fromkeys(fact for (fact, _), is_used in zip(columns, used, strict=True) if is_used))
        return sorted(support, key=lambda fact: fact.sign == "=="), target

    @staticmethod
    def _numbers(row: Row, unknowns: Sequence[Monomial], pool: Pool, point: int) -> np.ndarray:
        return np.array([(x := pool(row[key]))[point % len(x)] if key in row else 0.0 for key in unknowns])

    def _solved(self, support: list[Fact], target: Row, pool: Pool, point: int) -> dict[Fact, Expr]:
        """Multipliers that cancel the unknowns. With no target, the first is 1."""
        free = support if target else support[1:]
        right = target or {key: -c for key, c in self.rows[support[0]].items()}
        found = {} if target else {support[0]: ONE}
        if not free:
            return found
        unknowns = list(dict.fromkeys(key for fact in free for key in self.rows[fact] if key))
        numbers = np.array([self._numbers(self.rows[fact], unknowns, pool, point) for fact in free])
        chosen = [unknowns[k] for k in qr(numbers, pivoting=True)[2][: len(free)]]
        field = _Field(Algebra(self.known.work))
        table = [
            [field.term(row.get(key, ZERO)) for row in (*(self.rows[fact] for fact in free), right)] for key in chosen
        ]
        for k in range(len(free)):
            options = [n for n in range(k, len(table)) if table[n][k] != 0]
            if not options:
                raise GiveUp("the facts do not fix their multipliers")
            n = min(options, key=lambda n: table[n][k].size)
            table[k], table[n] = table[n], table[k]
            table[k] = [x / table[k][k] for x in table[k]]
            for n in (n for n in range(len(table)) if n != k and table[n][k] != 0):
                table[n] = [x - y * table[n][k] if y != 0 else x for x, y in zip(table[n], table[k], strict=True)]
        return found | {fact: field.expr(row[-1]) for fact, row in zip(free, table, strict=False)}

    def _subtracted(self, multipliers: dict[Fact, Expr], target: Row) -> tuple[Fact, Expr, bool] | None:
        known, back = self.known, self.general.back
        parts: list[tuple[Fact, Fact | Expr]] = []
        for fact, multiplier in multipliers.items():
            m = known.simplified(back(multiplier))
            if fact.sign != "==" and m.exact is None:
                sign = known.sign(m)
                if not sign:
                    return None
                parts.append((fact, sign))
            elif m != 0:
                parts.append((fact, m))
        used = known.book.added(*parts).named("the multiples")
        left = target.get(NO_UNKNOWN, ZERO) - added(
            m * self.rows[fact].get(NO_UNKNOWN, ZERO) for fact, m in multipliers.items()
        )
        cancelled = known.cancels((self.goal.term if target else ZERO) - used.term - back(left))
        return (known.book.added(used, cancelled), left, bool(target)) if cancelled else None


class _Field:
    """Expressions as rational functions of their atoms."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.atoms: dict[Atom, Term] = {}

    def term(self, expr: Expr) -> Term:
        total = self.algebra.zero
        for row, c in expr.ordered:
            part = self.algebra.number(c)
            for x, k in row:
                if is_a(x, "inv"):
                    part /= self.term(x.args[0]) ** k
                else:
                    if x not in self.atoms:
                        self.atoms[x] = self.algebra.variable(str(len(self.atoms)))
                    part *= self.atoms[x] ** k
            total += part
        return total

    def expr(self, term: Term) -> Expr:
        atoms = list(self.atoms)

        def polynomial(p: Term) -> Expr:
            return added(product((atoms[i], k) for i, k in powers.items()) * c for c, powers in p.monomials)

        constant, found = term.factors
        return multiplied(polynomial(p) ** k if k > 0 else inv(polynomial(p)) ** -k for p, k in found) * constant
