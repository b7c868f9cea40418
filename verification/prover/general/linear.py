"""Subtracting multiples of known facts from a goal until its sums are gone.

The facts are picked at one value of the parameters. A value at which what is left is negative is the next to try.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import ZERO, Atom, Expr, Monomial, added, function, product
from regretcheck.verification.prover.kernel.reading import LOGDET
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls
from .abstraction import Abstraction
from .facts import Fact
from .multipliers import NO_UNKNOWN, AtOnePoint, Row
from .pools import Pool, on_numbers
from .shapes import functions, is_a, is_parameter, is_state, leaves, linked, together
from .simplifier import Simplifier

MAX_POINTS, MAX_RESTS = 8, 3  # at which facts are picked for one lemma; or for what is left as a goal of its own


class Combination(NamedTuple):
    """`used` says that the goal is at least what is `left`. Unless it is `of_the_goal`, that 0 is."""

    used: Fact
    left: Expr
    of_the_goal: bool


def coefficients_of(goal: Expr) -> Callable[[Atom], bool]:
    """As few atoms as can be: the parameters, and what is divided by."""
    inside = {y for x in goal.atoms if is_a(x, "inv") for y in (*functions(x.expr), *leaves(x.expr))}
    return lambda x: is_parameter(x) or x in inside


def _may_cancel(x: Atom | None) -> bool:
    return x is not None and (x.kind in ("sum", "total") or calls.is_call(x) or is_state(x) or x.name == LOGDET)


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
        self.unknowns = {general(x.expr).atoms[0] for x in hidden} if is_unknown else self._linear(terms)
        self.target, *rows = map(self._row, terms)
        self.rows = {fact: row for fact, row in zip(facts, rows, strict=True) if row.keys() - {NO_UNKNOWN}}
        self.plain = [fact for fact in facts if fact not in self.rows]

    def _linear(self, terms: list[Expr]) -> set[Atom]:
        inside = {y for term in terms for x in functions(term) for y in leaves(x.expr)}
        outside = (x for term in terms for x in term.atoms if x.kind == "value" and x not in inside)
        found = {x for x in outside if _may_cancel(self.general.values[x.name].atom)}
        for row in (row for term in terms for row in term.terms):
            if sum(k for x, k in row if x in found) > 1:
                found -= {x for x, _ in row}
        return found

    def _row(self, term: Expr) -> Row:
        parts: dict[Monomial, list[Expr]] = {}
        for row, c in term.ordered:
            unknown = frozenset(factor for factor in row if factor[0] in self.unknowns)
            parts.setdefault(unknown, []).append(product(frozenset(row) - unknown) * c)
        return {unknown: added(some) for unknown, some in parts.items()}

    def _usable(self) -> dict[Fact, Row]:
        """Without the facts that have an unknown which nothing could cancel."""
        rows = self.rows
        while True:
            seen = Counter([NO_UNKNOWN, *self.target, *(unknown for row in rows.values() for unknown in row)])
            kept = {fact: row for fact, row in rows.items() if all(seen[unknown] > 1 for unknown in row)}
            if len(kept) == len(rows):
                return rows
            rows = kept

    def _is_covered(self) -> bool:
        return {NO_UNKNOWN}.union(*self._usable().values()) >= self.target.keys()

    # The two ways to finish

    def by_what_is_left(self) -> Fact | None:
        """What is left is a goal of its own."""
        if self.target.keys() <= {NO_UNKNOWN} or not self._is_covered():
            return None
        pool, tried = Pool(self.known, self.general, made_up=False), set()
        for point in range(min(pool.points, MAX_RESTS)):
            found = self._combination(pool, np.ones(pool.points, bool), point)
            if found and found.of_the_goal and found.left not in tried:
                tried.add(found.left)
                if rest := self.known.show(Relation(self.general.back(found.left), self.goal.sign)):
                    return self.known.book.added(found.used, rest).named("the sum")
        return None

    def by_a_lemma(self) -> Fact | None:
        """What is left must follow from the facts that have no unknown."""
        if not self._is_covered():
            return None
        known, general, sign = self.known, self.general, self.goal.sign
        kept = (x for row in (self.target, *self.rows.values()) for c in row.values() for x in c.atoms)
        plain = known.nearby(together(general.back(x.expr) for x in dict.fromkeys(kept)), self.plain, everything=True)
        relations, pool = [general.of(fact.relation) for fact in plain], Pool(known, general)
        as_it_is = Combination(known.book.added(), self.target.get(NO_UNKNOWN, ZERO), of_the_goal=True)
        bounds = [as_it_is] if self.target.keys() <= {NO_UNKNOWN} else []
        for _ in range(MAX_POINTS):
            pool.hunt(relations, [bound.left for bound in bounds])
            possible = pool.meets(relations)
            failing = [possible & pool.fails(Relation(bound.left, sign)) for bound in bounds]
            if not (unsettled := reduce(np.logical_and, failing, possible)).any():
                enough = [bound for bound, fails in zip(bounds, failing, strict=True) if not fails.any()]
                return self._finished(enough[:1] or bounds, plain) if bounds else None
            found = self._combination(pool, possible, int(np.argmax(unsettled)))
            if found is None:
                break
            if found.of_the_goal:
                bounds.append(found)
            else:  # a consequence of the facts alone, which rules this point out
                plain.append(known.simple(found.used))
                relations.append(Relation(-found.left))
        return None

    def _finished(self, bounds: Sequence[Combination], plain: list[Fact]) -> Fact | None:
        """At each point, one of the bounds is enough."""
        known, sign = self.known, self.goal.sign
        largest = reduce(partial(function, "max"), (self.general.back(bound.left) for bound in bounds))
        term = known.simplified(largest)
        near = linked(term, plain)
        near = list({fact.relation: fact for fact in (*known.nearby(term, []), *near)}.values())
        found = known.evident(term, strict=sign == ">") or on_numbers(known, Relation(term, sign), near)
        if not found:
            return None
        parts = [*(bound.used for bound in bounds), known.restored(found, largest)]
        return known.book.added(*parts).named("the sum") if len(bounds) == 1 else known.by_algebra(self.goal, parts)

    # One combination

    def _combination(self, pool: Pool, possible: np.ndarray, point: int) -> Combination | None:
        while picked := (at := AtOnePoint(self._usable(), pool, point)).picked(self.target):
            support, target = picked
            if failing := [fact for fact in support if not self.known.book.stands(fact)]:
                self.rows = {fact: row for fact, row in self.rows.items() if fact not in failing}
                continue
            try:
                multipliers = at.solved(support, target)
            except GiveUp:
                return None
            if any(fact.sign != "==" and (possible & (pool(m) < 0)).any() for fact, m in multipliers.items()):
                return None
            return self._subtracted(multipliers, target)
        return None

    def _subtracted(self, multipliers: dict[Fact, Expr], target: Row) -> Combination | None:
        known, back = self.known, self.general.back
        parts: list[tuple[Fact, Fact | Expr]] = []
        for fact, multiplier in multipliers.items():
            m = known.simplified(back(multiplier))
            factor = m if fact.sign == "==" or m.exact is not None else known.sign(m)
            if factor is None:
                return None
            parts += [(fact, factor)] if m != 0 else []
        used = known.book.added(*parts).named("the multiples")
        constants = added(m * self.rows[fact].get(NO_UNKNOWN, ZERO) for fact, m in multipliers.items())
        left = target.get(NO_UNKNOWN, ZERO) - constants
        cancelled = known.cancels((self.goal.term if target else ZERO) - used.term - back(left))
        return Combination(known.book.added(used, cancelled), left, bool(target)) if cancelled else None
