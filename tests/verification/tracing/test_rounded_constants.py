"""A constant that was rounded before tracing never refutes by itself, and hides no real error."""

import math

import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regretcheck import Ball, Claim, Interval, Learner, OnlineLinear, Reals, check, evaluate

f32 = np.float32
BALLS = OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G"))


def quick(claim):
    return check(claim, effort="quick")


def scaled(text, c):
    return Claim(text, where={"x": Reals(), "y": lambda x: c * x})


def at_one(claim):
    return evaluate(claim, {"x": 1})


@pytest.mark.parametrize(("T", "step"), [(9, 1 / 3), (4, 1 / math.sqrt(2) ** 2), (2, 0.5**0.5), (9, f32(1 / 3))])
@pytest.mark.usefixtures("no_proofs")
def test_a_tight_bound_with_a_rounded_step(T, step):
    def descent(domain, start, D, G):
        return Learner(lambda: start, lambda w, g: domain.project(w - step * D / G * g))

    assert quick(Claim("regret <= D*G*sqrt(T)", setting=BALLS, learner=descent).set(T=T)).verdict == "survived"


@pytest.mark.parametrize("root", [math.sqrt(2), float(f32(math.sqrt(2)))])
@pytest.mark.parametrize("text", ["y == sqrt(2)*x", "y - sqrt(2)*x == 0", "(y - sqrt(2)*x)^2 <= 0", "y*y == 2*x^2"])
def test_an_identity_however_it_is_arranged(text, root):
    assert quick(scaled(text, root)).verdict == "survived"


HISTORIES = {
    "0": [math.cos(math.pi / 2), 0.1 + 0.2 - 0.3, math.sqrt(2) ** 2 - 2, 100 * math.sin(math.pi)],
    "1/10^4": [1 - 0.9999],
    "1/10^7": [1 - 0.9999999],
    "1/10^13": [1 - 0.9999999999999],
    "1/10^15": [(1 + 1e-15) - 1],
    "10^5": [1 / (1 - 0.99999)],
    "10^12": [1 / (1 - 0.999999999999)],
    "1/1000": [float(1 - f32(0.999))],
    "1000": [float(1 / (1 - f32(0.999)))],
    "exp(20)": [float(f32(math.exp(20)))],
    "log(1 + 1/10^9)": [math.log(1 + 1e-9)],
}


@pytest.mark.parametrize(("meant", "c"), [(meant, c) for meant, values in HISTORIES.items() for c in values])
def test_residues_and_lost_digits(meant, c):
    result = at_one(scaled(f"y == ({meant})*x", c))
    assert result.verdict == "survived" and repr(c) in result.trusted[0]


@pytest.mark.parametrize(
    ("meant", "c"), [("0", np.cos(f32(np.pi / 2))), ("1/10^4", 1 - f32(0.9999)), ("10^4", 1 / (1 - f32(0.9999)))]
)
def test_what_only_cancellation_in_float32_explains_is_left_open(meant, c):
    result = at_one(scaled(f"y == ({meant})*x", float(c)))
    assert result.verdict == "undecided" and repr(float(c)) in result.reason


def test_so_a_constant_that_is_small_on_purpose_passes_nothing():
    assert quick(scaled("abs(y) <= abs(x)/10^9", math.sqrt(2) * 1e-8)).verdict == "undecided"


@pytest.mark.parametrize("dtype", [f32, float])
def test_a_table_has_errors_on_the_scale_of_its_largest_entry(dtype):
    angle = dtype(np.pi / 2)
    turn = 1000 * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], dtype)
    claim = Claim("y == -1000*z", where={"x": Reals(2), "y": lambda x: (turn @ x)[0], "z": lambda x: x[1]})
    assert quick(claim).verdict == "survived"


def test_errors_that_would_cancel_if_all_constants_moved_alike():
    a, b, c, d = (math.sqrt(n) for n in (2, 3, 10, 15))
    claim = Claim("y == 0", where={"x": Reals(), "y": lambda x: (x * a * d) / b / c - x})
    assert at_one(claim).verdict == "survived"


def test_a_branch_that_the_last_digit_decides():
    root = math.sqrt(2)
    claim = Claim("y == 0", where={"x": Interval(1, 2), "y": lambda x: jnp.where(x * root * root > 2 * x, 1.0, 0.0)})
    assert quick(claim).verdict == "survived"


def test_a_hypothesis_with_a_rounded_edge():
    where = {"x": Interval(0, 2), "edge": lambda: math.sqrt(2)}
    assert quick(Claim("x <= sqrt(2)", where=where, assume="x <= edge")).verdict == "survived"
    assert quick(Claim("x <= 1.4", where=where, assume="x <= edge")).verdict == "refuted"


@pytest.mark.parametrize("text", ["y == 1.0001*sqrt(2)*x", "abs(y) <= 0.9999*sqrt(2)*abs(x)", "y^2 <= 1.9998*x^2"])
def test_an_error_of_a_hundredth_of_a_percent_is_refuted(text):
    assert quick(scaled(text, math.sqrt(2))).verdict == "refuted"


@pytest.mark.parametrize("c", [math.pi * 1e14, np.finfo(float).max])
def test_a_large_constant_excuses_no_large_error(c):
    assert at_one(scaled("y <= 1", c)).verdict == "refuted"


def test_nor_does_an_epsilon_that_guards_a_quotient():
    claim = Claim("y <= 5", where={"x": Reals(), "y": lambda x: 1 / (x - 1 + np.finfo(float).eps)})
    assert at_one(claim).verdict == "refuted"


@settings(max_examples=40)
@given(st.integers(2, 999), st.integers(0, 10), st.sampled_from([1, -1]))
def test_any_root_that_went_through_a_cancellation(n, digits, power):
    small = f"sqrt({n})/10^{digits + 2}"
    c = ((1 + math.sqrt(n) / 10 ** (digits + 2)) - 1) ** power
    assert at_one(scaled(f"y == ({small})^({power})*x", c)).verdict == "survived"
    assert at_one(scaled(f"y == 1000*({small})^({power})*x", c)).verdict == "refuted"
