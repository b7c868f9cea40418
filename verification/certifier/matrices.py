"""Linear algebra on FLINT's matrices. Where a rule gives None, the operation's definition decides."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq

from regretcheck.verification.graph.ops import Op

from .arithmetic import UNDEFINED, Balls, Number
from .blocks import Block, Matrix, MatrixBlock, value_of
from .factors import Factors, as_array, as_matrix

FLOAT_BITS = 40  # that eigenvectors from LAPACK are taken to have right. Each refinement doubles them


def _settled(balls: Balls, array: Any) -> Number | Block:
    return value_of(np.frompyfunc(lambda x: balls.finite(arb(x)), 1, 1)(array))


def _ring(operation: Callable[[Matrix, Matrix], Matrix]) -> Callable[..., Block | None]:
    def rule(balls: Balls, A: Block, B: Block) -> Block | None:
        if A.matrix is None or B.matrix is None:
            return None
        pair = A.matrix, B.matrix
        return MatrixBlock(operation(*pair if type(A.matrix) is type(B.matrix) else map(arb_mat, pair)), balls)

    return rule


def _if_definite(rule: Callable[..., Any], undefined: Callable[..., Any]) -> Callable[..., Any]:
    def guarded(balls: Balls, A: Block, *rest: Block) -> Any:
        if (factors := A.symmetric_factors) is None or any(B.matrix is None for B in rest):
            return None
        if factors.complete:
            return _settled(balls, rule(factors, *(B.entries for B in rest)))
        return undefined(*rest) if factors.pivots[-1] <= 0 else None

    return guarded


def _eliminate(balls: Balls, A: Block) -> Block | None:
    if A.matrix is None or A.shape[0] != A.shape[1]:
        return None
    factors = Factors(arb_mat(A.matrix), symmetric=False)
    return _settled(balls, factors.table()) if factors.complete else None


def _cholesky(balls: Balls, A: Block) -> Block | None:
    lower = np.tri(A.shape[0], dtype=bool)
    if (factors := Block(np.where(lower, A.entries, A.entries.T)).symmetric_factors) is None:
        return None
    if not factors.complete:
        return Block(np.where(lower, np.array(UNDEFINED), fmpq(0))) if factors.pivots[-1] <= 0 else None
    U = factors.table()
    return _settled(balls, np.where(lower, U.T / [pivot.sqrt() for pivot in U.diagonal()], 0))


def _floats(A: Matrix) -> np.ndarray:
    return np.nan_to_num(as_array(arb_mat(A)).astype(float))


def _lu(balls: Balls, A: Block) -> Block | None:
    """Any order of the rows gives a true factorisation, so floats may choose it."""
    if A.matrix is None or A.shape[0] != A.shape[1]:
        return None
    from scipy.linalg import lapack  # slow to import, and seldom needed

    exchanges, order = lapack.dgetrf(_floats(A.matrix))[1].tolist(), list(range(A.shape[0]))
    for k, other in enumerate(exchanges):
        order[k], order[other] = order[other], order[k]
    if (table := _eliminate(balls, Block(A.entries[order]))) is None:
        return None
    return Block(np.column_stack([table.entries, list(map(fmpq, order)), list(map(fmpq, exchanges))]))


def _triangular_solve(balls: Balls, lower: bool, unit_diagonal: bool, A: Block, B: Block) -> Block | None:
    read = np.tri(A.shape[0], dtype=bool)
    triangle = np.where(read if lower else read.T, A.entries, fmpq(0))
    if unit_diagonal:
        np.fill_diagonal(triangle, fmpq(1))
    if (matrix := Block(triangle).matrix) is None or B.matrix is None:
        return None
    try:
        return MatrixBlock(arb_mat(matrix).solve(arb_mat(B.matrix), algorithm="lu"), balls)
    except ZeroDivisionError:
        return None


def _eigenbasis(balls: Balls, A: Block) -> Block | None:
    """The orthogonal matrix nearest to a guess X, within |X'X - I| of X, since |s - 1| <= |s^2 - 1| for s >= 0."""
    if A.matrix is None:
        return None
    middle, identity = arb_mat(A.matrix).mid(), as_matrix(np.eye(A.shape[0], dtype=int))
    X = as_matrix(np.linalg.eigh(_floats(middle)).eigenvectors)
    for _ in range(math.ceil(math.log2(balls.bits / FLOAT_BITS))):
        X = _refined(middle, X, identity)
    radius = arb(0, _norm(as_array(X.transpose() * X - identity)))
    return _settled(balls, as_array(X) + radius)


def _norm(A: np.ndarray) -> arb:
    """At least the Frobenius norm."""
    return arb(sum(x.abs_upper() ** 2 for x in A.flat)).sqrt().upper()


def _refined(A: arb_mat, X: arb_mat, identity: arb_mat) -> arb_mat:
    """A step of Ogita and Aishima's iteration (2018). It decides only how sharp later results are."""
    R, S = as_array((identity - X.transpose() * X).mid()), as_array((X.transpose() * A * X).mid())
    values = S.diagonal() / (1 - R.diagonal())
    gaps, too_near = values - values[:, None], 2 * (_norm(S - np.diag(values)) + _norm(S) * _norm(R))
    return (X + X * as_matrix(np.where(abs(gaps) > too_near, (S + values * R) / gaps, R / 2))).mid()


# A rule takes the arithmetic, what is fixed, and operands that have two axes each.
RULES: dict[Op, Callable[..., Any]] = {
    Op.ADD: _ring(operator.add),
    Op.SUB: _ring(operator.sub),
    Op.MATMUL: _ring(operator.mul),
    Op.SOLVE: _if_definite(Factors.solve, lambda B: Block(np.full(B.shape, UNDEFINED))),
    Op.LOGDET: _if_definite(lambda factors: sum(pivot.log() for pivot in factors.pivots), lambda: UNDEFINED),
    Op.CHOLESKY: _cholesky,
    Op.ELIMINATE: _eliminate,
    Op.LU: _lu,
    Op.TRIANGULAR_SOLVE: _triangular_solve,
    Op.EIGENBASIS: _eigenbasis,
}
