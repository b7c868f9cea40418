"""From a first certified violation to the counterexamples worth showing: the smallest and the widest."""

from collections.abc import Iterator

from regretcheck.verification.budget import MILLISECOND
from regretcheck.verification.certifier.cost import GLANCE, cost
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.search.visit import visit
from regretcheck.verification.shrinking.fractions import simplest
from regretcheck.verification.shrinking.patterns import plainer
from regretcheck.verification.shrinking.sizes import LEAST_TRY, smaller
from regretcheck.verification.witness import Witness

from .audit import Auditor, is_too_long, run_cost, seconded

SMALLEST_TRIED = 3  # sizes that fail in floats; if none is certified, the first violation is shown
DEAREST_SHRINKING = 4  # seconds for one run in Arb, of which shrinking takes several
FRACTIONS_WORK = 200 * MILLISECOND

LONGER = (2, 4, 8)  # times the horizon of the best point, since a margin mostly grows with T
CLEARLY_WIDER = 1.01  # times the smallest counterexample's margin; less is not worth a second table
WIDEST_COST, WIDEST_SECONDS = 100 * MILLISECOND, 0.5  # the most for one run at the first precision, and at the last
KEPT_BY_PATTERNS, LOST_BY_ROUNDING = 0.99, 0.005  # shares of the widest margin, which plain inputs may give up


def simpler(
    adversary: Adversary, auditor: Auditor, ladder: Ladder, point: Point, first: Evidence
) -> Iterator[tuple[Ladder, Evidence]]:
    """Violations in Arb, from the simplest to the one that was found first."""
    if is_too_long(ladder, point, DEAREST_SHRINKING):  # a lead has aimed at the shortest already
        yield ladder, first
        return
    chain = smaller(adversary, ladder, point) if point.merit > 0 else []
    for source, failing in chain[::-1][:SMALLEST_TRIED]:
        for candidate in (plainer(source, failing), failing):
            if (found := auditor.near(source, candidate)) and found[-1].violated:
                yield source, _in_simple_fractions(auditor, source, found[-1])
    yield ladder, _in_simple_fractions(auditor, ladder, first)
    yield ladder, first


def _in_simple_fractions(auditor: Auditor, ladder: Ladder, evidence: Evidence) -> Evidence:
    def fails(witness: Witness) -> bool:
        nonlocal evidence
        if (other := auditor.examined(ladder, witness, GLANCE)).violated:
            evidence = other
        return other.violated

    simplest(evidence.witness, fails, int(FRACTIONS_WORK / cost(ladder.program, evidence.witness.rounds)))
    return evidence


def widest(adversary: Adversary, auditor: Auditor, smallest: Evidence) -> Evidence | None:
    """The violation of the largest ratio among those at hand and at a few longer horizons."""
    ratio, results = smallest.finding.ratio, adversary.results()
    if ratio is None or not results:
        return None
    ladder, point = results[0]
    for T in adversary.allowed(ladder, [factor * len(point.rows) for factor in LONGER]):
        if ladder.least_work(T) < LEAST_TRY:
            visit(ladder, T, 2 * LEAST_TRY)
    ladder, point = adversary.results()[0]
    if point.merit < CLEARLY_WIDER * (ratio - 1) or run_cost(ladder, point) > WIDEST_COST:
        return None
    point = plainer(ladder, point, above=KEPT_BY_PATTERNS * point.merit)
    found = auditor.sharpest(ladder, point, WIDEST_SECONDS, loss=LOST_BY_ROUNDING * point.merit)
    if not (found and found.violated and (found.finding.ratio or 0) > ratio):
        return None
    return final if (final := seconded(ladder, found)).violated else None
