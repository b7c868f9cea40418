"""Bayesian averaging pays minus the log evidence, which is the least E_q U + KL(q, prior)."""

import jax
import jax.numpy as jnp

from regretcheck.algorithms import bayes, kl, log_partition
from regretcheck.bounds import Claim, LogLoss, Setting, Simplex, State, Sum

from .gibbs_variational import gibbs_variational
from .sources import ZHANG

# U and Z come from the data alone. The prior may have zeros.
BAYES = Setting(
    LogLoss(),
    prior=Simplex("N"),
    model_loss="-log(likelihoods)",
    U=Sum("model_loss"),
    U_before=State(lambda N: jnp.zeros(N), "U_before + model_loss"),
    log_Z=log_partition,
    log_Z_before=lambda prior, U_before: log_partition(prior, U_before),
    log_Z_after=lambda prior, U_before, model_loss: log_partition(prior, U_before + model_loss),
    KL=lambda q, prior: kl(q, prior),
)

bayes_mixture = Claim(
    "total_loss == dot(q, U) + KL",
    setting=BAYES,
    learner=bayes,
    where={"q": lambda final_state: jax.nn.softmax(final_state)},
    steps={
        "bayes-step": "log(p_y) == log_Z_after - log_Z_before",
        "bayes-telescope": "total_loss == -log_Z",
        "gibbs-variational": gibbs_variational,
    },
    id="bayes-mixture",
    title="The loss of Bayesian averaging is Gibbs' objective at the last posterior",
    source=f"{ZHANG}, Theorem 15.3",
)

bayes_any_mixture = bayes_mixture.replace(
    "total_loss - dot(q, U) <= KL",
    where={"q": Simplex("N")},
    id="bayes-any-mixture",
    title="Regret of Bayesian averaging against any mixture of the models",
)

steps = [bayes_mixture.step(name) for name in ("bayes-step", "bayes-telescope")]
