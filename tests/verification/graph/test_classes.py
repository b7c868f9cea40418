"""A run on classes of coordinates must be the run with every coordinate written out, or be refused."""

from fractions import Fraction

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regretcheck import Ball, Box, Claim, InputError, Integers, PositiveDefinite, Reals, Setting, Simplex, catalogue
from regretcheck.algorithms import enclose
from regretcheck.verification.certifier.certify import evaluate
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.graph.classes import Asymmetric
from regretcheck.verification.tracing.programs import Programs, traced_for
from regretcheck.verification.witness import Witness

N = 11
SYMMETRIC = {
    "sum": lambda x: (x**2).sum(),
    "mean": lambda x: x.mean() + x.var(),
    "dot": lambda x, A: x @ A @ jnp.arange(3.0),
    "softmax": lambda x: jax.nn.softmax(x) @ x + jax.nn.logsumexp(x),
    "extremes": lambda x: x.max() - 2 * x.min() + (x > 0).all() + (x > 0).sum(),
    "outer": lambda x: jnp.abs(x[:, None] - 2 * x).sum(),
    "ends": lambda x: x[0] + 2 * x[-1] + 4 * x[3],
    "an index": lambda x, i: x[i],
    "a column": lambda A, i: A[:, i % 3].sum(),
    "a row": lambda A: A[4, 1:].sum(),
    "argmax": lambda x, A: x.argmax() + A[x.argmin()].sum() + A.argmax(axis=1).sum(),
    "sorted rows": lambda A: jnp.sort(A, axis=1)[:, 0].sum() + jnp.cumsum(A, axis=1).sum(),
    "stacked": lambda x: (jnp.stack([x, 2 * x]) ** 2).sum(axis=1).max(),
    "gram": lambda A: jnp.linalg.slogdet(jnp.eye(3) + A.T @ A)[1],
}
ASYMMETRIC = {
    "indices": lambda x: x @ jnp.arange(N),
    "neighbours": lambda x: (x[1:] * x[:-1]).sum(),
    "reversed": lambda x: x[::-1] @ x,
    "cumsum": lambda x: jnp.cumsum(x).sum(),
    "sort": lambda x: jnp.sort(x)[2],
    "set": lambda x: x.at[2].set(5).sum(),
    "product": lambda x: x.prod(),
    "flat": lambda A: A.reshape(3, N)[0].sum(),
    "table": lambda x: x @ np.linspace(0, 1, N),
    "joined": lambda x: jnp.concatenate([x, x]).sum(),
    "identity": lambda x: (jnp.eye(N) @ x).sum(),
    "gathered": lambda x: jnp.arange(20.0)[jnp.arange(N)] @ x,
    "enclosure": lambda x: enclose(x, jnp.abs).sum(),
}
WHERE = {"x": Reals("N"), "A": Reals(("N", 3)), "i": Integers(0, "N - 1")}


def claim_on(function):
    return Claim("y <= 1000", setting=Setting(WHERE), where={"y": function})


def exact(x):
    return np.asarray(np.frompyfunc(Fraction, 1, 1)(np.asarray(x, dtype=object)), dtype=object)


@pytest.mark.parametrize("name", SYMMETRIC)
def test_classes_give_what_jax_gives_on_all_coordinates(name):
    function = SYMMETRIC[name]
    program = Programs(claim_on(function)).fixed({"N": N}, {"N": 3})
    wanted = function.__code__.co_varnames[: function.__code__.co_argcount]

    @settings(max_examples=12)
    @given(st.sets(st.integers(1, N - 1), min_size=2, max_size=2), st.integers(0, 10**6))
    def agree(cuts, seed):
        counts, draw = np.diff([0, *sorted(cuts), N]), np.random.default_rng(seed)
        short = {"x": draw.integers(-3, 4, 3) / 2, "A": draw.integers(-3, 4, (3, 3)) / 2, "i": draw.integers(N)}
        full = {key: np.repeat(x, counts, axis=0) if np.ndim(x) else x for key, x in short.items()}
        inputs = {key: exact(np.asarray(x).tolist()) for key, x in (short | {"N": counts}).items()}
        with jax.enable_x64():
            expected = float(function(*(jnp.asarray(full[key]) for key in wanted)))
        assert float(evaluate(program, Witness({"N": N}, inputs)).small) == pytest.approx(expected, abs=1e-9)

    agree()


@pytest.mark.parametrize("name", ASYMMETRIC)
def test_code_that_tells_coordinates_apart_is_refused(name):
    with pytest.raises(Asymmetric):
        Programs(claim_on(ASYMMETRIC[name])).fixed({"N": N}, {"N": 3})


def test_a_matrix_domain_and_two_equal_sizes_are_refused():
    with pytest.raises(Asymmetric, match="positive definite"):
        Programs(Claim("y <= 1", where={"A": PositiveDefinite("N"), "y": lambda A: A.max()})).fixed({"N": N}, {"N": 2})
    both = Claim("sum_i(x) <= sum_i(v)", where={"x": Reals("N"), "v": Reals("K")})
    with pytest.raises(Asymmetric, match="must differ"):
        Programs(both).fixed({"N": N, "K": N}, {"N": 2})


@pytest.mark.parametrize(
    ("domain", "x", "counts", "status"),
    [
        (Simplex("N"), ["1/2", "1/20"], [1, 10], "violated"),
        (Simplex("N"), ["1/2", "1/2"], [1, 10], "infeasible"),
        (Ball(radius=1, shape="N"), ["3/10", "3/10"], [1, 10], "violated"),
        (Ball(radius=1, shape="N"), ["1/2", "1/2"], [1, 10], "infeasible"),
        (Box(0, 1, "N"), [1, 1], [1, 9], "infeasible"),
        (Box(0, 1, "N"), [1, 1], [0, 11], "infeasible"),
        (Box(0, 1, "N"), [1, 1], ["3/2", "19/2"], "infeasible"),
    ],
)
def test_domains_count_every_coordinate_and_the_counts_are_checked(domain, x, counts, status):
    claim = Claim("max_i(x) <= 1/4", where={"x": domain})
    witness = Witness({"N": N}, {"N": exact(counts), "x": exact(x)})
    assert evaluate(traced_for(claim, witness), witness).status == status


def test_one_good_expert_among_ten_million_has_the_regret_of_the_closed_form():
    n, T = 10**7, 256
    witness = Witness({"T": T, "N": n}, {"N": exact([1, n - 1]), "z": exact([[0, 1]] * T)})
    bad = (n - 1) * np.exp(-np.sqrt(np.log(n) / T) * np.arange(T))
    assert float(examine(catalogue("ew-tuned"), witness).finding.small) == pytest.approx((bad / (1 + bad)).sum())


def test_the_code_is_traced_at_the_true_size():
    """With an open size this code would give 2."""
    claim = claim_on(lambda x, N: x.max() * (1 if type(N) is int else 2))
    witness = Witness({"N": 10**6}, {"N": exact([1, 10**6 - 1]), "x": exact([600, 0])})
    assert examine(claim, witness).holds


def test_code_that_needs_the_size_is_written_out_if_small_and_never_run_if_huge():
    claim = claim_on(lambda x, N: x @ np.arange(N))

    def examined(n):
        return examine(claim, Witness({"N": n}, {"N": exact([1, n - 1]), "x": exact([0, 1])}))

    assert float(examined(50).finding.small) == 49 * 50 / 2 and not examined(50).witness.classes
    with pytest.raises(InputError, match="too large to write out"):
        examined(10**14)
