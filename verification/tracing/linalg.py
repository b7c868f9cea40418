"""Matrix factorisations and triangular solves in scalar operations. Leading axes are batches."""

from typing import Any

import numpy as np

from regretcheck.verification.graph.nodes import Nodes, Special, array, each, fold, select

from .indexing import choose


def cholesky(A: np.ndarray) -> np.ndarray:
    """If a pivot is not positive, JAX makes the whole factor NaN."""
    L = np.full(A.shape, A.flat[0].tape.zero)
    positive = []
    for j in range(A.shape[-1]):
        column = A[..., j:, j]
        for k in range(j):
            column = column - L[..., j:, k] * L[..., j : j + 1, k]
        positive.append(each("lt", 0, column[..., :1]))
        L[..., j : j + 1, j] = each("sqrt", column[..., :1])
        L[..., j + 1 :, j] = column[..., 1:] / L[..., j : j + 1, j]
    definite = fold("and", positive, 0)[..., None]
    return np.where(np.tri(A.shape[-1], dtype=bool), select(definite, L, Special.UNDEFINED), L)


def lu(A: np.ndarray) -> list[np.ndarray]:
    """Elimination with row pivoting: the factors in one matrix, the swaps, and the order of the rows."""
    tape = A.flat[0].tape
    rows, columns = A.shape[-2:]
    order = np.broadcast_to(array([[tape.constant(k)] for k in range(rows)]), (*A.shape[:-1], 1))
    work = np.concatenate([A, order], axis=-1)
    swaps = np.empty((*A.shape[:-2], min(rows, columns)), dtype=object)
    for k in range(min(rows, columns)):
        # Any choice of pivot gives a true factorisation, so midpoints may break a tie.
        sizes = abs(each("mid", work[..., k:, k : k + 1]))
        largest, chosen = sizes[..., 0, :], tape.constant(k)
        for i in range(k + 1, rows):
            size = sizes[..., i - k, :]
            chosen, largest = select(each("lt", largest, size), i, chosen), each("max", largest, size)
        old = work[..., k, :].copy()
        work[..., k, :] = choose(chosen, [work[..., i, :] for i in range(k, rows)], first=k)
        swaps[..., k : k + 1] = chosen
        below = [select(each("eq", chosen, i), old, work[..., i, :]) for i in range(k + 1, rows)]
        pivot = work[..., k, k : k + 1]
        if below:  # an exact 0 may have been chosen over a ball around 0, and then proves no singularity
            others = fold("add", [abs(row[..., k : k + 1]) for row in below], 0)
            pivot = work[..., k, k : k + 1] = pivot + select(each("eq", pivot, 0), others, 0)
        for i, row in enumerate(below, k + 1):
            row[..., k : k + 1] = factor = row[..., k : k + 1] / select(each("eq", pivot, 0), 1, pivot)
            row[..., k + 1 : -1] = row[..., k + 1 : -1] - factor * work[..., k, k + 1 : -1]
            work[..., i, :] = row
    return [work[..., :-1], swaps, work[..., -1]]


def triangular_solve(
    A: np.ndarray, B: np.ndarray, left_side: bool, lower: bool, transpose_a: bool, unit_diagonal: bool, **_: Any
) -> Nodes:
    # X A = B is A' X' = B'.
    if transpose_a == left_side:
        A, lower = A.swapaxes(-1, -2), not lower
    X = (B if left_side else B.swapaxes(-1, -2)).copy()
    order = list(range(A.shape[-1]))[:: 1 if lower else -1]
    for done, i in enumerate(order):
        for j in order[:done]:
            X[..., i, :] = X[..., i, :] - A[..., i, j : j + 1] * X[..., j, :]
        if not unit_diagonal:
            # Where a singular system gets its infinities and NaNs is LAPACK's affair.
            pivot = A[..., i, i : i + 1]
            X[..., i, :] = X[..., i, :] / select(each("eq", pivot, 0), Special.INDETERMINATE, pivot)
    return X if left_side else X.swapaxes(-1, -2)
