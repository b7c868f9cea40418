"""Means, entropies and densities, with the convention that zero mass times anything is 0."""

from typing import NamedTuple

import jax.numpy as jnp
from jax import Array
from jax.typing import ArrayLike

from .numerics import logdet, solve


def mean(q: Array, x: Array) -> Array:
    """E_q x. Where q has no mass, x may be infinite or undefined."""
    return jnp.where(q == 0, 0, q * x).sum()


def entropy(q: Array) -> Array:
    """-sum q ln q."""
    return -mean(q, jnp.log(q))


def kl(q: Array, p: Array) -> Array:
    """sum q ln(q/p), which is infinite if q has mass where p has none."""
    return mean(q, jnp.log(q / p))


def log_sum_exp(x: Array) -> Array:
    """ln sum exp(x), without overflow. Some entry must be finite."""
    return x.max() + jnp.log(jnp.exp(x - x.max()).sum())


def log_partition(prior: Array, U: Array) -> Array:
    """ln E_prior exp(-U)."""
    return log_sum_exp(jnp.log(prior) - U)


def _log_two_pi() -> Array:
    return jnp.log(8 * jnp.arctan(1.0))  # jnp.pi is rounded, and this is not


class Normal(NamedTuple):
    """The Gaussian law on the line."""

    mean: Array
    variance: Array

    def log_density(self, y: ArrayLike) -> Array:
        return -((y - self.mean) ** 2 / self.variance + jnp.log(self.variance) + _log_two_pi()) / 2


class MultivariateNormal(NamedTuple):
    """The Gaussian law with a positive definite covariance."""

    mean: Array
    covariance: Array

    def log_density(self, w: Array) -> Array:
        offset = w - self.mean
        return -(offset @ solve(self.covariance, offset) + logdet(self.covariance) + w.shape[0] * _log_two_pi()) / 2


class NormalMixture(NamedTuple):
    """Gaussian laws on the line, one for each weight."""

    log_weights: Array
    parts: Normal

    def log_density(self, y: ArrayLike) -> Array:
        return log_sum_exp(self.log_weights + self.parts.log_density(y))
