"""Whole runs on arrays give the scores and gradients of the same runs on scalars, and the same verdicts."""

import jax.numpy as jnp
import numpy as np
import pytest

from regretcheck import Claim, EachRound, Reals, State, catalogue, check, evaluate
from regretcheck.verification.graph import program
from regretcheck.verification.search.objective import Batch, Objective
from regretcheck.verification.search.space import Point
from regretcheck.verification.tracing.programs import traced

SWAPPING = {
    "g": EachRound(Reals("d")),
    "a": State(lambda d: jnp.ones(d), lambda b: b),
    "b": State(lambda d: jnp.zeros(d), lambda a, g: a + g),
}
CLAIMS = {
    "states that swap": (Claim("sum(dot(a, g)) <= 1", where=SWAPPING), {"d": 3}),
    **{name: (catalogue(name), {"d": 4}) for name in ("clipped-ridge-regret", "adagrad-regret")},
    "ons-regret": (catalogue("ons-regret"), {"d": 2}),  # where no eigenvalue is repeated
    "adahedge-regret": (catalogue("adahedge-regret"), {"N": 3}),
}


@pytest.mark.parametrize("name", CLAIMS)
@pytest.mark.parametrize("T", [1, 5])
def test_scores_and_gradients(name, T):
    found = []
    for dense in (False, True):
        objective, random = Objective(traced(*CLAIMS[name], dense=dense)), np.random.default_rng(T)
        given, row = map(len, objective.space.typical)
        points = [Point(random.uniform(-0.4, 0.4, given), random.uniform(-0.4, 0.4, (T, row))) for _ in range(11)]
        batch = Batch(objective, points)
        scores = batch.scores()
        batch.with_gradient()()
        found.append((scores, batch.d_given, batch.d_rows))
    assert np.isfinite(found[0][0]).all() and (T == 1 or found[0][2].any())
    for on_scalars, on_arrays in zip(*found, strict=True):
        np.testing.assert_allclose(on_arrays, on_scalars, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("ew-tuned", "refuted"), ("ridge-regret-unclipped", "refuted"), ("ridge-identity", "survived")],
)
@pytest.mark.usefixtures("no_proofs")
def test_verdicts(name, verdict, monkeypatch):
    monkeypatch.setattr(program, "is_large", lambda graph: True)
    assert check(name, effort="quick").verdict == verdict


@pytest.mark.usefixtures("no_proofs")
def test_a_large_matrix_in_the_state_is_searched_until_it_is_full():
    result = check(catalogue("ridge-identity").set(d=30), effort="quick")
    assert result.verdict == "survived" and 31 in result.searched.sizes["T"]


def test_ridge_on_data_in_a_hundred_dimensions():
    """With x_t the tth unit vector and y_t = 1, every prediction is 0, and the best fit loses 1/2 in each round."""
    data = {"x": np.eye(100)[:4], "y": np.ones(4)}
    last = evaluate("clipped-ridge-regret", data, given={"M": 1, "L0": np.eye(100)}).rounds[-1]
    assert (last["lhs"], last["rhs"]) == pytest.approx((2, 4 * np.log(2)))
