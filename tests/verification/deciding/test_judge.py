"""The judge's rules, on a proposer that says what it is told to."""

import pytest

from regretcheck import Claim
from regretcheck.verification.budget import Budget
from regretcheck.verification.certifier.finding import Finding
from regretcheck.verification.deciding.judge import PATIENCE, Judge
from regretcheck.verification.outcome import Evidence, Searched
from regretcheck.verification.proposer import Candidate
from regretcheck.verification.status import GAPS, Status
from regretcheck.verification.witness import Witness

VISITS = 100


def evidence(status, T=1):
    return Evidence(Witness({"T": T}, {}), Finding(status, 0, f"it is {status}"), "")


def candidate(first_look, *certified, **options):
    return Candidate(first_look, lambda: map(evidence, certified or [first_look]), **options)


class Scripted:
    """Makes a hundred visits, of which the first few have a candidate each."""

    def __init__(self, *candidates, last=(), approaches=(Status.HOLDS,)):
        self.claim, self.budget = Claim("0 <= 1"), Budget(10)
        self.candidates, self.last, self.closest, self.visited = candidates, last, approaches, 0

    def visits(self, doubted):
        for k in range(VISITS):
            self.visited += 1
            self.budget.count(self.budget.total / VISITS)
            yield filter(None, self.candidates[k : k + 1])

    def last_looks(self):
        return self.last

    def approaches(self):
        return list(map(evidence, self.closest))

    def trends(self):
        return ()

    def why_untested(self):
        return "nothing ran"

    def widest(self, smallest):
        return None

    def curve(self, known):
        return ()

    def searched(self):
        return Searched()


def decided(*candidates, **options):
    return Judge(Scripted(*candidates, **options)).decide()


@pytest.mark.parametrize(
    ("certified", "verdict"),
    [
        ([Status.VIOLATED], "refuted"),
        ([Status.UNRESOLVED, Status.HOLDS, Status.VIOLATED], "refuted"),
        ([Status.HOLDS], "survived"),
        ([Status.UNRESOLVED], "undecided"),
        ([Status.UNRESOLVED, Status.HOLDS], "undecided"),
    ],
)
def test_a_violation_counts_as_what_it_is_certified_to_be(certified, verdict):
    assert decided(candidate(Status.VIOLATED, *certified)).verdict == verdict
    assert decided(last=[candidate(Status.VIOLATED, *certified)]).verdict == verdict


@pytest.mark.parametrize(("suspected", "verdict"), [(True, "undecided"), (False, "survived")])
def test_an_unresolved_run_stops_a_pass_only_if_it_was_suspected(suspected, verdict):
    assert decided(candidate(Status.UNRESOLVED, suspected=suspected)).verdict == verdict


@pytest.mark.parametrize("gap", GAPS)
def test_a_gap_stops_a_pass_but_not_a_refutation(gap):
    for outcome in (decided(candidate(gap)), decided(last=[candidate(gap)])):
        assert outcome.verdict == "undecided" and outcome.evidence.finding.status == gap
    assert decided(candidate(gap), None, candidate(Status.VIOLATED)).verdict == "refuted"


def test_the_search_ends_early_after_a_gap_and_at_once_after_a_final_one():
    patient, final = Scripted(candidate(Status.UNDEFINED)), Scripted(candidate(Status.UNDEFINED, final=True))
    assert Judge(patient).decide().verdict == Judge(final).decide().verdict == "undecided"
    assert patient.visited == pytest.approx(PATIENCE * VISITS, abs=1) and final.visited == 1


@pytest.mark.parametrize("approaches", [[], [Status.INFEASIBLE], [Status.UNRESOLVED]])
def test_a_pass_needs_a_run_that_holds(approaches):
    outcome = decided(approaches=approaches)
    assert (outcome.verdict, outcome.reason) == ("undecided", "nothing ran")
