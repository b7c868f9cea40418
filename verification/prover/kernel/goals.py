"""What the scalar rules are about. A rule takes a goal and arguments, and gives goals that together imply it.

The types of a rule's arguments say how they are read from a proof; see `decoding`.
"""

from collections.abc import Callable, Iterable, Iterator

from regretcheck.verification.prover.algebra.regions import NONNEGATIVE, NONZERO, POSITIVE, Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import require

type Signs = frozenset[int]
type Way = int  # -1, 0 or 1
type Variable = int  # the index of an atom that is no function
type Rule = Callable[..., Iterable[Goal]]


class Goal:
    """At each point of the region where f is defined, it has one of these signs.

    The region's solved variables are put into f and forgotten, so a goal means the same wherever it came from.
    """

    def __init__(self, region: Region, f: Term, signs: Signs) -> None:
        self.algebra, self.region, self.signs = region.algebra, region.bare, signs
        self.f = self.algebra.zero if region.void else region.restricted(f)
        self.key = (region.facts, self.f, signs)

    @property
    def variables(self) -> set[int]:
        return {*self.f.variables, *self.region.variables}

    def is_strict(self) -> bool:
        """Tells f > 0 from f >= 0, for the rules that prove nothing else."""
        require(self.signs in (POSITIVE, NONNEGATIVE), "the rule proves only that a term is positive or not negative")
        return self.signs == POSITIVE


def empty(region: Region) -> Goal:
    return Goal(region, region.algebra.zero, POSITIVE)


def nonzero_poles(goal: Goal, poles: list[Term]) -> Iterator[Goal]:
    """That none of these is 0 at the points that the goal is about. There, f and the facts are defined."""
    terms = (goal.f, *(fact.term for fact in goal.region.facts))
    for p in poles:
        if not any(p in goal.algebra.poles(term) for term in terms):
            yield Goal(goal.region, p, NONZERO)


def defined(goal: Goal, term: Term) -> Iterator[Goal]:
    """A premise says nothing where its term is undefined, so each term that a step brings in needs these."""
    return nonzero_poles(goal, goal.algebra.poles(term))
