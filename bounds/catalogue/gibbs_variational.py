"""Gibbs' variational formula: q* = prior e^-U / Z minimises E_q U + KL(q, prior), and the minimum is -ln Z."""

import jax.numpy as jnp

from regretcheck.algorithms import kl, log_partition, mean
from regretcheck.bounds import Claim, Reals, Simplex

from .sources import ZHANG

gibbs_minimum = Claim(
    "-log_Z <= dot(q, U) + KL",
    where={
        "prior": Simplex("N"),
        "q": Simplex("N"),
        "U": Reals("N"),
        "KL": lambda q, prior: kl(q, prior),
        "log_Z": log_partition,
    },
    id="gibbs-minimum",
    title="No law does better than Gibbs' law",
    source=f"{ZHANG}, Proposition 7.16",
)

# A point of no prior mass can be left out: a q that weighs it makes both sides infinite.
gibbs_variational = gibbs_minimum.replace(
    "dot(q, U) + KL == -log_Z + KL_to_Gibbs",
    where={
        "prior": Simplex("N", positive=True),
        "KL_to_Gibbs": lambda q, prior, U, log_Z: mean(q, jnp.log(q) - (jnp.log(prior) - U - log_Z)),
    },
    steps={"gibbs-minimum": gibbs_minimum},
    id="gibbs-variational",
    title="Gibbs' variational formula: any law exceeds the minimum by its divergence from Gibbs' law",
)
