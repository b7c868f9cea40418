"""Exponential weights with a step that decreases. The weights come afresh from the cumulative losses."""

from regretcheck.algorithms import exponential_weights
from regretcheck.bounds import Claim, EachRound, Experts, NonNegative, Positive, Sum

ew_anytime = Claim(
    "regret <= log(N)/last(eta) + sum(eta)/8",
    setting=Experts(),
    learner=exponential_weights,
    # Every positive sequence that never increases has this form.
    where={
        "eta0": Positive(),
        "rise": EachRound(NonNegative()),
        "risen": Sum("rise", so_far=True),
        "eta": "eta0/(1 + risen)",
    },
    id="ew-anytime",
    title="Regret of exponential weights with any decreasing step",
    source="Chernov and Zhdanov 2010",
)

ew_anytime_tuned = ew_anytime.replace(
    "regret <= sqrt(T*log(N))",
    where={"eta": "2*sqrt(log(N)/t)"},
    id="ew-anytime-tuned",
    title="Regret of exponential weights with no known horizon",
)
