"""AdaGrad and Adam as libraries write them: references for conformance, with every convention a parameter."""

from typing import Any, Literal

import jax.numpy as jnp
from jax import Array

from .learner import Learner
from .numerics import divide
from .sets import ConvexSet


def library_adagrad(domain: ConvexSet, start: Array, eta: Any, A0: Any = 0, eps: Any = 0, eps_root: Any = 0) -> Learner:
    """The step is eta g / (sqrt(A0 + sum g^2 + eps_root) + eps). The projection is Euclidean."""

    def update(state: tuple[Array, Array], g: Array) -> tuple[Array, Array]:
        w, A = state[0], state[1] + g**2
        return domain.project(w - eta * divide(g, jnp.sqrt(A + eps_root) + eps)), A

    return Learner(init=lambda: (start, A0 * jnp.ones_like(start)), predict=lambda state: state[0], update=update)


def library_adam(
    domain: ConvexSet,
    start: Array,
    eta: Any,
    b1: Any,
    b2: Any,
    eps: Any = 0,
    eps_root: Any = 0,
    *,
    bias_correction: bool = True,
    maximum_of: Literal["raw", "corrected"] | None = None,
) -> Learner:
    """The step is eta mh / (sqrt(vh + eps_root) + eps). The projection is Euclidean.

    `maximum_of` makes it AMSGrad, with the running maximum of v taken before or after its bias correction.
    """
    if maximum_of not in ("raw", "corrected", None):
        raise ValueError(f"maximum_of is 'raw', 'corrected' or None, not {maximum_of!r}")

    def update(state: tuple[Array, ...], g: Array, t: Array) -> tuple[Array, ...]:
        w, m, v, peak = state
        m = b1 * m + (1 - b1) * g
        v = b2 * v + (1 - b2) * g**2
        c1, c2 = (1 - b1**t, 1 - b2**t) if bias_correction else (1, 1)
        peak = jnp.maximum(peak, v / c2 if maximum_of == "corrected" else v)
        vh = {None: v / c2, "raw": peak / c2, "corrected": peak}[maximum_of]
        return domain.project(w - eta * divide(m / c1, jnp.sqrt(vh + eps_root) + eps)), m, v, peak

    return Learner(
        init=lambda: (start, *jnp.zeros((3, jnp.shape(start)[0]))), predict=lambda state: state[0], update=update
    )
