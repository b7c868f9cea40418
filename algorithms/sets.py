"""Closed convex sets, with their projections, their support functions, and the `farthest` points that attain those."""

from typing import Any, NamedTuple, Protocol

import jax.numpy as jnp
from jax import Array, lax

from .known import known
from .numerics import approximately, divide, enclose

# Bisecting the logarithm finds the multiplier's size among weights of any spread. Each Newton step doubles its digits.
BISECTIONS, NEWTON_STEPS = 7, 10


class ConvexSet(Protocol):
    def project(self, v: Array, weights: Array | None = None) -> Array:
        """A point w of the set that minimises sum_i weights_i (w_i - v_i)^2.

        Coordinates of weight 0 stay as near to v as the others leave room for.
        """

    def support(self, g: Array) -> Array:
        """The largest <g, u> over the set."""


class Box(NamedTuple):
    """lower <= w <= upper in each coordinate. The ends may be infinite."""

    lower: Any = -jnp.inf
    upper: Any = jnp.inf

    @known
    def project(self, v: Array, weights: Array | None = None) -> Array:
        return jnp.clip(v, self.lower, self.upper)

    def support(self, g: Array) -> Array:
        return jnp.maximum(g * self.lower, g * self.upper).sum()

    def farthest(self, g: Array) -> Array:
        return jnp.where(g > 0, self.upper, self.lower)


class Ball(NamedTuple):
    """The Euclidean ball around the origin."""

    radius: Any = 1

    @known
    def project(self, v: Array, weights: Array | None = None) -> Array:
        # Clipping loses no precision, however long the run. A size that is left open is no int, and may be any.
        if isinstance(size := jnp.size(v), int) and size == 1:
            return jnp.clip(v, -self.radius, self.radius)
        if weights is None:
            # Clipping differs from this at a negative radius, where an open size must therefore have no value.
            radius = self.radius if isinstance(size, int) else jnp.where(self.radius < 0, jnp.nan, self.radius)
            return v * (radius / jnp.maximum(radius, jnp.linalg.norm(v)))
        free = weights == 0
        G, held, loose = jnp.where(free, 1, weights), jnp.where(free, 0, v), jnp.where(free, v, 0)
        room, wanted = jnp.maximum(self.radius**2 - held @ held, 0), loose @ loose
        share = jnp.sqrt(divide(jnp.minimum(room, wanted), wanted))
        return jnp.where(free, share * v, v / (1 + _multiplier(held, G, self.radius) / G))

    def support(self, g: Array) -> Array:
        return self.radius * jnp.linalg.norm(g)

    def farthest(self, g: Array) -> Array:
        return self.radius * divide(g, jnp.linalg.norm(g))


def _multiplier(v: Array, G: Array, radius: Any) -> Array:
    """The least mu >= 0 at which w(mu) = G v / (G + mu) lies in the ball. G is positive."""
    pull, least = G * v, G.min()
    inside, force = v @ v < radius**2, jnp.linalg.norm(pull)

    def length(mu: Array) -> Array:
        return jnp.linalg.norm(pull / (G + mu))

    def bisect(_: Array, bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = bracket
        middle = jnp.sqrt(low) * jnp.sqrt(high)
        outside = approximately(length(middle - least) - radius) > 0
        return jnp.where(outside, middle, low), jnp.where(outside, high, middle)

    def newton(_: Array, mu: Array) -> Array:
        # 1/|w(mu)| is concave and nearly linear, so these steps climb to the root from below.
        w = pull / (G + mu)
        return approximately(jnp.maximum(mu + (length(mu) / radius - 1) * (w @ w) / (w @ (w / (G + mu))), 0))

    def error(guess: Array) -> Array:
        # The slope of 1/|w(mu)| is at least 1/|G v|, by Jensen's inequality.
        mu = jnp.maximum(guess, 0)
        excess = force * (1 / length(mu) - 1 / radius)
        return mu - guess + jnp.where(inside, mu, jnp.abs(jnp.minimum(mu, excess)))

    low, _ = lax.fori_loop(0, BISECTIONS, bisect, (least, least + force / radius))
    return enclose(jnp.where(inside, 0, lax.fori_loop(0, NEWTON_STEPS, newton, low - least)), error)


class Simplex(NamedTuple):
    """Non-negative vectors that sum to 1."""

    @known
    def project(self, v: Array, weights: Array | None = None) -> Array:
        if weights is None:
            return _nearest_of_mass(v, 1)
        free = weights == 0
        held, give = jnp.where(free, 0, v), jnp.where(free, 0, jnp.divide(1, weights))
        # The answer is max(v - theta/weights, 0). Free coordinates take up any mass that the others lack.
        mass = jnp.where(free.any(), jnp.minimum(jnp.maximum(held, 0).sum(), 1), 1)
        vanishes_at = approximately(weights * v)
        outlasts = vanishes_at >= vanishes_at[:, None]
        theta = jnp.max((outlasts @ held - 1) / (outlasts @ give))
        theta = approximately(jnp.where(free.any(), jnp.maximum(theta, 0), theta))
        guess = jnp.maximum(held - theta * give, 0)
        # All entries move the same way with theta, so none is further off than their sum.
        w = enclose(guess, lambda x: jnp.abs(x - guess) + jnp.abs(guess.sum() - mass))
        return jnp.where(free, _nearest_of_mass(jnp.where(free, v, -jnp.inf), 1 - mass), w)

    def support(self, g: Array) -> Array:
        return jnp.max(g)

    def farthest(self, g: Array) -> Array:
        return jnp.where(jnp.arange(g.shape[0]) == jnp.argmax(g), 1.0, 0.0)


def _nearest_of_mass(v: Array, mass: Any) -> Array:
    """The Euclidean projection on the non-negative vectors of this sum."""
    largest_first = -jnp.sort(-v)
    shift = jnp.max((jnp.cumsum(largest_first) - mass) / jnp.arange(1, v.shape[0] + 1))
    return jnp.maximum(v - shift, 0)
