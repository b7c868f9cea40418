"""A worst case of few dimensions as one of many, where that takes more rounds too."""

import math
from collections.abc import Iterator

import numpy as np

from .moves import Moves
from .space import Point, Space

IDLE = (0, -1, 1)  # for the coordinates that a round leaves alone: the middle of their range, or an end


def lifted(point: Point, source: Space, moves: Moves, old: int, new: int) -> Iterator[Point]:
    """Points of the moves' space, which has `new` coordinates where the source has `old`."""
    T, copies = len(point.rows), new // old
    plans = [_on_blocks(np.arange(T * copies) % T, np.arange(T * copies) // T, old, new)]  # copies on separate axes
    if 1 < T <= copies:  # a new direction in each round
        plans.append(_on_blocks(np.arange(T), np.arange(T), old, new))
    if old == 2:
        plans += [_halving(T, new, winner) for winner in range(old)]
    for rounds, columns in plans:
        for idle in IDLE:
            given = moves.embedded(point, source).given
            yield Point(given, _rows(point.rows[rounds], columns, idle, source, moves.space))


def _on_blocks(rounds: np.ndarray, blocks: np.ndarray, old: int, new: int) -> tuple[np.ndarray, np.ndarray]:
    """The source's round for each new round, and its coordinate for each new one, or -1 for none."""
    block, within = np.divmod(np.arange(new), old)
    return rounds, np.where(block == blocks[:, None], within, -1)


def _halving(T: int, experts: int, winner: int) -> tuple[np.ndarray, np.ndarray]:
    """In each phase, half of the experts that are still live do as the winner of two, and all others as the loser."""
    phases, rounds = np.divmod(np.arange(T * int(math.log2(experts))), T)
    live = np.arange(experts) < experts // 2 ** (phases[:, None] + 1)
    return rounds, np.where(live, winner, 1 - winner)


def _rows(rows: np.ndarray, columns: np.ndarray, idle: float, source: Space, target: Space) -> np.ndarray:
    result, theirs = np.zeros((len(rows), target.width)), {part.point.name: part for part in source.parts}
    for part in target.of(each_round=True):
        x = theirs[part.point.name].cut(rows)
        for axis, n in enumerate(part.point.nodes.shape, 1):
            if n != x.shape[axis]:
                index = columns.reshape([len(rows), *(n if k == axis else 1 for k in range(1, x.ndim))])
                x = np.where(index < 0, idle * part.chart.typical, np.take_along_axis(x, index, axis))
        result[:, part.columns] = x.reshape(len(rows), -1)
    return result
