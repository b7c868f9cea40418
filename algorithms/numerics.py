"""Conventions of the papers that plain `jax.numpy` lacks."""

from collections.abc import Callable
from pathlib import Path

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from . import primitives


def divide(a: ArrayLike, b: ArrayLike) -> Array:
    """a / b with the convention 0/0 = 0."""
    return jnp.where(jnp.logical_and(jnp.equal(a, 0), jnp.equal(b, 0)), 0.0, jnp.divide(a, b))


def logdet(A: Array) -> Array:
    """ln det A, for positive definite A."""
    return primitives.logdet.bind(_matrices(A))


def solve(A: Array, b: Array) -> Array:
    """A^-1 b, for positive definite A."""
    A, b = _matrices(A, b), jnp.asarray(b)
    if A.ndim > 2:  # a batch, as in cho_solve
        return jnp.vectorize(solve, signature="(d,d),(d)->(d)" if b.ndim < A.ndim else "(d,d),(d,k)->(d,k)")(A, b)
    if b.ndim not in (1, 2) or b.shape[0] != A.shape[0]:
        raise ValueError(f"solve needs a vector or a matrix with {A.shape[0]} rows, not the shape {b.shape}")
    return primitives.solve.bind(A, b.astype(A.dtype).reshape(b.shape[0], -1)).reshape(b.shape)


def _matrices(A: ArrayLike, *others: ArrayLike) -> Array:
    """A in the type of float that all of them fit."""
    A = jnp.asarray(A)
    if A.ndim < 2 or A.shape[-1] != A.shape[-2]:
        raise ValueError(f"a square matrix is needed, not the shape {A.shape}")
    return A.astype(jnp.result_type(A, *map(jnp.asarray, others), 1.0))


def approximately(x: Array) -> Array:
    """Some number near x. Only for guesses and for choices on which the true result does not depend."""
    return primitives.midpoint.bind(jnp.asarray(x))


def enclose(guess: Array, error: Callable[[Array], Array]) -> Array:
    """The true solution of an inner problem, from a guess and a proved bound on any guess's error.

    `error(x)` must be at least the distance of each entry of x from the solution. The certifier
    trusts that bound and nothing about the way the guess was made. It says nothing of the solution's
    derivative, so a claim that takes one is undecided.
    """
    x = approximately(jnp.asarray(guess) * 1.0)
    radius = jnp.broadcast_to(error(x), x.shape).astype(x.dtype)
    return primitives.widen.bind(x, radius, bound=_author(error))


def _author(error: Callable[[Array], Array]) -> str:
    """Who vouches for an error bound, for the report."""
    module, code = getattr(error, "__module__", None) or "", getattr(error, "__code__", None)
    if module.startswith(f"{__package__}."):
        return f"the error bounds of {module}"
    place = f" in {Path(code.co_filename).name}, line {code.co_firstlineno}" if code else ""
    return f"the error bound given to enclose{place}"
