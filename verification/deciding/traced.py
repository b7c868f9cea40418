"""The proposer for code that can be traced: the adversary searches in floats, and Arb looks at what it finds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain

from regretcheck.verification.outcome import Curve, Evidence, Searched, Trend
from regretcheck.verification.proposer import Candidate, Doubted
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.caps import caps, on_classes
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.status import Status
from regretcheck.verification.written_out import written_out

from . import refute
from .approaches import CLOSING_SECONDS, Closest, along_the_ladder, further_out, pried_apart, tied
from .audit import Auditor, seconded
from .examine import examine
from .leads import Leads
from .suspects import Look, Suspects

MOST_WRITTEN_OUT = 5000  # numbers, on which a run in Arb takes a few tenths of a second


class Traced:
    def __init__(self, adversary: Adversary, shrink: bool) -> None:
        self.adversary, self.claim, self.budget, self.shrink = adversary, adversary.claim, adversary.budget, shrink
        self.auditor = Auditor(self.budget)
        self._suspects, self._closest = Suspects(adversary, self.auditor), Closest(adversary, self.auditor)
        self._leads = Leads(adversary)
        self._has_curve = self.claim.statement.sign != "==" and "T" in adversary.sizes.ranges
        self._along: list[Look] | None = None  # the runs of the curve, once none of them has refuted the claim

    def visits(self, doubted: Doubted) -> Iterator[Iterable[Candidate]]:
        for ladder, T in self._leads.among(self.adversary.visits(), doubted):
            violations = self._suspects.violations(ladder, T, doubted)
            yield chain(map(self._candidate, violations), self.gaps(ladder, doubted))

    def gaps(self, ladder: Ladder, doubted: Doubted) -> Iterator[Candidate]:
        """The runs since the last call that had a play outside its domain or a NaN."""
        return map(self._candidate, self._suspects.gaps(ladder, doubted))

    def last_looks(self) -> Iterator[Candidate]:
        return map(self._candidate, self._last_looks())

    def _last_looks(self) -> Iterator[Look]:
        yield from tied(self.adversary, self.auditor)
        self.budget.report("certifying the closest approach")
        yield from self._closest.looks()
        yield from further_out(self.adversary, self.auditor)
        if any(evidence.finding.overlaps for evidence in self.approaches()):
            yield from pried_apart(self.adversary, self.auditor)
        along = along_the_ladder(self.adversary, self.auditor) if self._has_curve else []
        yield from along
        self._along = along

    def _candidate(self, look: Look) -> Candidate:
        return Candidate(look.evidence.finding.status, partial(self._certified, look), look.suspected)

    def _certified(self, look: Look) -> Iterator[Evidence]:
        if not (self.shrink and look.evidence.violated):
            yield self._reported(look.ladder, look.evidence)
            return
        self.budget.report("shrinking")
        for ladder, evidence in refute.simpler(self.adversary, self.auditor, look.ladder, look.point, look.evidence):
            yield self._reported(ladder, evidence)

    def _reported(self, ladder: Ladder, evidence: Evidence) -> Evidence:
        """Classes are written out where that is cheap, and the run is then made again without them."""
        full = written_out(self.claim, evidence.witness, MOST_WRITTEN_OUT) if ladder.classes else None
        return examine(self.claim, full) if full else seconded(ladder, evidence)

    def approaches(self) -> list[Evidence]:
        # Noise can crowd every other point out of the search, and is dropped once it is cleared.
        cleared = self._suspects.cleared
        return self._closest.held or ([cleared] if cleared else [])

    def trends(self) -> Sequence[Trend]:
        return self._leads.trends(self.auditor)

    def why_untested(self) -> str:
        ladder = self.adversary.ladders[0]
        T = self.adversary.allowed(ladder)[0]
        points = ladder.rungs[T].points or [ladder.moves.fresh(T)]
        if not (found := self.auditor.near(ladder, points[0], CLOSING_SECONDS)):
            return "no instance met the hypotheses: a domain is empty or undefined"
        finding = found[-1].finding
        if finding.status == Status.HOLDS:
            return "none of the instances that came closest could be certified"
        if finding.status == Status.INFEASIBLE:
            return f"no instance met the hypotheses: the nearest breaks '{finding.reason}'"
        return f"no instance could be certified: {finding.reason}"

    def widest(self, smallest: Evidence) -> Evidence | None:
        return refute.widest(self.adversary, self.auditor, smallest) if self.shrink else None

    def curve(self, known: Sequence[Evidence]) -> Curve:
        in_a_hurry = not self.shrink and any(evidence.violated for evidence in known)
        if in_a_hurry or not self._has_curve:
            return ()
        along = along_the_ladder(self.adversary, self.auditor) if self._along is None else self._along
        runs = [*known, *(look.evidence for look in along if look.evidence.holds)]
        ratios = sorted((run.witness.rounds, run.finding.ratio) for run in runs if run.finding.ratio is not None)
        return tuple(dict(ratios).items())  # the largest of each horizon

    def searched(self) -> Searched:
        sizes = self.adversary.sizes_met()
        limits = [*caps(self.claim, self.adversary.ladders[0].program, self.budget, sizes), *on_classes(self.adversary)]
        limits += [
            f"of the runs with {kind} in floats, some were cleared in Arb and the rest not looked at"
            for kind in sorted(self._suspects.unaudited)
        ]
        return Searched(self.budget.runs, sizes, self.adversary.seed, tuple(limits))
