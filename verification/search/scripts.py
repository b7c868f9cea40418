"""Scripts: short programs that expand to sequences of any length and width.

The search draws them by its seed. `regretcheck.strategies` lets Hypothesis draw and shrink the same scripts.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

SCRIPTS = 48  # for one seed; about as many as a first sweep uses

# Each table has the plainest entry first, which is what Hypothesis shrinks towards.
EDGES = (1.0, -1.0, 0.0, 1.0, -1.0, 0.5, -0.5, 1.0, -1.0, 0.25, -0.75, 0.02, -0.98, 0.98, -0.1, 0.75)
SCALES = (1.0, 1.0, 1.0, 1.0, 0.5, 0.1, 0.01, 1e-4)
DECAYS = (0, 0, 0, 0, 0, 0.5, 1, 0)  # those of the usual step sizes
SHARES = 8  # powers of 2, so one phase can be a hundred times as long as another
LONGEST_PATTERN, MOST_BLOCKS, MOST_EXTRA_DIMENSIONS = 4, 3, 7
# Draws are what Hypothesis spends its time on, so one draw gives a whole vector, by Knuth's multiplicative hash.
CODES, HASH, WIDTH = 2**16, 2654435761, 7

type Below = Callable[[int], int]  # draws one of 0, ..., n - 1


@dataclass(frozen=True)
class Block:
    """A few rounds, repeated for a share of the horizon, with the size scale * t^-decay."""

    pattern: tuple[tuple[float, ...], ...]
    share: int
    scale: float
    decay: float


@dataclass(frozen=True)
class Script:
    """Coordinates in [-1, 1] for any claim: vectors are cut or repeated to the width that it needs."""

    horizon: int
    extra_dimensions: int
    parameters: tuple[float, ...]
    blocks: tuple[Block, ...]

    def given(self, width: int) -> np.ndarray:
        return np.resize(self.parameters, width)

    def rows(self, T: int, width: int) -> np.ndarray:
        shares = np.cumsum([2.0**block.share for block in self.blocks])
        ends = np.ceil(shares / shares[-1] * T).astype(int).tolist()
        rows = np.empty((T, width))
        for block, first, last in zip(self.blocks, [0, *ends], ends, strict=False):
            pattern = np.array(block.pattern)[:, np.arange(width) % len(block.pattern[0])]
            steps = np.arange(last - first)
            rows[first:last] = pattern.take(steps % len(pattern), axis=0) * (
                block.scale * (steps[:, None] + 1.0) ** -block.decay
            )
        return rows


def script(below: Below, max_horizon: int = 100) -> Script:
    """Where every draw is 0, it is one round of one constant block."""

    def vector() -> tuple[float, ...]:
        code = below(CODES) * HASH
        return tuple(EDGES[code // len(EDGES) ** k % len(EDGES)] for k in range(WIDTH))

    def block() -> Block:
        pattern = tuple(vector() for _ in range(1 + below(LONGEST_PATTERN)))
        return Block(pattern, below(SHARES), SCALES[below(len(SCALES))], DECAYS[below(len(DECAYS))])

    horizon, extra_dimensions = 1 + below(max_horizon), below(1 + MOST_EXTRA_DIMENSIONS)
    return Script(horizon, extra_dimensions, vector(), tuple(block() for _ in range(1 + below(MOST_BLOCKS))))


def drawn_scripts(seed: int) -> list[Script]:
    """The plainest script, and random ones."""
    below = random.Random(f"scripts {seed}").randrange
    return [script(lambda n: 0), *(script(below) for _ in range(SCRIPTS - 1))]
