"""From a point of the search to what the certifier says of exact inputs near it."""

from dataclasses import replace
from itertools import islice

import numpy as np

from regretcheck.verification.certifier.certify import FIRST_BITS, certify, confirmed
from regretcheck.verification.certifier.cost import cost, most_bits
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.shrinking import points as shrinking
from regretcheck.verification.witness import Witness

INWARDS = (0.9999, 0.99, 0.7)  # factors on the coordinates, in which the edges are at 1 and -1


def within_reach(ladder: Ladder, rounds: int, seconds: float) -> bool:
    """False if runs of this program have lost accuracy too fast for so many rounds."""
    return ladder.bits_lost * rounds < most_bits(ladder.program, rounds, seconds)


def examined(ladder: Ladder, witness: Witness, seconds: float = 20, *, closely: bool = False) -> Evidence:
    """Arb's finding, up to the precision at which one run takes about so long.

    `closely` goes to that precision before sides that overlap count as equal.
    """
    program = ladder.program
    bits = most_bits(program, witness.rounds, seconds)
    finding = certify(program, witness, bits, second_opinion=False, tie_bits=bits if closely else FIRST_BITS)
    ladder.effort.spend(finding.runs * cost(program, witness.rounds) * max(1, finding.bits / 2000) ** 1.5)
    ladder.bits_lost = finding.loss or ladder.bits_lost
    return Evidence(witness, finding, program.fingerprint)


def seconded(ladder: Ladder, evidence: Evidence) -> Evidence:
    """A violation that mpmath has seen too. Only such a one may be reported."""
    return replace(evidence, finding=confirmed(ladder.program, evidence.witness, evidence.finding))


def near(ladder: Ladder, point: Point, seconds: float = 20) -> list[Evidence]:
    """What the certifier finds at ever finer roundings of the point, up to the first violation."""
    found = []
    for witness in shrinking.roundings(ladder, point, max(2, int(3e7 / cost(ladder.program, len(point.rows))))):
        found.append(examined(ladder, witness, seconds))
        if violated(found[-1]) or found[-1].finding.loss:
            break
    if found and found[-1].finding.rests_on_rounding:
        # The point may sit on an edge that is itself a rounded constant, and still fail further in.
        inside = (ladder.space.witness(Point(x * point.given, x * point.rows), None, None) for x in INWARDS)
        found += islice(filter(violated, (examined(ladder, witness, seconds) for witness in inside if witness)), 1)
    return found


def sharpest(ladder: Ladder, point: Point, seconds: float, loss: float = 1e-7) -> Evidence | None:
    """The simplest rounding that loses no more than this of the point's merit, or else the best."""
    found = []
    for witness in shrinking.roundings(ladder, point, 3, loss):
        evidence = examined(ladder, witness, seconds)
        if evidence.finding.status in ("holds", "violated"):
            found.append(evidence)
            if closeness(evidence)[0] >= point.merit - 2 * loss:
                break
        elif evidence.finding.loss:
            break
    return max(found, key=closeness, default=None)


def violated(evidence: Evidence | None) -> bool:
    return evidence is not None and evidence.finding.status == "violated"


def closeness(evidence: Evidence) -> tuple[float, bool]:
    """Larger is nearer to failing, on the scale of the search's merits. Near ties come out equal."""
    finding = evidence.finding
    if finding.margin is None or finding.large is None:
        return -np.inf, False
    if finding.equal:
        return (0 if float(finding.large) else -1), True
    if finding.ratio is not None:
        return round(finding.ratio - 1, 11), False
    return float(finding.margin) / (abs(float(finding.large)) or 1), False
