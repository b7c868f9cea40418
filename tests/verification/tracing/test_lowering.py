"""Traced code gives JAX's own values, in Arb and in the compiled kernels, and JAX's gradients."""

from fractions import Fraction

import jax
import jax.numpy as jnp
import jax.scipy as jsp
import numpy as np
import optax
import pytest
from flint import ctx
from jax import lax

from regretcheck import Claim, Reals
from regretcheck.verification.certifier import dense as certifier
from regretcheck.verification.certifier import factors
from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.floats import kernel as native
from regretcheck.verification.floats.adjoint import pull_back
from regretcheck.verification.floats.choice import kernel_for
from regretcheck.verification.graph.arrays import reshape, table
from regretcheck.verification.graph.entrywise import listed
from regretcheck.verification.graph.nodes import Untraceable, width
from regretcheck.verification.search.objective import packed
from regretcheck.verification.tracing import programs
from regretcheck.verification.witness import Witness


def spd(A):
    return A @ A.T + jnp.eye(4)


def stepped(optimiser):
    def function(x, A):
        state = optimiser.init(x)
        for g in A:
            updates, state = optimiser.update(g, state, x)
            x = optax.apply_updates(x, updates)
        return x

    return function


FUNCTIONS = {
    "arithmetic": lambda x, A: (x**3 - x**-2) / (1 + abs(x)) ** 1.5 + 2.0**x + jnp.cbrt(x) + lax.rsqrt(x * x + 1),
    "elementary": lambda x, A: jnp.tan(x) + jnp.sinh(x) * jnp.cosh(x) + jnp.arctan(x) + jnp.arcsinh(x) + jnp.exp2(x),
    "special": lambda x, A: (
        jsp.special.erf(x) + jsp.special.erfc(x) / 3 + jnp.arctanh(jnp.tanh(x) / 2) + jnp.log2(x * x)
    ),
    "polynomials": lambda x, A: jnp.polyval(A[0], x) + jax.vmap(jax.grad(jnp.tanh))(x),
    "eigen": lambda x, A: (
        jnp.linalg.eigvalsh(spd(A)[:3, :3])[1:] + jnp.linalg.eigh(A.reshape(4, 2, 2), UPLO="U")[1][:, 0] ** 2
    ),
    "gamma": lambda x, A: jsp.special.gammaln(abs(x) + 1) + jsp.special.xlogy(x, abs(x)) + jsp.special.entr(abs(x)),
    "stable": lambda x, A: jax.nn.softplus(x) + jax.nn.logsumexp(A, 0) + jax.nn.softmax(x) + jax.nn.sigmoid(x),
    "rounding": lambda x, A: (
        jnp.round(2.5 * jnp.arange(-2, 2)) + jnp.ceil(x) + x % 0.75 + (5 * x).astype(int) // 2 + x // 1
    ),
    "logic": lambda x, A: (
        jnp.where((x > 0) ^ ~(A[0] <= 0) | jnp.isnan(x), x, jnp.sign(x)) + jnp.any(A > 1, 0) + jnp.all(x < 1)
    ),
    "clips": lambda x, A: jnp.clip(x, -0.5, 0.5) + lax.clamp(-0.2, x, 0.3) + jax.nn.relu(x) + jnp.hypot(x, A[1]),
    "reductions": lambda x, A: A.prod(0) + A.max(1) + A.min() + A.mean() + A.var(0) + jnp.linalg.norm(A, axis=1),
    "cumulative": lambda x, A: jnp.cumsum(A, 1) + jnp.cumprod(A, 0) + lax.cummax(A, 1, reverse=True) + lax.cummin(x),
    "sorting": lambda x, A: jnp.sort(A, 0) + x[jnp.argsort(A[0])] + jnp.median(x) + jnp.argmin(A, 1) + x[jnp.argmax(x)],
    "layout": lambda x, A: jnp.concatenate([A.T[::-1, 1::2].ravel(), jnp.tile(x, 2), jnp.pad(x, 2), jnp.roll(x, 1)]),
    "diagonals": lambda x, A: jnp.diag(x) + jnp.diag(A) + jnp.trace(A) + jnp.tril(A) + jnp.stack(jnp.split(x, 4)),
    "gathers": lambda x, A: A[jnp.argmax(A, 0), jnp.argmin(A, 1)] + A[:, jnp.argsort(x)] + x[jnp.argmax(x) - 4],
    "past the end": lambda x, A: x[jnp.argmax(x) + 2] + x.at[jnp.argmin(x) + 2].get(mode="fill", fill_value=0),
    "scatters": lambda x, A: A.at[jnp.argmax(x)].add(x).at[:, jnp.array([0, 0, 7])].add(1).at[1, jnp.argmin(x)].set(9),
    "windows": lambda x, A: lax.dynamic_update_slice(
        A, lax.dynamic_slice(A, (jnp.argmax(x), 1), (2, 2)), (0, jnp.argmin(x))
    ),
    "products": lambda x, A: (
        jnp.einsum("bij,bjk->bki", A.reshape(2, 2, 4), A.reshape(2, 4, 2)) + x @ A @ x + jnp.outer(x, x)[0, 1]
    ),
    "solve": lambda x, A: (
        jnp.linalg.solve(A, x) + jnp.linalg.inv(A) + jnp.linalg.solve(A.reshape(4, 2, 2), x[:2]).sum()
    ),
    "determinants": lambda x, A: jnp.linalg.det(A) + jnp.linalg.slogdet(A)[1] + jnp.linalg.det(A[:3, :3]),
    "cholesky": lambda x, A: jsp.linalg.cho_solve(jsp.linalg.cho_factor(spd(A)), x) + jnp.linalg.cholesky(spd(A)),
    "triangular": lambda x, A: sum(
        lax.linalg.triangular_solve(spd(A), A, left_side=left, lower=lower, transpose_a=flip)
        * (1 + left + 2 * lower + 4 * flip)
        for left in (True, False)
        for lower in (True, False)
        for flip in (True, False)
    ),
    "loops": lambda x, A: (
        lax.scan(lambda c, row: (c * row + x, c.sum()), x, A, reverse=True)[1]
        + lax.fori_loop(0, 3, lambda k, y: y / 2 + A[k], x)
    ),
    "branches": lambda x, A: (
        lax.cond(x[0] > 0, jnp.sin, jnp.cos, x) + lax.switch(jnp.argmax(x), [jnp.exp, abs, jnp.square], x)
    ),
    "autodiff": lambda x, A: jax.grad(lambda w: jnp.logaddexp(0, -A @ w).sum() + w[1:].max())(x),
    "adam": stepped(optax.adam(0.1)),
    "amsgrad": stepped(optax.amsgrad(0.1)),
    "adagrad": stepped(optax.adagrad(0.1)),
    "rmsprop": stepped(optax.rmsprop(0.1)),
}


def traced(function, *, dense=False):
    claim = Claim("entrywise(y) <= 0", where={"x": Reals(4), "A": Reals((4, 4)), "y": lambda x, A: function(x, A)})
    return programs.traced(claim, {}, dense=dense)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_values_and_gradients(name, dense, monkeypatch):
    monkeypatch.setattr(certifier, "LEAST_FOR_FLINT", 0)
    monkeypatch.setattr(factors, "SIDE", 3)  # so that a matrix has several blocks, and a smaller last one
    function, program = FUNCTIONS[name], traced(FUNCTIONS[name], dense=dense)
    outputs, inputs = program.goal.small, [listed(program.inputs[key].nodes) for key in "xA"]
    weights = np.cos(np.arange(width(outputs)))
    bars = table(np.frompyfunc(program.tape.constant, 1, 1)(weights))
    bars = [reshape(bars, outputs[0].shape)] if dense else listed(bars)
    slopes, _ = pull_back(outputs, bars, inputs, program.tape.zero)
    kernels = [kernel_for(inputs, [outputs, *slopes])]
    monkeypatch.setattr(native, "MAX_COMPILED", 0)
    kernels.append(kernel_for(inputs, [outputs, *slopes]))
    both = jax.jit(lambda x, A: (function(x, A), jax.grad(lambda *a: function(*a).ravel() @ weights, (0, 1))(x, A)))
    for seed in range(4):
        x, A = np.random.default_rng(seed).normal(size=4), np.random.default_rng(seed + 9).normal(size=(4, 4))
        with jax.enable_x64():
            expected, gradients = both(x, A)
        exact = np.frompyfunc(Fraction, 1, 1)
        with ctx.workprec(200):
            machine = Machine(program, outputs, Balls(200))
            list(machine.run(Witness({}, {"x": exact(x), "A": exact(A)})))
            balls = list(map(Enclosure.of, machine.entries(outputs)))
        assert max(ball.radius for ball in balls) < 1e-40
        np.testing.assert_allclose([float(ball) for ball in balls], np.ravel(expected), rtol=1e-9, atol=1e-12)
        for kernel in kernels:
            results = [np.zeros((1, 1, n, native.LANES)) for n in (len(weights), 4, 16)]
            kernel.bind(packed(x.reshape(1, 1, -1)), packed(A.reshape(1, 1, -1)), *results)()
            for found, wanted in zip(results, (expected, *gradients), strict=True):
                np.testing.assert_allclose(found[0, 0, :, 0], np.ravel(wanted), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize(
    ("function", "named"),
    [
        (lambda x, A: jnp.fft.fft(x).real, "fft|convert_element_type"),
        (lambda x, A: jsp.special.i0e(x), "bessel_i0e"),
        (lambda x, A: x.astype(int) & 1, "bitwise"),
        (lambda x, A: jax.random.normal(jax.random.key(0)), "random"),
    ],
)
def test_an_operation_without_a_rule_is_named(function, named):
    with pytest.raises(Untraceable, match=named):
        traced(function)
