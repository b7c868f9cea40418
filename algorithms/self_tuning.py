"""Learners that set their step from what they have seen, and have no parameter to tune."""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .numerics import divide
from .sets import ConvexSet


class NormState(NamedTuple):
    w: Array
    S: Array  # sum |g|^2


def adagrad_norm(domain: ConvexSet, start: Array, D: Any) -> Learner:
    """Projected gradient descent with eta_t = D / sqrt(2 sum |g|^2). It stays put while that sum is 0."""

    def update(state: NormState, g: Array) -> NormState:
        S = state.S + g @ g
        return NormState(domain.project(state.w - D * divide(g, jnp.sqrt(2 * S))), S)

    return Learner(init=lambda: NormState(start, jnp.zeros(())), predict=lambda state: state.w, update=update)


class AdaHedgeState(NamedTuple):
    L: Array  # the experts' cumulative losses
    Delta: Array  # the sum of the mixability gaps


def _masses(L: Array, Delta: Array) -> Array:
    """exp(-eta (L - min L)) at eta = ln N / Delta. At Delta = 0 that is 1 on the leaders and 0 elsewhere."""
    lead = L - L.min()
    return jnp.where(Delta > 0, jnp.exp(-jnp.log(L.shape[0]) / Delta * lead), lead == 0)


def mix_loss(L: Array, Delta: Array, z: Array) -> Array:
    """-ln <w, exp(-eta z)> / eta at AdaHedge's weights and step, or its limit where Delta = 0."""
    shrinkage = _masses(L + z, Delta).sum() / _masses(L, Delta).sum()
    return (L + z).min() - L.min() - Delta / jnp.log(L.shape[0]) * jnp.log(shrinkage)


def adahedge(N: int) -> Learner:
    """Exponential weights at eta_t = ln N / Delta_{t-1}, where Delta sums the loss less the mix loss."""

    def predict(state: AdaHedgeState) -> Array:
        return _masses(*state) / _masses(*state).sum()

    def update(state: AdaHedgeState, z: Array) -> AdaHedgeState:
        # By Jensen's inequality the gap is never negative. The maximum keeps it so in floats.
        gap = jnp.maximum(predict(state) @ z - mix_loss(*state, z), 0)
        return AdaHedgeState(state.L + z, state.Delta + gap)

    return Learner(init=lambda: AdaHedgeState(jnp.zeros(N), jnp.zeros(())), predict=predict, update=update)
