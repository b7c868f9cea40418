import itertools

import jax
import numpy as np
import pytest

from regretcheck import algorithms as al
from regretcheck.bounds.expectation import expected_average

MASS, ATOMS = np.array([0.2, 0.3, 0.5]), np.array([1.0, -2, 4])


@pytest.mark.parametrize("order_free", [False, True])
def test_the_second_moment_of_a_random_walk(order_free):
    walk, n = al.Learner(init=lambda: 0, update=lambda total, x: total + x), np.arange(5)
    expected = np.mean(n * (MASS @ ATOMS**2) + n * (n - 1) * (MASS @ ATOMS) ** 2)
    with jax.enable_x64():
        found = jax.jit(lambda: expected_average(lambda x: x**2, walk, 5, MASS, [ATOMS], order_free=order_free))()
    assert float(found) == pytest.approx(expected, rel=1e-13)


def test_a_learner_that_minds_the_order_and_the_round():
    def update(w, x, t):
        return w * x + t

    expected = 0
    for history in itertools.product(range(3), repeat=3):
        states = [1]
        for t, j in enumerate(history, 1):
            states.append(update(states[-1], ATOMS[j], t))
        expected += MASS[list(history)].prod() * np.abs(states).mean()
    with jax.enable_x64():
        found = jax.jit(lambda: expected_average(abs, al.Learner(lambda: 1, update), 4, MASS, [ATOMS]))()
    assert float(found) == pytest.approx(expected, rel=1e-13)
