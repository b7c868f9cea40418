"""Exponential weights at any step size."""

from regretcheck.algorithms import exponential_weights
from regretcheck.bounds import Claim, Experts, Positive

from .sources import GOPALAN

ew_regret = Claim(
    "regret <= log(N)/eta + T*eta",
    setting=Experts(),
    learner=exponential_weights,
    where={"eta": Positive()},
    id="ew-regret",
    title="Regret of exponential weights",
    source=f"{GOPALAN}, section 10.3.1",
)

ew_hoeffding = ew_regret.replace(
    "regret <= log(N)/eta + T*eta/8",
    id="ew-hoeffding",
    title="Regret of exponential weights, with Hoeffding's constant",
    source="Hoeffding's lemma in place of the stability argument of ew-regret",
)
