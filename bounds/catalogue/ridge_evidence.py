"""The evidence of Bayesian ridge regression, in one piece and round by round."""

import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import MultivariateNormal, Normal, solve
from regretcheck.bounds import Claim, Positive, Reals

from .ridge_posterior import RIDGE, posterior
from .sources import ZHANG


def log_Z(x: Array, y: Array, L0: Array, s: Array) -> Array:
    """With w integrated out, all the labels are one Gaussian vector."""
    return MultivariateNormal(jnp.zeros(len(y)), s**2 * (jnp.eye(len(y)) + x @ solve(L0, x.T))).log_density(y)


ridge_evidence = Claim(
    "-log_Z == T*log(sqrt(2*pi)*s) + log_det_ratio/2 + J_min/(2*s^2)",
    setting=RIDGE,
    where={
        "s": Positive(),
        "x": Reals(("T", "d")),
        "y": Reals("T"),
        "log_Z": log_Z,
        "L_T": lambda L0, x: L0 + x.T @ x,
        "moment": lambda x, y: y @ x,
        "J_min": "dot(y, y) - dot(fit, moment)",
    },
    id="ridge-evidence",
    title="The evidence of Bayesian ridge regression",
    source=f"{ZHANG}, proof of Theorem 15.6",
)

ridge_predictive = posterior.replace(
    "-sum(log_predictive) == sum((y - m)^2/(2*s^2*b) + log(b)/2 + log(sqrt(2*pi)*s))",
    steps={},
    id="ridge-predictive",
    title="The log loss of the predictive law of ridge regression",
    source=f"{ZHANG}, proof of Theorem 15.6",
)

ridge_predictive_plugin = ridge_predictive.replace(
    where={"log_predictive": lambda p, s, y: Normal(p.mean, s**2).log_density(y)},
    id="ridge-predictive-plugin",
    title="Ridge regression's log loss with the plug-in density N(m, s^2), as transcribed",
    expected="refuted",
    repair="ridge-predictive",
)
