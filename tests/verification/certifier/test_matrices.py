"""The quick rules for large matrices enclose the exact answers, at any precision, and give none where there is none."""

from fractions import Fraction

import jax.numpy as jnp
import jax.scipy as jsp
import numpy as np
import pytest
import sympy
from flint import arb, ctx, fmpq

from regretcheck import Claim, PositiveDefinite, Reals, catalogue
from regretcheck.algorithms import logdet, solve, sqrtm
from regretcheck.verification.certifier import certify as certifying
from regretcheck.verification.certifier import dense, factors, matrices
from regretcheck.verification.certifier.arithmetic import UNKNOWN, Balls
from regretcheck.verification.certifier.certify import certify
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.numbers import NO_VALUE, rational
from regretcheck.verification.tracing.programs import traced
from regretcheck.verification.witness import Witness

N = 7
exact = np.frompyfunc(lambda x: Fraction(str(x)), 1, 1)


@pytest.fixture(autouse=True)
def quick_rules_on_small_matrices(monkeypatch):
    monkeypatch.setattr(dense, "LEAST_FOR_FLINT", 0)
    monkeypatch.setattr(factors, "SIDE", 3)


def values(function, A, bits):
    program = traced(Claim("entrywise(y) <= 0", where={"A": Reals((N, N)), "y": function}), {}, dense=True)
    with ctx.workprec(bits):
        machine = Machine(program, program.goal.small, Balls(bits))
        list(machine.run(Witness({}, {"A": exact(np.array(A))})))
    return machine.entries(program.goal.small)


def random_matrix(seed):
    return sympy.Matrix(np.random.default_rng(seed).integers(-9, 10, (N, N))) / 7


def lower_factor(M):
    return M.lower_triangular(-1) + sympy.eye(N) * 2


def gram(M):
    return M * M.T + sympy.eye(N)


def skew(M):
    return M - M.T


# A function, and from a random matrix its argument and its value.
CASES = {
    "solve": (lambda A: solve(A, jnp.eye(N)), lambda M: (gram(M) + skew(M), gram(M).inv())),
    "solve by LU": (lambda A: jnp.linalg.solve(A, jnp.ones(N)), lambda M: (M, M.inv() * sympy.ones(N, 1))),
    "logdet": (lambda A: jnp.exp(logdet(A)), lambda M: (gram(M) + skew(M), [gram(M).det()])),
    "det": (lambda A: jnp.linalg.det(A), lambda M: (M, [M.det()])),
    "cholesky": (lambda A: jnp.linalg.cholesky(A), lambda M: (lower_factor(M) * lower_factor(M).T, lower_factor(M))),
    "triangular": (
        lambda A: jsp.linalg.solve_triangular(A, jnp.eye(N), lower=True, unit_diagonal=True),
        lambda M: (M, (M.lower_triangular(-1) + sympy.eye(N)).inv()),
    ),
    "sqrtm": (lambda A: sqrtm(A), lambda M: (gram(M) ** 2, gram(M))),
    "sqrtm, repeated": (lambda A: sqrtm(A), lambda M: (gram(M[:, :2]) ** 2, gram(M[:, :2]))),
    "products": (lambda A: A @ A - A + jnp.outer(A[0], A[1]), lambda M: (M, M * M - M + M[0, :].T * M[1, :])),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("bits", [8, 24, 60, 400])
def test_enclosures_hold_the_exact_value(name, bits):
    function, instance = CASES[name]
    A, expected = instance(random_matrix(bits))
    for found, true in zip(values(function, A, bits), exact(list(expected)), strict=True):
        with ctx.workprec(2000):
            assert (found is UNKNOWN and bits < 400) or arb(found).overlaps(arb(rational(true)))
            assert bits < 400 or arb(found).rad() < 1e-60


def test_a_poor_guess_at_the_eigenvectors_costs_only_sharpness(monkeypatch):
    monkeypatch.setattr(matrices, "_refined", lambda A, X, identity: X * arb(1.001))
    root = gram(random_matrix(0))
    for found, true in zip(values(sqrtm, root**2, 100), exact(list(root)), strict=True):
        assert found is UNKNOWN or arb(found).overlaps(arb(rational(true)))


@pytest.mark.parametrize(
    "function", [lambda A: solve(A, jnp.ones(N)), lambda A: logdet(A), lambda A: jnp.linalg.cholesky(A)[-1]]
)
@pytest.mark.parametrize("last", [fmpq(-1, 3), 0])
def test_a_matrix_that_is_not_positive_definite_gives_no_value(function, last):
    L = lower_factor(random_matrix(1))
    A = L * sympy.diag(*[1] * (N - 1), sympy.Rational(str(last))) * L.T
    assert set(values(function, A, 256)) <= set(NO_VALUE)


@pytest.mark.parametrize(
    ("last", "semi", "inside"), [(1, False, True), (0, False, False), (0, True, True), (-1, True, False)]
)
def test_membership_of_the_definite_matrices(last, semi, inside):
    L = lower_factor(random_matrix(2))
    A = exact(np.array(L * sympy.diag(*[1] * (N - 1), last) * L.T))
    program = traced(Claim("tr(A) >= 0", where={"A": PositiveDefinite(N, semi=semi)}), {}, dense=True)
    assert certify(program, Witness({}, {"A": A})).status == ("holds" if inside else "infeasible")


@pytest.mark.parametrize("alone", [False, True])
def test_a_violation_says_whether_mpmath_saw_it(alone, monkeypatch):
    if alone:
        monkeypatch.setattr(certifying, "MOST_IN_MPMATH", 0)
    program = traced(catalogue("clipped-ridge-regret").scale(0.1), {"d": N}, dense=True)
    inputs = {"x": np.ones((1, N), int), "y": np.ones(1, int), "M": np.array(1), "L0": np.eye(N, dtype=int)}
    finding = certify(program, Witness({"T": 1, "d": N}, inputs))
    assert (finding.status, finding.arb_alone) == ("violated", alone) and float(finding.small) == pytest.approx(
        N / (N + 1)
    )


@pytest.mark.parametrize("bits", [20, 200])
def test_sorting_numbers_that_are_closer_than_the_precision(bits):
    """Their midpoints are equal at 20 bits, so the order of the indices would be wrong."""
    row = [1 + Fraction(N - k, 10**9) for k in range(N)]
    A = [row] * N
    order, ascending = values(lambda A: jnp.argsort(jnp.sqrt(A[0])), A, bits), values(lambda A: jnp.sort(A[0]), A, bits)
    for k in range(N):
        assert arb(order[k]).contains(N - 1 - k) and arb(ascending[k]).overlaps(arb(rational(row[-1 - k])))
    assert bits < 200 or order == list(reversed(range(N)))
