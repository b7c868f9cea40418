"""A counterexample with fewer dimensions and fewer rounds. Each smaller size is searched, from the last that failed."""

import math

import numpy as np

from regretcheck.verification.budget import MILLISECOND, SECOND
from regretcheck.verification.search.adversary import FEWEST_IN_CLASSES, Adversary
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.sizes import round_size
from regretcheck.verification.search.space import Point
from regretcheck.verification.search.visit import visit

# A violation that was hard to find is hard to find again, so both limits grow with the work that it took.
LEAST_TRY, TRY_SHARE = 12 * MILLISECOND, 1 / 40  # for one size
LEAST_WORK, WORK_SHARE = 0.6 * SECOND, 1 / 2  # for all dimensions, and as much again for all horizons
GUESTS = 8  # copies of the last point that failed, so that it outweighs the neighbouring rungs
PROBES = 33  # horizons that are offered to the hypotheses, for an allowed one near the middle
JUST_BELOW = (2, 3)  # rounds; whether a claim fails may depend on the parity of T

type Chain = list[tuple[Ladder, Point]]  # points that fail in floats, at ever smaller sizes


class _Descent:
    def __init__(self, adversary: Adversary, ladder: Ladder, point: Point) -> None:
        budget = adversary.budget
        self.chain: Chain = [(ladder, point)]
        self.work = max(LEAST_TRY, TRY_SHARE * budget.spent)
        self.affordable = budget.extra(max(LEAST_WORK, WORK_SHARE * budget.spent))

    @property
    def rounds(self) -> int:
        return len(self.chain[-1][1].rows)

    def fails(self, ladder: Ladder, T: int) -> bool:
        """Search one size, and add it to the chain if the claim fails there too."""
        source, best = self.chain[-1]
        guests = [ladder.moves.embedded(best, source.space) for _ in range(GUESTS)]
        rung = visit(ladder, T, self.work, guests)
        if rung.merit > 0:
            self.chain.append((ladder, rung.points[0]))
        return rung.merit > 0


def smaller(adversary: Adversary, ladder: Ladder, point: Point) -> Chain:
    """The lowest dimension first, and then the shortest horizon there."""
    descent = _Descent(adversary, ladder, point)
    for name in ladder.classes:
        _fewer_in_classes(adversary, descent, name)
    ladder, T = descent.chain[-1][0], descent.rounds
    still_far = any(ladder.sizes[name] > 2 * FEWEST_IN_CLASSES for name in ladder.classes)
    for sizes in () if still_far else adversary.fewer_dimensions(ladder):
        other = adversary.ladder(sizes)
        horizons = adversary.allowed(other, [T, 2 * T])  # fewer dimensions may need more rounds
        if any(descent.fails(other, rounds) for rounds in horizons) or not descent.affordable():
            break
    return descent.chain[:-1] + shorter(adversary, *descent.chain[-1])


def _fewer_in_classes(adversary: Adversary, descent: _Descent, name: str) -> None:
    """Bisection on the logarithm of the size."""
    holds_up_to = max(FEWEST_IN_CLASSES, adversary.ladders[0].sizes[name]) - 1
    while descent.affordable():
        ladder = descent.chain[-1][0]
        middle = round_size(math.sqrt(holds_up_to * ladder.sizes[name]) + 0.5)
        if not holds_up_to < middle < ladder.sizes[name]:
            return
        other = adversary.on_classes(ladder.sizes | {name: middle}, list(ladder.classes))
        if not (adversary.allowed(other, [descent.rounds]) and descent.fails(other, descent.rounds)):
            holds_up_to = middle


def shorter(adversary: Adversary, ladder: Ladder, point: Point) -> Chain:
    """Bisection on the horizon."""
    descent, holds_up_to = _Descent(adversary, ladder, point), 0
    while descent.affordable() and "T" not in ladder.sizes:
        probes = np.unique(np.linspace(holds_up_to + 1, descent.rounds - 1, PROBES).astype(int)).tolist()
        if between := [T for T in adversary.allowed(ladder, probes) if holds_up_to < T < descent.rounds]:
            if not descent.fails(ladder, middle := between[len(between) // 2]):
                holds_up_to = middle
            continue
        just_below = adversary.allowed(ladder, [descent.rounds - k for k in JUST_BELOW if k < descent.rounds])
        if not any(descent.fails(ladder, T) for T in just_below):
            break
        holds_up_to = 0
    return descent.chain
