"""From a first certified violation to the counterexamples worth showing: the smallest and the widest."""

from collections.abc import Iterator

from regretcheck.verification.certifier.cost import cost
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.shrinking import points as shrinking
from regretcheck.verification.witness import Witness

from .audit import examined, near, seconded, sharpest, violated


def smallest(adversary: Adversary, ladder: Ladder, point: Point, first: Evidence) -> Evidence:
    """The simplest violation that mpmath confirms; if there is none, why it did not."""
    for source, evidence in _simpler(adversary, ladder, point, first):
        if violated(final := seconded(source, evidence)):
            break
    return final


def _simpler(adversary: Adversary, ladder: Ladder, point: Point, first: Evidence) -> Iterator[tuple[Ladder, Evidence]]:
    chain = shrinking.smaller(adversary, ladder, point) if point.merit > 0 else []
    for source, failing in chain[::-1][:3]:
        for candidate in (shrinking.plainer(source, failing), failing):
            if (found := near(source, candidate)) and violated(found[-1]):
                yield source, _simplest(source, found[-1])
    yield ladder, _simplest(ladder, first)
    yield ladder, first


def _simplest(ladder: Ladder, evidence: Evidence) -> Evidence:
    kept = [evidence]

    def fails(witness: Witness) -> bool:
        trial = examined(ladder, witness, seconds=0.02)
        kept.extend([trial] * violated(trial))
        return violated(trial)

    shrinking.simplest(evidence.witness, fails, int(2e8 / cost(ladder.program, evidence.witness.rounds)))
    return kept[-1]


def widest(adversary: Adversary, least: Evidence) -> Evidence | None:
    """The violation of the largest ratio among those at hand and at a few longer horizons."""
    ratio, results = least.finding.ratio, adversary.results()
    if ratio is None or not results:
        return None
    ladder, point = results[0]
    for T in adversary.allowed(ladder, [len(point.rows) * 2**k for k in (1, 2, 3)]):
        if ladder.least_work(T) < shrinking.SHRINK_WORK:
            ladder.visit(T, 2 * shrinking.SHRINK_WORK)
    ladder, point = adversary.results()[0]
    if point.merit < 1.01 * (ratio - 1) or cost(ladder.program, len(point.rows)) > 1e8:
        return None
    point = shrinking.plainer(ladder, point, above=0.99 * point.merit)
    found = sharpest(ladder, point, seconds=0.5, loss=point.merit / 200)
    if found and violated(found) and (found.finding.ratio or 0) > ratio and violated(final := seconded(ladder, found)):
        return final
    return None
