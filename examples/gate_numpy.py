"""A NumPy class held to its theorem and to the reference learner. Run: regretcheck check examples/gate_numpy.py"""

import numpy as np

from regretcheck import black_box, catalogue, conformance


class Hedge:
    def __init__(self, N, eta):
        self.eta, self.losses = eta, np.zeros(N)

    def predict(self):
        weights = np.exp(-self.eta * (self.losses - self.losses.min()))
        return weights / weights.sum()

    def update(self, z):
        self.losses += z


meets_its_bound = catalogue("ew-hoeffding").replace(learner=black_box(Hedge))
is_exponential_weights = conformance(black_box(Hedge), "ew-hoeffding")
