"""Each domain as the image of [-1, 1]^n, so that every point of the search lies in it by construction.

`decode` works on nodes, dense or unrolled. `exact` gives nearby simple rationals that stay
in the domain; the certifier checks that they do.
"""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq_mat

from regretcheck.verification.graph.arrays import as_column, as_row, diagonal, fold, matmul, swapped, triangle
from regretcheck.verification.graph.domains import Domain
from regretcheck.verification.graph.entrywise import array, each, listed, select
from regretcheck.verification.graph.nodes import Node, Nodes
from regretcheck.verification.graph.numbers import rational
from regretcheck.verification.graph.ops import Op

type Limits = Mapping[str, Any]
GAP = 1e-12  # how near an open end the search goes


def _on_nodes(x: Any) -> bool:
    return isinstance(x, Node) or np.asarray(x).dtype == object


def _tenth_power(x: Nodes) -> Nodes:
    return each(Op.EXP, x * math.log(10)) if _on_nodes(x) else 10.0**x


def _total(x: Nodes) -> Nodes:
    """The sum on the last axis, which stays."""
    return as_column(fold(Op.ADD, x, -1)) if _on_nodes(x) else x.sum(axis=-1, keepdims=True)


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
    endless = False  # whether `exact` goes on past the coordinates 1 and -1
    tied = False  # whether the last axis moves as one vector

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        raise NotImplementedError

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        """Fractions near the decoded point, in steps of about 1/grid; with no grid, as near as floats go."""
        raise NotImplementedError

    def shared(self, x: Nodes, counts: Nodes, grid: int | None = None) -> Nodes:
        """What each coordinate of a class has, if the class as a whole has x. On nodes, or exactly."""
        raise NotImplementedError

    def retract(self, raw: Nodes) -> Nodes:
        """The nearest coordinates that `decode` accepts."""
        return each(Op.MIN, each(Op.MAX, raw, -1), 1)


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
    typical, endless = 0.5, True

    def __init__(self, end: str, closed: bool) -> None:
        self.end, self.closed, self.way = end, closed, 1 if end == "lower" else -1

    def _distance(self, raw: Nodes) -> Nodes:
        return positive(raw) * (1 - ((1 - raw) / 2) ** 128) if self.closed else positive(raw)

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return limits[self.end] + self.way * self._distance(raw)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        return limits[self.end] + self.way * _significant(self._distance(raw), grid)


class Line(Chart):
    typical, endless = 0.5, True

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return real(raw)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        return _significant(real(raw), grid)


class Lattice(Chart):
    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        last = each(Op.FLOOR, (limits["upper"] - limits["lower"]) / limits["step"])
        return limits["lower"] + limits["step"] * each(Op.MIN, each(Op.FLOOR, (raw + 1) / 2 * (last + 1)), last)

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
        return each(Op.FLOOR, self.chart.decode(raw, limits) + 0.5)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        return np.frompyfunc(lambda x: Fraction(round(x)), 1, 1)(self.chart.exact(raw, limits, grid))


class Round(Chart):
    tied = True

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        return limits["radius"] * raw

    def shared(self, x: Nodes, counts: Nodes, grid: int | None = None) -> Nodes:
        if isinstance(listed(counts)[0], Node):
            return x / each(Op.SQRT, counts)
        fine = grid or 2**50
        return x / array([Fraction(math.isqrt(int(m) * fine**2 - 1) + 1, fine) for m in counts])  # roots rounded up

    def retract(self, raw: Nodes) -> Nodes:
        if raw.shape[-1] == 1:
            return super().retract(raw)
        return raw / each(Op.MAX, each(Op.SQRT, _total(raw * raw)), 1)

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
            total = _total(weights)
            weights = weights + (each(Op.EQ, total, 0) if _on_nodes(raw) else total == 0)
        return weights / _total(weights)

    def shared(self, x: Nodes, counts: Nodes, grid: int | None = None) -> Nodes:
        return x / counts

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        p = self.decode(raw, limits)
        masses = _on_grid(p, grid and 2 * grid)
        if self.floor:
            masses = np.where(masses == 0, _significant(p, grid), masses)
        # The largest mass takes up the rounding.
        largest = np.arange(p.shape[-1]) == p.argmax(axis=-1)[..., None]
        return masses + np.where(largest, 1 - masses.sum(axis=-1, keepdims=True), 0)


class Counts(Chart):
    """How many coordinates each class has. Floats leave them fractional, so that they have a gradient."""

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        s, total = (raw + 1) / 2, limits["total"]
        weights = s * total ** (s - 1) + GAP / total  # on a logarithmic scale, from one coordinate to all
        return 1 + (total - raw.shape[-1]) * weights / _total(weights)

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        near = _significant(self.decode(raw, {"total": float(limits["total"])}), grid)
        counts = array([Fraction(max(1, round(x))) for x in near])
        counts[near.argmax()] += limits["total"] - counts.sum()
        return counts


class Factors(Chart):
    """L D L', with the diagonal of the coordinates for D and what lies below it for L."""

    typical = 0.5

    def __init__(self, semi: bool) -> None:
        self.pivots = Ray("lower", closed=semi)

    def decode(self, raw: Nodes, limits: Limits) -> Nodes:
        L = select(triangle(raw, Op.LT), real(raw) / _damping(raw), triangle(raw, Op.EQ))
        A = matmul(L * as_row(self.pivots.decode(diagonal(raw), {"lower": 0})), swapped(L))
        return select(triangle(A), A, swapped(A))

    def exact(self, raw: np.ndarray, limits: Limits, grid: int | None) -> np.ndarray:
        pivots = self.pivots.exact(raw.diagonal(0, -1, -2), {"lower": 0}, grid)
        below = _significant(np.tril(real(raw) / _damping(raw), -1), grid)
        product = np.vectorize(_exact_product, [object], signature="(n,n),(n)->(n,n)")
        return product(below + np.eye(raw.shape[-1], dtype=int), pivots)


def _damping(raw: Nodes) -> int:
    """With entries of size 1 below its diagonal, L's condition number would grow exponentially with its side."""
    return max(1, raw.shape[-1] // 8)


def _exact_product(L: np.ndarray, pivots: np.ndarray) -> np.ndarray:
    factor, D = (fmpq_mat(*L.shape, list(map(rational, x.flat))) for x in (L, np.diag(pivots)))
    return array([Fraction(int(x.p), int(x.q)) for x in (factor * D * factor.transpose()).entries()]).reshape(L.shape)


def chart(domain: Domain, ends: Mapping[str, bool]) -> Chart:
    """`ends` says which of "lower" and "upper" a box has, and whether each is open."""
    match domain.kind:
        case "box" if len(ends) == 2:
            return Segment(ends["lower"], ends["upper"])
        case "box" if ends:
            ((end, is_open),) = ends.items()
            return Ray(end, closed=not is_open)
        case "integers":
            return Lattice()
        case "ball":
            return Round()
        case "simplex":
            return Masses(positive=domain.open_lower)
        case "counts":
            return Counts()
        case "matrices":
            return Factors(semi=not domain.open_lower)
    return Line()
