"""An array's value in the certifier: its entries, or a FLINT matrix, each made from the other when it is needed."""

from functools import cached_property
from typing import Any

import numpy as np
from flint import arb_mat, fmpq, fmpq_mat

from regretcheck.verification.graph.numbers import Special

from .arithmetic import Arithmetic, Number
from .factors import Factors

Matrix = Any  # an fmpq_mat or an arb_mat


class Block:
    def __init__(self, entries: np.ndarray) -> None:
        self.entries, self.shape = entries, entries.shape

    @cached_property
    def matrix(self) -> Matrix | None:
        """None if it has no two axes, or an entry that is no real number."""
        kinds = set(map(type, self.entries.flat))
        if len(self.shape) != 2 or Special in kinds or not kinds:
            return None
        return (fmpq_mat if kinds == {fmpq} else arb_mat)(*self.shape, self.entries.ravel().tolist())

    @cached_property
    def symmetric_factors(self) -> Factors | None:
        """Of its symmetric part. All that solve with one matrix share them."""
        if (A := self.matrix) is None:
            return None
        return Factors(arb_mat(A + A.transpose()) / 2, symmetric=True)


class MatrixBlock(Block):
    def __init__(self, matrix: Matrix, arithmetic: Arithmetic) -> None:
        self.shape, self._arithmetic = (matrix.nrows(), matrix.ncols()), arithmetic
        # Rationals grow alike all over a matrix, so its diagonal tells when they have outgrown the precision.
        if (
            type(matrix) is fmpq_mat
            and max(matrix[k, k].height_bits() for k in range(min(self.shape))) > arithmetic.bits
        ):
            matrix = arb_mat(matrix)
        self.matrix: Matrix = matrix

    @cached_property
    def entries(self) -> np.ndarray:  # type: ignore[override]
        flat = self.matrix.entries()
        numbers = flat if type(self.matrix) is fmpq_mat else map(self._arithmetic.finite, flat)
        return np.fromiter(numbers, object, len(flat)).reshape(self.shape)


def entries(value: Number | Block) -> np.ndarray:
    return value.entries if isinstance(value, Block) else np.array(value, dtype=object)


def value_of(array: Any) -> Number | Block:
    """The other way."""
    array = np.asarray(array, dtype=object)
    return Block(array) if array.ndim else array.item()
