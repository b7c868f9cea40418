"""Guesses that steer the prover: sample points, and points where the sides may touch.

A wrong guess can lose a proof, but never make one: the kernel checks each step.
"""

import math
import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from regretcheck.verification.budget import MICROSECOND
from regretcheck.verification.graph.numbers import rational
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import LINE, Interval, function
from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp

SAMPLES = 20
TINY = arb((1, -300))


def nearby(x: arb, way: int = 0, *, short: bool = False) -> fmpq:
    """A short fraction in the ball if there is one, else a rational at it, or just past it in one direction."""
    if not x.is_finite() or abs(x) < arb((1, -13000)) or not abs(x) < arb((1, 13000)):
        return fmpq(0)
    mantissa, exponent = x.mid().man_exp()
    exact = Fraction(int(mantissa)) * Fraction(2) ** int(exponent)
    for digits in (0, 1, 2, 3, 4, 6, 9, 13, 20, 30, 40) if short else (40,):
        if x.overlaps(arb(fraction := rational(exact.limit_denominator(10**digits)))):
            return fraction
    return rational(exact + way * abs(exact) / 2**250)


class Point:
    """Values of variables, rational or balls. One that is asked for and has none is drawn at random."""

    def __init__(self, algebra: Algebra, rng: random.Random, values: Mapping[int, Any]) -> None:
        self.algebra, self.rng, self.values = algebra, rng, dict(values)
        self._balls: dict[int, arb] = {}

    def moved(self, values: Mapping[int, Any]) -> Point:
        return Point(self.algebra, self.rng, {**self.values, **values})

    def coordinate(self, x: int) -> Any:
        if x not in self.values:
            self.values[x] = _drawn(self.rng, None, None, self.values)
        return self.values[x]

    def _atom(self, i: int) -> arb:
        if i not in self._balls:
            kind, arg, q = self.algebra.atoms[i]
            self._balls[i] = arb(self.coordinate(i)) if arg is None else function(kind, q, self(arg))
        return self._balls[i]

    def __call__(self, term: Term) -> arb:
        self.algebra.work.spend((6 + 3 * term.size) * MICROSECOND)
        above, *below = term.parts(self._atom, arb)
        return above / below[0] if below else above

    def exactly(self, term: Term, way: int = 0) -> fmpq:
        """The term's value if it is a rational function, and otherwise a rational next to it."""
        if self._is_rational(term):
            self.algebra.work.spend((6 + 3 * term.size) * MICROSECOND)
            above, *below = term.parts(self.coordinate, fmpq)
            return above / below[0] if below and below[0] != 0 else above
        return nearby(self(term), way)

    def inside(self, region: Region) -> bool:
        """A tiny value that cannot be told from 0 is taken for 0."""
        for term, signs in region.facts:
            value = self(term)
            if (1 if value > 0 else -1 if value < 0 else 0 if abs(value) < TINY else None) not in signs:
                return False
        return True

    def surely_inside(self, region: Region) -> bool:
        """With no tolerance, since this shows that a domain is not empty."""
        return all(self._signs(term) <= signs for term, signs in region.facts)

    def _signs(self, term: Term) -> frozenset[int]:
        return Interval.of(self.exactly(term) if self._is_rational(term) else self(term)).signs

    def _is_rational(self, term: Term) -> bool:
        return term.atoms == term.variables and all(type(self.coordinate(x)) is fmpq for x in term.atoms)


def _drawn(rng: random.Random, lo: fmpq | None, hi: fmpq | None, others: Mapping[int, Any]) -> fmpq:
    """Ends, points close to them, round numbers, other variables' values, and all magnitudes."""
    kind = rng.random()
    digits = rng.choice((0, 0, 0, 0, 0, 1, 1, 2, 3, 6, 12, 40, 300, 1000)) * rng.choice((-1, 1))
    size = fmpq(rng.randint(1, 40), 10) * fmpq(10) ** digits
    usual = [fmpq(0), fmpq(1), fmpq(-1), fmpq(2), fmpq(1, 2), *(x for x in others.values() if type(x) is fmpq)]
    usual = [x for x in usual if (lo is None or lo <= x) and (hi is None or x <= hi)]
    ends = [end for end in (lo, hi) if end is not None]
    if kind < 0.25 and usual + ends:
        return rng.choice(usual + ends + ends)
    if lo is not None and hi is not None:
        share = size / (1 + size) if kind < 0.45 else fmpq(rng.randint(1, 99), 100)
        return lo + (hi - lo) * share
    if lo is None and hi is None:
        return size * rng.choice((-1, 1))
    size *= max(abs(ends[0]), fmpq(1)) if kind > 0.6 else 1
    return ends[0] + (size if hi is None else -size)


class Hints:
    def __init__(self, algebra: Algebra, seed: int) -> None:
        self.algebra, self.rng = algebra, random.Random(seed)
        self._cleared: dict[Term, Term] = {}

    def point(self, values: Mapping[int, Any]) -> Point:
        return Point(self.algebra, self.rng, values)

    def draw(self, region: Region) -> Point | None:
        """Fix one variable after another, each between the bounds that the facts then give."""
        point, order = self.point({}), list(region.variables)
        self.rng.shuffle(order)
        self.algebra.work.spend(40 * len(order) * MICROSECOND)
        for x in order:
            lows: list[fmpq] = []
            highs: list[fmpq] = []
            for y, a, b, fact in region.lines:
                ready = y == x and all(z == x or z in point.values for z in fact.term.variables)
                if ready and (slope := point.exactly(a)) != 0:
                    (lows if slope > 0 else highs).append(-point.exactly(b, -1) / slope)
            side = region.enclosure.box.get(x, LINE)
            lo = max(lows) if lows else nearby(side.lo + side.lo * arb(0, TINY)) if side.lo.is_finite() else None
            hi = min(highs) if highs else nearby(side.hi + side.hi * arb(0, TINY)) if side.hi.is_finite() else None
            point.values[x] = _drawn(self.rng, lo, hi, point.values)
        return point if point.inside(region) else None

    def stream(self, region: Region) -> Iterator[Point]:
        """The region's samples: first those of a region around it, then new ones, drawn only if they are asked for."""
        region = region.bare
        if region.samples is None:
            parent = region.parent
            while parent and parent.bare.samples is None:
                parent = parent.parent
            inherited = [p for p in parent.bare.samples[0] if p.inside(region)] if parent else []
            region.samples = inherited, iter(range(0 if region.void or len(inherited) > SAMPLES / 2 else 3 * SAMPLES))
        found, draws = region.samples
        yield from list(found)
        while len(found) < SAMPLES and next(draws, None) is not None:
            if point := self.draw(region):
                found.append(point)
                yield point

    def samples(self, region: Region) -> list[Point]:
        return list(self.stream(region))

    def inhabited(self, region: Region) -> bool:
        return next(self.stream(region), None) is not None

    def note(self, region: Region, values: Mapping[int, Any]) -> Point | None:
        """Add a point to the samples, if it lies in the region."""
        point = self.point(values)
        if not point.inside(region):
            return None
        self.inhabited(region)
        region.bare.samples[0].insert(0, point)
        return point

    def seen(self, region: Region, f: Term) -> Iterator[int]:
        """The signs that f certainly takes at the samples."""
        values = (point(f) for point in self.stream(region))
        return (Interval.of(x).sign for x in values if x.is_zero() or x > 0 or x < 0)

    # Special points

    def roots(self, g: Term, x: int, depth: int = 3) -> Iterator[Term]:
        """Values of x, as terms of the other variables, at which g may be 0."""
        for p, k in g.factors[1] if depth else ():
            if k > 0 and x in p.variables:
                with suppress(GiveUp):
                    yield from self._roots_of_factor(p, x, depth)

    def _roots_of_factor(self, p: Term, x: int, depth: int) -> Iterator[Term]:
        algebra = self.algebra
        moving = [i for i in p.atoms if x in algebra.terms[i].variables]
        if len(moving) > 1:
            if p.size == 3:  # two monomials, whose logarithms may be simpler
                first = Term(algebra, p.num.context().from_dict(dict([next(iter(p.num.terms()))])))
                yield from self.roots(algebra.log(first / (p - first)), x, depth - 1)
            return
        (kind, arg, q), parts = algebra.atoms[moving[0]], p.coefficients(moving[0])
        c, b, a = (parts.get(k, algebra.zero) for k in range(3))
        n = max(parts)
        if n == 1:
            values = [-c / b]
        elif len(parts) == 2 and 0 in parts:
            values = [algebra.power(c / parts[n], fmpq(1, n)) * way for way in (1, -1)]
        else:
            values = [(algebra.power(b * b - a * c * 4, fmpq(1, 2)) * w - b) / (a * 2) for w in (1, -1) if n == 2]
        for value in values:
            if arg is None:
                yield value
            elif kind == "exp" and value != 0:
                yield from self.roots(arg - algebra.log(value), x, depth - 1)
            elif kind in ("log", "root"):
                size = value**q if q else algebra.exp(value)
                yield from (root for way in (1, -1) for root in self.roots(arg - size * way, x, depth - 1))
            elif value == 0 or kind == "cos":
                yield from self.roots(arg, x, depth - 1)

    def edges(self, region: Region, x: int) -> list[Term]:
        return list(dict.fromkeys(a for fact in region.facts if fact.term.size < 12 for a in self.roots(fact.term, x)))

    def anchors(self, region: Region, f: Term, x: int) -> list[Term]:
        """Edges, critical points, and points where a function in f takes a plain value."""
        algebra = self.algebra
        inner = [(algebra.atoms[i].kind, r) for i, r, _ in algebra.functions(f, deep=True) if x in r.variables]
        slope = algebra.derivative(f, x)
        plain = [slope.numerator]
        plain += [algebra.derivative(slope, x).numerator] if slope.variables == [x] and slope.size < 30 else []
        plain += [g for kind, r in inner for g in ((r - 1, r + 1) if kind in ("log", "root") else (r,))]
        plain += [c for i, r, _ in algebra.functions(f) if x in r.variables for c in f.coefficients(i).values()]
        others = [algebra.terms[y] for y in f.variables if y != x]
        found = [*others, algebra.zero, algebra.one, *self.edges(region, x)]
        found += [a for g in dict.fromkeys(plain) if g.size < 60 for a in self.roots(g, x)]
        return [a for a in dict.fromkeys(found) if x not in a.variables and a.size < 30]

    def cleared(self, f: Term, rest: Term, denominator: Term) -> None:
        """Remember what was multiplied out of f, since the derivative may be simpler with it."""
        self._cleared[rest] = self._cleared[-rest] = self._cleared.get(f, self.algebra.one) * denominator

    def directions(self, f: Term) -> list[tuple[int, Term]]:
        """Variables, each with a divisor of f. Those come first that leave the simplest derivative."""
        algebra = self.algebra

        def left(pair: tuple[int, Term]) -> tuple[int, int]:
            slope = algebra.derivative(f / pair[1], pair[0]).numerator
            hard = [p for p, _ in slope.factors[1] if p.size > 2]
            return sum(len(algebra.functions(p, deep=True)) for p in hard), sum(p.size for p in hard)

        return sorted(((x, divisor) for x in f.variables for divisor in self._divisors(f, x)), key=left)

    def _divisors(self, f: Term, x: int) -> list[Term]:
        """Dividing f by one of these makes a part of it vanish, or a function in it, on differentiating."""
        algebra = self.algebra
        moving = [(i, algebra.atoms[i].kind) for i, r, _ in algebra.functions(f) if x in r.variables]
        found = [algebra.one, self._cleared.get(f, algebra.one)]
        for i, kind in moving:
            parts = f.coefficients(i)
            if kind in ("log", "atan", "erf"):
                found.append(parts[max(parts)])
            elif kind in ("exp", "root") and len(f.variables) < 4:
                found += [c * algebra.terms[i] ** k for k, c in parts.items() if len(parts) < 4]
                found.append(algebra.terms[i] ** max(parts))
        if moving and x in f.atoms and len(f.variables) < 3:
            found.append(algebra.terms[x] ** max(f.coefficients(x)))
        # Only the factors that move with x matter.
        kept = ([p**k for p, k in d.factors[1] if x in p.variables] for d in found if d.size < 20)
        return list(dict.fromkeys(math.prod(factors, start=algebra.one) for factors in kept))[:6]

    def promise(self, region: Region, g: Term, x: int, a: Term) -> str:
        """If at the samples g is not negative at x = a and rises away from it: "tight" for 0 there, or "slack"."""
        slope, tight, tried = self.algebra.derivative(g, x), True, 0
        for point in self.stream(region):
            at = point(a)
            if point(slope) * (arb(point.coordinate(x)) - at) < 0:
                return ""
            for y in g.variables:
                point.coordinate(y)
            value = point.moved({x: at})(g)
            if value < 0:
                return ""
            tight, tried = tight and not value > 0, tried + value.is_finite()
        return "" if not tried else "tight" if tight else "slack"
