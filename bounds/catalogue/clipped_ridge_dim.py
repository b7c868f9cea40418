"""Clipped ridge regression on bounded features."""

import jax.numpy as jnp

from regretcheck.bounds import Ball, EachRound, Positive

from .clipped_ridge_regret import clipped_ridge_regret
from .sources import ZHANG

clipped_ridge_dim = clipped_ridge_regret.replace(
    "total_loss - J_min <= M^2*d*log(1 + T*B^2/(d*lam))",
    where={"x": EachRound(Ball(radius="B")), "lam": Positive(), "L0": lambda lam, d: lam * jnp.eye(d)},
    steps={
        "clipped-ridge-regret": clipped_ridge_regret.statement,
        "logdet-entropy": "log_det_ratio <= d*log(1 + T*B^2/(d*lam))",
    },
    id="clipped-ridge-dim",
    title="Regret of clipped ridge regression in terms of the dimension",
    source=f"{ZHANG}, slide example 10",
)
