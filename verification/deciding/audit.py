"""From a point of the search to what the certifier says of exact inputs near it."""

from dataclasses import replace

from regretcheck.verification.budget import MILLISECOND, SECOND, Budget
from regretcheck.verification.certifier.certify import FIRST_BITS, certify, confirmed
from regretcheck.verification.certifier.cost import cost, most_bits
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.shrinking.roundings import NEGLIGIBLE, roundings
from regretcheck.verification.witness import Witness

LONGEST_RUN = 20  # seconds; precision rises no further than one run in this time allows
FLAT_BITS, COST_POWER = 2000, 1.5  # a run in Arb costs the same up to so many bits, and then grows by this power

ROUNDINGS_WORK, FEWEST_ROUNDINGS = 30 * MILLISECOND, 2  # for one point: at least a simple one, and the point itself
SHARP_ROUNDINGS = 3
INWARDS = (0.9999, 0.99, 0.7)  # factors on the coordinates, in which the edges are at 1 and -1


def run_cost(ladder: Ladder, point: Point) -> float:
    """Of one run in Arb."""
    return cost(ladder.program, len(point.rows))


def is_too_long(ladder: Ladder, point: Point, seconds: float = LONGEST_RUN) -> bool:
    """For a run in Arb that no verdict needs."""
    return run_cost(ladder, point) > seconds * SECOND


def seconded(ladder: Ladder, evidence: Evidence) -> Evidence:
    """A violation that mpmath has seen too. Only such a one may be reported."""
    return replace(evidence, finding=confirmed(ladder.certified, evidence.witness, evidence.finding))


class Auditor:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._bits_lost: dict[Ladder, float] = {}  # in each round, once that has stopped a run

    def within_reach(self, ladder: Ladder, rounds: int, seconds: float = LONGEST_RUN) -> bool:
        """False if runs of this program have lost accuracy too fast for so many rounds."""
        return self._bits_lost.get(ladder, 0) * rounds < most_bits(ladder.program, rounds, seconds)

    def examined(
        self, ladder: Ladder, witness: Witness, seconds: float = LONGEST_RUN, *, closely: bool = False
    ) -> Evidence:
        """Arb's finding, up to the precision at which one run takes about so long.

        `closely` goes to that precision before sides that overlap count as equal.
        """
        program = ladder.certified
        bits = most_bits(program, witness.rounds, seconds)
        finding = certify(program, witness, bits, second_opinion=False, tie_bits=bits if closely else FIRST_BITS)
        self.budget.count(finding.runs * cost(program, witness.rounds) * max(1, finding.bits / FLAT_BITS) ** COST_POWER)
        if finding.loss:
            self._bits_lost[ladder] = finding.loss
        return Evidence(witness, finding, program.fingerprint)

    def near(self, ladder: Ladder, point: Point, seconds: float = LONGEST_RUN) -> list[Evidence]:
        """What the certifier finds at ever finer roundings of the point, up to the first violation."""
        found = []
        for witness in roundings(ladder, point, max(FEWEST_ROUNDINGS, int(ROUNDINGS_WORK / run_cost(ladder, point)))):
            found.append(self.examined(ladder, witness, seconds))
            if found[-1].violated or found[-1].finding.loss:
                break
        if found and found[-1].finding.rests_on_rounding:
            found += self._further_in(ladder, point, seconds)
        return found

    def _further_in(self, ladder: Ladder, point: Point, seconds: float) -> list[Evidence]:
        """A point may sit on an edge that is itself a rounded constant, and still fail away from it."""
        for factor in INWARDS:
            witness = ladder.witness(Point(factor * point.given, factor * point.rows), None)
            if witness and (evidence := self.examined(ladder, witness, seconds)).violated:
                return [evidence]
        return []

    def sharpest(self, ladder: Ladder, point: Point, seconds: float, loss: float = NEGLIGIBLE) -> Evidence | None:
        """The simplest rounding that loses no more than this of the point's merit, or else the best."""
        found = []
        for witness in roundings(ladder, point, SHARP_ROUNDINGS, loss):
            evidence = self.examined(ladder, witness, seconds)
            if evidence.holds or evidence.violated:
                found.append(evidence)
                if evidence.closeness.merit >= point.merit - 2 * loss:  # floats and Arb may each lose that much
                    break
            elif evidence.finding.loss:
                break
        return max(found, key=lambda evidence: evidence.closeness, default=None)
