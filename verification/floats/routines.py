"""The operations on whole arrays that NumPy and LAPACK carry out. Every array has the lanes as its last axis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import blas, lapack

from regretcheck.verification.graph.ops import Op

from .instructions import LANES

Routine = Callable[..., Any]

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


def factorise(A: np.ndarray, factors: np.ndarray) -> None:
    """Cholesky's factors of symmetric matrices, with the lanes first, or NaN. SOLVE and LOGDET take these for A."""
    np.copyto(factors, lanes_first(A))
    for matrix in factors.reshape(-1, *factors.shape[-2:]):
        if lapack.dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)[1]:
            matrix.fill(np.nan)


def _solve(factors: np.ndarray, B: np.ndarray) -> np.ndarray:
    return _on_each(lambda factor, b: lapack.dpotrs(factor.T, b, lower=True)[0], factors, lanes_first(B))


ROUTINES: dict[Op, Routine] = {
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
    Op.SOLVE: _solve,
    Op.LOGDET: lambda factors: np.moveaxis(2 * np.log(factors.diagonal(0, -2, -1)).sum(axis=-1), 0, -1),
}
