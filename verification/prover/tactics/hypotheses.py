"""The tactics that bring a hypothesis to bear where z3 cannot: one that holds a logarithm, say, or is an equation."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product

from flint import fmpq

from regretcheck.verification.prover.algebra.regions import ANY, NONNEGATIVE, NONPOSITIVE, NULL, POSITIVE, Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.kernel import signs as rules
from regretcheck.verification.prover.kernel.goals import Goal, empty

from .goals import Attempt, any_succeeds
from .search import Tactics, transcendental

MAX_GROUPS = 3  # of logarithms, each of which doubles the choices of bounds


class Hypotheses(Tactics):
    def equations(self, goal: Goal, depth: int) -> Iterator[Attempt]:
        """Solve a quadratic equation for a variable that is inside no function."""
        for p, signs in goal.region.facts if transcendental(goal.f) else ():
            inside = {x for _, r, _ in self.algebra.functions(p) for x in r.variables}
            squared = [x for x in p.variables if signs == NULL and x not in inside and p.num.degrees()[x] == 2]
            if squared and not transcendental(p) and set(p.variables) & set(goal.f.variables):
                yield partial(self._solved, goal, depth - 1, p, min(squared, key=lambda x: len(p.coefficients(x))))

    def _solved(self, goal: Goal, depth: int, p: Term, x: int) -> bool:
        c, b, a = (p.coefficients(x).get(k, self.algebra.zero) for k in range(3))
        slope, root = p.partial(x), self.algebra.power(b * b - a * c * 4, fmpq(1, 2))
        if way := self.prover.way(goal.region, slope, 0):
            solution = slope - root * way
            return self.prover.proves(Goal(goal.region, solution, NULL), 0) and self.prover.by(
                rules.cut, goal, solution, NULL, [], depth=depth
            )
        return self.prover.by(rules.cases, goal, slope, NONNEGATIVE, NONPOSITIVE, depth=depth)

    def _hard(self, goal: Goal) -> list[int]:
        """The inequalities that hold a transcendental function of the goal's variables, or of those tied to them."""
        return [
            k
            for k, (h, signs) in enumerate(goal.region.facts)
            if signs <= NONNEGATIVE and transcendental(h) and len(h.variables) > 1
            if set(h.variables) & set(goal.f.variables)
        ]

    def first(self, goal: Goal, depth: int) -> Iterator[Attempt]:
        """These are tried only where samples say that they will do."""
        for k in self._hard(goal):
            yield from self._multiples(goal, depth - 1, k)
            if not transcendental(goal.f):
                yield partial(self._with_rational_logarithms, goal, depth - 1, k)

    def contrapositives(self, goal: Goal, depth: int) -> Iterator[Attempt]:
        return (partial(self._contrapositive, goal, depth - 1, k) for k in self._hard(goal))

    def _contrapositive(self, goal: Goal, depth: int, k: int) -> bool:
        denial, fact = empty(goal.region.given(goal.f, ANY - goal.signs)), goal.region.facts[k]
        return (
            fact in denial.region.facts
            and self.prover.by(rules.contradiction, denial, denial.region.facts.index(fact), depth=depth)
            and self.prover.by(rules.denied, goal, depth=0)
        )

    def _others(self, goal: Goal, k: int) -> Region:
        return Region(self.algebra, goal.region.facts[:k] + goal.region.facts[k + 1 :])

    def _multiples(self, goal: Goal, depth: int, k: int) -> Iterator[Attempt]:
        """Take a multiple of the hypothesis from f, so that an atom cancels or the logarithms are of a ratio."""
        f, h, others = goal.f, goal.region.facts[k].term, self._others(goal, k)
        logarithms = sorted({i for term in (f, h) for i, r, _ in self.algebra.functions(term, "log") if r.variables})
        factors = []
        for atoms in (*([i] for i in h.atoms if i in f.atoms), logarithms):
            above, below = (sum((term.partial(i) for i in atoms), self.algebra.zero) for term in (f, h))
            factors += [] if above == 0 or below == 0 else [above / below]
        for c in dict.fromkeys(factors):
            if not transcendental(c) and others.signs(c) == POSITIVE and self.plausible(others, f - c * h):
                yield partial(self._without, goal, depth, k, c * h)

    def _without(self, goal: Goal, depth: int, k: int, multiple: Term) -> bool:
        strict = goal.is_strict() and goal.region.facts[k].signs == POSITIVE
        rest = Goal(goal.region, goal.f - multiple, NONNEGATIVE if strict else goal.signs)
        return self.prover.by(rules.cut, rest, self.algebra.one, POSITIVE, [k], depth=depth) and self.prover.by(
            rules.parts, goal, multiple if strict else rest.f, depth=0
        )

    def _with_rational_logarithms(self, goal: Goal, depth: int, k: int) -> bool:
        """Weaken the hypothesis to an algebraic one, by bounds on its logarithms that are exact at 1."""
        prover, region, (h, signs), others = self.prover, goal.region, goal.region.facts[k], self._others(goal, k)
        groups = self._logarithms(others, -h)
        if not 0 < len(groups) <= MAX_GROUPS or transcendental(sum((c * self.algebra.log(u) for c, u in groups), h)):
            return False
        sides = [prover.way(others, u - 1, 0) for _, u in groups]
        if 0 in sides:
            p = groups[sides.index(0)][1] - 1
            for half in (Goal(region.given(p, side), goal.f, goal.signs) for side in (POSITIVE, NONPOSITIVE)):
                if half.region.facts[k : k + 1] != ((h, signs),) or half.region.key == region.key:
                    return False
                unneeded = prover.by(rules.cut, half, self.algebra.one, POSITIVE, [k], depth=0)
                if not (unneeded or self._with_rational_logarithms(half, depth, k)):
                    return False
            return prover.by(rules.cases, goal, p, POSITIVE, NONPOSITIVE, depth=0)

        def attempt(losses: list[Term], weaker: Term) -> bool:
            if not prover.proves(Goal(others.given(weaker, signs), goal.f, goal.signs), 0):
                return False
            known = h
            for loss in losses:
                lemma, total = Goal(region, loss, NONNEGATIVE), Goal(region, known + loss, signs)
                if not prover.by(rules.cut, lemma, self.algebra.one, POSITIVE, [k], depth=depth):
                    return False
                if not prover.by(rules.parts, total, known, depth=0):
                    return False
                known += loss
            return prover.by(rules.cut, goal, weaker, signs, [k], depth=0)

        options = [
            [c * (self.algebra.log(u) - bound) for bound in _below_logarithm(u, side)]
            for (c, u), side in zip(groups, sides, strict=True)
        ]
        return any_succeeds(partial(attempt, list(losses), sum(losses, h)) for losses in product(*options))

    def _logarithms(self, region: Region, f: Term) -> list[tuple[Term, Term]]:
        """The logarithms in f as a sum of c log u, with c and u not negative. Nothing, if a sign is not known."""
        powers: dict[Term, list[Term]] = {}
        for i, p, _ in self.algebra.functions(f, "log"):
            c = f.partial(i)
            first = next((other for other in powers if (c / other).exact in (1, -1)), c)
            powers.setdefault(first, []).append(p if c == first else p**-1)
        groups = []
        for c, factors in powers.items():
            u = math.prod(factors, start=self.algebra.one)
            way, sign = (self.prover.way(region, term, 0) for term in (c, u))
            if transcendental(c) or not way or not sign:
                return []
            groups.append((c * way, u**way * sign))
        return groups


def _below_logarithm(u: Term, side: int) -> list[Term]:
    """Lower bounds on log u, of the first and the second order, where u - 1 has this sign."""
    return [-(u**-1) + 1, (u - 1) * 2 / (u + 1) if side > 0 else (u - u**-1) / 2]
