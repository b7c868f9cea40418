"""Follow the regularised leader on an interval, when the losses g w + a w^2 / 2 may be concave."""

from dataclasses import replace

import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import Euclidean, Learner, quadratic_ftrl
from regretcheck.bounds import EachRound, Reals

from .ftrl_regret import ftrl_regret


def global_leader(R: Euclidean, D: Array) -> Learner:
    convex = quadratic_ftrl(R, 1)

    def predict(bowl: tuple[Array, Array]) -> Array:
        slope, curvature = bowl
        return jnp.where(curvature > 0, convex.predict(bowl), jnp.where(slope > 0, -D / 2, D / 2))

    return replace(convex, predict=predict)


ftrl_regret_nonconvex = ftrl_regret.replace(
    learner=global_leader,
    where={"d": 1, "a": EachRound(Reals())},
    id="ftrl-regret-nonconvex",
    title="The bound of follow the regularised leader on losses that are only Lipschitz",
    expected="refuted",
    repair="ftrl-regret",
)
