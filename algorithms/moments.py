"""Adam and its relatives, which scale each coordinate by a moving average of its squared gradients.

None has an epsilon. A coordinate that has seen no gradient stays where it is.
"""

from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .numerics import divide
from .sets import ConvexSet


class AdamState(NamedTuple):
    w: Array
    m: Array
    v: Array


def adam(domain: ConvexSet, start: Array, alpha: Any, b1: Any, b2: Any, lam: Any = 1) -> Learner:
    """Adam as its regret theorem has it: the step is alpha/sqrt(t), and the momentum b1 lam^(t-1)."""

    def update(state: AdamState, g: Array, t: Array) -> AdamState:
        b1_t = b1 * lam ** (t - 1)
        m = b1_t * state.m + (1 - b1_t) * g
        v = b2 * state.v + (1 - b2) * g**2
        mh, scale = m / (1 - b1**t), jnp.sqrt(v / (1 - b2**t))
        return AdamState(domain.project(state.w - alpha / jnp.sqrt(t) * divide(mh, scale), weights=scale), m, v)

    return Learner(
        init=lambda: AdamState(start, *jnp.zeros((2, *jnp.shape(start)))),
        predict=lambda state: state.w,
        update=update,
    )


def rmsprop(domain: ConvexSet, start: Array, alpha: Any, b2: Any) -> Learner:
    """Adam without momentum. The bias correction is kept."""
    return adam(domain, start, alpha, 0.0, b2)


class AMSGradState(NamedTuple):
    w: Array
    m: Array
    v: Array
    v_max: Array


def amsgrad(domain: ConvexSet, start: Array, alpha: Any, b1: Any, b2: Any) -> Learner:
    """Adam with the largest v so far, so that no step size ever grows. There is no bias correction."""

    def update(state: AMSGradState, g: Array, t: Array) -> AMSGradState:
        m = b1 * state.m + (1 - b1) * g
        v = b2 * state.v + (1 - b2) * g**2
        v_max = jnp.maximum(state.v_max, v)
        scale = jnp.sqrt(v_max)
        w = domain.project(state.w - alpha / jnp.sqrt(t) * divide(m, scale), weights=scale)
        return AMSGradState(w, m, v, v_max)

    return Learner(
        init=lambda: AMSGradState(start, *jnp.zeros((3, *jnp.shape(start)))),
        predict=lambda state: state.w,
        update=update,
    )
