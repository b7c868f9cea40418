"""What a family of tactics sees of the prover."""

from typing import Any, Protocol

from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.kernel.goals import Goal, Rule, Way

from .goals import Level
from .hints import Hints
from .steps import Step


class Search(Protocol):
    """The prover, to which tactics hand their premises."""

    algebra: Algebra
    hints: Hints
    level: Level
    steps: dict[tuple, Step]

    def proves(self, goal: Goal, depth: int) -> bool: ...

    def holds(self, region: Region, f: Term, strict: bool, depth: int) -> bool: ...

    def by(self, rule: Rule, goal: Goal, *arguments: Any, depth: int) -> bool: ...

    def record(self, goal: Goal, step: Step) -> bool: ...

    def way(self, region: Region, p: Term, depth: int) -> Way: ...


class Tactics:
    def __init__(self, prover: Search) -> None:
        self.prover, self.algebra, self.hints, self.level = prover, prover.algebra, prover.hints, prover.level

    def plausible(self, region: Region, f: Term) -> bool:
        """Whether f is negative at none of the samples."""
        return -1 not in self.hints.seen(region, f)


def transcendental(term: Term) -> bool:
    """Whether it has a function of a variable that z3 knows only in part."""
    atoms = (term.algebra.atoms[i] for i in term.all_atoms)
    return any(r is not None and r.variables and not q for _, r, q in atoms)
