"""Each domain as the image of [-1, 1]^n, so that every point of the search lies in it by construction.

`decode` is written once for nodes and for floats. `exact` gives nearby simple rationals that stay
in the domain; the certifier checks that they do.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from regretcheck.bounds.domains import Ball, Box, Domain, Integers, PositiveDefinite, Simplex
from regretcheck.verification.graph.nodes import Node, Nodes, array, each, fold

Limits = Mapping[str, Any]
GAP = 1e-12  # how near an open end the search goes


def _on_nodes(x: Any) -> bool:
    return isinstance(x, Node) or np.asarray(x).dtype == object


def _tenth_power(x: Nodes) -> Nodes:
    return each("exp", x * math.log(10)) if _on_nodes(x) else 10.0**x


def positive(r: Nodes) -> Nodes:
    """From 1e-12 to 1e12, with 1 in the middle and most of the room between 1/100 and 100."""
    return _tenth_power(2 * r + 4 * r**5 + 6 * r**33)


def real(r: Nodes) -> Nodes:
    """From -1e12 to 1e12, linear near 0, with 1 at r = 1/2."""
    return 2 * r * _tenth_power(6 * r**4 + 6 * r**32 - 0.375)


def _fractions(x: Any, simplify: Any) -> np.ndarray:
    """Each distinct value is converted once, since long sequences repeat a few."""
    values, where = np.unique(x, return_inverse=True)
    return array(array([simplify(float(value)) for value in values])[where]).reshape(np.shape(x))


def _on_grid(x: Any, grid: int | None) -> np.ndarray:
    if grid is None:
        return _fractions(x, Fraction)
    return _fractions(np.round(x * grid), lambda n: Fraction(int(n), grid))


def _significant(x: Any, grid: int | None) -> np.ndarray:
    """Rounded relative to its own power of ten."""

    def simplify(value: float) -> Fraction:
        if grid is None or not value:
            return Fraction(value)
        unit = Fraction(10) ** math.floor(math.log10(abs(value)) + 1e-9) / grid
        return round(Fraction(value) / unit) * unit

    return _fractions(x, simplify)


class Chart:
    typical = 1.0  # the size of a coordinate that gives an ordinary value
    tied = False  # whether the last axis moves as one vector

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        raise NotImplementedError

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        """Fractions near the decoded point, in steps of about 1/grid; with no grid, as near as floats go."""
        raise NotImplementedError

    def retract(self, raw: Nodes) -> Nodes:
        """The nearest coordinates that `decode` accepts."""
        return each("min", each("max", raw, -1), 1)


class Segment(Chart):
    def __init__(self, open_lower: bool, open_upper: bool) -> None:
        self.open_lower, self.open_upper = open_lower, open_upper

    def _share(self, raw: Nodes) -> Nodes:
        s = (raw + 1) / 2
        if not (self.open_lower or self.open_upper):
            return s
        # What happens at an open end happens at many scales, so give it room.
        below = s**3 + GAP if self.open_lower else s / 4
        above = (1 - s) ** 3 + GAP if self.open_upper else (1 - s) / 4
        return below / (below + above)

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        s = self._share(raw)
        return limits["lower"] * (1 - s) + limits["upper"] * s

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        s = self._share(raw)
        share = _on_grid(s, grid and 2 * grid)
        if self.open_lower:
            share = np.where(s < 0.5, _significant(s, grid), share)
        if self.open_upper:
            share = np.where(s > 0.5, 1 - _significant(1 - s, grid), share)
        if limits["lower"] == 0 and limits["upper"] == 1:
            return share
        return limits["lower"] + (limits["upper"] - limits["lower"]) * share


class Ray(Chart):
    typical = 0.5

    def __init__(self, end: str, closed: bool) -> None:
        self.end, self.closed, self.way = end, closed, 1 if end == "lower" else -1

    def _distance(self, raw: Nodes) -> Nodes:
        return positive(raw) * (1 - ((1 - raw) / 2) ** 128) if self.closed else positive(raw)

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return limits[self.end] + self.way * self._distance(raw)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        return limits[self.end] + self.way * _significant(self._distance(raw), grid)


class Line(Chart):
    typical = 0.5

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return real(raw)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        return _significant(real(raw), grid)


class Lattice(Chart):
    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        last = each("floor", (limits["upper"] - limits["lower"]) / limits["step"])
        return limits["lower"] + limits["step"] * each("min", each("floor", (raw + 1) / 2 * (last + 1)), last)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        last = (limits["upper"] - limits["lower"]) // limits["step"]
        if last >= 2**53:  # past the integers that floats hold
            return limits["lower"] + limits["step"] * (_on_grid((raw + 1) / 2, grid) * last // 1)
        steps = _on_grid(np.minimum(np.floor((raw + 1) / 2 * float(last + 1)), float(last)), 1)
        return limits["lower"] + limits["step"] * steps


class Whole(Chart):
    """The integers nearest to the points of another chart."""

    def __init__(self, chart: Chart) -> None:
        self.chart, self.typical = chart, chart.typical

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return each("floor", self.chart.decode(raw, limits) + 0.5)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        return np.frompyfunc(lambda x: Fraction(round(x)), 1, 1)(self.chart.exact(raw, limits, grid))


class Round(Chart):
    tied = True

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return limits["radius"] * raw

    def retract(self, raw: Nodes) -> Nodes:
        if raw.shape[-1] == 1:
            return super().retract(raw)
        return raw / each("max", each("sqrt", array(fold("add", raw * raw, -1))[..., None]), 1)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        fine = grid or 2**50
        nearest = np.round(raw * fine)
        inward = np.trunc(raw * (fine * (1 - 2.0**-49)))
        whole = _fractions(nearest, int)
        inside = np.sum(whole * whole, axis=-1, keepdims=True) <= fine**2
        if grid is None:  # keep the digits of a short vector
            short = np.linalg.norm(raw, axis=-1, keepdims=True) < 0.5
            return limits["radius"] * _on_grid(np.where(short, raw, np.where(inside, nearest, inward) / fine), None)
        return limits["radius"] * _fractions(np.where(inside, nearest, inward), lambda n: Fraction(int(n), fine))


class Masses(Chart):
    def __init__(self, positive: bool) -> None:
        self.floor = GAP if positive else 0

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        s = (raw + 1) / 2
        weights = s * (s * s + 0.01) + self.floor
        if not self.floor:  # where all are 0, they count as equal
            total = weights.sum(axis=-1, keepdims=True)
            weights = weights + (each("eq", total, 0) if _on_nodes(raw) else total == 0)
        return weights / weights.sum(axis=-1, keepdims=True)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        p = self.decode(raw, limits)
        masses = _on_grid(p, grid and 2 * grid)
        if self.floor:
            masses = np.where(masses == 0, _significant(p, grid), masses)
        # The largest mass takes up the rounding.
        largest = np.arange(p.shape[-1]) == p.argmax(axis=-1)[..., None]
        return masses + np.where(largest, 1 - masses.sum(axis=-1, keepdims=True), 0)


class Factors(Chart):
    """L D L', with the diagonal of the coordinates for D and what lies below it for L."""

    typical = 0.5

    def __init__(self, semi: bool) -> None:
        self.pivots = Ray("lower", closed=semi)

    def _product(self, below: np.ndarray, pivots: np.ndarray) -> np.ndarray:
        n = pivots.shape[-1]
        L = np.where(np.tri(n, k=-1, dtype=bool), below, np.eye(n, dtype=int).astype(object))
        A = np.empty(L.shape, dtype=object)
        for i in range(n):
            scaled = L[..., i, : i + 1] * pivots[..., : i + 1]
            for j in range(i + 1):
                A[..., i, j] = A[..., j, i] = np.sum(scaled[..., : j + 1] * L[..., j, : j + 1], axis=-1)
        return A

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return self._product(real(raw), self.pivots.decode(raw.diagonal(0, -1, -2), {"lower": 0}))

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        pivots = self.pivots.exact(raw.diagonal(0, -1, -2), {"lower": 0}, grid)
        return self._product(_significant(real(raw), grid), pivots)


def chart(domain: Domain, ends: Mapping[str, bool]) -> Chart:
    """`ends` says which of "lower" and "upper" a box has, and whether each is open."""
    match domain:
        case Box() if len(ends) == 2:
            return Segment(ends["lower"], ends["upper"])
        case Box() if ends:
            ((end, is_open),) = ends.items()
            return Ray(end, closed=not is_open)
        case Integers():
            return Lattice()
        case Ball():
            return Round()
        case Simplex():
            return Masses(domain.positive)
        case PositiveDefinite():
            return Factors(domain.semi)
    return Line()
