"""Gradient descent on the simplex, which pays sqrt(N) where exponential weights pay sqrt(ln N)."""

from regretcheck.algorithms import gradient_descent
from regretcheck.bounds import Claim, Experts, Region, Simplex

from .sources import GOPALAN

ogd_experts = Claim(
    "regret <= sqrt(2*N*T)",
    setting=Experts(),
    learner=gradient_descent,
    where={"domain": Region(Simplex("N")), "start": Simplex("N"), "eta": "sqrt(2/(N*T))"},
    id="ogd-experts",
    title="Regret of gradient descent on N experts",
    source=f"{GOPALAN}, section 10.3",
)
