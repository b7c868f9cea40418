"""Conventions of the papers that plain `jax.numpy` lacks."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike


def divide(a: ArrayLike, b: ArrayLike) -> Array:
    """a / b with the convention 0/0 = 0."""
    return jnp.where(jnp.logical_and(jnp.equal(a, 0), jnp.equal(b, 0)), 0.0, jnp.divide(a, b))


def logdet(A: Array) -> Array:
    """ln det A, for positive definite A."""
    return 2 * jnp.log(jnp.diagonal(jnp.linalg.cholesky(A))).sum()


def solve(A: Array, b: Array) -> Array:
    """A^-1 b, for positive definite A."""
    return jax.scipy.linalg.cho_solve((jnp.linalg.cholesky(A), True), b)


# The certifier knows these two by name. In floats both return x.
@jax.jit
def regretcheck_midpoint(x: Array) -> Array:
    return x


@jax.jit
def regretcheck_widen(x: Array, radius: Array) -> Array:
    return x


def approximately(x: Array) -> Array:
    """Some number near x. Only for guesses and for choices on which the true result does not depend."""
    return regretcheck_midpoint(x)


def enclose(guess: Array, error: Callable[[Array], Array]) -> Array:
    """The true solution of an inner problem, from a guess and a proved bound on any guess's error.

    `error(x)` must be at least the distance of each entry of x from the solution. The certifier
    trusts that bound and nothing about the way the guess was made.
    """
    x = approximately(guess)
    return regretcheck_widen(x, jnp.broadcast_to(error(x), jnp.shape(x)))
