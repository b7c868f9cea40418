"""Ridge regression as Bayesian averaging, for y ~ N(w'x, s^2) and the prior N(0, s^2 L0^-1)."""

import jax.numpy as jnp

from regretcheck.algorithms import MultivariateNormal, Normal, bayesian_ridge, logdet, ridge_posterior, solve
from regretcheck.bounds import Claim, Play, Positive, PositiveDefinite, Reals, Regression, Setting, Sum

from .sources import ZHANG

# These come from the data alone, never from the learner's state.
RIDGE = Setting(
    L0=PositiveDefinite("d"),
    xx=lambda x: jnp.outer(x, x),
    gram=Sum("xx", so_far=True),
    yx=Sum("y*x", so_far=True),
    b=lambda L0, gram, xx, x: 1 + x @ solve(L0 + gram - xx, x),
    m=lambda L0, gram, xx, yx, x, y: (yx - y * x) @ solve(L0 + gram - xx, x),
    L_T="L0 + last(gram)",
    moment=Sum("y*x"),
    fit=lambda L_T, moment: solve(L_T, moment),
    J_min="sum(y^2) - dot(fit, moment)",
    log_det_ratio=lambda L_T, L0: logdet(L_T) - logdet(L0),
)

# If Bayes' rule holds at every u for these densities, they are the posterior and the predictive law.
posterior = Claim(
    "log_posterior == log_prior + sum(log_likelihood) - sum(log_predictive)",
    setting=Setting(Regression(), RIDGE),
    learner=bayesian_ridge,
    where={
        "s": Positive(),
        "p": Play(sees="x", learns="y"),
        "log_posterior": lambda final_state, s, u: ridge_posterior(final_state, s).log_density(u),
        "log_prior": lambda L0, s, u, d: MultivariateNormal(0 * u, s**2 * solve(L0, jnp.eye(d))).log_density(u),
        "log_likelihood": lambda u, x, y, s: Normal(u @ x, s**2).log_density(y),
        "log_predictive": lambda p, y: p.log_density(y),
        "J_u": "sum((y - dot(u, x))^2) + penalty",
        "penalty": lambda u, L0: u @ L0 @ u,
        "bowl": lambda u, fit, L_T: (u - fit) @ L_T @ (u - fit),
        # ln E exp(r w'x) under the posterior, which fixes the law of w'x.
        "r": Reals(),
        "law": lambda state, s: ridge_posterior(state, s),
        "cumulant": lambda law, r, x: r * law.mean @ x + r**2 / 2 * x @ law.covariance @ x,
    },
    steps={
        "ridge-square": "J_u == J_min + bowl",
        "ridge-mean-law": "cumulant == r*m + r^2*s^2*(b - 1)/2",
    },
    id="ridge-posterior",
    title="The posterior and the predictive law of ridge regression obey Bayes' rule",
    source=f"{ZHANG}, Proposition 15.5",
)

steps = [posterior.step(name) for name in posterior.steps]
