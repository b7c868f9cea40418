"""A search that does not stop at a violation, but finds the worst case of every size."""

from collections.abc import Iterator
from functools import cached_property

import sympy

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Box
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula, Relation, formula
from regretcheck.verification.outcome import Evidence, Trend
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.sizes import LADDER
from regretcheck.verification.shrinking.roundings import NEGLIGIBLE
from regretcheck.verification.shrinking.sizes import shorter

from .approaches import closing_seconds
from .audit import seconded
from .judge import Judge
from .leads import Leads
from .traced import Traced

POINTS_TRIED = 3  # at one horizon
MARGIN_LOST, ROUNDING = 0.25, 1e-13  # simple fractions may cost this share of a small margin, so that its sign stays
BORNE_OUT = 1e-6  # a certified ratio this near the floats' needs no other try


class Survey:
    """It searches when it is made. With `follow`, it goes on along every size."""

    def __init__(self, adversary: Adversary, *, follow: bool) -> None:
        self.adversary, self.claim, self.budget = adversary, adversary.claim, adversary.budget
        self.proposer = Traced(adversary, shrink=False)
        self.judge, self._leads = Judge(self.proposer), Leads(adversary, always=True)
        sweeps = adversary.visits(keep_violations=True)
        for ladder, _ in self._leads.among(sweeps, self.judge.doubted) if follow else sweeps:
            self.judge.weigh(self.proposer.gaps(ladder, self.judge.doubted))

    @cached_property
    def trends(self) -> list[Trend]:
        return self._leads.trends(self.proposer.auditor)

    def worst_cases(self, *, seek_first: bool) -> Iterator[Evidence]:
        """The certified best of each horizon that is shown. With `seek_first`, the first that fails is among them."""
        adversary = self.adversary
        allowed = adversary.allowed(adversary.ladders[0])
        shown = {*LADDER, *adversary.sizes.only, allowed[0], allowed[-1]}
        failing = [found for found in adversary.best_by_horizon().values() if found[1].merit > 0]
        if seek_first and failing:
            self.budget.report("looking for the first horizon that fails")
            _, shortest = shorter(adversary, *failing[0])[-1]
            shown.add(len(shortest.rows))
        for T, (ladder, _) in adversary.best_by_horizon().items():
            if T in shown or "T" in ladder.sizes:
                self.budget.report(f"certifying {T} rounds")
                yield from sorted(self._certified(ladder, T), key=lambda evidence: evidence.closeness)[-1:]
        for ladder, point in adversary.results(far=True)[:1] if not failing else ():
            yield from (evidence for evidence in self._certified(ladder, len(point.rows)) if evidence.violated)

    def _certified(self, best: Ladder, T: int) -> Iterator[Evidence]:
        """Until Arb bears out a point's merit. The last resort is the smallest dimension, which loses fewest bits."""
        smallest = self.adversary.ladders[0]
        options = [(best, point) for point in best.feasible(T)[:POINTS_TRIED]]
        options += [(smallest, point) for point in smallest.feasible(T)[:1]]
        for ladder, point in options:
            loss = min(NEGLIGIBLE, MARGIN_LOST * abs(point.merit) + ROUNDING)
            if evidence := self.proposer.auditor.sharpest(ladder, point, closing_seconds(self.budget), loss):
                yield seconded(ladder, evidence)
                if evidence.closeness.merit >= point.merit - BORNE_OUT:
                    return


def solved_for(claim: Claim, constant: str) -> Claim:
    """A claim whose ratio is the least value of the constant at which the given one holds."""
    statement, c = claim.statement.ascending(), sympy.Symbol(constant)
    gap = formula(f"({statement.lhs}) - ({statement.rhs})")
    slope = -sympy.diff(gap.expr.doit(), c)
    if slope == 0:
        raise InputError(f"{constant} is not in the statement '{claim}'; put it there with --bound")
    if slope.has(c, sympy.Derivative) or constant in claim.replace(_without(gap, c)).reached():
        raise InputError(f"{constant} must multiply one term of the statement, and occur nowhere else")
    return claim.replace(Relation(gap, "<=", formula(slope)), where={constant: 0}, steps={})


def _without(gap: Formula, c: sympy.Symbol) -> str:
    return " + ".join(["0", *(name for name in gap.names if name != c.name)]) + " <= 0"


def scales(claim: Claim) -> list[str]:
    """The parameters that may be of any positive size."""
    items = {name: claim.definitions[name] for name in claim.reached()}
    return [name for name, x in items.items() if isinstance(x, Box) and not x.shape and x.upper is None and x.lower]


def new_name(claim: Claim, name: str) -> str:
    while name in claim.definitions:
        name += "_"
    return name
