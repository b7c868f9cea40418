"""On linear losses, FTRL plays the same points as exponential weights and as gradient descent."""

import jax.numpy as jnp

from regretcheck.algorithms import Entropic, Euclidean, exponential_weights, ftrl, gradient_descent
from regretcheck.bounds import Ball, Claim, Experts, OnlineLinear, Play, Positive, Reals, Setting, Sum

from .sources import GOPALAN

# FTRL's play has a closed form. The step `ftrl-leads` holds it to the definition.
LEADER = Setting(
    eta=Positive(),
    w_ftrl=Play(learns="g", learner=ftrl),
    g_so_far=Sum("g", so_far=True),
    R_ftrl=lambda R, w_ftrl: R(w_ftrl),
    R_u=lambda R, u: R(u),
)
EUCLIDEAN = Setting(LEADER, R=lambda domain, eta: Euclidean(domain, eta), start=lambda d: jnp.zeros(d))

ftrl_is_ew = Claim(
    "w_ftrl == w",
    setting=Setting(Experts(Reals("N")), LEADER, g="z", d="N", R=lambda eta: Entropic(eta)),
    learner=exponential_weights,
    steps={"ftrl-leads": "dot(g_so_far - g, w_ftrl - u) <= R_u - R_ftrl"},
    id="ftrl-is-ew",
    title="FTRL with entropy is exponential weights",
    source=f"{GOPALAN}, section 10.3.1",
)

ftrl_is_gd = ftrl_is_ew.replace(
    setting=Setting(OnlineLinear(Reals("d")), EUCLIDEAN),
    learner=gradient_descent,
    id="ftrl-is-gd",
    title="Unconstrained FTRL with the Euclidean regulariser is gradient descent",
    source=f"{GOPALAN}, section 10.3",
)

ftrl_is_gd_constrained = ftrl_is_gd.replace(
    setting=Setting(OnlineLinear(Ball(diameter="D")), EUCLIDEAN),
    id="ftrl-is-gd-constrained",
    title="FTRL with the Euclidean regulariser is gradient descent on a ball too",
    expected="refuted",
    repair="ftrl-is-gd",
)
