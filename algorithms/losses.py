"""Families of convex losses. A loss is a tuple of its parameters, and is called on a point.

Subgradients are written out, because JAX differentiates a maximum by testing for equality, which
enclosures cannot decide.
"""

from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import Array

from .known import known


class Loss(Protocol):
    def __call__(self, w: Array) -> Array: ...

    def subgradient(self, w: Array) -> Array: ...


class Squared(NamedTuple):
    """(<a, w> + b)^2 / 2."""

    a: Array
    b: Array

    @known
    def __call__(self, w: Array) -> Array:
        return (self.a @ w + self.b) ** 2 / 2

    @known
    def subgradient(self, w: Array) -> Array:
        return (self.a @ w + self.b) * self.a


class Absolute(NamedTuple):
    """|<a, w> + b|."""

    a: Array
    b: Array

    @known
    def __call__(self, w: Array) -> Array:
        return jnp.abs(self.a @ w + self.b)

    @known
    def subgradient(self, w: Array) -> Array:
        return jnp.where(self.a @ w + self.b < 0, -self.a, self.a)


class Hinge(NamedTuple):
    """max(<a, w> + b, 0). For an example x with the label y, a = -y x and b = 1."""

    a: Array
    b: Array

    @known
    def __call__(self, w: Array) -> Array:
        return jnp.maximum(self.a @ w + self.b, 0)

    @known
    def subgradient(self, w: Array) -> Array:
        return jnp.where(self.a @ w + self.b < 0, 0, self.a)


class Logistic(NamedTuple):
    """ln(1 + exp(<a, w> + b))."""

    a: Array
    b: Array

    @known
    def __call__(self, w: Array) -> Array:
        return jax.nn.softplus(self.a @ w + self.b)

    @known
    def subgradient(self, w: Array) -> Array:
        return jax.nn.sigmoid(self.a @ w + self.b) * self.a


class MaxAffine(NamedTuple):
    """max_k <a_k, w> + b_k, with a row of a for each piece."""

    a: Array
    b: Array

    @known
    def __call__(self, w: Array) -> Array:
        return jnp.max(self.a @ w + self.b)

    @known
    def subgradient(self, w: Array) -> Array:
        return self.a[jnp.argmax(self.a @ w + self.b)]


class Blend(NamedTuple):
    """A squared, an absolute and a logistic loss on three rows of (a, b), and their `MaxAffine`, in four shares."""

    a: Array
    b: Array
    shares: Array

    def parts(self) -> list[Loss]:
        a, b = self.a, self.b
        return [Squared(a[0], b[0]), Absolute(a[1], b[1]), Logistic(a[2], b[2]), MaxAffine(a, b)]

    @known
    def __call__(self, w: Array) -> Array:
        return self.shares @ jnp.stack([part(w) for part in self.parts()])

    @known
    def subgradient(self, w: Array) -> Array:
        return self.shares @ jnp.stack([part.subgradient(w) for part in self.parts()])


class Curved(NamedTuple):
    """A convex loss plus (sigma/2) |w|^2, which is sigma-strongly convex."""

    convex: Loss
    sigma: Array

    def __call__(self, w: Array) -> Array:
        return self.convex(w) + self.sigma / 2 * (w @ w)

    def subgradient(self, w: Array) -> Array:
        return self.convex.subgradient(w) + self.sigma * w
