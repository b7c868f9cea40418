"""Online to batch for Bayesian averaging, in exact expectation over a law on S examples."""

import jax
import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import Learner, at_outcome, bayes
from regretcheck.bounds import Claim, Integers, Simplex, Size, TheLearner
from regretcheck.bounds.expectation import expected_average

from .bayes_finite import bayes_finite
from .sources import ZHANG


def average_risk(learner: Learner, T: int, mass: Array, laws: Array, y: Array) -> Array:
    def risk(state: Array) -> Array:
        predictions = jax.vmap(learner.predict, (None, 0))(state, laws)
        return -mass @ jnp.log(at_outcome(predictions, y[:, None]))

    return expected_average(risk, learner, T, mass, (laws, y), order_free=True)


bayes_batch = Claim(
    "average_risk - min_i(model_risks) <= log(N)/T",
    learner=bayes,
    where={
        "N": Size(2),
        "K": Size(2),
        "S": Size(2),
        "mass": Simplex("S"),
        "laws": Simplex(("S", "N", "K"), positive=True),
        "y": Integers(0, "K - 1", "S"),
        "prior": lambda N: jnp.ones(N) / N,
        "learner": TheLearner(within=Simplex("K")),
        "average_risk": average_risk,
        "model_risks": lambda mass, laws, y: -mass @ jnp.log(at_outcome(laws, y[:, None, None])),
    },
    searched={"enumerable": "binomial(T - 1 + S, S) < 200"},  # the expectation has a term for each count
    steps={"bayes-finite": bayes_finite},
    id="bayes-batch",
    title="Expected excess risk of Bayesian averaging",
    source=f"{ZHANG}, example after Corollary 15.4",
)
