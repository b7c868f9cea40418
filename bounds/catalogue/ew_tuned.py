"""Exponential weights with the step tuned to the horizon. As transcribed, the bound lacks a factor."""

from regretcheck.algorithms import exponential_weights
from regretcheck.bounds import Claim, Experts

from .sources import GOPALAN

ew_tuned = Claim(
    "regret <= sqrt(T*log(N))",
    setting=Experts(),
    learner=exponential_weights,
    where={"eta": "sqrt(log(N)/T)"},
    id="ew-tuned",
    title="Tuned exponential weights, as transcribed",
    source=f"{GOPALAN}, section 10.3.1",
    expected="refuted",
    repair="ew-tuned-2",
)

ew_tuned_2 = ew_tuned.replace(
    "regret <= 2*sqrt(T*log(N))",
    id="ew-tuned-2",
    title="Tuned exponential weights, with the constant that the proof gives",
    source="ew-regret at this step",
)

ew_tuned_sharp = ew_tuned.replace(
    "regret <= 9/8*sqrt(T*log(N))",
    id="ew-tuned-sharp",
    title="Tuned exponential weights, with the best constant",
    source="ew-hoeffding at this step",
)

ew_tuned_optimal = ew_tuned.replace(
    "regret <= sqrt(T*log(N)/2)",
    where={"eta": "sqrt(8*log(N)/T)"},
    id="ew-tuned-optimal",
    title="Exponential weights at the best step",
    source="ew-hoeffding, minimised over the step",
)
