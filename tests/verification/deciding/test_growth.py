"""Laws of growth, on sequences whose law is known."""

import math

import numpy as np
import pytest

from regretcheck.verification.deciding.growth import Growth
from regretcheck.verification.deciding.sharpness import fitted
from regretcheck.verification.deciding.trends import crossing

SIZES = [2**k for k in range(3, 14)]


def table(f):
    return {n: f(n) for n in SIZES}


@pytest.mark.parametrize(
    ("f", "law"),
    [
        (lambda n: math.sqrt(n) * math.log(n), "sqrt(T) log T"),
        (lambda n: 3 * math.sqrt(n * math.log(n)), "sqrt(T) sqrt(log T)"),
        (lambda n: 2 * math.sqrt(n) - 1.5, "sqrt(T)"),
        (lambda n: sum(1 / t for t in range(1, n + 1)), "log T"),
        (lambda n: math.log(n) ** 2, "(log T)^2"),
        (lambda n: n ** (2 / 3), "T^(2/3)"),
        (lambda n: n / 2 + 7, "T"),
        (lambda n: 2 - 1 / n, "a constant"),
        (lambda n: 1 / math.sqrt(n), "T^-0.5"),
    ],
)
def test_the_law_is_named(f, law):
    estimate = fitted(table(f))
    assert estimate.law == law and estimate.rounds == (256, 8192)


def test_noisy_data_leave_several_laws():
    noise = np.random.default_rng(0)
    estimate = fitted(table(lambda n: math.sqrt(n) * math.log(n) * (1 + noise.normal(0, 0.03))))
    assert estimate.or_else and "sqrt(T) log T" in (estimate.law, *estimate.or_else)


def test_a_crossing_is_placed_beyond_the_range_of_floats():
    assert crossing(Growth(table(lambda n: math.log(n) / 2000), constant=True)) == pytest.approx(2000, rel=1e-3)


@pytest.mark.parametrize(
    ("ratio", "bound"),
    [
        (lambda n: 1 - 1 / math.sqrt(n), None),
        (lambda n: 1 - 1e-7 + 1e-8 * math.log(n), lambda x: 0 * x),
        (lambda n: 1 - 1 / math.log(n) - 1 / math.log(n) ** 2, None),
        (lambda n: math.log(n) / (math.log(n) + 100), None),
        (lambda n: math.log(n) / (math.log(n) + 100), lambda x: np.log(x + 100)),
        (lambda n: math.sqrt(n) / (math.sqrt(n) + 10**4), None),
        (lambda n: math.sqrt(n) / (math.sqrt(n) + 10**4), lambda x: np.logaddexp(x / 2, math.log(10**4))),
    ],
)
def test_a_ratio_that_rises_towards_1_has_no_crossing(ratio, bound):
    assert crossing(Growth(table(ratio), bound)) is None
