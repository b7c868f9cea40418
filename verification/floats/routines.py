"""The operations on whole arrays that NumPy and LAPACK carry out. Every array has the lanes as its last axis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack
from threadpoolctl import ThreadpoolController

from regretcheck.verification.graph.ops import Op

from .instructions import LANES

type Routine = Callable[..., Any]
type Call = Callable[[], Any]

# At these sizes more threads gain nothing, and on a busy machine they cost twenty times the work.
one_thread = partial(ThreadpoolController().limit, limits=1, user_api="blas")

BAND = 25  # rows of one triangle that are added at a time, so that all lanes find them in the cache

_LOWER = _CLEAN = _IN_PLACE = True
_LANE = np.arange(LANES)
_UFUNCS: dict[Op, np.ufunc] = {
    Op.ADD: np.add,
    Op.SUB: np.subtract,
    Op.MUL: np.multiply,
    Op.MAX: np.maximum,
    Op.MIN: np.minimum,
}


def _take(x: np.ndarray, *indices: np.ndarray) -> np.ndarray:
    places = (np.fmin(np.fmax(index, 0), n - 1).astype(int) for index, n in zip(indices, x.shape, strict=False))
    return np.where(np.isnan(sum(indices)), np.nan, x[(*places, _LANE)])


def _put(op: Op | None, x: np.ndarray, updates: np.ndarray, *indices: np.ndarray) -> np.ndarray:
    updates, *places = np.broadcast_arrays(updates, *indices, _LANE)
    inside = np.all([(k >= 0) & (k < n) for k, n in zip(places, x.shape, strict=True)], axis=0)
    x, at = x.copy(), tuple(k[inside].astype(int) for k in places)
    if op is None:
        x[at] = updates[inside]
    else:
        _UFUNCS[op].at(x, at, updates[inside])
    return np.where(np.isnan(sum(indices)).reshape(-1, LANES).any(axis=0), np.nan, x)


def _unless_nan(x: np.ndarray, indices: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(x).any(axis=-2, keepdims=True), np.nan, indices)


def lanes_first(x: np.ndarray) -> np.ndarray:
    return np.moveaxis(x, -1, 0)


def _matmul(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return np.moveaxis(lanes_first(A).copy() @ lanes_first(B).copy(), 0, -1)


def _on_each(function: Routine, *stacks: np.ndarray) -> np.ndarray:
    """A function of single matrices, on stacks that have the lanes first."""
    results = np.array([function(*(x[k] for x in stacks)) for k in np.ndindex(stacks[0].shape[:-2])])
    return np.moveaxis(results.reshape(stacks[0].shape[:-2] + results.shape[1:]), 0, -1)


def _by_matrix(function: Routine, fixed: int = 0) -> Routine:
    return lambda *args: _on_each(partial(function, *args[:fixed]), *(lanes_first(x).copy() for x in args[fixed:]))


def _cholesky(A: np.ndarray) -> np.ndarray:
    L, failed = lapack.dpotrf(A, lower=True)
    return np.tril(np.full_like(A, np.nan)) if failed else L


def _triangular_solve(lower: bool, unit_diagonal: bool, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    return blas.dtrsm(1, A.T, B, lower=not lower, trans_a=True, diag=unit_diagonal)


def _eliminate(A: np.ndarray) -> np.ndarray:
    for k in range(min(A.shape) - 1):
        A[k + 1 :, k] /= A[k, k] or 1
        A[k + 1 :, k + 1 :] -= np.outer(A[k + 1 :, k], A[k, k + 1 :])
    return A


def _lu(A: np.ndarray) -> np.ndarray:
    (table, swaps, _), rows = lapack.dgetrf(A), np.arange(len(A), dtype=float)
    order = lapack.dlaswp(rows[:, None], swaps)
    return np.column_stack([table, order, np.r_[swaps, rows[len(swaps) :]]])


def _eigenbasis(A: np.ndarray) -> np.ndarray:
    return lapack.dsyevd(A)[1] if np.isfinite(A).all() else A * np.nan


class Factors:
    """Cholesky's factors of A + A' for the matrices A in a buffer, or NaN. All that solve with them share them.

    This is the innermost step of regression, so the calls are bound once, with their options by position.
    """

    def __init__(self, A: np.ndarray) -> None:
        source = lanes_first(A)
        self._stack = np.zeros(source.shape)
        bands = (np.s_[..., k : k + BAND, k:] for k in range(0, source.shape[-1], BAND))
        self._bands = [(source[band], source.swapaxes(-1, -2)[band], self._stack[band]) for band in bands]
        self._matrices = [matrix.T for matrix in self._stack.reshape(-1, *self._stack.shape[-2:])]  # as LAPACK has them

    def factorise(self) -> None:
        for upper, lower, band in self._bands:
            np.add(upper, lower, out=band)
        for matrix in self._matrices:
            if lapack.dpotrf(matrix, _LOWER, not _CLEAN, _IN_PLACE)[1]:
                matrix.fill(np.nan)

    def logdet(self, result: np.ndarray) -> list[Call]:
        diagonals = self._stack.diagonal(0, -2, -1)
        return [lambda: np.copyto(lanes_first(result), np.log(diagonals**2 / 2).sum(axis=-1))]

    def solve(self, B: np.ndarray, result: np.ndarray) -> list[Call]:
        given, wanted = (lanes_first(x).swapaxes(-1, -2) for x in (B, result))
        X: Any = np.zeros(given.shape)
        calls: list[Call] = [partial(np.copyto, X, given)]
        for L, columns in zip(self._matrices, X.reshape(-1, *X.shape[-2:]), strict=True):
            if len(columns) > 1:
                calls.append(partial(lapack.dpotrs, L, columns.T, _LOWER, _IN_PLACE))
            else:  # LAPACK would repack the factor even for a single column
                stride, offset, unit_diagonal = 1, 0, False
                for transposed in (False, True):
                    options = stride, offset, _LOWER, transposed, unit_diagonal, _IN_PLACE
                    calls.append(partial(blas.dtrsv, L, columns[0], *options))
        return [*calls, partial(np.multiply, X, 2, out=wanted)]


# SOLVE and LOGDET go by `Factors`.
ROUTINES: dict[Op, Any] = {
    Op.CONCAT: lambda axis, *xs: np.concatenate(xs, axis),
    Op.TABLE: lambda *xs: np.stack(xs),
    Op.IOTA: lambda n: np.arange(n)[:, None],
    Op.TAKE: _take,
    Op.PUT: _put,
    Op.ACCUMULATE: lambda op, x: _UFUNCS[op].accumulate(x, axis=-2),
    Op.SORT: lambda x: np.sort(x, axis=-2),
    Op.ORDER: lambda x: _unless_nan(x, np.argsort(x, axis=-2, kind="stable")),
    Op.ARGMAX: lambda x: _unless_nan(x, np.argmax(x, axis=-2, keepdims=True))[..., 0, :],
    Op.MATMUL: _matmul,
    Op.CHOLESKY: _by_matrix(_cholesky),
    Op.TRIANGULAR_SOLVE: _by_matrix(_triangular_solve, fixed=2),
    Op.ELIMINATE: _by_matrix(_eliminate),
    Op.LU: _by_matrix(_lu),
    Op.EIGENBASIS: _by_matrix(_eigenbasis),
}
