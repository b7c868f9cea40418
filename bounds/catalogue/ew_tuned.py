"""Exponential weights with the step tuned to the horizon. As transcribed, the bound lacks a factor."""

from regretcheck.bounds import Claim

from .ew_regret import ew_hoeffding, ew_regret


def tuned(general: Claim, eta: str, bound: str, **labels: str) -> Claim:
    """A general bound at one step, whose proof ends by substituting that step."""
    steps = general.steps | {general.id: general.statement, "substitution": f"{general.statement.rhs} <= {bound}"}
    return general.replace(f"regret <= {bound}", where={"eta": eta}, steps=steps, **labels)


ew_tuned = tuned(
    ew_regret,
    eta="sqrt(log(N)/T)",
    bound="sqrt(T*log(N))",
    id="ew-tuned",
    title="Tuned exponential weights, as transcribed",
    expected="refuted",
    repair="ew-tuned-2",
)

ew_tuned_2 = tuned(
    ew_regret,
    eta="sqrt(log(N)/T)",
    bound="2*sqrt(T*log(N))",
    id="ew-tuned-2",
    title="Tuned exponential weights, with the constant that the proof gives",
    source="ew-regret at this step",
)

ew_rate = ew_tuned_2.replace(
    "regret/T <= 2*sqrt(log(N)/T)",
    id="ew-rate",
    title="Average regret of tuned exponential weights",
)

ew_tuned_sharp = tuned(
    ew_hoeffding,
    eta="sqrt(log(N)/T)",
    bound="9/8*sqrt(T*log(N))",
    id="ew-tuned-sharp",
    title="Tuned exponential weights, with the best constant",
    source="ew-hoeffding at this step",
)

ew_tuned_optimal = tuned(
    ew_hoeffding,
    eta="sqrt(8*log(N)/T)",
    bound="sqrt(T*log(N)/2)",
    id="ew-tuned-optimal",
    title="Exponential weights at the best step",
    source="ew-hoeffding, minimised over the step",
)
