"""scikit-learn's partial_fit as a black box. Run: regretcheck check examples/gate_sklearn.py"""

import jax.numpy as jnp
from sklearn.linear_model import Perceptron, SGDRegressor

from regretcheck import Box, Interval, Learner, Regression, catalogue, conformance, from_sklearn

plain = from_sklearn(lambda: Perceptron(fit_intercept=False, shuffle=False))
mistakes = catalogue("perceptron-mistakes").replace(learner=plain)
perceptron = conformance(plain, "perceptron-mistakes")

# By default it also learns an intercept, which the theorem's learner does not.
with_intercept = conformance(from_sklearn(lambda: Perceptron()), "perceptron-mistakes").replace(expected="refuted")


def textbook(d, eta):
    return Learner(lambda: jnp.zeros(d), lambda w, x, y: w + eta * (y - w @ x) * x, lambda w, x: w @ x)


least_mean_squares = conformance(
    from_sklearn(lambda eta: SGDRegressor(penalty=None, fit_intercept=False, learning_rate="constant", eta0=eta)),
    Regression(features=Box(-1, 1), labels=Interval(-1, 1)),
    reference=textbook,
    where={"eta": Interval(0, "1/d", open="lower")},
)
