"""torch.optim as a black box. Run: regretcheck check examples/gate_torch.py"""

import torch

from regretcheck import Interval, Positive, catalogue, conformance, from_torch
from regretcheck.algorithms import library_adam


def make_adagrad(params, eta, A0):
    # With eps=0, torch divides 0 by 0 on a first gradient of 0. This one is too small to be an offset.
    return torch.optim.Adagrad(params, lr=eta, initial_accumulator_value=A0, eps=1e-300)


adagrad = catalogue("adagrad-regret").replace(learner=from_torch(make_adagrad))

adam = conformance(
    from_torch(lambda params, eta, b1, b2, eps: torch.optim.Adam(params, eta, (b1, b2), eps), dtype="float32"),
    "adagrad-regret",
    reference=library_adam,
    where={"b1": Interval(0, 1, open="upper"), "b2": Interval(0, 1, open="upper"), "eps": Positive()},
)
