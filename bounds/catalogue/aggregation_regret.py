"""Exponential aggregation under an exp-concave loss."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import Learner, aggregation, kl, log_partition
from regretcheck.bounds import Claim, EachRound, Play, Positive, Setting, Simplex, Size, StateBefore, Sum
from regretcheck.bounds.domains import Domain

from .gibbs_variational import gibbs_variational
from .sources import ZHANG

type LossAt = Callable[[Array], Callable[[Array, Array], Array]]  # from eta, the loss of a forecast on an outcome


def aggregator(loss_at: LossAt) -> Callable[..., Learner]:
    def exponential_aggregation(prior: Array, eta: Array) -> Learner:
        return aggregation(prior, eta, loss_at(eta))

    return exponential_aggregation


def Aggregating(loss_at: LossAt, forecasts: Domain | None = None) -> Setting:
    """N experts forecast `f`, the learner forecasts `p`, and the outcome is `y`. `q` is Gibbs' law."""
    return Setting(
        N=Size(2),
        prior=Simplex("N"),
        eta=Positive(),
        p=Play(sees="f", learns="y", within=forecasts),
        loss=lambda p, y, eta: loss_at(eta)(p, y),
        total_loss=Sum("loss"),
        z=lambda f, y, eta: jax.vmap(loss_at(eta), (0, None))(f, y),
        C=Sum("z"),
        C_before=StateBefore("p"),
        mix_loss=lambda prior, eta, C_before, z: (
            -log_partition(jax.nn.softmax(jnp.log(prior) - eta * C_before), eta * z) / eta
        ),
        log_Z=lambda prior, eta, C: log_partition(prior, eta * C),
        q=lambda prior, eta, C: jax.nn.softmax(jnp.log(prior) - eta * C),
        KL=lambda q, prior: kl(q, prior),
    )


def exp_concave(eta: Array) -> Callable[[Array, Array], Array]:
    """An eta-exp-concave loss is -ln(h)/eta for a concave h > 0. Here h is the least of J linear functions."""
    return lambda p, y: -jnp.log(jnp.min(y @ p)) / eta


aggregation_regret = Claim(
    "total_loss - dot(q, C) <= KL/eta",
    setting=Aggregating(exp_concave, Simplex("K")),
    learner=aggregator(exp_concave),
    where={"K": Size(2), "f": EachRound(Simplex(("N", "K"))), "y": EachRound(Positive(("J", "K")))},
    steps={
        "mix-jensen": "loss <= mix_loss",
        "mix-telescope": "sum(mix_loss) == -log_Z/eta",
        "gibbs-variational": gibbs_variational,
    },
    id="aggregation-regret",
    title="Regret of exponential aggregation against the best mixture",
    source=f"{ZHANG}, Theorem 15.19",
)

steps = [aggregation_regret.step(name) for name in ("mix-jensen", "mix-telescope")]
