"""Sets of points, given by facts about terms."""

from functools import cached_property
from typing import Any, NamedTuple

from .functions import Algebra
from .intervals import LINE, Interval, OnBox
from .terms import Term


class Fact(NamedTuple):
    """The polynomial `term` is defined, and has one of these signs."""

    term: Term
    signs: frozenset[int]

    def __str__(self) -> str:
        return f"{self.term} {_WORDS[self.signs]} 0"


POSITIVE, NONNEGATIVE, NULL, NONZERO = frozenset({1}), frozenset({0, 1}), frozenset({0}), frozenset({-1, 1})
NEGATIVE, NONPOSITIVE, ANY = frozenset({-1}), frozenset({-1, 0}), frozenset({-1, 0, 1})
_WORDS = {POSITIVE: ">", NONNEGATIVE: ">=", NULL: "==", NONZERO: "!=", NEGATIVE: "<", NONPOSITIVE: "<="}


def scaled(signs: frozenset[int], way: int) -> frozenset[int]:
    return frozenset(s * way for s in signs)


def linear(p: Term, x: int) -> tuple[Term, Term] | None:
    """a and b, both free of x, if the polynomial p is a x + b."""
    if p.num.degrees()[x] != 1 or any(x in r.all_atoms for _, r, _ in p.algebra.functions(p)):
        return None
    parts = p.coefficients(x)
    return parts[1], parts.get(0, p.algebra.zero)


class Region:
    """The points at which all facts hold. A variable in `solved` is gone: it equals its term of the others.

    A derived region may hold more points than were asked for, and never fewer.
    """

    def __init__(self, algebra: Algebra, facts: tuple[Fact, ...] = (), parent: Region | None = None) -> None:
        self.algebra, self.facts, self.parent = algebra, facts, parent
        self.solved: tuple[tuple[int, Term], ...] = parent.solved if parent else ()
        self.key = frozenset(facts)
        self.void = False  # known to be empty
        self.samples: Any = None  # kept here by `hints`
        self._parts: dict[Fact, Region] = {}

    @cached_property
    def bare(self) -> Region:
        """The same facts, with the solved variables free again."""
        if not self.solved:
            return self
        region = Region(self.algebra, self.facts, self.parent)
        region.solved, region.void = (), self.void
        return region

    def without(self, x: int) -> Region:
        """With only the facts that are free of x."""
        return Region(self.algebra, tuple(fact for fact in self.facts if x not in fact.term.variables), self)

    @cached_property
    def variables(self) -> list[int]:
        return sorted({x for fact in self.facts for x in fact.term.variables})

    def restricted(self, term: Term) -> Term:
        """The term without the solved variables."""
        for x, value in self.solved:
            term = self.algebra.substituted(term, x, value)
        return self.algebra.simplified(term)

    def unsigned(self, term: Term) -> Term:
        """The term without those absolute values whose signs are plain."""
        for i, p, q in reversed(self.algebra.functions(term, "root", deep=True)):
            if q == 1 and not (signs := self.signs(p)) >= NONZERO:
                term = self.algebra.substituted(term, i, -p if -1 in signs else p)
        return term

    def signs(self, term: Term) -> frozenset[int]:
        """The signs that a term may have where it is defined, as far as is plain from its factors."""
        c, factors = term.factors
        signs = frozenset({(c > 0) - (c < 0)})
        for p, k in factors:
            own = self._signs(p) & (NONZERO if k < 0 else ANY)
            signs = frozenset(a * b ** abs(k) for a in signs for b in own)
        return signs

    @cached_property
    def _stated(self) -> dict[Term, frozenset[int]]:
        stated: dict[Term, frozenset[int]] = {}
        for term, signs in self.facts:
            c, factors = term.factors
            if len(factors) == 1 and factors[0][1] == 1:
                p = factors[0][0]
                stated[p] = stated.get(p, ANY) & scaled(signs, 1 if c > 0 else -1)
        return stated

    def _signs(self, p: Term) -> frozenset[int]:
        signs, atom = self._stated.get(p, ANY), self.algebra.as_atom(p)
        if atom and atom.arg is not None and atom.kind == "root":
            return signs & frozenset(map(abs, self.signs(atom.arg)))
        if evident := self.algebra.evident_sign(p):
            signs &= scaled(POSITIVE if evident[1] else NONNEGATIVE, evident[0])
        return signs & self.enclosure(p).signs if len(signs) > 1 else signs

    def given(self, term: Term, signs: frozenset[int]) -> Region:
        """The part where the term is defined and has one of these signs."""
        if (fact := Fact(term, signs)) not in self._parts:
            self._parts[fact] = self._given(term, signs)
        return self._parts[fact]

    def _given(self, term: Term, signs: frozenset[int]) -> Region:
        term = self.unsigned(self.restricted(term))
        possible = self.signs(term)
        if self.void or possible <= signs:
            return self
        if not possible & signs:
            return self._emptied()
        # Drop the factors that have one sign, and keep the others with their powers reduced.
        c, factors = term.factors
        p = self.algebra.number(1 if c > 0 else -1)
        for g, k in factors:
            own = self._signs(g) & (NONZERO if k < 0 else ANY)
            if len(own) == 1 or (k % 2 == 0 and 0 not in own):
                p *= max(own) ** abs(k)
            elif k > 0 or signs != NULL:
                p *= g if k % 2 or signs in (NULL, NONZERO) else g**2
        if signs == NULL:
            for x in reversed(p.variables):
                if (line := linear(p, x)) and 0 not in self.signs(line[0]):
                    return self.with_value(x, -line[1] / line[0])
        fact = Fact(-p, scaled(signs, -1)) if 1 not in signs and -1 in signs else Fact(p, signs)
        return self if fact in self.key else Region(self.algebra, (*self.facts, fact), self)

    def with_value(self, x: int, value: Term) -> Region:
        """The part where x equals a term that is free of x, and defined there."""
        region = self.without(x)
        region.solved, region.void = (*self.solved, (x, value)), self.void
        for fact in self.facts:
            if x in fact.term.variables:
                region = region.given(*fact)
        return region

    def _emptied(self) -> Region:
        region = Region(self.algebra, (Fact(self.algebra.zero, POSITIVE),))
        region.void = True
        return region

    @cached_property
    def lines(self) -> list[tuple[int, Term, Term, Fact]]:
        """The facts of the form a x + b >= 0, as (x, a, b, fact)."""
        weak = (fact for fact in self.facts if fact.signs <= NONNEGATIVE)
        return [(x, *line, fact) for fact in weak for x in fact.term.variables if (line := _line(fact.term, x))]

    @cached_property
    def enclosure(self) -> OnBox:
        """On a box around the region, from its facts that are linear in a variable."""
        box: dict[int, Interval] = {}
        for _ in range(3):
            before = {x: (side.lo, side.hi) for x, side in box.items()}
            for x, a, b, _fact in self.lines:
                on = OnBox(self.algebra, box)
                if way := on(a).sign:
                    edge, old = -on(b) * on(a).inverse(), box.get(x, LINE)
                    lo, hi = (max(old.lo, edge.lo), old.hi) if way > 0 else (old.lo, min(old.hi, edge.hi))
                    box[x] = Interval(lo, hi) if lo <= hi else old
            if before == {x: (side.lo, side.hi) for x, side in box.items()}:
                break
        return OnBox(self.algebra, box)

    def __str__(self) -> str:
        solved = (f"{self.algebra.terms[x]} == {value}" for x, value in self.solved)
        return " and ".join((*solved, *map(str, self.facts))) or "everywhere"


def _line(p: Term, x: int) -> tuple[Term, Term] | None:
    known = p.algebra.memo
    if (name := f"{p.key} in {x}") not in known:
        known[name] = linear(p, x)
    return known[name]
