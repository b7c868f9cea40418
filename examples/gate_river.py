"""Three faults of river 0.28.0, declared as such. Run: regretcheck check examples/gate_river.py"""

import jax.numpy as jnp
from river import base, ensemble, linear_model

from regretcheck import Box, Claim, Interval, Regression, Size, catalogue, conformance, from_river
from regretcheck.algorithms import ridge


class Expert(base.Regressor):
    """Predicts one of the features."""

    def __init__(self, index):
        self.index = index

    def learn_one(self, x, y):
        pass

    def predict_one(self, x):
        return x[self.index]


# The square loss on [0, 1] is 1/2-exp-concave. But the first prediction is the experts' sum, not their mean.
ewa = Claim(
    "total_loss - min_i(sum_t((y - x)^2)) <= 2*log(N)",
    setting=Regression(features=Box(0, 1, "N"), labels=Interval(0, 1)),
    learner=from_river(lambda N: ensemble.EWARegressor([Expert(i) for i in range(N)], learning_rate=0.5)),
    where={"N": Size(2)},
    expected="refuted",
)

# The loss takes 2y - 1 for the target y. That breaks the recursion at once, and the theorem too.
river_pa = from_river(lambda eps: linear_model.PARegressor(mode=0, eps=eps, learn_intercept=False))
pa_bound = catalogue("passive-aggressive-regression").replace(learner=river_pa, expected="refuted")
pa_recursion = conformance(river_pa, "passive-aggressive-regression").replace(expected="refuted")


# Bayesian linear regression is ridge regression. But its update of the inverse cancels on large features.
def bayesian(features):
    return conformance(
        from_river(lambda alpha: linear_model.BayesianLinearRegression(alpha=alpha)),
        Regression(features=features),
        reference=lambda d, alpha: ridge(alpha * jnp.eye(d)),
        where={"alpha": Interval("1/10", 10)},
    )


bayesian_on_unit_scale = bayesian(Box(-1, 1))
bayesian_on_large_features = bayesian(Box("-10^9", "10^9")).replace(expected="refuted")
