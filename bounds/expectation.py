"""Expectations over independent draws from a finite law, by enumeration. Nothing is sampled."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from regretcheck.algorithms.learner import Learner, as_state


def expected_average(
    risk: Callable[[Any], Array],
    learner: Learner,
    T: int,
    mass: Array,
    atoms: Sequence[Array],
    *,
    order_free: bool = False,
) -> Array:
    """The mean over rounds 1 to T of E risk(state), for the state from which the learner plays in that round.

    In each round the learner is updated, with probability `mass[j]`, on row j of the arrays `atoms`.
    There are len(mass)^(T-1) histories. `order_free` promises that the state depends only on how often
    each atom came, which leaves binomial(T - 1 + n, n) states in all for n atoms.
    """
    n = len(mass)
    states = jax.tree.map(lambda x: x[None], as_state(learner.init()))
    chances, counts, latest = jnp.ones(1), np.zeros((1, n), dtype=int), np.zeros(1, dtype=int)
    levels = [(chances, states)]
    for t in range(1, T):
        # Histories are listed by their latest atom, so those that atom j extends in sorted order come first.
        parents = [int(np.sum(latest <= j)) if order_free else len(latest) for j in range(n)]
        latest = np.repeat(np.arange(n), parents)
        counts = np.concatenate([counts[:k] for k in parents]) + np.eye(n, dtype=int)[latest]
        chances = _heads(chances, parents) * _repeated(mass, parents)
        if order_free:  # the multinomial coefficient grows by this factor
            chances = chances * t / counts[np.arange(len(latest)), latest]
        data = [_repeated(column, parents) for column in atoms]
        states = jax.vmap(learner.learn, (None, *[0] * (1 + len(data))))(float(t), _heads(states, parents), *data)
        levels.append((chances, states))
    chances, states = jax.tree.map(lambda *parts: jnp.concatenate(parts), *levels)
    return chances @ jax.vmap(risk)(states) / T


def _heads(rows: Any, lengths: list[int]) -> Any:
    return jax.tree.map(lambda x: jnp.concatenate([x[:k] for k in lengths]), rows)


def _repeated(rows: Array, times: list[int]) -> Array:
    return jnp.concatenate([jnp.broadcast_to(rows[j], (k, *rows.shape[1:])) for j, k in enumerate(times)])
