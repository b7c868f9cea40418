"""Exact inputs near a point of the search, the simplest first."""

from collections.abc import Iterator

import numpy as np

from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.space import Point
from regretcheck.verification.witness import Witness

GRIDS = (1, 2, 5, 10, 50, 100, 1000, 10**4, 10**6, 10**9)  # denominators that give short decimals
NEGLIGIBLE = 1e-7  # of a merit, since reports print seven digits
SPARE = 0.75  # of a violation's margin, that a rounding may give up


def roundings(ladder: Ladder, point: Point, tries: int, loss: float | None = None) -> Iterator[Witness]:
    """The last is the point itself. With few tries, floats pick the grids that lose at most `loss` of its merit."""
    grids = list(GRIDS)
    if tries <= len(GRIDS):
        if loss is None:
            loss = SPARE * point.merit if point.merit > 0 else NEGLIGIBLE
        rounded = ladder.scored([Point(np.round(point.given * q) / q, np.round(point.rows * q) / q) for q in GRIDS])
        grids = [q for q, other in zip(GRIDS, rounded, strict=True) if other.merit > point.merit - loss][: tries - 1]
    for grid in (*grids, None):
        if witness := ladder.witness(point, grid):
            yield witness
