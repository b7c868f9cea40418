"""Diagonal AdaGrad's trace bound."""

from regretcheck.algorithms import adagrad
from regretcheck.bounds import Box, Claim, NonNegative, OnlineLinear, Positive

from .sources import ZHANG

adagrad_regret = Claim(
    "regret <= (eta + D^2/(2*eta)) * trace_G",
    setting=OnlineLinear(domain=Box("-D/2", "D/2"), gradients=Box("-G", "G")),
    learner=adagrad,
    where={"eta": Positive(), "A0": NonNegative(), "trace_G": "sum_i(sqrt(A0 + sum_t(g^2)))"},
    id="adagrad-regret",
    title="Regret of diagonal AdaGrad",
    source=f"{ZHANG}, Theorem 15.25",
)
