"""During a search: the runs that floats give reason to look at in Arb. Any of them may be the floats' own fault."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from regretcheck.verification.budget import MILLISECOND
from regretcheck.verification.certifier.certify import OVERFLOW
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.proposer import Doubted
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.status import GAPS, Status

from .audit import Auditor, is_too_long, run_cost

VIOLATIONS_AUDITED, GAPS_AUDITED = 3, 2  # after one visit; the rest are mostly their near copies

# Overflow can make gaps without end, so each kind gets a share of the search's work, and a little to begin with.
STRAY, NAN = "a play outside its domain", "a NaN"
GAPS_SHARE, GAPS_ADVANCE = 0.1, 20 * MILLISECOND
PER_GAP = MILLISECOND  # for making the inputs exact
GAP_SECONDS = 0.3  # for one run, at a first look
SECOND_LOOK = 10  # runs, that a look at the full precision is charged

TAME = 0.5  # a coordinate within this stands for a value of about 1
ORDINARY = (1e-2, 1e2)  # inputs of such sizes seldom take a run beyond Arb's range, as exp(exp(1e12)) is


class Look(NamedTuple):
    """What Arb found near a point. It is `suspected` if a violation is still likely where Arb could not tell."""

    ladder: Ladder
    point: Point
    evidence: Evidence
    suspected: bool = False


class Suspects:
    def __init__(self, adversary: Adversary, auditor: Auditor) -> None:
        self.adversary, self.auditor, self.budget = adversary, auditor, adversary.budget
        self.cleared: Evidence | None = None  # the nearest of the violations in floats that turned out to hold
        self.unaudited: set[str] = set()  # kinds of gap that were seen after the work for them had run out
        self._spent: defaultdict[str, float] = defaultdict(float)

    def violations(self, ladder: Ladder, T: int, doubted: Doubted) -> Iterator[Look]:
        for point in ladder.violations(T)[:VIOLATIONS_AUDITED]:
            if doubted() and not self.auditor.within_reach(ladder, T):
                return
            self.budget.report(f"certifying {T} rounds")
            found = self.auditor.near(ladder, point)
            for evidence in found:
                if evidence.holds and (self.cleared is None or evidence.closeness >= self.cleared.closeness):
                    self.cleared = evidence
                # The last rounding is the nearest to what floats saw.
                yield Look(ladder, point, evidence, suspected=evidence is found[-1])

    def gaps(self, ladder: Ladder, doubted: Doubted) -> Iterator[Look]:
        yield from self._strays(ladder, doubted)
        yield from self._undefined(ladder, doubted)

    def _strays(self, ladder: Ladder, doubted: Doubted) -> Iterator[Look]:
        for look in self._first_looks(ladder, ladder.take_strays(), STRAY, doubted):
            if look.evidence.finding.status in (*GAPS, Status.INFEASIBLE):
                # A simpler rounding may stray too, or be feasible.
                yield from self._near(ladder, look.point._replace(given=look.point.given.clip(-TAME, TAME)))
                yield from self._near(ladder, look.point)
            yield look

    def _undefined(self, ladder: Ladder, doubted: Doubted) -> Iterator[Look]:
        """A NaN in floats is overflow, which Arb does not have, or a real gap in the claim."""
        for _, point, evidence, _ in self._first_looks(ladder, ladder.take_undefined(), NAN, doubted):
            if _unexplained(evidence):  # it may only need more bits
                evidence = self.auditor.examined(ladder, evidence.witness)
                self._spent[NAN] += SECOND_LOOK * run_cost(ladder, point)
            if evidence.finding.status in GAPS:
                yield from self._near(ladder, point)
            yield Look(ladder, point, evidence, suspected=_unexplained(evidence))

    def _first_looks(self, ladder: Ladder, points: list[Point], kind: str, doubted: Doubted) -> Iterator[Look]:
        """At the tamest of the points that the claim covers, since far-out ones mostly fail by rounding alone."""
        covered = self.adversary.allowed(ladder, [len(p.rows) for p in points]) if points else []
        tamest = sorted((p for p in points if len(p.rows) in covered), key=lambda p: np.abs(p.given).sum())
        for point in tamest[:GAPS_AUDITED]:
            if doubted():
                return
            if self._spent[kind] > GAPS_ADVANCE + GAPS_SHARE * self.budget.spent or is_too_long(ladder, point):
                self.unaudited.add(kind)
                return
            self._spent[kind] += PER_GAP + run_cost(ladder, point)
            if witness := ladder.witness(point, None):
                yield Look(ladder, point, self.auditor.examined(ladder, witness, GAP_SECONDS))

    def _near(self, ladder: Ladder, point: Point) -> list[Look]:
        return [Look(ladder, point, evidence) for evidence in self.auditor.near(ladder, point)]


def _unexplained(evidence: Evidence) -> bool:
    """Unresolved, though nothing suggests that the run is beyond Arb's range."""
    if evidence.finding.status != Status.UNRESOLVED or evidence.finding.reason == OVERFLOW:
        return False
    least, most = ORDINARY
    return all(least < abs(x) < most for values in evidence.witness.inputs.values() for x in values.flat if x)
