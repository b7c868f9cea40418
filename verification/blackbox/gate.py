"""The proposer for a black box: each run that the sampler makes is a candidate."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice

from regretcheck.bounds.claim import Claim
from regretcheck.verification.budget import SECOND, Budget
from regretcheck.verification.outcome import VISIBLE, Curve, Evidence, Searched, Trend
from regretcheck.verification.proposer import Candidate, Doubted
from regretcheck.verification.search.caps import caps
from regretcheck.verification.shrinking.witnesses import shrunk
from regretcheck.verification.status import Status
from regretcheck.verification.witness import Witness

from .sampler import SHORT, Sampler
from .trial import UNJUDGED, Trial, at_its_widest, evidence

SHRINK_WORK = 0.75 * SECOND
SEARCH_AGAIN = 0.5  # the share of that for a search at smaller sizes
WIDEST_AMONG, CLEARLY_WIDER = 25, 10  # violations, and times the smallest one's margin


class Gate:
    def __init__(self, claim: Claim, seed: int, budget: Budget, shrink: bool) -> None:
        self.claim, self.seed, self.budget, self.shrink = claim, seed, budget, shrink
        self.sampler = Sampler(claim, seed, budget)
        self._first: Trial | None = None  # the violation before it was shrunk

    def visits(self, doubted: Doubted) -> Iterator[Iterable[Candidate]]:
        for trial in self.sampler.trials():
            yield [Candidate(trial.status, partial(self._certified, trial), final=trial.final)]

    def last_looks(self) -> Iterable[Candidate]:
        """None, since every run was on exact inputs."""
        return ()

    def _certified(self, trial: Trial) -> Iterator[Evidence]:
        self._first = trial
        smallest = self._shrunk(trial) if self.shrink else trial
        for found in map(self._evidence, [trial] if smallest is trial else [smallest, trial]):
            if found.finding.reason != UNJUDGED:  # a violation that the box's rounding explains is cleared
                yield found

    def _shrunk(self, trial: Trial) -> Trial:
        self.budget.report("shrinking")
        sampler, affordable = self.sampler, self.budget.extra(SHRINK_WORK)
        if trial.status == Status.VIOLATED and not sampler.programs(trial.witness.sizes).compares:
            # A bound that fails on a long run seldom fails on a piece of it.
            trial = sampler.at_smaller_sizes(trial, self.budget.extra(SEARCH_AGAIN * SHRINK_WORK))
        return shrunk(self.claim, sampler.sizes, trial, sampler.attempt, affordable)

    def _evidence(self, trial: Trial) -> Evidence:
        return evidence(self.sampler.programs(trial.witness.sizes), trial)

    def approaches(self) -> list[Evidence]:
        held = self.sampler.held
        ranked = sorted(held.values(), key=lambda trial: -trial.merit)
        closest = next((found for found in map(self._evidence, ranked) if found.holds), None)
        if closest is None:
            return []
        longer = [self._evidence(held[max(held)])] if max(held) > closest.witness.rounds else []
        count = self.sampler.unjudged
        left_out = f"; {count} of the runs were not judged, since rounding could decide them" if count else ""
        return [replace(found, black_box=found.black_box + left_out) for found in (closest, *longer)]

    def trends(self) -> Sequence[Trend]:
        """None, since a few samples at each size show no law."""
        return ()

    def why_untested(self) -> str:
        if self.sampler.broken and not self.sampler.held:
            return f"no instance met the hypotheses: the last broke '{self.sampler.broken}'"
        return "no run could be judged: the inputs are out of the float type's range, or rounding decides the plays"

    def widest(self, smallest: Evidence) -> Evidence | None:
        """Where the smallest has a margin too slight to see: the widest among the first violation and short runs."""
        if not self.shrink or smallest.relative_margin > VISIBLE or self._first is None:
            return None
        self.budget.report("looking for a wider margin")
        short = islice(self.sampler.short_violations(self.budget.extra(SHRINK_WORK)), WIDEST_AMONG)
        trials = map(self._at_its_widest, [self._first, *short])
        margin, trial = max(((self._margin(trial), trial) for trial in trials), key=lambda pair: pair[0])
        if margin <= CLEARLY_WIDER * smallest.relative_margin:
            return None

        def attempt(witness: Witness) -> Trial:
            other = self._at_its_widest(self.sampler.attempt(witness))
            return other if self._margin(other) > margin / 2 else replace(other, status=Status.HOLDS, final=False)

        if trial.witness.rounds <= SHORT:  # on a longer run, each try would take the whole allowance
            trial = shrunk(self.claim, self.sampler.sizes, trial, attempt, self.budget.extra(SHRINK_WORK))
        return self._evidence(trial)

    def _at_its_widest(self, trial: Trial) -> Trial:
        return at_its_widest(self.sampler.programs(trial.witness.sizes), trial)

    def _margin(self, trial: Trial) -> float:
        found = self._evidence(trial) if trial.status == Status.VIOLATED else None
        return found.relative_margin if found and found.violated else 0

    def curve(self, known: Sequence[Evidence]) -> Curve:
        """Empty, since a few samples at each horizon say little of its worst case."""
        return ()

    def searched(self) -> Searched:
        sizes = {name: sorted(values) for name, values in self.sampler.met.items()}
        return Searched(
            self.budget.runs, sizes, self.seed, tuple(caps(self.claim, self.sampler.first, self.budget, sizes))
        )
