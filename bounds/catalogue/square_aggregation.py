"""Exponential aggregation under the square loss, with every expert's error e at most M."""

from collections.abc import Callable

import jax.numpy as jnp
from jax import Array

from regretcheck.bounds import Box, Claim, EachRound, Reals, Setting, Simplex

from .aggregation_regret import Aggregating, aggregation_regret, aggregator
from .bayes_discrete import ONE_MODEL
from .expconcave_losses import square_expconcave
from .sources import ZHANG


def square_loss(eta: Array) -> Callable[[Array, Array], Array]:
    return lambda p, y: (p - y) ** 2


SQUARE_LOSS = Setting(
    Aggregating(square_loss),
    ONE_MODEL,
    y=EachRound(Reals()),
    e=EachRound(Box("-M", "M", "N")),
    f="y + e",
    C_k=lambda C, k: C[k],
)

square_agg_gibbs = Claim(
    aggregation_regret.statement,
    setting=SQUARE_LOSS,
    learner=aggregator(square_loss),
    assume={"small-step": "eta <= 1/(2*M^2)"},
    steps={"square-expconcave": square_expconcave} | aggregation_regret.steps,
    id="square-agg-gibbs",
    title="Square-loss aggregation against the best mixture",
    source=f"{ZHANG}, slide example 18",
)

square_aggregation = square_agg_gibbs.replace(
    where={"q": Simplex("N")},
    id="square-aggregation",
    title="Square-loss aggregation against any mixture",
)

square_agg_countable = square_agg_gibbs.replace(
    "total_loss - C_k <= penalty/eta",
    id="square-agg-countable",
    title="Square-loss aggregation against one expert, whose penalty is ln(1/prior)",
)

square_agg_large_step = square_agg_countable.drop("small-step").replace(
    where={"eta": "3/(5*M^2)"},
    id="square-agg-large-step",
    title="Square-loss aggregation at a step just past the threshold",
    expected="refuted",
    repair="square-agg-countable",
)

square_agg_rate = square_agg_gibbs.drop("small-step").replace(
    "(total_loss - min_i(C))/T <= 2*M^2*log(N)/T",
    where={"eta": "1/(2*M^2)", "prior": lambda N: jnp.ones(N) / N},
    id="square-agg-rate",
    title="Average regret of square-loss aggregation with a uniform prior",
)
