"""Exact inputs for one run of a claim."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Witness:
    """`inputs` holds arrays of `Fraction`s. A per-round input has the rounds as its first axis.

    A size may be held in classes of equal coordinates. It is then among the inputs, with the count of each class, and
    each axis of that size has one entry for each class.
    """

    sizes: dict[str, int]
    inputs: dict[str, np.ndarray]

    @property
    def rounds(self) -> int:
        return self.sizes.get("T", 1)

    @property
    def classes(self) -> dict[str, int]:
        """How many there are, for each size that is held so."""
        return {name: self.inputs[name].size for name in self.sizes if name in self.inputs}
