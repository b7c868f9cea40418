"""Ridge regression with clipped predictions."""

from regretcheck.algorithms import clipped_ridge
from regretcheck.bounds import Claim, Interval, Regression, Setting

from .ridge_identity import RIDGE
from .sources import ZHANG

clipped_ridge_regret = Claim(
    "total_loss - J_min <= M^2*log_det_ratio",
    setting=Setting(Regression(labels=Interval(0, "M")), RIDGE),
    learner=clipped_ridge,
    id="clipped-ridge-regret",
    title="Regret of clipped ridge regression",
    source=f"{ZHANG}, Corollary 15.7",
)
