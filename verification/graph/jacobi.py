"""Jacobi's method in scalar operations.

Its result is a product of rotations, and so exactly orthogonal whatever angles are picked. How well it diagonalises
the matrix decides only how sharp later results are.
"""

import math
from itertools import combinations

import numpy as np

from .entrywise import each, select
from .nodes import Node
from .ops import Op


def sweeps(d: int) -> int:
    """One rotation is exact in two dimensions. In more, so many sweeps give about 300 digits."""
    return 1 if d <= 2 else math.ceil(2 + 3 * math.log2(d))


def eigenbasis(A: np.ndarray) -> np.ndarray:
    if A.ndim > 2:
        return np.stack([eigenbasis(matrix) for matrix in A])
    tape, d = A[0, 0].tape, len(A)
    B, Q = A.copy(), np.where(np.eye(d, dtype=bool), tape.one, tape.zero)
    for p, q in list(combinations(range(d), 2)) * sweeps(d):
        c, s = _rotation(B[p, p], B[q, q], B[p, q])
        for M in (Q, B, B.T):
            M[:, p], M[:, q] = c * M[:, p] + s * M[:, q], c * M[:, q] - s * M[:, p]
        B[q, p] = B[p, q]
    return Q


def _rotation(a: Node, b: Node, off: Node) -> tuple[Node, Node]:
    """A unit vector near the eigenvector of the smaller eigenvalue of [[a, off], [off, b]].

    So each rotation also orders its two diagonal entries, which keeps convergence quadratic at repeated eigenvalues.
    """
    half, off = each(Op.MID, (b - a) / 2), each(Op.MID, off)
    size = each(Op.MAX, abs(half), abs(off))
    flat = each(Op.EQ, size, 0)
    unit = select(flat, 1, size)  # squares of the unscaled numbers could underflow
    h, o = select(flat, 1, half / unit), off / unit
    tangent = each(Op.MID, o / (abs(h) + each(Op.SQRT, h * h + o * o)))
    c, ordered = 1 / each(Op.SQRT, 1 + tangent**2), each(Op.LE, 0, half)
    return select(ordered, c, tangent * c), select(ordered, -tangent * c, -c)
