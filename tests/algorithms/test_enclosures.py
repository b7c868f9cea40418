"""An inner minimisation is enclosed rigorously, also when its solver is stopped far too early."""

from fractions import Fraction

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import optimize, special

from regretcheck import Claim, Reals
from regretcheck.algorithms import Entropic, Euclidean, Logistic, convex_ftrl, sets
from regretcheck.verification.certifier.certify import evaluate
from regretcheck.verification.tracing.programs import traced
from regretcheck.verification.witness import Witness

DATA = np.random.default_rng(0).integers(-40, 41, (25, 2, 3)) / 8


def enclosures(function):
    """The midpoint and the radius that the certifier gives to function(x), for each x in DATA."""
    program = traced(Claim("value <= 10^9", where={"x": Reals((2, 3)), "value": function}), {})
    witnesses = (Witness({}, {"x": np.vectorize(Fraction, [object])(x)}) for x in DATA)
    found = [evaluate(program, witness, 256).small for witness in witnesses]
    return np.array([[float(ball.midpoint), float(ball.radius)] for ball in found]).T


def root(function, low, high):
    return optimize.brentq(function, low, high, xtol=1e-15)


@pytest.mark.parametrize(("bisections", "steps"), [(0, 0), (1, 1), (sets.BISECTIONS, sets.NEWTON_STEPS)])
def test_the_projection_on_a_ball(bisections, steps, monkeypatch):
    def expected(v, G):
        mu = root(lambda mu: np.linalg.norm(G * v / (G + mu)) - 4, 0, 1e3) if v @ v > 16 else 0
        return (G * v / (G + mu))[0]

    monkeypatch.setattr(sets, "BISECTIONS", bisections)
    monkeypatch.setattr(sets, "NEWTON_STEPS", steps)
    middle, radius = enclosures(lambda x: sets.Ball(4).project(x[0], 9 + x[1])[0])
    assert np.all(abs(middle - [expected(v, 9 + G) for v, G in DATA]) <= radius + 1e-13)
    assert (radius.max() < 1e-60) == (steps > 1)


@pytest.mark.parametrize("spoilt", [False, True])
def test_the_projection_on_the_simplex(spoilt, monkeypatch):
    def expected(v, G):
        return max(v[0] - root(lambda theta: np.maximum(v - theta / G, 0).sum() - 1, -1e3, 1e3) / G[0], 0)

    if spoilt:
        monkeypatch.setattr(sets, "approximately", jnp.floor)
    middle, radius = enclosures(lambda x: sets.Simplex().project(x[0] / 5, 9 + x[1])[0])
    assert np.all(abs(middle - [expected(v / 5, 9 + G) for v, G in DATA]) <= radius + 1e-13)
    assert (radius.max() > 1e-3) == spoilt


@pytest.mark.parametrize("sweeps", [0, 1, 6])
@pytest.mark.parametrize(
    ("R", "link"),
    [
        (Euclidean(sets.Box(), 0.25), lambda theta: theta / 4),
        (Entropic(0.25), lambda theta: special.softmax(theta / 4)),
    ],
    ids=["Euclidean", "entropic"],
)
def test_the_leader(R, link, sweeps):
    def leader(x):
        learner = convex_ftrl(R, 3, Logistic(x[0], 0.0), T=2, sweeps=sweeps)
        return learner.predict(learner.update(learner.update(learner.init(), x[0], jnp.ones(())), x[1], jnp.ones(())))[
            0
        ]

    def expected(a):
        return optimize.fsolve(lambda w: w - link(-special.expit(a @ w + 1) @ a), np.zeros(3), xtol=1e-12)[0]

    middle, radius = enclosures(leader)
    missed = abs(middle - [expected(a) for a in DATA])
    assert np.all(missed <= radius + 1e-10)
    assert missed.max() > 1e-2 if sweeps == 0 else np.median(radius) < 0.5**sweeps
