"""The closed forms of Bayesian ridge regression, against quadrature of the integrals that define them."""

from fractions import Fraction

import jax
import mpmath
import numpy as np
import pytest

from regretcheck import algorithms as al
from regretcheck import catalogue
from regretcheck.algorithms import bayesian_ridge, ridge_posterior
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.witness import Witness

S, Y = 0.75, np.array([0.5, -0.25, 1])
CASES = {
    1: (np.array([[1.5]]), np.array([[1], [-0.5], [0.75]])),
    2: (np.array([[2, 0.5], [0.5, 1.5]]), np.array([[1, 0.25], [-0.5, 0.5], [0.75, -1]])),
}
DETERMINANTS = {1: 1.5, 2: 2.75}


def joint(w, L0, x):
    """The prior density times the likelihood of the first len(x) labels."""
    w = np.array(w)
    misfit = Y[: len(x)] - x @ w
    squares = w @ L0 @ w + misfit @ misfit
    return DETERMINANTS[len(w)] ** 0.5 * np.exp(-squares / (2 * S**2)) / (2 * np.pi * S**2) ** ((len(w) + len(x)) / 2)


def integral(L0, x, times=lambda w: 1):
    return mpmath.fp.quad(lambda *w: times(w) * joint(w, L0, x), *[[-6, 0, 6]] * len(L0), maxdegree=5)


@pytest.fixture(scope="module", params=CASES)
def case(request):
    L0, x = CASES[request.param]
    return L0, x, [integral(L0, x[:t]) for t in range(4)], al.run(bayesian_ridge(L0, S), Y, sees=x)


def test_posterior(case):
    L0, x, Z, run = case
    with jax.enable_x64():
        law = ridge_posterior(run.state, S)
        density = np.exp(law.log_density(x[0]))
    mean, covariance = map(np.asarray, law)
    assert density == pytest.approx(joint(x[0], L0, x) / Z[3], rel=1e-10)
    assert mean[0] == pytest.approx(integral(L0, x, lambda w: w[0]) / Z[3], rel=1e-10)
    moment = integral(L0, x, lambda w: w[0] * w[-1]) / Z[3]
    assert covariance[0, -1] + mean[0] * mean[-1] == pytest.approx(moment, rel=1e-10)


def test_predictive_law(case):
    *_, Z, run = case
    with jax.enable_x64():
        np.testing.assert_allclose(run.predictions.log_density(Y), np.diff(np.log(Z)), rtol=1e-10)


@pytest.mark.parametrize("id", ["ridge-evidence", "ridge-predictive"])
def test_evidence(case, id):
    L0, x, Z, _ = case
    inputs = {name: np.vectorize(Fraction, [object])(v) for name, v in dict(L0=L0, x=x, y=Y, s=S).items()}
    finding = examine(catalogue(id), Witness({"T": 3, "d": len(L0)}, inputs)).finding
    assert [float(finding.small), float(finding.large)] == pytest.approx([-np.log(Z[3])] * 2, rel=1e-10)
