"""Diagonal AdaGrad with the wrong projection. On a box the two agree, so the set is the simplex."""

from jax import Array

from regretcheck import algorithms
from regretcheck.bounds import Box, Claim, OnlineLinear, Positive, Simplex, Size


class EuclideanSimplex(algorithms.Simplex):
    def project(self, v: Array, weights: Array | None = None) -> Array:
        return super().project(v)


adagrad_euclidean_projection = Claim(
    "regret <= (D^2/(2*eta) + eta) * sum_i(sqrt(sum_t(g^2)))",
    setting=OnlineLinear(domain=Simplex(), gradients=Box("-G", "G")),
    learner=lambda start, eta: algorithms.adagrad(EuclideanSimplex(), start, eta),
    where={"eta": Positive(), "d": Size(2), "D": 1},
    id="adagrad-euclidean-projection",
    title="Diagonal AdaGrad with the Euclidean projection",
    source="adagrad-regret, for an altered algorithm",
    expected="refuted",
    repair="adagrad-regret",
)
