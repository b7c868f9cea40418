"""Eigenvalues and functions of symmetric matrices, enclosed at repeated and zero eigenvalues too.

Any orthogonal Q gives A = Q (diag(values) + E) Q', and each result is widened by what E can change. So how near Q
comes to the eigenvectors decides only how sharp a result is.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from . import primitives
from .numerics import approximately, enclose

NEGLIGIBLE = 1e-15  # of the largest singular value. One below it may be 0, and is not divided by


class Diagonalised(NamedTuple):
    """A is within `error` of Q diag(values) Q' in the Frobenius norm. The values ascend, up to that error."""

    values: Array
    Q: Array
    error: Array

    def apply(self, f: Callable[[Array], Array]) -> Array:
        return (self.Q * f(self.values)) @ self.Q.T


def widened(x: Array, radius: Array) -> Array:
    """The true value of something that is proved to lie within `radius` of x in each entry."""
    return enclose(x, lambda near: jnp.abs(near - x) + radius)


def diagonalise(A: Array) -> Diagonalised:
    """Of the symmetric part of A."""
    A = jnp.asarray(A + A.T) / 2
    Q = primitives.eigenbasis.bind(A)
    B = Q.T @ A @ Q
    values = approximately(jnp.diagonal(B))
    return Diagonalised(values, Q, jnp.linalg.norm(B - jnp.eye(A.shape[0]) * values))


def eigh(A: Array) -> tuple[Array, Array]:
    """The eigenvalues in ascending order, and unit eigenvectors as columns, each with one of its two signs.

    The eigenvalues are always sharp (Weyl). An eigenvector is sharp only if its eigenvalue is simple (Davis and
    Kahan), so prefer `matrix_function` and `sqrtm` to building f(A) from them.
    """
    values, Q, error = diagonalise(A)
    rank = jnp.arange(A.shape[0])
    apart = jnp.sign(rank[:, None] - rank) * (values[:, None] - values)
    gap = jnp.where(rank[:, None] == rank, 1 + jnp.abs(values).max(), apart).min(axis=1)
    anything = jnp.where((error == 0) & (gap == 0), 0, 2)
    return widened(jnp.sort(values), error), widened(Q, jnp.where(gap > 0, 3 * error / gap, anything))


def singular_values(A: Array) -> Array:
    """In descending order. Their squares are the eigenvalues of A'A, so Weyl's bound holds for those."""
    A = A if A.shape[0] >= A.shape[1] else A.T
    W = A @ primitives.eigenbasis.bind(A.T @ A)
    gram = W.T @ W
    # The lengths of W's columns, unlike roots of eigenvalues, are accurate in floats when they are small.
    lengths = approximately(jnp.linalg.norm(W, axis=0))
    error = jnp.linalg.norm(gram - jnp.eye(A.shape[1]) * lengths**2)
    s = -jnp.sort(-lengths)
    radius = jnp.where(s > 0, jnp.minimum(jnp.sqrt(error), error / s), jnp.sqrt(error))
    return jnp.maximum(widened(s, radius), 0)


def svd(A: Array, *, full_matrices: bool = False) -> tuple[Array, Array, Array]:
    """U, s and V' with A = U diag(s) V'. A column of U is sharp only if its singular value is not negligible."""
    m, n = A.shape
    if not m >= n:
        V, s, Ut = svd(A.T, full_matrices=full_matrices)
        return Ut.T, s, V.T
    s, V = singular_values(A), eigh(-A.T @ A)[1]
    unit_vectors = widened(primitives.eigenbasis.bind(-A @ A.T), jnp.array(2.0))
    positive = approximately(s) > NEGLIGIBLE * approximately(s[0])
    U = jnp.where(positive, A @ V / jnp.where(positive, s, 1), unit_vectors[:, :n])
    return jnp.hstack([U, unit_vectors[:, n:]]) if full_matrices else U, s, V.T


def matrix_function(f: Callable[[Array], Array], A: Array, lipschitz: Any) -> Array:
    """f(A), for a function with this Lipschitz constant on the real line. It has the same on matrices."""
    parts = diagonalise(A)
    return widened(parts.apply(f), lipschitz * parts.error)


def sqrtm(A: Array) -> Array:
    """The positive semidefinite square root. A negative eigenvalue counts as 0.

    For eigenpairs (a_i, u_i) of A and (b_j, v_j) of B, |f(A) - f(B)|^2 is the sum of <u_i, v_j>^2 (f(a_i) - f(b_j))^2.
    Here that last square is at most |a_i - b_j|, and at most (a_i - b_j)^2 / b_j if b_j > 0.
    """
    parts = diagonalise(A)
    least = parts.values.min()
    anywhere = jnp.sqrt(A.shape[0] * parts.error)
    radius = jnp.where(least > 0, jnp.minimum(anywhere, parts.error / jnp.sqrt(least)), anywhere)
    return widened(parts.apply(lambda x: jnp.sqrt(jnp.maximum(x, 0))), radius)
