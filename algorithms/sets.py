"""Closed convex sets, with their projections and support functions."""

from typing import Any, NamedTuple, Protocol

import jax.numpy as jnp
from jax import Array


class ConvexSet(Protocol):
    def project(self, v: Array, weights: Array | None = None) -> Array:
        """A point w of the set that minimises sum_i weights_i (w_i - v_i)^2."""

    def support(self, g: Array) -> Array:
        """The largest <g, u> over the set."""


class Box(NamedTuple):
    """lower <= w <= upper in each coordinate. The ends may be infinite."""

    lower: Any = -jnp.inf
    upper: Any = jnp.inf

    def project(self, v: Array, weights: Array | None = None) -> Array:
        return jnp.clip(v, self.lower, self.upper)

    def support(self, g: Array) -> Array:
        return jnp.maximum(g * self.lower, g * self.upper).sum()


class Ball(NamedTuple):
    """The Euclidean ball around the origin."""

    radius: Any = 1

    def project(self, v: Array, weights: Array | None = None) -> Array:
        if jnp.size(v) == 1:  # clipping loses no precision, however long the run
            return jnp.clip(v, -self.radius, self.radius)
        if weights is not None:
            raise NotImplementedError("the weighted projection on a ball")
        return v * jnp.minimum(1, self.radius / jnp.linalg.norm(v))

    def support(self, g: Array) -> Array:
        return self.radius * jnp.linalg.norm(g)


class Simplex(NamedTuple):
    """Non-negative vectors that sum to 1."""

    def project(self, v: Array, weights: Array | None = None) -> Array:
        if weights is not None:
            raise NotImplementedError("the weighted projection on the simplex")
        largest_first = -jnp.sort(-v)
        shift = jnp.max((jnp.cumsum(largest_first) - 1) / jnp.arange(1, len(v) + 1))
        return jnp.maximum(v - shift, 0)

    def support(self, g: Array) -> Array:
        return jnp.max(g)
