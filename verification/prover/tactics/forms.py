"""The tactics that undo a function: they square a root, or take the exponential of a sum of logarithms."""

from collections.abc import Iterator
from functools import partial

from regretcheck.verification.prover.algebra.regions import NONNEGATIVE, NONPOSITIVE, POSITIVE
from regretcheck.verification.prover.kernel import signs as rules
from regretcheck.verification.prover.kernel.goals import Goal

from .goals import Attempt
from .search import Tactics, transcendental


class Forms(Tactics):
    def attempts(self, goal: Goal, depth: int) -> Iterator[Attempt]:
        """Only where a transcendental function is inside, or bounds what is. Derivatives then lead nowhere."""
        algebra, f = self.algebra, goal.f
        if not f.den.is_one():
            return
        logarithms = algebra.functions(f, "log")
        if any(transcendental(r) for _, r, _ in logarithms) and not algebra.functions(algebra.exp(f), "exp"):
            yield partial(self.prover.by, rules.exponential, goal, depth=depth - 1)
        tied = {x for p, _ in goal.region.facts if transcendental(p) and not transcendental(f) for x in p.variables}
        for i, r, q in algebra.functions(f, "root"):
            if q == 2 and (transcendental(r) or tied & set(r.variables)):
                yield partial(self._squared, goal, depth - 1, i)

    def _squared(self, goal: Goal, depth: int, i: int) -> bool:
        """f is a + b, where b has the root i as a factor. The one that is not negative must have the larger square."""
        prover, region = self.prover, goal.region
        a = goal.f.coefficients(i).get(0, self.algebra.zero)
        b = goal.f - a
        way = prover.way(region, b, 0)
        if not way:
            return False
        larger, smaller = (b, a) if way > 0 else (a, b)
        if way > 0 and 1 in self.hints.seen(region, a):
            hard = Goal(region.given(a, NONPOSITIVE), goal.f, goal.signs)
            return (
                hard.region.key != region.key
                and hard.f == goal.f
                and self._squared(hard, depth, i)
                and prover.by(rules.cases, goal, a, POSITIVE, NONPOSITIVE, depth=depth)
            )
        if not prover.holds(region, larger, False, depth):
            return False
        rest = Goal(region.given(larger, NONNEGATIVE), goal.f, goal.signs)
        return prover.by(rules.cut, rest, larger**2 - smaller**2, goal.signs, [], depth=depth) and prover.by(
            rules.cut, goal, larger, NONNEGATIVE, [], depth=0
        )
