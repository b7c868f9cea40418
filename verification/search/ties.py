"""Points at which both sides may be exactly equal.

A strict inequality can fail by a tie alone. No score rises above 0 there, and the climb is as content with sides that
only come close, so ties are looked for where they are most common: among inputs of a few plain values.
"""

from collections.abc import Iterator

import numpy as np

from regretcheck.verification.budget import MILLISECOND
from regretcheck.verification.witness import Witness

from .ladder import Ladder
from .objective import INFEASIBLE
from .space import Point

FEWEST_DRAWS, MOST_DRAWS = 30, 600
ALL_DRAWS_UP_TO = 20 * MILLISECOND  # for the least visit; a dearer size gets fewer in proportion
GRIDS = (1, 2)  # whole values, and halves
KEPT = 4  # of each kind of tie; most are the same one
EQUAL = 1e-14  # a merit that is 0 but for rounding
PLAIN = (-1.0, 0.0, 0.5, 1.0)


def ties(ladder: Ladder, T: int) -> Iterator[tuple[Point, Witness]]:
    units = [np.ones_like(typical) for typical in ladder.space.typical]
    for part in ladder.space.parts:
        units[part.point.each_round][part.columns] = part.unit

    def plain(point: Point, grid: int) -> Point:
        pairs = zip((point.given, point.rows), units, strict=True)
        given, rows = (np.round((x / unit).clip(-1, 1) * grid) / grid * unit for x, unit in pairs)
        return Point(given, rows)

    count = int(np.clip(MOST_DRAWS * ALL_DRAWS_UP_TO / ladder.least_work(T), FEWEST_DRAWS, MOST_DRAWS))
    drawn = [*ladder.feasible(T), *(ladder.moves.fresh(T) for _ in range(count))]
    for grid in GRIDS:
        points = ladder.scored([plain(point, grid) for point in drawn])
        equal = sorted((p for p in points if abs(p.merit) < EQUAL), key=lambda p: abs(p.merit))
        empty = [p for p in points if p.merit == -1]  # the score of 0 against 0
        for point in equal[:KEPT] + empty[:KEPT]:
            if witness := ladder.witness(point, grid):
                yield point._replace(merit=0), witness


def plain_points(ladder: Ladder, T: int) -> list[Point]:
    """Those that meet the hypotheses among the points with every coordinate at an end, in the middle or halfway."""
    given, row = ladder.space.typical
    points = [Point(np.full(len(given), x), np.full((T, len(row)), x)) for x in PLAIN]
    return [point._replace(merit=0) for point in ladder.scored(points) if point.merit > INFEASIBLE]
