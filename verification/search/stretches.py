"""A sequence at another length. The worst case of one horizon is mostly that of another, with some parts longer."""

import statistics
from itertools import pairwise

import numpy as np

from .dice import Dice

PERIODS = (1, 1, 2, 2, 2, 2, 3, 4, 4, 6, 8, 12, 16)  # guesses at a sequence's own; most worst cases alternate


def resampled(rows: np.ndarray, T: int, period: int) -> np.ndarray:
    """By repeating or dropping whole periods all along it."""
    period = min(period, len(rows))
    steps = np.arange(T)
    periods, wanted = len(rows) // period, -(-T // period)
    return rows[(steps // period * periods // max(wanted, 1)) * period + steps % period]


FEWEST_FOR_CYCLES = 4  # rounds; fewer hold no two oscillations
DRIFT = 4  # times the median length; a longer piece is no oscillation
DRIFT_POWERS = (0.5, 0.75, 1, 1)  # of the growth: with steps of 1/sqrt(T), crossing a domain takes sqrt(T) rounds
DRIFT_FADES = (0, 0.5, 0.5, 1)  # a longer drift keeps its size, its sum of squares, or its sum


def by_cycles(dice: Dice, rows: np.ndarray, T: int) -> np.ndarray:
    """Repeat or drop whole oscillations, whatever their lengths. A drift between them is resampled."""
    if len(rows) < FEWEST_FOR_CYCLES:
        return by_zones(dice, rows, T)
    firsts = _upward_crossings(dice, rows)
    lengths = np.diff(firsts, append=len(rows))
    drifts = lengths > (DRIFT * statistics.median(lengths.tolist()) if len(lengths) > 2 else 2)
    growth = (T / len(rows)) ** dice.choice(DRIFT_POWERS)
    new_lengths = np.where(drifts, np.ceil(lengths * growth), lengths).astype(int)
    # The oscillations fill what the drifts leave, each copied about equally often.
    copies = max(T - new_lengths[drifts].sum(), 0) / max(lengths[~drifts].sum(), 1)
    times = np.where(drifts, 1, np.diff(np.ceil(np.cumsum(~drifts) * copies), prepend=0)).astype(int)
    pieces = np.repeat(np.arange(len(firsts)), times)
    if not len(pieces):
        return resampled(rows, T, 1)
    # For each new round: the piece that it is from, and how far into that piece it is.
    sizes = new_lengths[pieces]
    piece = np.repeat(pieces, sizes)
    within = np.arange(len(piece)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    fades = (lengths / new_lengths) ** dice.choice(DRIFT_FADES)
    result = rows[firsts[piece] + within * lengths[piece] // new_lengths[piece]] * fades[piece, None]
    return result[np.minimum(np.arange(T), len(result) - 1)]


def _upward_crossings(dice: Dice, rows: np.ndarray) -> np.ndarray:
    """The first round, and those in which one coordinate passes 0 or its mean in one direction."""
    signal = rows[:, dice.randrange(rows.shape[1])] * dice.choice((1, -1))
    above = signal > dice.choice((0, signal.mean()))
    return np.flatnonzero(np.concatenate([[True], above[1:] & ~above[:-1]]))


CUTS = (0, 1, 1, 2, 2)  # so there is at most an opening, a middle and an ending
AT_A_SEAM = 0.6  # the chance that one cut is where the pattern changes, so that a lone spike is not repeated
SEAM_LAGS = (1, 2, 2, 2, 3, 4)
ZONE_POWERS, STEEPEST_POWER = (0, 0.5, 1, 1), 1.5  # a zone lasts a fixed time, sqrt(T), a share of T, or any power
FADING, ZONE_FADES = 0.25, (0.5, 1)  # the chance that a zone keeps its sum of squares or its sum, and not its size
RAMPING = 0.15  # the chance that the result is ramped


def by_zones(dice: Dice, rows: np.ndarray, T: int) -> np.ndarray:
    """Cut the sequence, and stretch each zone by its own amount. At the same length, that moves the cuts."""
    period, zones = dice.choice(PERIODS), _zones(dice, rows)
    # At the same length, a zone grows by two rounds at least and doubles at most.
    growth = T / len(rows) if len(rows) != T else 1 + dice.log_uniform(min(0.5, 2 / T), 1)
    lengths = []
    for zone in zones:
        power = dice.choice((*ZONE_POWERS, STEEPEST_POWER * dice.random()))
        periods = round(len(zone) * (growth**power - 1) / period)  # whole ones, so that the zone keeps its phase
        lengths.append(max(1, len(zone) + period * periods))
    longest = max(range(len(zones)), key=lambda k: len(zones[k]))
    lengths[longest] = max(0, lengths[longest] + T - sum(lengths))
    pieces = []
    for zone, length in zip(zones, lengths, strict=True):
        piece = resampled(zone, length, period)
        if length and len(zones) > 1 and dice.chance(FADING):
            piece = piece * (len(zone) / length) ** dice.choice(ZONE_FADES)
        pieces.append(piece)
    result = np.concatenate(pieces)[:T]
    return ramped(dice, result) if dice.chance(RAMPING) else result


def _zones(dice: Dice, rows: np.ndarray) -> list[np.ndarray]:
    cuts = [dice.choice(dice.span(len(rows))) for _ in range(dice.choice(CUTS))]
    if cuts and dice.chance(AT_A_SEAM):
        cuts[0] = _seam(dice, rows)
    return [zone for first, last in pairwise([0, *sorted(cuts), len(rows)]) if len(zone := rows[first:last])]


def _seam(dice: Dice, rows: np.ndarray) -> int:
    """A round at which one pattern gives way to another."""
    lag = dice.choice(SEAM_LAGS)
    change = np.cumsum(((rows[lag:] - rows[:-lag]) ** 2).sum(axis=1))
    if not len(change) or not change[-1]:
        return dice.randint(0, len(rows))
    return int(np.searchsorted(change, dice.random() * change[-1])) + dice.randint(1, lag)


LOWERING, LOWERED = 0.4, (0.7, 0.4)  # the chance of scaling down throughout, which leaves room to grow
RAMP_SIGNS, RAMP_POWERS = (1, 1, -1), (0.02, 0.7)  # mostly up, since inputs that grow keep an adaptive step large


def ramped(dice: Dice, rows: np.ndarray) -> np.ndarray:
    """Made to grow or fade by a power of t."""
    if dice.chance(LOWERING):
        return rows * dice.choice(LOWERED)
    ramp = np.arange(1.0, len(rows) + 1) ** (dice.choice(RAMP_SIGNS) * dice.log_uniform(*RAMP_POWERS))
    return rows * (ramp / ramp.max())[:, None]


STRETCHES = {by_cycles: 0.4, by_zones: 0.6}
