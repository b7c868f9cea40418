"""After a search that refuted nothing: its closest runs, and where floats could not have seen a violation."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from regretcheck.verification.budget import MILLISECOND, SECOND, Budget
from regretcheck.verification.certifier.cost import GLANCE, cost
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.sizes import LADDER
from regretcheck.verification.search.space import Point
from regretcheck.verification.search.ties import plain_points, ties

from .audit import Auditor, is_too_long, run_cost
from .leads import rises
from .suspects import Look

CHEAP = 5 * MILLISECOND  # a run in Arb that can be made many times over
BRIEF = 0.01  # seconds for one of many runs; what needs more bits is left

TIED_LADDERS = TIED_HORIZONS = 4  # the smallest, where plain values tie most often
TIE_COST = 20 * MILLISECOND

# Exact equalities hide violations too small for floats, so a few cheap runs among the best are tried at every rounding.
THOROUGH, THOROUGH_AMONG = 4, 6
LONG_SHARE, LONG_ROUNDS = 0.2, 200  # a run is long beyond this share of the longest, or beyond so many rounds
MOST_TRIED = 12  # of the best points, until one is certified
CLOSING_SECONDS, CLOSING_SHARE = 1, 0.1  # for one run: so much, and this share of the budget

# Coordinates of a parameter without bounds: about 1e9, and then 1e22, 1e47, 1e100 and 1e250.
EDGE, FURTHER = 0.98, (1.03, 1.06, 1.087, 1.118)
FINE = 10**4  # the grid for their digits

HALVES = 2  # the grid of plain inputs
CURVE_LOSS = 1e-4  # of a ratio; no plot shows less

type Found = tuple[Ladder, Point]


def closing_seconds(budget: Budget) -> float:
    return CLOSING_SECONDS + CLOSING_SHARE * budget.seconds


def tied(adversary: Adversary, auditor: Auditor) -> Iterator[Look]:
    """A strict inequality can fail by equality alone."""
    for ladder in adversary.ladders[:TIED_LADDERS]:
        if ladder.program.goal.sign != "<":
            return
        for T in adversary.allowed(ladder, sorted(ladder.rungs))[:TIED_HORIZONS]:
            for point, witness in ties(ladder, T) if cost(ladder.program, T) < TIE_COST else ():
                yield Look(ladder, point, auditor.examined(ladder, witness, BRIEF))


class Closest:
    """Certifies the best point of all, the best among the long runs, and a few cheap ones."""

    def __init__(self, adversary: Adversary, auditor: Auditor) -> None:
        self.adversary, self.auditor = adversary, auditor
        self._held: dict[int, Evidence | None] = {}  # by the identity of each point that was looked at

    @property
    def held(self) -> list[Evidence]:
        return [evidence for evidence in self._held.values() if evidence]

    def looks(self) -> Iterator[Look]:
        far = [found for found in self.adversary.results(far=True) if not is_too_long(*found, CLOSING_SECONDS)]
        yield from self._until_one_holds(far)
        results = self.adversary.results(far=False)
        cheap = [found for found in results[:THOROUGH_AMONG] if run_cost(*found) < CHEAP]
        for found in cheap[:THOROUGH]:
            yield from self._until_one_holds([found], thoroughly=True)
        yield from self._until_one_holds(results)
        longest = max((len(point.rows) for _, point in results), default=0)
        shortest_long = min(LONG_SHARE * longest, LONG_ROUNDS)
        yield from self._until_one_holds(
            [found for found in results if len(found[1].rows) > shortest_long and not is_too_long(*found)]
        )

    def _until_one_holds(self, results: list[Found], *, thoroughly: bool = False) -> Iterator[Look]:
        auditor, seconds = self.auditor, closing_seconds(self.adversary.budget)
        in_reach = (found for found in results if auditor.within_reach(found[0], len(found[1].rows), seconds))
        for ladder, point in islice(in_reach, MOST_TRIED):
            if id(point) not in self._held:
                if thoroughly:
                    found = auditor.near(ladder, point, seconds)
                else:
                    found = [sharpest] if (sharpest := auditor.sharpest(ladder, point, seconds)) else []
                yield from (Look(ladder, point._replace(merit=0), evidence) for evidence in found)
                self._held[id(point)] = max((e for e in found if e.holds), key=lambda e: e.closeness, default=None)
            if self._held[id(point)]:
                return


def pried_apart(adversary: Adversary, auditor: Auditor) -> Iterator[Look]:
    """Sides may agree to 50 digits and still differ everywhere. Plain inputs show that with the fewest digits."""
    shortest = min(adversary.results(far=False), key=lambda found: len(found[1].rows), default=None)
    if shortest is None or run_cost(*shortest) > GLANCE * SECOND:
        return
    ladder, best = shortest
    for point in [*plain_points(ladder, len(best.rows)), best._replace(merit=0)]:
        if witness := ladder.witness(point, HALVES):
            yield Look(ladder, point, auditor.examined(ladder, witness, GLANCE, closely=True))


def further_out(adversary: Adversary, auditor: Auditor) -> Iterator[Look]:
    """The search stops at parameters of about 1e12 and 1e-12. Where its best point lies there, Arb goes on."""
    return (looks[-1] for _, looks in _beyond_the_edges(adversary, auditor) if looks[-1].evidence.violated)


def grows_with(adversary: Adversary, auditor: Auditor) -> str:
    """The parameters with which the ratio still rises there, or nothing."""
    paths = _beyond_the_edges(adversary, auditor, past_violations=True)
    return next((names for names, looks in reversed(list(paths)) if len(looks) == len(FURTHER)), "")


def _beyond_the_edges(
    adversary: Adversary, auditor: Auditor, *, past_violations: bool = False
) -> Iterator[tuple[str, list[Look]]]:
    """All parameters that are at an edge, and then each alone, with their runs for as long as the ratio rises."""
    cheap = [found for found in adversary.results(far=False) if run_cost(*found) < CHEAP]
    for ladder, point in cheap[:1]:
        at_an_edge = np.abs(point.given) > EDGE
        parts = [x for x in ladder.space.of(each_round=False) if x.chart.endless and at_an_edge[x.columns].any()]
        for moved in [parts, *([part] for part in parts)] if len(parts) > 1 else [parts] * len(parts):
            looks, merit, given = [], point.merit, point.given.copy()
            for distance in FURTHER:
                for x in (part.columns for part in moved):
                    given[x] = np.where(at_an_edge[x], np.sign(given[x]) * distance, given[x])
                witness = ladder.witness(Point(given, point.rows), FINE)
                evidence = witness and auditor.examined(ladder, witness, BRIEF)
                if not (evidence and (evidence.holds or evidence.violated) and rises(merit, evidence.closeness.merit)):
                    break
                merit = evidence.closeness.merit
                looks.append(Look(ladder, point._replace(merit=0), evidence))
                if evidence.violated and not past_violations:
                    break
            if looks:
                yield " and ".join(part.point.name for part in moved), looks


def along_the_ladder(adversary: Adversary, auditor: Auditor) -> list[Look]:
    """The best point of each rung that is cheap to certify, and does not fail in floats."""
    looks = []
    for T, (ladder, point) in adversary.best_by_horizon().items():
        wanted = T in LADDER and run_cost(ladder, point) < CHEAP and point.merit <= 0
        if wanted and (evidence := auditor.sharpest(ladder, point, BRIEF, CURVE_LOSS)):
            looks.append(Look(ladder, point, evidence))
    return looks
