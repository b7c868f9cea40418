"""The Vovk-Azoury-Warmuth forecaster, which needs no clipping and no bound on the features."""

import jax.numpy as jnp

from regretcheck.algorithms.second_order import vovk_azoury_warmuth
from regretcheck.bounds import Ball, Claim, EachRound, Interval, Positive, Regression, Setting

from .ridge_posterior import RIDGE

# J_min is the least of sum (y - <u, x>)^2 + lam |u|^2 over u.
vaw_regret = Claim(
    "total_loss - J_min <= Y^2*log_det_ratio",
    setting=Setting(Regression(labels=Interval("-Y", "Y")), RIDGE),
    learner=vovk_azoury_warmuth,
    where={"lam": Positive(), "L0": lambda lam, d: lam * jnp.eye(d)},
    id="vaw-regret",
    title="Regret of the Vovk-Azoury-Warmuth forecaster",
    source="Vovk 2001; Azoury and Warmuth 2001",
)

vaw_regret_dim = vaw_regret.replace(
    "total_loss - J_min <= Y^2*d*log(1 + T*X^2/(lam*d))",
    where={"x": EachRound(Ball(radius="X"))},
    steps={
        "vaw-regret": vaw_regret.statement,
        "logdet-entropy": "log_det_ratio <= d*log(1 + T*X^2/(lam*d))",
    },
    id="vaw-regret-dim",
    title="Regret of the Vovk-Azoury-Warmuth forecaster grows as d ln T",
)
