"""Follow the regularised leader: w_t minimises R + f_1 + ... + f_{t-1} over the regulariser's domain."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from .information import entropy
from .learner import Learner
from .losses import Loss
from .numerics import approximately, enclose
from .sets import ConvexSet


class Euclidean(NamedTuple):
    """R(w) = |w|^2 / (2 eta) on a set. It is 1/eta-strongly convex in the Euclidean norm."""

    domain: ConvexSet
    eta: Any

    def __call__(self, w: Array) -> Array:
        return w @ w / (2 * self.eta)

    def link(self, theta: Array) -> Array:
        """The point that maximises <w, theta> - R(w)."""
        return self.domain.project(self.eta * theta)

    def dual_norm(self, g: Array) -> Array:
        return jnp.linalg.norm(g)


class Entropic(NamedTuple):
    """R(w) = sum w ln w / eta on the simplex. It is 1/eta-strongly convex in the l1 norm."""

    eta: Any

    def __call__(self, w: Array) -> Array:
        return -entropy(w) / self.eta

    def link(self, theta: Array) -> Array:
        """The point that maximises <w, theta> - R(w)."""
        return 1 / jnp.exp(self.eta * (theta - theta[:, None])).sum(axis=1)

    def dual_norm(self, g: Array) -> Array:
        return jnp.abs(g).max()


type Regulariser = Euclidean | Entropic


def ftrl(R: Regulariser, d: int) -> Learner:
    """FTRL on the linear losses <g_t, w>."""
    return Learner(init=lambda: jnp.zeros(d), predict=lambda total: R.link(-total), update=lambda total, g: total + g)


def quadratic_ftrl(R: Euclidean, d: int) -> Learner:
    """FTRL on the losses <g_t, w> + (a_t/2) |w|^2 with a_t >= 0. It learns g_t and a_t."""
    return Learner(
        init=lambda: (jnp.zeros(d), 1 / R.eta),
        predict=lambda bowl: R.domain.project(-bowl[0] / bowl[1]),
        update=lambda bowl, g, a: (bowl[0] + g, bowl[1] + a),
    )


class Past(NamedTuple):
    """A row for each loss, the newest first, with an affine function that lies below it everywhere."""

    losses: Any
    seen: Array  # 0 in the rows that are still empty
    slopes: Array
    offsets: Array


def convex_ftrl(R: Regulariser, d: int, like: Loss, T: int, sweeps: int = 200) -> Learner:
    """FTRL for up to T rounds of convex losses of the same family and shapes as `like`. It learns their parameters.

    The leader has no closed form. Each round makes `sweeps` passes of dual coordinate ascent over the
    past losses. The duality gap then encloses the true leader, however far the ascent got.
    """

    def leader_of(slopes: Array) -> Array:
        return R.link(-slopes.sum(axis=0))

    def tangent(f: Loss, seen: Array, w: Array) -> tuple[Array, Array]:
        g = f.subgradient(w)
        return seen * g, seen * (f(w) - g @ w)

    def improve_row(total: Array, row: Past) -> tuple[Array, Past]:
        # Any mean of two lower bounds is one, so neither the point nor the share need be exact.
        w = approximately(R.link(-total))
        slope, offset = tangent(row.losses, row.seen, w)
        turn, lift = slope - row.slopes, offset - row.offsets
        gain, cost = approximately(turn @ w + lift), approximately(R.eta * R.dual_norm(turn) ** 2)
        share = jnp.clip(approximately(jnp.where(gain <= 0, 0, jnp.where(gain < cost, gain / cost, 1))), 0, 1)
        return total + share * turn, row._replace(slopes=row.slopes + share * turn, offsets=row.offsets + share * lift)

    def update(past: Past, *parameters: Array) -> Past:
        f = type(like)(*parameters)
        seen = jnp.where(past.seen[-1] == 0, 1.0, jnp.nan)  # past T rounds there is no room, and no answer
        new = Past(f, seen, *tangent(f, seen, approximately(leader_of(past.slopes))))
        past = jax.tree.map(lambda row, rows: jnp.concatenate([row[None], rows[:-1]]), new, past)
        return lax.fori_loop(0, sweeps, lambda _, past: lax.scan(improve_row, past.slopes.sum(axis=0), past)[1], past)

    def predict(past: Past) -> Array:
        # w minimises R plus the lower bounds. With the strong convexity of both objectives, |w - leader|^2 <= eta gap.
        w = leader_of(past.slopes)
        gap = jnp.sum(past.seen * jax.vmap(lambda f: f(w))(past.losses) - past.slopes @ w - past.offsets)
        return enclose(w, lambda x: jnp.abs(x - w) + jnp.sqrt(jnp.abs(R.eta * gap)))

    def init() -> Past:
        losses = jax.tree.map(lambda x: jnp.zeros((T, *jnp.shape(x))), like)
        return Past(losses, jnp.zeros(T), jnp.zeros((T, d)), jnp.zeros(T))

    return Learner(init=init, predict=predict, update=update)
