"""Gaussian elimination on a matrix of balls, block by block, with no exchange of rows."""

import numpy as np
from flint import arb, arb_mat

SIDE = 10  # of a block. Larger ones leave more to Python, and smaller ones make more calls of FLINT


def as_array(A: arb_mat) -> np.ndarray:
    return np.fromiter(A.entries(), object, A.nrows() * A.ncols()).reshape(A.nrows(), A.ncols())


def as_matrix(A: np.ndarray) -> arb_mat:
    return arb_mat(*A.shape, A.ravel().tolist())


def _eliminated(A: np.ndarray) -> np.ndarray:
    """L below the diagonal and U, in one array. After a pivot that may be 0, no ball is finite."""
    A = A.copy()
    for k in range(min(A.shape)):
        A[k + 1 :, k] /= A[k, k]
        A[k + 1 :, k + 1 :] -= A[k + 1 :, k : k + 1] * A[k : k + 1, k + 1 :]
    return A


class Factors:
    """`S[i][j]` is what is left of block (i, j) when elimination reaches it.

    `pivots` ends with the first that is not certainly positive, if the matrix is symmetric, or else that may be 0.
    """

    def __init__(self, A: arb_mat, *, symmetric: bool) -> None:
        whole, self.n = as_array(A), A.nrows()
        self.spans = [slice(k, k + SIDE) for k in range(0, self.n, SIDE)]
        S: list[list[arb_mat]] = [
            [as_matrix(whole[i, j]) if j.start >= i.start or not symmetric else None for j in self.spans]
            for i in self.spans
        ]
        self.S = S
        self.pivots: list[arb] = []
        self.inverses: list[arb_mat] = []
        self.complete = False
        for k in range(len(S)):
            for pivot in _eliminated(as_array(S[k][k])).diagonal():
                self.pivots.append(pivot)
                if not (pivot > 0 or (pivot < 0 and not symmetric)):
                    return
            self.inverses.append(S[k][k].solve(_identity(S[k][k].nrows()), nonstop=True, algorithm="lu"))
            later = range(k + 1, len(S))
            for i in later:
                S[i][k] = S[k][i].transpose() if symmetric else S[i][k]
                multiplier = S[i][k] * self.inverses[k]
                for j in range(i, len(S)) if symmetric else later:
                    S[i][j] -= multiplier * S[k][j]
        self.complete = True

    def solve(self, B: np.ndarray) -> np.ndarray:
        S, X = self.S, [as_matrix(B[span]) for span in self.spans]
        for k in range(len(S)):
            X[k] = self.inverses[k] * X[k]
            for i in range(k + 1, len(S)):
                X[i] -= S[i][k] * X[k]
        for k in reversed(range(len(S))):
            for j in range(k + 1, len(S)):
                X[k] -= self.inverses[k] * (S[k][j] * X[j])
        return np.concatenate([as_array(x) for x in X])

    def table(self) -> np.ndarray:
        """L below the diagonal and U, in one array."""
        table = np.empty((self.n, self.n), dtype=object)
        for k, span in enumerate(self.spans):
            table[span.start :, span] = _eliminated(np.vstack([as_array(row[k]) for row in self.S[k:]]))
            table[span, span.start :] = _eliminated(np.hstack([as_array(block) for block in self.S[k][k:]]))
        return table


def _identity(n: int) -> arb_mat:
    return as_matrix(np.eye(n, dtype=int))
