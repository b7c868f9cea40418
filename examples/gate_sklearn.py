"""scikit-learn's partial_fit against the textbook rules. Run: regretcheck check examples/gate_sklearn.py"""

import jax.numpy as jnp
from sklearn.linear_model import Perceptron, SGDRegressor

from regretcheck import Box, Integers, Interval, Learner, Regression, conformance, from_sklearn


def linear(d, update):
    return Learner(init=lambda: jnp.zeros(d), predict=lambda w, x: w @ x, update=update)


perceptron = conformance(
    from_sklearn(lambda: Perceptron(fit_intercept=False, shuffle=False)),
    Regression(labels=Integers(-1, 1, step=2)),
    reference=lambda d: linear(d, lambda w, x, y: jnp.where(y * (w @ x) <= 0, w + y * x, w)),
)

least_mean_squares = conformance(
    from_sklearn(lambda eta: SGDRegressor(penalty=None, fit_intercept=False, learning_rate="constant", eta0=eta)),
    Regression(features=Box(-1, 1), labels=Interval(-1, 1)),
    reference=lambda d, eta: linear(d, lambda w, x, y: w + eta * (y - w @ x) * x),
    where={"eta": Interval(0, "1/d", open="lower")},
)
