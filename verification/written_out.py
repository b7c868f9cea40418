"""A witness that is held in classes, with every coordinate written out."""

import math

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import MAX_DIMENSION

from .witness import Witness

MAX_NUMBERS = 2 * 10**7  # as in a certificate or a data file


def written_out(claim: Claim, witness: Witness, most: int = MAX_NUMBERS) -> Witness | None:
    """None if that takes more numbers than this, or a dimension is past its limit."""
    if not witness.classes:
        return witness
    numbers = sum(map(math.prod, claim.input_shapes(witness.sizes).values()))
    if numbers > most or any(witness.sizes[name] > MAX_DIMENSION for name in witness.classes):
        return None
    inputs = {}
    for name, axes in claim.input_axes().items():
        x = witness.inputs[name]
        for k, axis in enumerate(axes):
            if axis in witness.classes:
                x = np.repeat(x, witness.inputs[str(axis)].astype(int), k)
        inputs[name] = x
    return Witness(witness.sizes, inputs)
