"""The one rule for the Gamma function, which with Gamma(1) = 1 determines it."""

from collections.abc import Iterator

from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.regions import POSITIVE
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import require

from .goals import Goal, defined


def over_chord(algebra: Algebra, a: Term, b: Term) -> Term:
    """How far log Gamma is, at b, above the line through its values at a and a + 1. That line has the slope log a."""
    return algebra.call("lgamma", b) - algebra.call("lgamma", a) - (b - a) * algebra.log(a)


def chord(goal: Goal, a: Term, b: Term, c: Term) -> Iterator[Goal]:
    """log Gamma is strictly convex, so it is below the line between a and a + 1, and above it beyond them."""
    height = over_chord(goal.algebra, a, b)
    require(goal.algebra.simplified(goal.f - c * height) == 0, "the term is no multiple of that height")
    for term in (a, b, c):
        yield from defined(goal, term)
    yield Goal(goal.region, a, POSITIVE)
    yield Goal(goal.region, b, POSITIVE)
    yield Goal(goal.region, c * (b - a) * (b - a - 1), goal.signs)
