"""Exact inputs for one run of a claim."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Witness:
    """`inputs` holds arrays of `Fraction`s. A per-round input has the rounds as its first axis."""

    sizes: dict[str, int]
    inputs: dict[str, np.ndarray]

    @property
    def rounds(self) -> int:
        return self.sizes.get("T", 1)
