"""Follow the leader, on linear losses."""

import jax
import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .sets import ConvexSet


def follow_the_leader(domain: ConvexSet, start: Array) -> Learner:
    """Play a minimiser of <g_1 + ... + g_{t-1}, w> over a bounded set, and `start` while that sum is 0."""

    def predict(g_sum: Array) -> Array:
        # The gradient of the support function is the point that attains it; at a tie, the mean of such points.
        return jnp.where(jnp.all(g_sum == 0), start, jax.grad(domain.support)(-g_sum))

    return Learner(init=lambda: jnp.zeros(jnp.shape(start)), predict=predict, update=lambda g_sum, g: g_sum + g)
