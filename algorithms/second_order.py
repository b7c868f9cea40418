"""Learners that keep a full matrix of what they have seen."""

from dataclasses import replace
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .numerics import solve
from .regression import ridge
from .sets import Ball, ConvexSet
from .spectral import diagonalise, sqrtm, widened


def project_in_norm(domain: ConvexSet, v: Array, A: Array) -> Array:
    """The point w of a ball or an interval that minimises (w - v)' A (w - v), for positive definite A."""
    if len(v) == 1:
        return domain.project(v)
    if not isinstance(domain, Ball):
        raise NotImplementedError(f"the projection in a matrix norm is on a Ball, not a {type(domain).__name__}")
    values, Q, error = diagonalise(A)
    w = Q @ domain.project(Q.T @ v, weights=values)
    # Changing the matrix by E moves the projection by at most |E (w - v)| over the least eigenvalue.
    return widened(w, error * jnp.linalg.norm(w - v) / jnp.maximum(values.min() - error, 0))


class MatrixState(NamedTuple):
    w: Array
    A: Array  # A_0 + sum g g'


def online_newton_step(domain: ConvexSet, start: Array, gamma: Any, eps: Any) -> Learner:
    """With A_t = eps I + sum g g', project w - A_t^-1 g_t / gamma in the norm of A_t."""

    def update(state: MatrixState, g: Array) -> MatrixState:
        A = state.A + jnp.outer(g, g)
        return MatrixState(project_in_norm(domain, state.w - solve(A, g) / gamma, A), A)

    return Learner(
        init=lambda: MatrixState(start, eps * jnp.eye(jnp.size(start))), predict=lambda state: state.w, update=update
    )


def adagrad_full(domain: ConvexSet, start: Array, eta: Any, delta: Any) -> Learner:
    """With H_t = delta I + (sum g g')^(1/2), project w - eta H_t^-1 g_t in the norm of H_t."""
    d = jnp.size(start)

    def update(state: MatrixState, g: Array) -> MatrixState:
        A = state.A + jnp.outer(g, g)
        H = delta * jnp.eye(d) + sqrtm(A)
        return MatrixState(project_in_norm(domain, state.w - eta * solve(H, g), H), A)

    return Learner(init=lambda: MatrixState(start, jnp.zeros((d, d))), predict=lambda state: state.w, update=update)


def vovk_azoury_warmuth(L0: Array) -> Learner:
    """Ridge regression whose matrix already holds the features on which it predicts."""
    return replace(ridge(L0), predict=lambda state, x: x @ solve(state.L + jnp.outer(x, x), state.s))
