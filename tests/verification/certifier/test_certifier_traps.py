"""Exact inputs on which a careless reading of the code, or of a formula, would give a wrong finding."""

import math
from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from regretcheck import Claim, Reals, State
from regretcheck.algorithms.numerics import enclose
from regretcheck.bounds.errors import InputError
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.witness import Witness


def finding(text, x, **where):
    x = np.asarray(np.frompyfunc(Fraction, 1, 1)(x), dtype=object)
    claim = Claim(text, where={"x": Reals(x.shape), **where})
    return examine(claim, Witness({}, {"x": x})).finding


@pytest.mark.parametrize("size", [lambda A: abs(jnp.linalg.det(A)), lambda A: abs(jnp.linalg.slogdet(A)[0])])
def test_a_zero_pivot_above_a_ball_around_zero_is_not_singular(size):
    def y(x):
        tiny = (jnp.sqrt(2.0) + x) - jnp.sqrt(2.0)
        return size(jnp.eye(4)[jnp.array([1, 0, 2, 3])].at[1, 0].set(tiny))

    assert finding("y > 0", Fraction(1, 10**100), y=y).status == "holds"
    assert finding("y > 0", 0, y=lambda x: size(jnp.eye(4) * x)).status == "violated"


def test_a_sum_of_truth_values_is_a_truth_value():
    def function(x):
        return (x > 0) @ (x > 0)

    assert function(jnp.ones(2)).dtype == bool
    assert finding("y == 1", [1, 1], y=function).status == "holds"


def test_a_function_applied_at_an_index_is_not_taken_for_an_assignment():
    with pytest.raises(Untraceable, match="apply"):
        finding("y > 0", [1, 1], y=lambda x: x.at[0].apply(jnp.exp)[0])


def test_half_precision_constants_are_refused():
    with pytest.raises(Untraceable, match="float16"):
        finding("y == x/10", 1, y=lambda x: x.astype(jnp.float16) * 0.1)


def test_two_solutions_with_one_guess_and_one_error_are_not_one_number():
    def y(x):
        roots = enclose(jnp.zeros(2), lambda near: abs(near) + x)  # of z^2 = x^2
        return jnp.where(roots[0] < roots[1], 1, 0)

    assert finding("y == 1", 1, y=y).status == "unresolved"


def test_an_error_bound_counts_while_jit_is_switched_off():
    with jax.disable_jit():
        assert finding("y == x", 1, y=lambda x: enclose(0 * x, lambda near: abs(near - x))).status == "unresolved"


def test_a_rounded_constant_in_one_entry_hides_no_nan_in_another():
    found = finding("y == sqrt(2)*x", [1, 0], y=lambda x: math.sqrt(2) * x * x / x)
    assert (found.status, found.entry) == ("undefined", 1)


def test_a_rounded_constant_in_one_entry_hides_no_violation_in_another():
    found = finding("y - sqrt(2)*x == 0", [1, 2], y=lambda x: math.sqrt(2) * x + jnp.array([0, 1]))
    assert (found.status, found.entry) == ("violated", 1)


@pytest.mark.parametrize(("x", "printed"), [(50000, "3.160699437e+15051"), (-50000, "3.163856672e-15052")])
def test_a_far_power_of_two_is_printed_with_its_exponent(x, printed):
    assert finding("2^x <= 0", x).small.text()[:8] == printed[:8]


@pytest.mark.parametrize("text", ["tr(x^2)", "tr(x*x)", "tr(x^-1)", "tr(exp(x))", "2*x^-1", "log(x)", "dot(x*x, x)"])
def test_a_function_of_a_matrix_is_not_guessed_to_act_on_entries(text):
    with pytest.raises(InputError, match="ambiguous"):
        finding(f"{text} >= 0", [[2, 1], [1, 2]])


def test_matrices_still_scale_and_add_and_have_entries():
    assert finding("tr(2*x - x/2) + sum_i(x^2) + max_i(abs(x)) == 18", [[2, 1], [1, 2]]).status == "holds"


def test_a_tied_branch_is_not_taken_for_a_loss_of_precision():
    def update(s, x, t):
        return jnp.where((t == 40) & (jnp.sqrt(x) * jnp.sqrt(x) < x), s + 9, s)

    claim = Claim("last(s) <= 2", where={"x": Reals(), "s": State("sqrt(x)", update)})
    tied = examine(claim, Witness({"T": 256}, {"x": np.array(Fraction(2))})).finding
    assert tied.status == "unresolved" and tied.loss == 0
