"""Matrix factorisations and triangular solves in scalar operations. Leading axes are batches."""

import numpy as np

from .entrywise import choose, each, select
from .nodes import Nodes
from .numbers import Special
from .ops import Op


def cholesky(A: np.ndarray) -> np.ndarray:
    """If a pivot is not positive, JAX makes the whole factor NaN."""
    tape = A.flat[0].tape
    L, definite = np.full(A.shape, tape.zero), tape.one
    for j in range(A.shape[-1]):
        column = A[..., j:, j]
        for k in range(j):
            column = column - L[..., j:, k] * L[..., j : j + 1, k]
        definite = each(Op.AND, definite, each(Op.LT, 0, column[..., :1]))
        L[..., j : j + 1, j] = each(Op.SQRT, column[..., :1])
        L[..., j + 1 :, j] = column[..., 1:] / L[..., j : j + 1, j]
    return np.where(np.tri(A.shape[-1], dtype=bool), select(definite[..., None], L, Special.UNDEFINED), L)


def _clear_below(A: np.ndarray, k: int) -> None:
    """One step of elimination, in place. The multipliers take the places that it clears."""
    pivot = A[..., k : k + 1, k : k + 1]
    A[..., k + 1 :, k : k + 1] /= select(each(Op.EQ, pivot, 0), 1, pivot)
    A[..., k + 1 :, k + 1 :] -= A[..., k + 1 :, k : k + 1] * A[..., k : k + 1, k + 1 :]


def eliminate(A: np.ndarray) -> np.ndarray:
    A = A.copy()
    for k in range(min(A.shape[-2:]) - 1):
        _clear_below(A, k)
    return A


def lu(A: np.ndarray) -> np.ndarray:
    tape, (rows, columns) = A.flat[0].tape, A.shape[-2:]
    numbers = np.broadcast_to([[tape.constant(k)] for k in range(rows)], (*A.shape[:-1], 1))
    work, swaps = np.concatenate([A, numbers], axis=-1), numbers.copy()
    for k in range(min(rows - 1, columns)):
        # Any choice of pivot gives a true factorisation, so midpoints may break a tie.
        sizes = abs(each(Op.MID, work[..., k:, k : k + 1]))
        largest, chosen = sizes[..., 0, :], tape.constant(k)
        for i in range(k + 1, rows):
            size = sizes[..., i - k, :]
            chosen, largest = select(each(Op.LT, largest, size), i, chosen), each(Op.MAX, largest, size)
        old, swaps[..., k, :] = work[..., k, :].copy(), chosen
        work[..., k, :] = choose(chosen, [work[..., i, :] for i in range(k, rows)], first=k)
        for i in range(k + 1, rows):
            work[..., i, :] = select(each(Op.EQ, chosen, i), old, work[..., i, :])
        # An exact 0 may have been chosen over a ball around 0, and then proves no singularity.
        pivot, others = work[..., k, k : k + 1], abs(work[..., k + 1 :, k]).sum(axis=-1, keepdims=True)
        pivot += select(each(Op.EQ, pivot, 0), others, 0)
        _clear_below(work[..., :-1], k)
    return np.concatenate([work, swaps], axis=-1)


def triangular_solve(lower: bool, unit_diagonal: bool, A: np.ndarray, B: np.ndarray) -> Nodes:
    X, order = B.copy(), list(range(A.shape[-1]))[:: 1 if lower else -1]
    for done, i in enumerate(order):
        for j in order[:done]:
            X[..., i, :] -= A[..., i, j : j + 1] * X[..., j, :]
        if not unit_diagonal:
            # Where a singular system gets its infinities and NaNs is LAPACK's affair.
            pivot = A[..., i, i : i + 1]
            X[..., i, :] /= select(each(Op.EQ, pivot, 0), Special.INDETERMINATE, pivot)
    return X
