"""From a point of the search to what the certifier says of exact inputs near it."""

from dataclasses import replace

import numpy as np

from .certifier.certify import FIRST_BITS, MAX_BITS, certify, confirmed
from .outcome import Evidence
from .search import shrink
from .search.ladder import Ladder
from .search.space import Point
from .tracing.program import Program
from .tracing.tape import ROUND
from .witness import Witness

PER_OPERATION = 900  # nanoseconds in Arb at the first precision


def cost(program: Program, rounds: int) -> float:
    """Nanoseconds for one run in Arb."""
    return PER_OPERATION * (100 + sum(rounds if node.stage == ROUND else 3 for node in program.operations))


def examined(ladder: Ladder, witness: Witness, seconds: float = 20) -> Evidence:
    """Arb's finding, up to the precision at which one run takes about so long."""
    program, work = ladder.program, cost(ladder.program, witness.rounds)
    ladder.effort.spend(work)
    bits = int(np.clip(2000 * (seconds * 1e9 / work) ** 0.65, FIRST_BITS, MAX_BITS))  # flat up to some 2000 bits
    return Evidence(witness, certify(program, witness, bits, second_opinion=False), program.fingerprint)


def seconded(ladder: Ladder, evidence: Evidence) -> Evidence:
    """A violation that mpmath has seen too. Only such a one may be reported."""
    return replace(evidence, finding=confirmed(ladder.program, evidence.witness, evidence.finding))


def near(ladder: Ladder, point: Point, seconds: float = 20) -> list[Evidence]:
    """What the certifier finds at ever finer roundings of the point, up to the first violation."""
    found = []
    for witness in shrink.roundings(ladder, point, max(2, int(3e7 / cost(ladder.program, len(point.rows))))):
        found.append(examined(ladder, witness, seconds))
        if violated(found[-1]):
            break
    return found


def sharpest(ladder: Ladder, point: Point, seconds: float, loss: float = 1e-7) -> Evidence | None:
    """The simplest rounding that loses no more than this of the point's merit, or else the best."""
    found = []
    for witness in shrink.roundings(ladder, point, 3, loss):
        evidence = examined(ladder, witness, seconds)
        if evidence.finding.status in ("holds", "violated"):
            found.append(evidence)
            if closeness(evidence)[0] >= point.merit - 2 * loss:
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
