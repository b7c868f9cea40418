"""The search's random choices, all from one seed."""

import random
from collections.abc import Mapping

import numpy as np

# The chances that a block of rounds opens or closes the run. Worst cases often differ there from their middle.
OPENING, CLOSING = 0.15, 0.2


class Dice(random.Random):
    """Python's generator for single draws, where it is faster, and NumPy's as `noise` for arrays."""

    def __init__(self, seed: str) -> None:
        super().__init__(seed)
        self.noise = np.random.default_rng(self.getrandbits(64))

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick[Option](self, weights: Mapping[Option, float]) -> Option:
        """One of the keys, as often as its weight says."""
        left = self.random() * sum(weights.values())
        for option, weight in weights.items():
            if (left := left - weight) < 0:
                return option
        return max(weights, key=weights.__getitem__)  # rounding left a remainder

    def log_uniform(self, low: float, high: float) -> float:
        return low * (high / low) ** self.random()

    def rank(self, count: int, greed: float) -> int:
        """An index below the count. The more greed, the more often it is among the first."""
        return int(count * self.random() ** greed)

    def span(self, T: int) -> tuple[int, int]:
        """The ends of a block of rounds, of any scale."""
        length, where = int(self.log_uniform(1, T + 1)), self.random()
        if where < OPENING:
            return 0, length
        first = T - length if where < OPENING + CLOSING else self.randint(0, T - length)
        return first, first + length
