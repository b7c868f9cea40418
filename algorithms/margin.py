"""Linear learners that move only after a loss. Each starts at 0, sees x_t, scores it <w, x_t>, and learns y_t."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .numerics import divide


def _linear(d: int, step: Callable[[Array, Array, Array], Array]) -> Learner:
    """w_{t+1} = w_t + step(score, x_t, y_t) x_t."""
    return Learner(
        init=lambda: jnp.zeros(d), predict=lambda w, x: w @ x, update=lambda w, x, y: w + step(w @ x, x, y) * x
    )


def perceptron(d: int) -> Learner:
    """Add y x when y <w, x> <= 0. The labels are -1 and 1."""
    return _linear(d, lambda p, x, y: jnp.where(y * p <= 0, y, 0))


def passive_aggressive(d: int) -> Learner:
    """The least move after which y <w, x> >= 1. The labels are -1 and 1, and x is not 0."""
    return _linear(d, lambda p, x, y: y * jnp.maximum(0, 1 - y * p) / (x @ x))


def passive_aggressive_regression(d: int, eps: Any) -> Learner:
    """The least move after which |y - <w, x>| <= eps."""
    return _linear(d, lambda p, x, y: divide(jnp.maximum(0, y - p - eps) - jnp.maximum(0, p - y - eps), x @ x))
