"""Exponential weights at any step size."""

from regretcheck.algorithms import Entropic, exponential_weights
from regretcheck.bounds import Claim, EachRound, Experts, First, Positive, Reals

from .entropy_strong import entropy_range, entropy_strong
from .sources import GOPALAN

ew_regret = Claim(
    "regret <= log(N)/eta + T*eta",
    setting=Experts(),
    learner=exponential_weights,
    where={
        "eta": Positive(),
        "R_u": lambda u, eta: Entropic(eta)(u),
        "R_first": First(lambda w, eta: Entropic(eta)(w)),
    },
    steps={
        "entropy-strong": entropy_strong,
        "ftrl-regret": "regret_u <= R_u - R_first + T*eta",
        "entropy-range": entropy_range,
    },
    id="ew-regret",
    title="Regret of exponential weights",
    source=f"{GOPALAN}, section 10.3.1",
)

ew_regret_unbounded = ew_regret.replace(
    where={"z": EachRound(Reals("N"))},
    id="ew-regret-unbounded",
    title="The bound of exponential weights for any real losses",
    expected="refuted",
    repair="ew-regret",
)

ew_hoeffding = ew_regret.replace(
    "regret <= log(N)/eta + T*eta/8",
    steps={},
    id="ew-hoeffding",
    title="Regret of exponential weights, with Hoeffding's constant",
    source="Hoeffding's lemma in place of the stability argument of ew-regret",
)
