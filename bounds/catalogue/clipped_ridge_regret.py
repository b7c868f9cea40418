"""Ridge regression with clipped predictions."""

from regretcheck.algorithms import clipped_ridge, ridge
from regretcheck.bounds import Claim, Interval, Positive, Regression, Setting

from .ridge_posterior import RIDGE
from .sources import ZHANG

log_ratio = Claim(
    "1 - 1/b <= log(b)",
    where={"b": Positive()},
    id="log-ratio",
    title="A lower bound on the logarithm",
    source=f"{ZHANG}, proof of Corollary 15.7",
)

clipped_ridge_regret = Claim(
    "total_loss - J_min <= M^2*log_det_ratio",
    setting=Setting(Regression(labels=Interval(0, "M")), RIDGE),
    learner=clipped_ridge,
    steps={
        "log-ratio": log_ratio,
        "clip-weight": "loss + M^2*(1 - b)/b <= loss/b",
        "clip-contracts": "loss <= (y - m)^2",
        "ridge-identity": "sum((y - m)^2/b + M^2*log(b)) == J_min + M^2*log_det_ratio",
    },
    id="clipped-ridge-regret",
    title="Regret of clipped ridge regression",
    source=f"{ZHANG}, Corollary 15.7",
)

ridge_regret_unclipped = clipped_ridge_regret.replace(
    learner=ridge,
    id="ridge-regret-unclipped",
    title="The regret bound of clipped ridge regression, without clipping",
    expected="refuted",
    repair="clipped-ridge-regret",
)

clip_contracts = clipped_ridge_regret.step("clip-contracts")

clip_weight = Claim(
    clipped_ridge_regret.steps["clip-weight"],
    where={"loss": Interval(0, "M^2"), "b": Interval(1, None)},
    id="clip-weight",
    title="Dividing a loss of at most M^2 by b >= 1 costs little",
    source=log_ratio.source,
)
