"""Proving a relation from what is known, by the first of a few ways that works."""

from collections.abc import Iterator
from functools import partial
from typing import Self

from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ROUNDS,
    ZERO,
    Atom,
    Expr,
    is_indicator,
    replaced,
    substituted,
)
from regretcheck.verification.prover.kernel.logic import alternatives
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls
from .adding import Adding
from .facts import Fact, Way
from .pools import on_numbers
from .shapes import body_of, is_a, is_parameter, leaves, new_variable, opened, sorts_in
from .simplifier import Simplifier

MAX_DEPTH, MAX_CASES = 7, 3  # of goals within goals; of cases within cases


class Prover(Simplifier):
    _shown: dict[Relation, Fact | None]
    _open: tuple[Relation, ...] = ()
    _in_cases = 0

    def forget(self) -> None:
        super().forget()
        self._shown = {}

    def copy(self) -> Self:
        new = super().copy()
        new._shown = {relation: fact for relation, fact in self._shown.items() if fact}
        return new

    def learn(self, fact: Fact) -> None:
        super().learn(fact)
        self._shown = {relation: found for relation, found in self._shown.items() if found}

    def show(self, relation: Relation) -> Fact | None:
        if not self.plausible(relation):
            return None
        goal = Relation(self.simplified(relation.term), relation.sign)
        if goal not in self._shown:
            if goal in self._open or len(self._open) >= MAX_DEPTH:
                return None
            before, self._open = self._open, (*self._open, goal)
            try:
                self._shown[goal] = next(filter(self.book.stands, self._guarded(self._ways(goal))), None)
            finally:
                self._open = before
        found = self._shown[goal]
        return found and self.restored(found, relation.term)

    @staticmethod
    def _guarded(ways: Iterator[Way]) -> Iterator[Fact | None]:
        for way in ways:
            try:
                yield way()
            except GiveUp:
                continue

    def _ways(self, goal: Relation) -> Iterator[Way]:
        term, sign = goal
        if term == 0 and sign != ">":
            yield self.book.added
            return
        if sign != "==":
            yield lambda: self.evident(term, strict=sign == ">")
        has_sums = any((x.kind != "value" and not is_parameter(x)) or calls.is_call(x) for x in leaves(term))
        if sign == "==" or not has_sums:
            yield lambda: on_numbers(self, goal, self.nearby(term))
        if all(map(is_parameter, leaves(term))) and not self.assumed:
            return
        cases = self._cases(term)[:1] if self._in_cases < MAX_CASES else []
        # Sums on both sides of a branch can be added up only within each case.
        early = [case for case in cases if has_sums and (case[1] == "==" or any(map(is_indicator, term.atoms)))]
        has_calls = any(calls.is_call(x) and NOW in x.free for x in term.all_atoms)
        if not self.lines_only:
            yield partial(self._by_rounds, goal)
            if not has_calls or sign == "==":
                yield from self._by_entries(goal)
        if early:
            yield partial(self.by_cases, goal, *early[0])
            return
        if sign == "==":
            yield partial(self._both_ways, term)
        else:
            yield from Adding(self, goal).ways()
            yield from self._by_entries(goal) if has_calls and not self.lines_only else ()
        yield from (partial(self.by_cases, goal, *case) for case in cases)

    def _both_ways(self, term: Expr) -> Fact | None:
        above = self.show(Relation(term))
        below = above and self.show(Relation(-term))
        return above and below and self.by_algebra(Relation(term, "=="), [above, below], term.atoms)

    def _by_entries(self, goal: Relation) -> Iterator[Way]:
        """Term by term. What is outside the sums may be spread over the terms by weights that add up to 1."""
        term = goal.term
        for sort in sorts_in(term.atoms):
            body, rest = opened(term, i := new_variable(sort, term))
            yield partial(self._summed, goal, i, body, rest)
            divisors = [x for x in term.atoms if is_a(x, "inv") and _is_sum(x.args[0], i)]
            shares = [body_of(x.args[0].atoms[0], i) * x.expr for x in divisors]
            for share in (*shares, *self.laws(body, i)) if rest != 0 else ():
                yield partial(self._summed, goal, i, body + rest * share, ZERO)

    def _summed(self, goal: Relation, i: Atom, body: Expr, rest: Expr) -> Fact | None:
        outside = Relation(rest, goal.sign if goal.sign == "==" else ">=")
        if not (self.plausible(outside) and self.plausible(Relation(body, outside.sign))):
            return None
        entries = self.show(Relation(body, goal.sign))
        if not entries and goal.sign == ">" and (weak := self.show(Relation(body))):
            whole, others = self.by_one_term(weak, i), self.show(outside)
            return whole and others and self.simple(self.book.added(whole, others))
        others = entries and self.show(outside)
        return entries and others and self.simple(self.book.added(self.book.apply("summed", entries, i.expr), others))

    def _by_rounds(self, goal: Relation) -> Fact | None:
        """Round by round, if it is made of totals up to one round."""
        term, sign = goal
        lasts = {x.args[1] for x in term.atoms if x.kind == "total"}
        is_linear = all(sum(k for x, k in row if x.kind == "total") == 1 for row in term.terms)
        if len(lasts) != 1 or sign == ">" or not is_linear:
            return None
        s = NOW if NOW not in term.free and not self.assumed else new_variable(ROUNDS, term)
        images = {x: substituted(x.args[0], {x.bound[0]: s.expr}) for x in term.atoms if x.kind == "total"}
        found = self.show(Relation(replaced(term, images), sign))
        return found and self.simple(self.book.apply("totalled", found, s.expr, *lasts))

    # Cases

    def _cases(self, term: Expr) -> list[tuple[Expr, str]]:
        """Where a branch in it turns, or a division in it has no value."""
        found = []
        for x in sorted(term.all_atoms, key=lambda x: (not is_indicator(x), len(x.expr.all_atoms))):
            if x.kind == "function" and x.free <= term.free & {NOW}:
                if is_a(x, "zero") or (is_a(x, "inv") and not self.not_zero(x.args[0])):
                    root = x.args[0].atom
                    found.append((root.args[0] if root and is_a(root, "sqrt") else x.args[0], "=="))
                elif is_a(x, "positive", "abs", "max", "min"):
                    found.append((x.args[0] - x.args[1] if len(x.args) > 1 else x.args[0], ">"))
        switches = (x for x in term.all_atoms if x.free <= {NOW} & term.free)
        found += [(x.expr - roots[0], "==") for x in switches for _, roots in self.two_values(x)]
        return [case for case in found if self.assumed.isdisjoint(alternatives(*case))]

    def by_cases(self, goal: Relation, term: Expr, sign: str) -> Fact | None:
        found = []
        for case in alternatives(term, sign):
            there = self.assuming(case)
            there._open, there._in_cases = there._open[:-1], self._in_cases + 1
            if not (fact := there.show(goal)):
                return None
            found.append(fact)
        return self.book.apply("cases", term, sign, goal, found)


def _is_sum(expr: Expr, i: Atom) -> bool:
    return expr.atom is not None and expr.atom.kind == "sum" and [j.sort for j in expr.atom.bound] == [i.sort]
