"""The loss of Bayesian averaging is minus the log evidence, for the softmax and Gaussian models too."""

import jax

from regretcheck.algorithms import gaussian_bayes, log_partition, log_sum_exp, softmax_bayes
from regretcheck.bounds import Claim, EachRound, LogLoss, Play, Positive, Reals, Setting, Simplex, Size, Sum

from .sources import ZHANG

EVIDENCE = Setting(N=Size(2), prior=Simplex("N"), U=Sum("model_loss"), log_Z=log_partition, total_loss=Sum("loss"))

bayes_softmax = Claim(
    "total_loss == -log_Z",
    setting=Setting(LogLoss(), EVIDENCE),
    learner=softmax_bayes,
    where={
        "f": EachRound(Reals(("N", "K"))),
        "p": Play(sees="f", learns="y", within=Simplex("K")),
        "model_loss": lambda f, y: jax.vmap(log_sum_exp)(f) - f[:, y],
    },
    id="bayes-softmax",
    title="Bayesian averaging of softmax models",
    source=f"{ZHANG}, Theorem 15.3 for slide example 1",
)

bayes_gaussian = Claim(
    "total_loss == -log_Z",
    setting=EVIDENCE,
    learner=gaussian_bayes,
    where={
        "s": Positive(),
        "f": EachRound(Reals("N")),
        "y": EachRound(Reals()),
        "p": Play(sees="f", learns="y"),
        "loss": lambda p, y: -p.log_density(y),
        "misfit": lambda y, f, s: (y - f) ** 2 / (2 * s**2),
        "model_loss": "misfit + log(sqrt(2*pi)*s)",
    },
    id="bayes-gaussian",
    title="Bayesian averaging of Gaussian models",
    source=f"{ZHANG}, Theorem 15.3 for slide example 2",
)

bayes_unknown_sigma = bayes_gaussian.replace(
    where={"s": Positive("N")},
    id="bayes-unknown-sigma",
    title="Bayesian averaging of Gaussian models, each with its own noise level",
)
