"""The tactics for the Gamma function: take logarithms, and then remove one log Gamma after another."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise, product

from regretcheck.verification.prover.algebra.regions import NONNEGATIVE, NONPOSITIVE, POSITIVE
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.kernel import signs as rules
from regretcheck.verification.prover.kernel.gamma import chord, over_chord
from regretcheck.verification.prover.kernel.goals import Goal

from .goals import Attempt
from .search import Tactics

MAX_SHIFT = 6  # uses of the recurrence, from one argument towards another
MAX_ROUTES = 3  # that are tried, of those that the samples allow

type Move = tuple[Term, Term, Term]  # a, b and c, as the rule takes them


class Gamma(Tactics):
    def attempts(self, goal: Goal, depth: int) -> Iterator[Attempt]:
        algebra, f = self.algebra, goal.f
        powers = [i for i, r, _ in algebra.functions(f, "exp") if algebra.functions(r, "lgamma")]
        if powers and len(f.coefficients(powers[0])) == 2:
            yield partial(self._logarithms, goal, depth, powers[0])
        elif not powers:
            for _, moves in zip(range(MAX_ROUTES), self._routes(goal), strict=False):
                yield partial(self._along, goal, depth - 1, moves)

    def _logarithms(self, goal: Goal, depth: int, i: int) -> bool:
        prover, region = self.prover, goal.region
        parts = [c * self.algebra.terms[i] ** k for k, c in goal.f.coefficients(i).items()]
        for a, b in (parts, parts[::-1]):
            if prover.holds(region, -b, True, 0):
                return prover.by(rules.logarithms, goal, a, depth=depth)
        for b in parts:
            if self.plausible(region, -b):
                return prover.by(rules.cases, goal, -b, POSITIVE, NONPOSITIVE, depth=depth - 1)
        return False

    def _routes(self, goal: Goal) -> Iterator[list[Move]]:
        """Ways to write one log Gamma by another, or by its value at 1, that lose nothing that the samples need."""
        algebra, region, f = self.algebra, goal.region, goal.f
        found = [(r, f.partial(i)) for i, r, _ in algebra.functions(f, "lgamma")]
        for r, c in found:
            for other in (*(s for s, _ in found if s != r), algebra.one):
                for stops, backwards in _stops(r, other):
                    if any(min(self.hints.seen(region, stop), default=1) < 1 for stop in stops):
                        continue
                    moves = [
                        (here, there, -c) if there - here == 1 or (backwards and (there - here).exact != -1)
                        else (there, here, c)
                        for here, there in pairwise(stops)
                    ]  # fmt: skip
                    rest = f - sum((k * over_chord(algebra, a, b) for a, b, k in moves), algebra.zero)
                    if all(self.plausible(region, k * (b - a) * (b - a - 1)) for a, b, k in moves):
                        yield from [moves] if self.plausible(region, rest) else []

    def _along(self, goal: Goal, depth: int, moves: list[Move]) -> bool:
        if not moves:
            return self.prover.proves(goal, depth)
        (a, b, c), region = moves[0], goal.region
        loss = c * over_chord(self.algebra, a, b)
        strict = goal.is_strict() and self.prover.holds(region, c * (b - a) * (b - a - 1), True, 0)
        rest = Goal(region, goal.f - loss, NONNEGATIVE if strict else goal.signs)
        return (
            self.prover.by(chord, Goal(region, loss, POSITIVE if strict else NONNEGATIVE), a, b, c, depth=0)
            and self._along(rest, depth, moves[1:])
            and self.prover.by(rules.parts, goal, loss if strict else rest.f, depth=0)
        )


def _stops(start: Term, end: Term) -> Iterator[tuple[list[Term], bool]]:
    """Steps of 1 but for one jump, and whether the chord for that begins where it leaves or where it lands."""
    gap = end - start
    whole = next((int(c.floor()) for c, powers in gap.monomials if not powers), 0) if gap.den.is_one() else 0
    for shift, before in product((whole, whole + 1, whole - 1), (0, 1)):
        if abs(shift) <= MAX_SHIFT:
            steps = [start + k for k in range(0, shift, 1 if shift > 0 else -1)]
            stops = [*steps, start + shift, *([end - 1] if before else []), end]
            stops = [start, *(b for a, b in pairwise(stops) if a != b)]
            yield from ((stops, backwards) for backwards in (False, True) if len(set(stops)) == len(stops))
