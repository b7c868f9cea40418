"""Learners that draw one arm and see only its loss, and their exact expected loss."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array

from .learner import Learner, as_state
from .numerics import enclose

MAX_HISTORIES = 100_000
NEGLIGIBLE = 2.0**-400


def exp3(K: int, eta: Any | Callable[[Array], Any]) -> Learner:
    """Play p_t, proportional to exp(-eta_t Lhat); learn the drawn arm and its loss, and add loss / p_t(arm) to Lhat.

    There is no forced exploration. The step `eta` is a number or a function of t.
    """

    def predict(estimates: Array, t: Array) -> Array:
        return jax.nn.softmax(-(eta(t) if callable(eta) else eta) * estimates)

    def update(estimates: Array, arm: Array, loss: Array, t: Array) -> Array:
        return jnp.where(jnp.arange(K) == arm, estimates + loss / predict(estimates, t), estimates)

    return Learner(init=lambda: jnp.zeros(K), predict=predict, update=update)


def expected_loss(learner: Learner, losses: Array) -> Array:
    """A bandit learner's expected total loss on a fixed table of rounds by arms, summed over every history of draws."""
    T, K = losses.shape
    if K**T > MAX_HISTORIES:
        raise ValueError(f"{K} arms over {T} rounds make {K}^{T} histories, past the limit of {MAX_HISTORIES}")
    states = jax.tree.map(lambda x: x[None], as_state(learner.init()))
    chance, total = jnp.ones((1, 1)), jnp.zeros(())
    for t, row in enumerate(losses, 1):
        p = jax.vmap(learner.play, (None, 0))(t, states)
        # After very unlikely draws, importance weights grow as towers of exponentials that no arithmetic
        # holds. There it is enough to know that a probability lies in [0, 1].
        chance = chance * jnp.where(chance < NEGLIGIBLE, enclose(jnp.full(K, 1 / K), lambda _: jnp.ones(())), p)
        total += chance.sum(axis=0) @ row
        after_each_arm = jax.vmap(learner.learn, (None, None, 0, 0))
        states = jax.vmap(after_each_arm, (None, 0, None, None))(t, states, jnp.arange(K), row)
        states, chance = jax.tree.map(lambda x: x.reshape(-1, *x.shape[2:]), states), chance.reshape(-1, 1)
    return total
