"""The perceptron's mistakes, against the hinge loss of any u on the same rounds."""

import jax.numpy as jnp

from regretcheck.algorithms.margin import perceptron
from regretcheck.bounds import Ball, Claim, Integers, Regression

perceptron_mistakes = Claim(
    "sum(mistake) <= H + R*norm(u)*sqrt(H) + R^2*norm(u)^2",
    setting=Regression(features=Ball(radius="R"), labels=Integers(-1, 1, step=2)),
    learner=perceptron,
    where={"mistake": lambda y, p: jnp.where(y * p <= 0, 1.0, 0.0), "H": "sum(mistake*max(0, 1 - y*dot(u, x)))"},
    invariant=["norm(state)^2 <= R^2*sum(mistake)", "dot(u, state) >= sum(mistake) - H"],
    id="perceptron-mistakes",
    title="The perceptron's mistake bound",
    source="Novikoff 1962 for H = 0; Shalev-Shwartz and Ben-David 2014",
)
