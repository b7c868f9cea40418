"""Learners that see the forecasts f of N experts, predict, and pay the square loss on the outcome y."""

from dataclasses import replace
from typing import Any

import jax.numpy as jnp
from jax import Array

from .experts import aggregation
from .information import log_sum_exp
from .learner import Learner


def weighted_average(N: int, eta: Any) -> Learner:
    """The mean of the forecasts under weights proportional to exp(-eta L_{t-1})."""
    return aggregation(jnp.ones(N) / N, eta, lambda f, y: (f - y) ** 2)


def aggregating_algorithm(N: int, eta: Any) -> Learner:
    """Vovk's rule for outcomes in [0, 1]: 1/2 + (q(0) - q(1))/2, where q(y) is the mix loss on the outcome y."""

    def predict(L: Array, f: Array) -> Array:
        # The weights' normaliser cancels in the difference.
        q0, q1 = (-log_sum_exp(-eta * (L + (f - y) ** 2)) / eta for y in (0, 1))
        return 1 / 2 + (q0 - q1) / 2

    return replace(weighted_average(N, eta), predict=predict)
