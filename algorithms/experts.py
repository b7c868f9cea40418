"""Learners that weigh a finite class of experts or models."""

from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from .learner import Learner


def exponential_weights(N: int, eta: Any) -> Learner:
    """w_t is proportional to exp(-eta L_{t-1}), where L holds the experts' cumulative losses."""
    return Learner(
        init=lambda: jnp.zeros(N),
        predict=lambda L: jax.nn.softmax(-eta * L),
        update=lambda L, z: L + z,
    )


def bayes(prior: Array) -> Learner:
    """Posterior averaging. It sees each model's law, a row of `laws`, and then the outcome's index y."""

    def update(log_weight: Array, laws: Array, y: Array) -> Array:
        return log_weight + jnp.log(laws[:, y.astype(int)])

    return Learner(
        init=lambda: jnp.log(prior),
        predict=lambda log_weight, laws: jax.nn.softmax(log_weight) @ laws,
        update=update,
    )
