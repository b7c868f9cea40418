"""Lazy mirror descent is FTRL on the linearised losses."""

import jax
import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import Entropic, Learner, lazy_mirror_descent
from regretcheck.bounds import Ball, Claim, OnlineConvex, OnlineLinear, Setting, Simplex, Size

from .ftrl_equivalences import EUCLIDEAN, LEADER, ftrl_is_ew
from .sources import GOPALAN


# Each link is the gradient of the regulariser's conjugate, and owes nothing to FTRL's code.
def on_a_ball(eta: Array, D: Array, d: int) -> Learner:
    return lazy_mirror_descent(lambda theta: theta / jnp.maximum(1 / eta, 2 * jnp.linalg.norm(theta) / D), d)


def on_the_simplex(eta: Array, d: int) -> Learner:
    return lazy_mirror_descent(jax.grad(lambda theta: jax.nn.logsumexp(eta * theta) / eta), d)


md_is_ftrl = ftrl_is_ew.replace(
    setting=Setting(OnlineLinear(Ball(diameter="D")), EUCLIDEAN),
    learner=on_a_ball,
    id="md-is-ftrl",
    title="Lazy mirror descent is FTRL, for the Euclidean regulariser on a ball",
    source=f"{GOPALAN}, section 10.3.2",
)

md_is_ftrl_entropic = md_is_ftrl.replace(
    setting=Setting(OnlineLinear(Simplex()), LEADER, d=Size(2), R=lambda eta: Entropic(eta)),
    learner=on_the_simplex,
    id="md-is-ftrl-entropic",
    title="Lazy mirror descent is FTRL, for entropy on the simplex",
)

md_linearise = Claim(
    "regret <= sum(dot(g, w - u))",
    setting=Setting(OnlineConvex(Ball(diameter="D")), EUCLIDEAN),
    learner=on_a_ball,
    id="md-linearise",
    title="Regret on convex losses is at most regret on their tangents",
    source=md_is_ftrl.source,
)
