"""Online ridge regression. It sees the features x_t, predicts, and then learns y_t."""

from dataclasses import replace
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from .information import MultivariateNormal, Normal
from .learner import Learner
from .numerics import solve


class RidgeState(NamedTuple):
    L: Array  # L_0 + sum x x'
    s: Array  # sum y x


def ridge(L0: Array) -> Learner:
    """m_t = x_t' L_{t-1}^-1 s_{t-1}, for any positive definite L_0."""
    return Learner(
        init=lambda: RidgeState(L0, jnp.zeros(jnp.shape(L0)[0])),
        predict=lambda state, x: x @ solve(state.L, state.s),
        update=lambda state, x, y: RidgeState(state.L + jnp.outer(x, x), state.s + y * x),
    )


def clipped_ridge(L0: Array, M: Any) -> Learner:
    """Ridge with its prediction clipped to [0, M]. The fit is unchanged."""
    plain = ridge(L0)
    return replace(plain, predict=lambda state, x: jnp.clip(plain.predict(state, x), 0, M))


def ridge_posterior(state: RidgeState, s: Any) -> MultivariateNormal:
    """The law of w given the rounds so far, for y ~ N(w'x, s^2) and the prior N(0, s^2 L_0^-1)."""
    return MultivariateNormal(solve(state.L, state.s), s**2 * solve(state.L, jnp.eye(state.L.shape[0])))


def bayesian_ridge(L0: Array, s: Any) -> Learner:
    """Ridge that predicts the law of y_t under that posterior: N(m_t, s^2 (1 + x_t' L_{t-1}^-1 x_t))."""
    plain = ridge(L0)
    return replace(plain, predict=lambda state, x: Normal(plain.predict(state, x), s**2 * (1 + x @ solve(state.L, x))))
