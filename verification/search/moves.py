"""New points from nothing, from points of other horizons and dimensions, and by jumps no gradient makes."""

import math
import random
from collections.abc import Sequence

import numpy as np

from .scripts import Script
from .space import Point, Space

PERIODS = (1, 1, 2, 2, 2, 2, 3, 4, 4, 6, 8, 12, 16)


def resampled(rows: np.ndarray, T: int, period: int) -> np.ndarray:
    """The sequence at another length, by repeating or dropping whole periods all along it."""
    period = min(period, len(rows))
    steps = np.arange(T)
    periods, wanted = len(rows) // period, -(-T // period)
    return rows[(steps // period * periods // max(wanted, 1)) * period + steps % period]


class Moves:
    def __init__(self, space: Space, scripts: Sequence[Script], seed: str) -> None:
        self.space, self.scripts = space, scripts
        self.random = random.Random(seed)
        self.noise = np.random.default_rng(self.random.getrandbits(64))
        self.columns = [part.columns for part in space.of(each_round=True)]

    def _log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.random.random()

    def _span(self, T: int) -> tuple[int, int]:
        """A block of rounds of any scale, often at an end."""
        length, where = int(self._log_uniform(1, T + 1)), self.random.random()
        first = 0 if where < 0.15 else T - length if where < 0.35 else self.random.randint(0, T - length)
        return first, first + length

    def _values(self, shape: tuple[int, ...], typical: np.ndarray) -> np.ndarray:
        """Corners, a coarse grid, or anything; mostly of ordinary size."""
        kind, x = self.random.random(), self.noise.uniform(-1, 1, shape)
        x = np.sign(x) if kind < 0.35 else np.round(1.5 * x).clip(-1, 1) if kind < 0.55 else x
        return x * typical ** self.random.choice((1, 1, 1, 1, 1.5, 0.6, 0.3, 0))

    def fresh(self, T: int) -> Point:
        (given, row), kind = self.space.typical, self.random.random()
        script = self.random.choice(self.scripts)
        if kind < 0.4:
            rows = script.rows(T, len(row)) * row
        else:
            period = T if kind < 0.65 else self.random.choice((1, 1, 2, 2, 3, 4, 5))
            rows = self._values((period, len(row)), row)[np.arange(T) % period]
            if self.columns and self.random.random() < 0.2:
                rows[:, self.random.choice(self.columns)] *= self._log_uniform(1e-4, 1)
        if self.random.random() < 0.15:
            return Point(script.given(len(given)) * given, rows)
        ordinary = self.noise.uniform(-0.6, 0.6, len(given)) * given
        mixed = np.where(
            self.noise.random(len(given)) < self.random.random(), self._values(given.shape, given), ordinary
        )
        return Point(mixed, rows)

    def stretched(self, point: Point, T: int) -> Point:
        """The point at another horizon. Its opening, middle and ending may stretch by different amounts."""
        rows, old, kind = point.rows, len(point.rows), self.random.random()
        period = self.random.choice(PERIODS)
        if old != T and self.random.random() < (0.25 if rows.size else 0.8):
            point = Point(self._by_ends(point.given, (old / T) ** self.random.choice((0.5, 1, 2))), rows)
        if kind < 0.04:
            return Point(point.given, rows[np.arange(T) % old])
        if kind < 0.4 and old != T and old > 3 and rows.size:
            return Point(point.given, self._by_cycles(rows, T))
        cuts = [self._span(old)[self.random.random() < 0.5] for _ in range(self.random.choice((0, 1, 1, 2, 2)))]
        if cuts and self.random.random() < 0.6:
            cuts[0] = self._seam(rows)
        zones = [zone for zone in np.split(rows, sorted(cuts)) if len(zone)]
        growth = T / old if old != T else 1 + self._log_uniform(min(0.5, 2 / T), 1)
        lengths = [
            len(zone) * growth ** self.random.choice((0, 0.5, 1, 1, 1.5 * self.random.random())) for zone in zones
        ]
        # Each zone but the longest keeps its phase; the longest takes what is left.
        wanted = [
            max(1, len(zone) + period * round((n - len(zone)) / period)) for zone, n in zip(zones, lengths, strict=True)
        ]
        longest = max(range(len(zones)), key=lambda k: len(zones[k]))
        wanted[longest] = max(0, T - sum(wanted) + wanted[longest])
        pieces = []
        for zone, n in zip(zones, wanted, strict=True):
            piece = resampled(zone, n, period)
            if n and len(zones) > 1 and self.random.random() < 0.25:
                piece = piece * (len(zone) / n) ** self.random.choice((0.5, 1))
            pieces.append(piece)
        rows = np.concatenate(pieces)[:T]
        return Point(point.given, self._ramped(rows) if self.random.random() < 0.15 else rows)

    def _by_cycles(self, rows: np.ndarray, T: int) -> np.ndarray:
        """Repeat or drop whole oscillations, whatever their lengths. A long stretch without one is resampled."""
        signal = rows[:, self.random.randrange(rows.shape[1])] * self.random.choice((1, -1))
        above = signal > self.random.choice((0, signal.mean()))
        firsts = np.flatnonzero(np.r_[True, above[1:] & ~above[:-1]])
        lengths, growth = np.diff(firsts, append=len(rows)), T / len(rows)
        drift = lengths > (4 * np.median(lengths) if len(lengths) > 2 else 2)
        wanted = np.where(drift, np.ceil(lengths * growth ** self.random.choice((0.5, 0.75, 1, 1))), lengths).astype(
            int
        )
        cycles = lengths[~drift].sum()
        copies = max(T - wanted[drift].sum(), 0) / max(cycles, 1)
        times = np.where(drift, 1, np.diff(np.ceil(np.cumsum(~drift) * copies), prepend=0)).astype(int)
        piece = np.repeat(np.arange(len(firsts)), times)
        which = np.repeat(piece, wanted[piece])
        within = np.arange(len(which)) - np.repeat(np.cumsum(wanted[piece]) - wanted[piece], wanted[piece])
        shrink = (lengths / wanted) ** self.random.choice((0, 0.5, 0.5, 1))
        result = rows[firsts[which] + within * lengths[which] // wanted[which]] * shrink[which, None]
        return result[np.minimum(np.arange(T), len(result) - 1)] if len(result) else resampled(rows, T, 1)

    def _ramped(self, rows: np.ndarray) -> np.ndarray:
        """Made to grow or fade by a power of t, or made smaller throughout, which leaves room to grow."""
        if self.random.random() < 0.4:
            return rows * self.random.choice((0.7, 0.4))
        power = self.random.choice((1, 1, -1)) * self._log_uniform(0.02, 0.7)
        ramp = np.arange(1.0, len(rows) + 1) ** power
        return rows * (ramp / ramp.max())[:, None]

    def _seam(self, rows: np.ndarray) -> int:
        """A round at which one pattern gives way to another."""
        lag = self.random.choice((1, 2, 2, 2, 3, 4))
        change = np.cumsum(((rows[lag:] - rows[:-lag]) ** 2).sum(axis=1))
        if not len(change) or not change[-1]:
            return self.random.randint(0, len(rows))
        return int(np.searchsorted(change, self.random.random() * change[-1])) + self.random.randint(1, lag)

    def mutated(self, point: Point) -> Point:
        given, rows, T = point.given, point.rows, len(point.rows)
        if given.size and (not rows.size or self.random.random() < 0.25):
            given = self._nudged(given)
            if not rows.size or self.random.random() < 0.6:
                return Point(given, rows)
        if not rows.size:
            return point
        kind = self.random.randrange(13)
        if kind < 3 and T > 2:
            return self.stretched(Point(given, rows), T)
        rows, (first, last) = rows.copy(), self._span(T)
        columns = self.random.choice([*self.columns, slice(None)])
        if self.random.random() < 0.2:
            column = self.random.randrange(rows.shape[1])
            columns = slice(column, column + 1)
        block, typical = rows[first:last, columns], self.space.typical[1][columns]
        if kind in (0, 3):
            block *= -1
        elif kind == 4:
            block *= self._log_uniform(0.01, 4) if self.random.random() < 0.4 else 1 + self.random.gauss(0, 0.1)
        elif kind == 5:
            block[:] = np.roll(block, self.random.choice((1, -1, self.random.randint(0, len(block)))), axis=0)
        elif kind == 6:
            block[:] = np.roll(block, 1, axis=1) if self.random.random() < 0.5 else block[::-1]
        elif kind in (7, 8):  # a pattern from nearby or anywhere in the sequence
            period = min(T, self.random.choice(PERIODS))
            source = self.random.choice((first - period, last, self.random.randint(0, T - period))) % (T - period + 1)
            block[:] = point.rows[source + (np.arange(first, last) - source) % period, columns]
        elif kind == 12:
            rows[:, columns] = self._ramped(rows[:, columns])
        elif kind == 9:
            block[:] = np.round(block / typical) * typical
        elif kind in (1, 10):
            period = self.random.choice((1, 1, 2, 2, 3))
            block[:] = self._values((period, len(typical)), typical)[np.arange(len(block)) % period]
        else:
            block += self.noise.normal(0, self._log_uniform(0.003, 0.7), block.shape)
        return Point(given, rows)

    def _nudged(self, given: np.ndarray) -> np.ndarray:
        kind, typical = self.random.random(), self.space.typical[0]
        some = self.noise.random(len(given)) < self.random.choice((0, 0.3, 1))
        some[self.random.randrange(len(given))] = True
        if kind < 0.3:
            return np.where(some, self._values(given.shape, typical), given)
        if kind < 0.4:
            return np.where(some, given * self._log_uniform(1e-3, 2), given)
        if kind < 0.5:
            return np.where(some, self._by_ends(given, self._log_uniform(0.2, 5)), given)
        if kind < 0.55:
            return np.where(some, np.sign(given) * (1 - self._log_uniform(1e-10, 0.1)), given)
        return given + some * self.noise.normal(0, self._log_uniform(1e-3, 0.5), len(given))

    def _by_ends(self, given: np.ndarray, factor: float) -> np.ndarray:
        """With each distance to the nearer end scaled. What matters at a distance of 1/T^2, steps cannot find."""
        return np.where(np.abs(given) > 0.8, np.sign(given) * (1 - (1 - np.abs(given)) * factor), given)

    def embedded(self, point: Point, source: Space) -> Point:
        """A point of other dimensions, with new entries copied from old ones or set to one value."""
        given, rows = (np.zeros((*x.shape[:-1], len(t))) for x, t in zip(point[:2], self.space.typical, strict=True))
        theirs = {part.point.name: part for part in source.parts}
        fill, shuffle = self.random.choice((None, 0, 0, 1, -1)), self.random.getrandbits(32)
        for part in self.space.parts:
            target, x = (rows, point.rows) if part.point.each_round else (given, point.given)
            x = theirs[part.point.name].cut(x)
            for axis, n in enumerate(part.point.nodes.shape, int(part.point.each_round)):
                order = random.Random(shuffle).sample(range(x.shape[axis]), x.shape[axis])
                old, x = len(order), x.take(np.resize(order, n), axis)
                if fill is not None:
                    np.moveaxis(x, axis, 0)[old:] = fill * part.chart.typical
            target[..., part.columns] = x.reshape(*target.shape[:-1], math.prod(part.point.nodes.shape))
        return Point(given, rows)
