"""Projected gradient descent with a fixed step."""

from regretcheck.algorithms import gradient_descent
from regretcheck.bounds import Ball, Claim, OnlineLinear

from .sources import GOPALAN

ogd_regret = Claim(
    "regret <= D*G*sqrt(T)",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=gradient_descent,
    where={"eta": "D/(G*sqrt(T))"},
    id="ogd-regret",
    title="Regret of projected gradient descent",
    source=f"{GOPALAN}, section 10.1",
)
