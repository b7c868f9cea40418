"""AdaHedge, with four bounds: by its mixability gap, the variance, the horizon and the best expert's loss."""

import jax.numpy as jnp

from regretcheck.algorithms.self_tuning import adahedge, mix_loss
from regretcheck.bounds import Claim, Experts, State

adahedge_regret = Claim(
    "regret <= 2*last(Delta)",
    setting=Experts(),
    learner=adahedge,
    where={
        "L_before": State(lambda N: jnp.zeros(N), "L_before + z"),
        "Delta_before": State(0, "Delta"),
        "mix_loss": lambda L_before, Delta_before, z: mix_loss(L_before, Delta_before, z),
        "Delta": "Delta_before + max(0, loss - mix_loss)",
    },
    id="adahedge-regret",
    title="Regret of AdaHedge",
    source="de Rooij, van Erven, Grünwald and Koolen 2014",
)

adahedge_regret_variance = adahedge_regret.replace(
    "regret <= 2*sqrt(V*log(N)) + 4/3*log(N) + 2",
    where={"V": "sum(dot(w, (z - loss)^2))"},
    id="adahedge-regret-variance",
    title="Regret of AdaHedge, by the variance of the losses under its weights",
    source=f"derived from the bound on the mixability gap in {adahedge_regret.source}",
)

adahedge_regret_horizon = adahedge_regret_variance.replace(
    "regret <= sqrt(T*log(N)) + 4/3*log(N) + 2",
    id="adahedge-regret-horizon",
    title="Regret of AdaHedge, by the horizon",
)

adahedge_regret_small_loss = adahedge_regret_variance.replace(
    "regret <= 2*sqrt(best_loss*(T - best_loss)*log(N)/T) + 16/3*log(N) + 2",
    id="adahedge-regret-small-loss",
    title="Regret of AdaHedge, by the best expert's loss",
)
