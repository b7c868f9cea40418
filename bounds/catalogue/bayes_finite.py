"""Bayesian averaging over N models."""

import jax.numpy as jnp

from regretcheck.algorithms import bayes
from regretcheck.bounds import Claim, LogLoss

from .bayes_discrete import bayes_discrete
from .sources import ZHANG

bayes_finite = Claim(
    "regret <= log(N)",
    setting=LogLoss(),
    learner=bayes,
    where={"prior": lambda N: jnp.ones(N) / N},
    steps={"bayes-discrete": bayes_discrete},
    id="bayes-finite",
    title="Log-loss regret of Bayesian averaging with a uniform prior",
    source=f"{ZHANG}, example after Corollary 15.4",
)
