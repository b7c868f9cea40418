"""Eigenvalues and functions of symmetric matrices, enclosed at repeated and zero eigenvalues too.

Jacobi's method gives A = Q (diag(values) + E) Q'. Q is exactly orthogonal, whatever angles are picked, and
each result is widened by what E can change. So convergence decides only how sharp a result is.
"""

import math
from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from .numerics import approximately, enclose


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


def _rotation(a: Array, b: Array, off: Array) -> tuple[Array, Array]:
    """A unit vector near the eigenvector of the smaller eigenvalue of [[a, off], [off, b]]."""
    half, off = approximately((b - a) / 2), approximately(off)
    size = jnp.maximum(jnp.abs(half), jnp.abs(off))
    unit = jnp.where(size == 0, 1, size)  # squares of the unscaled numbers could underflow
    h, o = jnp.where(size == 0, 1, half / unit), off / unit
    tangent = approximately(o / (jnp.abs(h) + jnp.sqrt(h * h + o * o)))
    c = 1 / jnp.sqrt(1 + tangent**2)
    return jnp.where(half >= 0, c, tangent * c), jnp.where(half >= 0, -tangent * c, -c)


def diagonalise(A: Array) -> Diagonalised:
    """Jacobi's method on the symmetric part of A.

    Each rotation also orders its two diagonal entries, which keeps convergence quadratic at repeated eigenvalues.
    """
    d = len(A)
    pairs = list(combinations(range(d), 2))

    def sweep(_: Any, carried: tuple[Array, Array]) -> tuple[Array, Array]:
        B, Q = carried
        for p, q in pairs:
            c, s = _rotation(B[p, p], B[q, q], B[p, q])

            def turned(M: Array, p: int = p, q: int = q, c: Array = c, s: Array = s) -> Array:
                return M.at[:, p].set(c * M[:, p] + s * M[:, q]).at[:, q].set(c * M[:, q] - s * M[:, p])

            B, Q = turned(turned(B).T), turned(Q)
            B = jnp.where(jnp.tri(d, dtype=bool), B, B.T)  # one triangle is enough to compute
        return B, Q

    # One rotation is exact in two dimensions. In more, these sweeps give about 300 digits.
    sweeps = 1 if d <= 2 else math.ceil(2 + 3 * math.log2(d))
    B, Q = jax.lax.fori_loop(0, sweeps, sweep, ((A + A.T) / 2, jnp.eye(d)))
    values = approximately(jnp.diagonal(B))
    return Diagonalised(values, Q, jnp.linalg.norm(B - jnp.diag(values)))


def eigh(A: Array) -> tuple[Array, Array]:
    """The eigenvalues in ascending order, and unit eigenvectors as columns, each with one of its two signs.

    The eigenvalues are always sharp (Weyl). An eigenvector is sharp only if its eigenvalue is simple (Davis and
    Kahan), so prefer `matrix_function` and `sqrtm` to building f(A) from them.
    """
    values, Q, error = diagonalise(A)
    rank = jnp.arange(len(A))
    apart = jnp.sign(rank[:, None] - rank) * (values[:, None] - values)
    gap = jnp.where(rank[:, None] == rank, 1 + jnp.abs(values).max(), apart).min(axis=1)
    anything = jnp.where((error == 0) & (gap == 0), 0, 2)
    return widened(jnp.sort(values), error), widened(Q, jnp.where(gap > 0, 3 * error / gap, anything))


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
    anywhere = jnp.sqrt(len(A) * parts.error)
    radius = jnp.where(least > 0, jnp.minimum(anywhere, parts.error / jnp.sqrt(least)), anywhere)
    return widened(parts.apply(lambda x: jnp.sqrt(jnp.maximum(x, 0))), radius)
