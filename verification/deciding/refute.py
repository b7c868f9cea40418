"""From a first certified violation to the counterexamples worth showing: the smallest and the widest."""

from collections.abc import Iterator

import numpy as np

from regretcheck.verification.budget import MILLISECOND
from regretcheck.verification.certifier.cost import GLANCE, cost
from regretcheck.verification.outcome import VISIBLE, Evidence
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.search.visit import glance, visit
from regretcheck.verification.shrinking.fractions import simplest
from regretcheck.verification.shrinking.patterns import has_pattern, patterned, plainer
from regretcheck.verification.shrinking.sizes import LEAST_TRY, smaller
from regretcheck.verification.witness import Witness

from .audit import Auditor, is_too_long, run_cost, seconded

SMALLEST_TRIED = 3  # sizes that fail in floats; if none is certified, the first violation is shown
DEAREST_SHRINKING = 4  # seconds for one run in Arb, of which shrinking takes several
FRACTIONS_WORK = 200 * MILLISECOND

LONGER = (2, 4, 8)  # times the horizon of the best point, since a margin mostly grows with T
CLEARLY_WIDER = 1.01  # times the smallest counterexample's margin; less is not worth a second table
LONGEST_COMPARED = 10**5  # rounds. A longer counterexample comes from a lead, which has given it a pattern
WIDEST_COST, WIDEST_SECONDS = 400 * MILLISECOND, 1  # the most for one run at the first precision, and at the last
KEPT_BY_PATTERNS, LOST_BY_ROUNDING = 0.9, 0.005  # shares of the widest margin, which plain inputs may give up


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
    """A counterexample for people: with a plain pattern if one is found, and with as large a ratio as it can have."""
    if (ratio := smallest.finding.ratio) is None:
        return None
    rough = not has_pattern(_rounds(adversary, smallest))
    for ladder, point in _for_people(adversary):
        if point.merit > CLEARLY_WIDER * (ratio - 1) or (rough and has_pattern(point.rows)):
            found = auditor.sharpest(ladder, point, WIDEST_SECONDS, LOST_BY_ROUNDING * point.merit)
            if found and found.violated and found.finding.ratio and (final := seconded(ladder, found)).violated:
                return final
    return None


def _for_people(adversary: Adversary) -> Iterator[tuple[Ladder, Point]]:
    """Violations in floats, in the order of preference. A dimension that can be written out is the plainer."""
    if (best := _at_longer_horizons(adversary, far=False) or _at_longer_horizons(adversary, far=True)) is None:
        return
    ladder, point = best
    point = plainer(ladder, point, above=KEPT_BY_PATTERNS * point.merit)
    on_classes = [other for other in reversed(adversary.swept) if other.classes and other is not ladder]
    for other in [] if has_pattern(point.rows) else [ladder, *on_classes[:1]]:
        guest = other.moves.embedded(point, ladder.space)._replace(merit=point.merit)
        yield from ((other, plain) for plain in _with_a_pattern(adversary, other, guest))
    yield ladder, point


def _rounds(adversary: Adversary, evidence: Evidence) -> np.ndarray:
    """A row for each round."""
    axes, T = adversary.claim.input_axes(), evidence.witness.rounds
    inputs = [x.reshape(T, -1) for name, x in evidence.witness.inputs.items() if axes.get(name, ())[:1] == ("T",)]
    return np.hstack([np.empty((T, 0)), *inputs]) if T < LONGEST_COMPARED else np.empty((1, 0))


def _at_longer_horizons(adversary: Adversary, far: bool) -> tuple[Ladder, Point] | None:
    """The best violation that is cheap to certify, after a look at a few horizons above it."""

    def best() -> tuple[Ladder, Point] | None:
        results = adversary.results(far=far)
        return next((found for found in results if found[1].merit > 0 and run_cost(*found) < WIDEST_COST), None)

    if (found := best()) is None:
        return None
    ladder, point = found
    for T in adversary.allowed(ladder, [factor * len(point.rows) for factor in LONGER]):
        if ladder.least_work(T) < LEAST_TRY:
            visit(ladder, T, 2 * LEAST_TRY)
        elif point.merit < VISIBLE and cost(ladder.program, T) < WIDEST_COST:
            glance(ladder, T, 2 * LEAST_TRY, [point])
    return best()


def _with_a_pattern(adversary: Adversary, ladder: Ladder, point: Point) -> Iterator[Point]:
    """A plain pattern is seldom the very worst, so it may need more rounds."""
    for T in adversary.allowed(ladder, [factor * len(point.rows) for factor in (1, *LONGER[:-1])]):
        plain = patterned(ladder, T, point) if cost(ladder.program, T) < WIDEST_COST else None
        if plain and plain.merit > min(VISIBLE, point.merit / 2):
            yield plainer(ladder, plain, above=KEPT_BY_PATTERNS * plain.merit)
            return
