"""First-order learners. Each learns from a subgradient at its last play."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .numerics import divide
from .sets import ConvexSet


def gradient_descent(domain: ConvexSet, start: Array, eta: Any | Callable[[Array], Any]) -> Learner:
    """w_{t+1} = Proj(w_t - eta_t g_t). The step `eta` is a number or a function of t."""

    def update(w: Array, g: Array, t: Array) -> Array:
        eta_t = eta(t) if callable(eta) else eta
        return domain.project(w - eta_t * g)

    return Learner(init=lambda: start, update=update)


class AdaGradState(NamedTuple):
    w: Array
    A: Array  # the diagonal of A_0 + sum g g'


def adagrad(domain: ConvexSet, start: Array, eta: Any, A0: Any = 0) -> Learner:
    """Diagonal AdaGrad: with G_t = diag(A_t)^(1/2), project w - eta G_t^-1 g_t in the norm of G_t.

    There is no epsilon. A coordinate that has seen no gradient moves only to make room for the others.
    """

    def update(state: AdaGradState, g: Array) -> AdaGradState:
        A = state.A + g**2
        G = jnp.sqrt(A)
        return AdaGradState(domain.project(state.w - eta * divide(g, G), weights=G), A)

    return Learner(
        init=lambda: AdaGradState(start, A0 * jnp.ones(jnp.shape(start))),
        predict=lambda state: state.w,
        update=update,
    )


def lazy_mirror_descent(link: Callable[[Array], Array], d: int) -> Learner:
    """w_t = link(theta_t) and theta_{t+1} = theta_t - g_t, from theta_1 = 0. Nothing projects theta.

    The link of a regulariser R takes theta to the point that maximises <w, theta> - R(w).
    """
    return Learner(init=lambda: jnp.zeros(d), predict=lambda theta: link(theta), update=lambda theta, g: theta - g)
