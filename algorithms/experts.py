"""Learners that weigh a finite class of experts or models. A prior may give some of them no mass."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from .information import Normal, NormalMixture, log_sum_exp
from .learner import Learner


def exponential_weights(N: int, eta: Any) -> Learner:
    """w_t is proportional to exp(-eta L_{t-1}), where L holds the experts' cumulative losses."""
    return Learner(
        init=lambda: jnp.zeros(N),
        predict=lambda L: jax.nn.softmax(-eta * L),
        update=lambda L, z: L + z,
    )


def aggregation(prior: Array, eta: Any, loss: Callable[[Array, Array], Array]) -> Learner:
    """The mean of the experts' forecasts under prior * exp(-eta C), where C sums `loss(forecast, y)`.

    It sees the forecasts, one row for each expert, and then learns y.
    """
    return Learner(
        init=lambda: jnp.zeros(jnp.shape(prior)),
        predict=lambda C, forecasts: jnp.tensordot(jax.nn.softmax(jnp.log(prior) - eta * C), forecasts, 1),
        update=lambda C, forecasts, y: C + jax.vmap(loss, (0, None))(forecasts, y),
    )


def at_outcome(laws: Array, y: Array) -> Array:
    """laws[..., y], also for an index that is held as a float."""
    return jnp.where(jnp.arange(laws.shape[-1]) == y, laws, 0).sum(-1)


def bayes(prior: Array) -> Learner:
    """Posterior averaging. It sees each model's law, a row of `laws`, and then the outcome's index y."""
    return Learner(
        init=lambda: jnp.log(prior),
        predict=lambda log_weight, laws: jax.nn.softmax(log_weight) @ laws,
        update=lambda log_weight, laws, y: log_weight + jnp.log(at_outcome(laws, y)),
    )


def softmax_bayes(prior: Array) -> Learner:
    """`bayes` for models that give scores: a model's law is the softmax of its row."""
    return Learner(
        init=lambda: jnp.log(prior),
        predict=lambda log_weight, scores: jax.nn.softmax(log_weight) @ jax.nn.softmax(scores),
        update=lambda log_weight, scores, y: log_weight + at_outcome(jax.nn.log_softmax(scores), y),
    )


def gaussian_bayes(prior: Array, s: Any) -> Learner:
    """Posterior averaging of the laws N(f_i, s^2). It sees the means f and predicts a `NormalMixture`.

    With an `s` for each model, the noise level is unknown too, and is learnt with the mean.
    """
    return Learner(
        init=lambda: jnp.log(prior),
        predict=lambda log_weight, f: NormalMixture(log_weight - log_sum_exp(log_weight), Normal(f, s**2)),
        update=lambda log_weight, f, y: log_weight + Normal(f, s**2).log_density(y),
    )
