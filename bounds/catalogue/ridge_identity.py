"""The identity behind every regret bound for online ridge regression."""

import jax.numpy as jnp

from regretcheck.algorithms import logdet, ridge, solve
from regretcheck.bounds import Claim, NonNegative, PositiveDefinite, Regression, Setting, Sum

from .sources import ZHANG

# The right sides come from the data alone, never from the learner's state.
RIDGE = Setting(
    L0=PositiveDefinite("d"),
    xx=lambda x: jnp.outer(x, x),
    gram=Sum("xx", so_far=True),
    b=lambda L0, gram, xx, x: 1 + x @ solve(L0 + gram - xx, x),
    L_T="L0 + last(gram)",
    moment=Sum("y*x"),
    fit=lambda L_T, moment: solve(L_T, moment),
    J_min="sum(y^2) - dot(fit, moment)",
    log_det_ratio=lambda L_T, L0: logdet(L_T) - logdet(L0),
)

ridge_identity = Claim(
    "sum((y - p)^2/b + s^2*log(b)) == J_min + s^2*log_det_ratio",
    setting=Setting(Regression(), RIDGE),
    learner=ridge,
    where={"s": NonNegative()},
    id="ridge-identity",
    title="The ridge identity",
    source=f"{ZHANG}, Theorem 15.6",
)
