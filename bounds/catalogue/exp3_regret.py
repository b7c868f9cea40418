"""Exp3 against a table of losses that is fixed in advance. The expectation is exact, never sampled."""

import jax.numpy as jnp

from regretcheck.algorithms.bandits import exp3, expected_loss
from regretcheck.bounds import Box, Claim, Simplex, Size, TheLearner

exp3_regret = Claim(
    "expected_loss - best_loss <= sqrt(2*T*K*log(K))",
    learner=exp3,
    where={
        "K": Size(2),
        "z": Box(0, 1, ("T", "K")),
        "eta": "sqrt(2*log(K)/(T*K))",
        "learner": TheLearner(within=Simplex("K")),
        "expected_loss": lambda learner, z: expected_loss(learner, z),
        "best_loss": lambda z: z.sum(axis=0).min(),
    },
    # This is no hypothesis of the theorem: the expectation has a term for each history of draws.
    searched="K^T <= 256",
    id="exp3-regret",
    title="Expected regret of Exp3",
    source="Bubeck and Cesa-Bianchi 2012",
)

exp3_regret_anytime = exp3_regret.replace(
    "expected_loss - best_loss <= 2*sqrt(T*K*log(K))",
    # Round t + 1 uses sqrt(ln K / (t K)). In round 1 the step has no effect.
    learner=lambda K, eta: exp3(K, lambda t: eta / jnp.sqrt(jnp.maximum(t - 1, 1))),
    where={"eta": "sqrt(log(K)/K)"},
    id="exp3-regret-anytime",
    title="Expected regret of Exp3 with no known horizon",
)
