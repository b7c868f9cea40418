"""Learners that bet: on bits, on coins and on assets."""

import math
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from .learner import Learner

MAX_TERMS = 100_000


def krichevsky_trofimov() -> Learner:
    """The probability of a one in round t is (ones so far + 1/2) / t."""
    return Learner(init=lambda: 0, predict=lambda ones, t: (ones + 1 / 2) / t, update=lambda ones, y: ones + y)


class BettorState(NamedTuple):
    W: Array  # the wealth
    S: Array  # the sum of the coins


def kt_bettor(eps: Any) -> Learner:
    """From the wealth eps, bet x_t = W_{t-1} S_{t-1} / t on the coin c_t, and win c_t x_t."""
    return Learner(
        init=lambda: BettorState(jnp.asarray(eps, float), jnp.zeros(())),
        predict=lambda state, t: state.W * state.S / t,
        update=lambda state, c, t: BettorState(state.W * (1 + c * state.S / t), state.S + c),
    )


def eg_portfolio(N: int, eta: Any) -> Learner:
    """Exponentiated gradient on the loss -ln <w, x> of the price relatives x."""
    return Learner(
        init=lambda: jnp.zeros(N),
        predict=jax.nn.softmax,
        update=lambda theta, x: theta + eta * x / (jax.nn.softmax(theta) @ x),
    )


def universal_portfolio(N: int, T: int, prior: Any = 1) -> Learner:
    """The mean of b under Dirichlet(prior, ..., prior) reweighted by b's wealth, for up to T rounds.

    The integral is exact. The wealth is a polynomial in b, so the reweighted law is a mixture of the laws
    Dirichlet(prior + n), over the counts n that sum to t - 1. The state holds the mixture's weights.
    """
    if (terms := math.comb(T + N - 2, N - 1)) > MAX_TERMS:
        raise ValueError(f"{N} assets over {T} rounds make {terms} terms, past the limit of {MAX_TERMS}")
    # A term is named by the counts of all assets but the last, whose count follows from t.
    picks = combinations_with_replacement(range(N), T - 1)
    counts = np.array([np.bincount(np.array(pick, dtype=int), minlength=N)[:-1] for pick in picks])
    place = {tuple(n): k for k, n in enumerate(counts)}
    # The term that one more count of each asset turns into this one. Past the end stands a row of zeros.
    source = np.array([[place.get(tuple(n - e), terms) for e in np.eye(N, N - 1, dtype=int)] for n in counts])

    def means(weights: Array, t: Array) -> Array:
        n = jnp.column_stack([counts, t - 1 - counts.sum(axis=1)])
        return weights[:, None] * (prior + n) / (N * prior + t - 1)

    def update(weights: Array, x: Array, t: Array) -> Array:
        grown = means(weights, t) * x
        return jnp.pad(grown, ((0, 1), (0, 0)))[source, np.arange(N)].sum(axis=1) / grown.sum()

    return Learner(
        init=lambda: jnp.asarray(counts.sum(axis=1) == 0, float),
        predict=lambda weights, t: means(weights, t).sum(axis=0),
        update=update,
    )
