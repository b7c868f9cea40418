"""Bayesian averaging against any one model k."""

import jax.numpy as jnp

from regretcheck.bounds import Integers, Simplex

from .bayes_mixture import bayes_mixture
from .gibbs_variational import gibbs_minimum
from .sources import ZHANG

# A model of no prior mass has an infinite penalty.
ONE_MODEL = {"k": Integers(0, "N - 1"), "U_k": lambda U, k: U[k], "penalty": lambda prior, k: -jnp.log(prior[k])}

bayes_point_mass = gibbs_minimum.replace(
    "dot(q, U) + KL == U_k + penalty",
    where=ONE_MODEL | {"prior": Simplex("N", positive=True), "q": lambda k, N: jnp.where(jnp.arange(N) == k, 1.0, 0.0)},
    id="bayes-point-mass",
    title="Gibbs' objective at a point mass",
    source=f"{ZHANG}, proof of Corollary 15.4",
)

bayes_discrete = bayes_mixture.replace(
    "total_loss - U_k <= penalty",
    where=ONE_MODEL,
    steps=bayes_mixture.steps | {"bayes-point-mass": bayes_point_mass},
    id="bayes-discrete",
    title="Regret of Bayesian averaging is at most ln(1/prior) of the comparator",
    source=f"{ZHANG}, Corollary 15.4",
)
