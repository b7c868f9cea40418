"""The rules of proof. Each shows that a term has a sign at every point of a region where it is defined."""

from collections.abc import Callable, Iterator
from functools import partial

from flint import ctx

from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import OnBox
from regretcheck.verification.prover.algebra.regions import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Fact,
    Region,
    scaled,
)
from regretcheck.verification.prover.algebra.smt import Solver
from regretcheck.verification.prover.algebra.terms import Term

from .calculus import Calculus
from .goals import Goal, Level, any_succeeds
from .hints import Hints


class Prover:
    def __init__(self, algebra: Algebra, level: Level, seed: int = 0) -> None:
        self.algebra, self.level = algebra, level
        self.hints, self.solver = Hints(algebra, seed), Solver(algebra)
        self.calculus = Calculus(self)
        self._proved: set[tuple] = set()
        self._tried: dict[tuple, int] = {}

    def has(self, region: Region, f: Term, signs: frozenset[int], depth: int) -> bool:
        """Whether f is proved to take only these signs."""
        if region.void:
            return True
        f = region.restricted(f)
        if region.signs(f) <= signs:
            return True
        if any(sign not in signs for sign in self.hints.seen(region, f)):
            return False
        key = (region.key, f, signs)
        if key not in self._proved and self._tried.get(key, -1) < depth:
            self._tried[key] = depth
            if any_succeeds(self._attempts(region, f, signs, depth)):
                self._proved.add(key)
        return key in self._proved

    def _attempts(self, region: Region, f: Term, signs: frozenset[int], depth: int) -> Iterator[Callable[[], bool]]:
        if not self.hints.inhabited(region):
            yield partial(self.empty, region, depth)
        if signs == NULL:
            yield lambda: all(self.has(region, g, NONNEGATIVE, depth) for g in (f, -f))
        elif signs == NONZERO:
            factors = [p for p, k in f.factors[1] if k > 0]
            if f != 0 and factors != [f]:
                yield lambda: all(self.has(region, p, NONZERO, depth) for p in factors)
                return
            yield from (partial(self.has, region, g, POSITIVE, depth) for g in (f, -f))
            yield lambda: self.empty(region.given(f, NULL), 0)
            for y in (self.algebra.terms[x] for x in f.variables[:2] if depth):
                halves = [region.given(y, half) for half in (NONNEGATIVE, NEGATIVE)]
                yield partial(self.on_each, halves, f, signs, depth - 1)
        elif -1 in signs:
            yield partial(self.has, region, -f, scaled(signs, -1), depth)
        else:
            yield from self._rules(Goal(region, f, signs == POSITIVE, depth))

    def holds(self, region: Region, f: Term, strict: bool, depth: int) -> bool:
        return self.has(region, f, POSITIVE if strict else NONNEGATIVE, depth)

    def on_each(self, parts: list[Region], f: Term, signs: frozenset[int], depth: int) -> bool:
        return all(self.has(part, f, signs, depth) for part in parts)

    def empty(self, region: Region, depth: int) -> bool:
        if region.void or self.hints.inhabited(region):
            return region.void
        if (key := (region.key,)) not in self._proved and self._tried.get(key, -1) < depth:
            self._tried[key] = depth
            if self._by_z3(region, None) or (depth > 0 and self._by_contradiction(region, depth - 1)):
                self._proved.add(key)
        return key in self._proved

    def _by_contradiction(self, region: Region, depth: int) -> bool:
        for fact in region.facts[::-1][:3]:
            others = Region(self.algebra, tuple(other for other in region.facts if other is not fact))
            if self.has(others, fact.term, ANY - fact.signs, depth):
                return True
        return False

    def _rules(self, goal: Goal) -> Iterator[Callable[[], bool]]:
        region, f, _, depth = goal
        if not f.variables:
            yield partial(self._constant, f)
        for i, p, q in self.algebra.functions(f, "root", deep=True):
            if q == 1:
                yield partial(self._by_cases, goal, i, p)
                return
        if not f.variables:
            yield partial(self._by_z3, region, goal)
            return
        factors = f.factors[1]
        if len(factors) > 1 or abs(factors[0][1]) > 1 or factors[0][1] < 0:
            yield partial(self._by_factor, goal, *min(factors, key=lambda pair: self._difficulty(region, *pair)))
            if self.algebra.functions(f):
                return
        if len(f.variables) > 3 and f.den.is_one():
            bound = {*region.variables, *(x for _, r, _ in self.algebra.functions(f) for x in r.variables)}
            free = [x for x in f.variables if x not in bound and f.num.degrees()[x] == 2]
            yield from (partial(self._by_square, goal, x) for x in free[::-1][:2])
        yield partial(self._by_z3, region, goal)
        if depth and not any(sign < 0 for sign in self.hints.seen(region, f)):  # z3's model is a sample by now
            yield from self.calculus.attempts(goal, "tight")
            if len(f.variables) <= 3:
                yield partial(self.calculus.by_boxes, goal)
            yield from self.calculus.attempts(goal, "slack")

    def _constant(self, f: Term) -> bool:
        for bits in (ctx.prec, 4096, 32768):
            with ctx.workprec(bits):
                if sign := OnBox(self.algebra, {})(f).sign:
                    return sign > 0
        return False

    def _by_cases(self, goal: Goal, i: int, p: Term) -> bool:
        """The atom i is |p|."""
        region, f, strict, depth = goal
        ways = next(([way] for way in (1, -1) if self.holds(region, p * way, False, 0)), [1, -1])
        return all(
            self.holds(region.given(p * way, NONNEGATIVE), self.algebra.substituted(f, i, p * way), strict, depth)
            for way in ways
        )

    def _difficulty(self, region: Region, p: Term, k: int) -> tuple[bool, int, int]:
        plain = k % 2 == 0 or region.signs(p) != ANY
        return not plain, len(self.algebra.functions(p)), p.size

    def _by_factor(self, goal: Goal, p: Term, k: int) -> bool:
        region, f, strict, depth = goal
        if strict and k > 0 and not self.has(region, p, NONZERO, depth):
            return False
        rest = f / p**k
        self.hints.cleared(f, rest, p ** max(-k, 0))
        if k % 2 == 0:
            return self.holds(region.given(p, NONZERO) if k < 0 else region, rest, strict, depth)
        return all(self.holds(part, rest * way, strict, depth) for way, part in self.sides(region, p, depth))

    def sides(self, region: Region, p: Term, depth: int) -> list[tuple[int, Region]]:
        """Regions that cover the points where p is not 0, each with p's sign at those points."""
        for way in (1, -1):
            if self.holds(region, p * way, False, depth):
                return [(way, region.given(p * way, POSITIVE) if p.size < 6 else region)]
        return [(way, region.given(p * way, POSITIVE)) for way in (1, -1)]

    def _by_square(self, goal: Goal, x: int) -> bool:
        """f is a x^2 + b x + c, with a > 0 and no real roots to cross."""
        region, f, strict, depth = goal
        c, b, a = (f.coefficients(x).get(k, self.algebra.zero) for k in range(3))
        return self.holds(region, a, True, depth) and self.holds(region, a * c * 4 - b * b, strict, depth)

    def _by_z3(self, region: Region, goal: Goal | None) -> bool:
        denial = [Fact(goal.f, ANY - POSITIVE if goal.strict else NEGATIVE)] if goal else []
        choices = [list(region.facts)]
        if goal:  # fewer facts make an easier problem
            atoms, linked = set(goal.f.all_atoms), set(goal.f.variables)
            for _ in region.facts:
                linked.update(*(fact.term.variables for fact in region.facts if linked & set(fact.term.variables)))
            choices = [[fact for fact in region.facts if atoms.issuperset(fact.term.all_atoms)]]
            wider = [fact for fact in region.facts if linked & set(fact.term.variables)]
            choices += [wider] if wider != choices[0] else []
        for facts in choices:
            kinds = ("exp", "log", "atan", "erf")
            count = len(
                {i for term, _ in facts + denial for i, _, _ in self.algebra.functions(term, *kinds, deep=True)}
            )
            for level in (0,) if not count or count > 6 else (0, 1) if not 1 < count < 4 else (0, 1, 2):
                impossible, model = self.solver.check(region, facts + denial, level, self.level.steps // (1 + level))
                if impossible:
                    return True
                if model is None:
                    break
                point = self.hints.note(region, model) if facts is choices[-1] else None
                if point and (goal is None or point(goal.f) < 0):
                    return False
        return False
