"""The identity behind every regret bound for online ridge regression."""

from regretcheck.algorithms import ridge
from regretcheck.bounds import Claim, NonNegative, Regression, Setting

from .ridge_evidence import ridge_evidence, ridge_predictive
from .ridge_posterior import RIDGE
from .sources import ZHANG

ridge_identity = Claim(
    "sum((y - p)^2/b + s^2*log(b)) == J_min + s^2*log_det_ratio",
    setting=Setting(Regression(), RIDGE),
    learner=ridge,
    where={"s": NonNegative()},
    steps={
        "ridge-evidence": ridge_evidence,
        "ridge-predictive": ridge_predictive,
        "ridge-loss-identity": "sum((y - p)^2/b) == J_min",
        "ridge-det-identity": "sum(log(b)) == log_det_ratio",
    },
    id="ridge-identity",
    title="The ridge identity",
    source=f"{ZHANG}, Theorem 15.6",
)

steps = [ridge_identity.step(name) for name in ("ridge-loss-identity", "ridge-det-identity")]
