"""Each learner, alone on arrays, against a reference that is computed another way."""

import jax
import numpy as np
import pytest
from scipy import optimize, special, stats

from regretcheck import algorithms as al
from regretcheck.algorithms import (
    Entropic,
    Euclidean,
    aggregation,
    convex_ftrl,
    ftrl,
    gaussian_bayes,
    lazy_mirror_descent,
    losses,
    quadratic_ftrl,
    softmax_bayes,
)

rng = np.random.default_rng(0)
X, Y = rng.normal(size=(9, 3)), rng.normal(size=9)
PRIOR = np.array([0.25, 0, 0.75])
SETS = {
    "box": (al.Box(-0.5, 0.5), dict(bounds=[(-0.5, 0.5)] * 3)),
    "ball": (al.Ball(0.8), dict(constraints={"type": "ineq", "fun": lambda w: 0.64 - w @ w})),
    "simplex": (al.Simplex(), dict(bounds=[(1e-12, 1)] * 3, constraints={"type": "eq", "fun": lambda w: w.sum() - 1})),
}
REGULARISERS = {
    "box": (Euclidean(SETS["box"][0], 0.7), lambda w: w @ w / 1.4),
    "ball": (Euclidean(SETS["ball"][0], 0.7), lambda w: w @ w / 1.4),
    "simplex": (Entropic(0.7), lambda w: special.xlogy(w, w).sum() / 0.7),
}


def argmin(objective, name):
    options = {"ftol": 1e-15, "maxiter": 1000}
    return optimize.minimize(
        objective, np.ones(3) / 3, method="SLSQP", jac="3-point", options=options, **SETS[name][1]
    ).x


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


def test_bayes_drops_a_model_that_was_certain_and_wrong():
    laws = [[[1, 0], [0.5, 0.5], [0.2, 0.8]]] * 2
    predictions = al.run(al.bayes(PRIOR), [1, 0], sees=laws).predictions
    np.testing.assert_allclose(predictions, [[0.4, 0.6], [0.2, 0.8]], rtol=1e-14)


def test_softmax_bayes_is_bayes_on_the_softmax_laws():
    scores, y = np.random.default_rng(1).normal(size=(5, 3, 4)), [0, 3, 1, 3, 2]
    evidence = np.r_[1, np.cumprod(special.softmax(scores, axis=2)[np.arange(5), :, y], axis=0) @ PRIOR]
    predictions = al.run(softmax_bayes(PRIOR), y, sees=scores).predictions
    np.testing.assert_allclose(predictions[np.arange(5), y], evidence[1:] / evidence[:-1], rtol=1e-13)


@pytest.mark.parametrize("s", [0.7, np.array([0.5, 1, 2])], ids=["known", "unknown"])
def test_gaussian_bayes_predicts_ratios_of_mixture_densities(s):
    evidence = np.r_[1, np.cumprod(stats.norm.pdf(Y[:, None], X, s), axis=0) @ PRIOR]
    laws = al.run(gaussian_bayes(PRIOR, s), Y, sees=X).predictions
    with jax.enable_x64():
        found = jax.vmap(lambda law, y: law.log_density(y))(laws, Y)
    np.testing.assert_allclose(found, np.diff(np.log(evidence)), rtol=1e-12)


def test_aggregation_on_a_worked_example():
    learner = aggregation(np.array([0.5, 0.5, 0]), np.log(2), lambda p, y: abs(p - y))
    predictions = al.run(learner, [0, 0, 1, 1], sees=[[0, 1, 9]] * 4).predictions
    np.testing.assert_allclose(predictions, [1 / 2, 1 / 3, 1 / 5, 1 / 3], rtol=1e-14)


@pytest.mark.parametrize("name", SETS)
def test_adagrad_projects_in_its_own_norm(name):
    w, A, expected = np.ones(3) / 3, np.array([0.1, 1, 0]), []
    run = al.run(al.adagrad(SETS[name][0], w, 0.9, A0=A), X * [5, 1, 0.2])
    for g in X * [5, 1, 0.2]:
        expected.append(w)
        A = A + g**2
        v = w - 0.9 * g / np.sqrt(A)
        w = argmin(lambda x, A=A, v=v: np.sqrt(A) @ (x - v) ** 2, name)
    np.testing.assert_allclose(run.predictions, expected, atol=1e-6)


@pytest.mark.parametrize(
    ("domain", "v", "weights", "expected"),
    [
        (al.Ball(1), [0.6, 3, 4], [1, 0, 0], [0.6, 0.48, 0.64]),
        (al.Ball(1), [2, 3, 4], [1, 0, 0], [1, 0, 0]),
        (al.Ball(1), [0.1, 0.2, 0.3], [0, 0, 0], [0.1, 0.2, 0.3]),
        (al.Ball(1), [0, 0, 0], [1, 2, 0], [0, 0, 0]),
        (al.Simplex(), [0.2, 0.5, 0.7], [1, 0, 0], [0.2, 0.3, 0.5]),
        (al.Simplex(), [1, 1, 0.7], [1, 3, 0], [0.25, 0.75, 0]),
        (al.Simplex(), [-1, 0.1, 0], [1, 3, 0], [0, 0.1, 0.9]),
        (al.Simplex(), [0.2, 0.3, 0.5], [0, 0, 0], [0.2, 0.3, 0.5]),
    ],
)
def test_coordinates_of_weight_zero_take_the_room_that_is_left(domain, v, weights, expected):
    with jax.enable_x64():
        np.testing.assert_allclose(domain.project(np.array(v, float), np.array(weights, float)), expected, atol=1e-15)


def test_the_projection_on_a_ball_converges_for_weights_of_any_spread():
    draw = np.random.default_rng(2)
    weights = 10 ** draw.uniform(-12, 12, (2000, 3))
    v = draw.normal(size=(2000, 3)) * 10 ** draw.uniform(-2, 4, (2000, 3))
    v[:, 0] = 1 + 10 ** draw.uniform(-12, 1, 2000)  # just outside is the hard case for Newton's method
    with jax.enable_x64():
        w = jax.jit(jax.vmap(al.Ball(1).project))(v, weights)
    np.testing.assert_allclose(np.linalg.norm(w, axis=1), 1, atol=1e-12)


@pytest.mark.parametrize("name", SETS)
def test_ftrl_and_lazy_mirror_descent_play_the_leader(name):
    R, value = REGULARISERS[name]
    expected = [argmin(lambda w, t=t: value(w) + X[:t].sum(axis=0) @ w, name) for t in range(9)]
    for learner in (ftrl(R, 3), lazy_mirror_descent(R.link, 3)):
        np.testing.assert_allclose(al.run(learner, X).predictions, expected, atol=1e-6)


def test_ftrl_on_quadratic_losses():
    R, value = REGULARISERS["ball"]
    expected = [
        argmin(lambda w, t=t: value(w) + (X[:t] @ w + Y[:t] ** 2 / 2 * (w @ w)).sum(), "ball") for t in range(9)
    ]
    np.testing.assert_allclose(al.run(quadratic_ftrl(R, 3), X, Y**2).predictions, expected, atol=1e-6)


# Each loss of z = <a, w> + b as a maximum of smooth pieces.
PIECES = {
    losses.Squared: lambda z: [z**2 / 2],
    losses.Logistic: lambda z: [np.logaddexp(0, z)],
    losses.Absolute: lambda z: [z, -z],
    losses.Hinge: lambda z: [z, 0 * z],
}


@pytest.mark.parametrize("name", ["ball", "simplex"])
@pytest.mark.parametrize("family", PIECES)
def test_ftrl_with_no_closed_form(family, name):
    R, value = REGULARISERS[name]
    a, b, limits = X[:5], Y[:5] / 3, SETS[name][1]
    played = al.run(convex_ftrl(R, 3, family(X[0], Y[0]), T=5, sweeps=2000), X[:6], Y[:6] / 3).predictions
    # The solver's variables are w and a ceiling on each loss, so that it meets no kink.
    ceilings = {"type": "ineq", "fun": lambda x: np.ravel(x[3:] - np.array(PIECES[family](a @ x[:3] + b)))}
    inside = limits["constraints"] | {"fun": lambda x: limits["constraints"]["fun"](x[:3])}
    solved = optimize.minimize(
        lambda x: value(x[:3]) + x[3:].sum(),
        np.ones(8) / 3,
        method="SLSQP",
        bounds=limits.get("bounds", [(None, None)] * 3) + [(None, None)] * 5,
        constraints=[ceilings, inside],
        tol=1e-14,
    )
    np.testing.assert_allclose(played[5], solved.x[:3], atol=1e-5)


def test_ftrl_gives_no_answer_past_the_rounds_that_it_has_room_for():
    played = al.run(convex_ftrl(REGULARISERS["ball"][0], 3, losses.Hinge(X[0], Y[0]), T=2), X[:5], Y[:5]).predictions
    assert np.isfinite(played[:3]).all() and np.isnan(played[3:]).all()


def test_the_blend_of_losses_and_its_subgradient():
    a, b, shares = X[:3], Y[:3], np.array([0.1, 0.2, 0.3, 0.4])

    def expected(w):
        z = a @ w + b
        return shares @ [z[0] ** 2 / 2, abs(z[1]), np.logaddexp(0, z[2]), z.max()] + w @ w

    f = losses.Curved(losses.Blend(a, b, shares), 2)
    with jax.enable_x64():
        for w in X:
            np.testing.assert_allclose(f(w), expected(w), rtol=1e-13)
            np.testing.assert_allclose(f.subgradient(w), optimize.approx_fprime(w, expected), atol=1e-6)
