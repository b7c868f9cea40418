"""Matrix functions enclose values that are known by construction, at any precision, and sharply at a high one."""

from fractions import Fraction

import jax.numpy as jnp
import numpy as np
import pytest
from flint import arb, ctx, fmpq, fmpq_mat

from regretcheck import Claim, Reals
from regretcheck.algorithms import spectral
from regretcheck.verification.certifier.arithmetic import UNKNOWN, Balls
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph import jacobi
from regretcheck.verification.graph.numbers import rational
from regretcheck.verification.tracing import programs
from regretcheck.verification.witness import Witness

TINY = Fraction(1, 10**20)
ROOTS = {
    1: [[0], [3]],
    2: [[0, 0], [0, 2], [1, 1], [1, 3], [TINY, 1]],
    3: [[0, 0, 0], [0, 0, 2], [0, 1, 1], [2, 2, 2], [1, 2, 2], [1, 2, 3], [1, 1 + TINY, 5], [0, TINY, 1]],
    5: [[0, 0, 1, 1, 2], [0, 0, 0, 0, 1], [1, 1, 1, 3, 3]],
}


def orthogonal(d, seed):
    """A rational orthogonal matrix, by Cayley's transform."""
    M, one = (
        fmpq_mat(np.random.default_rng(seed).integers(-3, 4, (d, d)).tolist()),
        fmpq_mat(np.eye(d, dtype=int).tolist()),
    )
    Q = (one - M + M.transpose()) * (one + M - M.transpose()).inv()
    return np.array([[Fraction(int(x.p), int(x.q)) for x in row] for row in Q.tolist()])


def encloser(function, d):
    """A call that gives the certifier's values of function(A), at so many bits."""
    program = programs.traced(
        Claim("entrywise(out) <= 0", where={"A": Reals((d, d)), "out": function}), {}, dense=False
    )

    def enclosures(A, bits):
        machine = Machine(program, program.operations, Balls(bits))
        with ctx.workprec(bits):
            list(machine.run(Witness({}, {"A": A})))
        return [machine[node] for node in program.goal.small]

    return enclosures


def assert_encloses(enclosures, A, expected):
    for bits in (12, 53, 1024):
        for found, true in zip(enclosures(A, bits), expected, strict=True):
            with ctx.workprec(4096):
                if found is not UNKNOWN or bits > 12:
                    assert (arb(found) - rational(true)).contains(0)
                assert bits < 1024 or arb(found).rad() < 1e-100


@pytest.mark.parametrize("d", ROOTS)
def test_roots_eigenvalues_and_functions_are_enclosed(d):
    def everything(A):
        parts = spectral.sqrtm(A), spectral.eigh(A)[0], spectral.matrix_function(lambda x: jnp.abs(x - 1), A, 1)
        return jnp.concatenate([part.ravel() for part in parts])

    enclosures = encloser(everything, d)
    for seed, roots in enumerate(ROOTS[d]):
        r = np.array(roots, dtype=object)
        for Q in (orthogonal(d, seed), np.eye(d, dtype=int)[::-1]):
            assert_encloses(enclosures, Q * r**2 @ Q.T, [*(Q * r @ Q.T).flat, *r**2, *(Q * abs(r**2 - 1) @ Q.T).flat])


def test_the_bounds_hold_when_the_rotations_are_poor(monkeypatch):
    monkeypatch.setattr(
        jacobi, "_rotation", lambda a, b, off: map(a.tape.constant, (fmpq(9999, 10001), fmpq(200, 10001)))
    )

    def everything(A):
        values, vectors = spectral.eigh(A)
        return jnp.concatenate([spectral.sqrtm(A).ravel(), values, jnp.abs(vectors).ravel()])

    enclosures = encloser(everything, 2)
    for seed, roots in enumerate([[0, 2], [1, 3], [10, 11], [0, TINY]]):
        Q, r = orthogonal(2, seed), np.array(roots, dtype=object)
        found, true = enclosures(Q * r**2 @ Q.T, 256), [*(Q * r @ Q.T).flat, *r**2, *abs(Q).flat]
        with ctx.workprec(512):
            assert all(arb(x).contains(rational(y)) for x, y in zip(found, true, strict=True))


def test_a_negative_eigenvalue_counts_as_zero():
    Q = orthogonal(3, 1)
    assert_encloses(encloser(lambda A: spectral.sqrtm(A), 3), Q * [-1, 0, 4] @ Q.T, (Q * [0, 0, 2] @ Q.T).ravel())


def test_eigenvectors_of_simple_eigenvalues_are_sharp():
    Q = orthogonal(3, 1)
    squares = encloser(lambda A: spectral.eigh(A)[1] ** 2, 3)
    assert_encloses(squares, Q * [-1, 0, TINY] @ Q.T, (Q * Q).ravel())
