"""Each learner, alone on arrays, against a reference that is computed another way."""

import numpy as np
import pytest

from regretcheck import algorithms as al

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(9, 3)), rng.normal(size=9)


def test_ridge_predicts_the_penalised_least_squares_fit():
    root = rng.normal(size=(3, 3))
    fits = [np.linalg.lstsq(np.vstack([X[:t], root]), np.r_[Y[:t], 0, 0, 0])[0] for t in range(9)]
    expected = np.einsum("td,td->t", X, fits)
    np.testing.assert_allclose(al.run(al.ridge(root.T @ root), Y, sees=X).predictions, expected, atol=1e-12)
    clipped = al.run(al.clipped_ridge(root.T @ root, 0.3), Y, sees=X).predictions
    np.testing.assert_allclose(clipped, expected.clip(0, 0.3), atol=1e-12)


def test_bayes_predicts_ratios_of_mixture_likelihoods():
    laws, y, prior = rng.dirichlet([1, 1], (6, 3)), np.array([0, 1, 1, 0, 1, 1]), np.array([0.25, 0, 0.75])
    evidence = np.r_[1, np.cumprod(laws[np.arange(6), :, y], axis=0) @ prior]
    predictions = al.run(al.bayes(prior), y, sees=laws).predictions
    np.testing.assert_allclose(predictions[np.arange(6), y], evidence[1:] / evidence[:-1], rtol=1e-13)


def test_exponential_weights_on_a_constant_sequence():
    weights = al.run(al.exponential_weights(2, 0.3), [[0, 1]] * 5).predictions
    np.testing.assert_allclose(weights[:, 1], 1 / (1 + np.exp(0.3 * np.arange(5))), rtol=1e-14)


def test_adagrad_has_no_epsilon():
    learner = al.adagrad(al.Box(-1, 1), np.zeros(2), 0.5)
    played = al.run(learner, [[3e-100, 0], [4e-100, 0], [1, -2], [0, 0]]).predictions
    np.testing.assert_allclose(played, [[0, 0], [-0.5, 0], [-0.9, 0], [-1, 0.5]], rtol=1e-14)


@pytest.mark.parametrize(
    ("domain", "expected"),
    [(al.Box(0, 1), [1, 1]), (al.Ball(1), [0.6, 0.8]), (al.Simplex(), [0, 1]), (al.Box(), [3, 4])],
)
def test_gradient_descent_projects(domain, expected):
    run = al.run(al.gradient_descent(domain, np.array([1.0, 0]), lambda t: 1 / t), [[0, 0], [-4, -8]])
    np.testing.assert_allclose(run.state, expected, atol=1e-15)


def test_arrays_of_different_lengths_are_refused():
    with pytest.raises(ValueError, match="one row per round"):
        al.run(al.ridge(np.eye(3)), Y[:5], sees=X)
