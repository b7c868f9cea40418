"""Exponential aggregation under the log loss."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import at_outcome, bayes
from regretcheck.bounds import EachRound, Integers, Play, Setting, Simplex, Size

from .aggregation_regret import Aggregating, aggregation_regret, aggregator
from .sources import ZHANG


def log_loss(eta: Array) -> Callable[[Array, Array], Array]:
    return lambda p, y: -jnp.log(at_outcome(p, y))


LOG_LOSS = Setting(
    Aggregating(log_loss, Simplex("K")),
    K=Size(2),
    f=EachRound(Simplex(("N", "K"), positive=True)),
    y=EachRound(Integers(0, "K - 1")),
)

aggregation_logloss = aggregation_regret.replace(
    "total_loss == -log_Z/eta",
    setting=LOG_LOSS,
    learner=aggregator(log_loss),
    where={"eta": 1, "p_bayes": Play(sees="f", learns="y", learner=bayes)},
    steps={"aggregation-is-bayes": "p == p_bayes"},
    id="aggregation-logloss",
    title="At eta = 1 aggregation is Bayesian averaging, and its bound is an identity",
    source=f"{ZHANG}, slide example 17",
)

aggregation_is_bayes = aggregation_logloss.step("aggregation-is-bayes")

aggregation_logloss_large_step = aggregation_regret.replace(
    setting=LOG_LOSS,
    learner=aggregator(log_loss),
    where={"eta": 2},
    id="aggregation-logloss-large-step",
    title="The aggregation bound for the log loss at eta = 2",
    expected="refuted",
    repair="aggregation-logloss",
)
