"""Online Newton Step on exp-concave losses."""

import jax.numpy as jnp

from regretcheck.algorithms import logdet
from regretcheck.algorithms.second_order import online_newton_step
from regretcheck.bounds import Ball, Claim, EachRound, FirstOrder, Positive, Setting, Size, Sum

# The losses are -ln(1 + alpha <a, w>)/alpha, which are alpha-exp-concave with nothing to spare.
# The radius for a is the largest at which the gradient is at most G on the whole domain.
EXP_CONCAVE = Setting(
    FirstOrder(Ball(diameter="D")),
    alpha=Positive(),
    a=EachRound(Ball(radius="G/(1 + alpha*G*D/2)")),
    g="-a/(1 + alpha*dot(a, w))",
    loss=lambda alpha, a, w: -jnp.log1p(alpha * a @ w) / alpha,
    loss_u=lambda alpha, a, u: -jnp.log1p(alpha * a @ u) / alpha,
    regret_u="sum(loss - loss_u)",
)

ons_regret = Claim(
    "regret_u <= (1 + log_det_ratio)/(2*gamma)",
    setting=EXP_CONCAVE,
    learner=online_newton_step,
    where={
        "gamma": "min(1/(G*D), alpha)/2",
        "eps": "1/(gamma*D)^2",
        "gram": Sum(lambda g: jnp.outer(g, g)),
        "log_det_ratio": lambda gram, eps, d: logdet(jnp.eye(d) + gram / eps),
    },
    id="ons-regret",
    title="Regret of Online Newton Step",
    source="Hazan, Agarwal and Kale 2007, with the constants of Hazan's Introduction to Online Convex Optimization",
)

ons_regret_dim = ons_regret.replace(
    "regret_u <= 2*(1/alpha + G*D)*d*log(T)",
    where={"d": Size(2)},
    assume={"long": "T >= 4"},
    id="ons-regret-dim",
    title="Regret of Online Newton Step grows as d ln T",
)
