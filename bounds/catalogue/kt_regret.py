"""The Krichevsky-Trofimov estimator under log loss, against the best constant probability."""

from jax.scipy.special import xlogy

from regretcheck.algorithms.betting import krichevsky_trofimov
from regretcheck.bounds import Claim, EachRound, Integers, Interval, Play, Setting

BITS = Setting(
    y=EachRound(Integers(0, 1)),
    p=Play(learns="y", within=Interval(0, 1)),
    ones="sum(y)",
    best_loss=lambda ones, T: -xlogy(ones, ones / T) - xlogy(T - ones, (T - ones) / T),
    regret="-sum(log(y*p + (1 - y)*(1 - p))) - best_loss",
)

# The right side is ln(4^T / binomial(2T, T)), in a form that does not overflow.
kt_regret = Claim(
    "regret <= T*log(4) - loggamma(2*T + 1) + 2*loggamma(T + 1)",
    setting=BITS,
    learner=krichevsky_trofimov,
    id="kt-regret",
    title="Regret of the Krichevsky-Trofimov estimator",
    source="Krichevsky and Trofimov 1981; Willems, Shtarkov and Tjalkens 1995",
)

kt_regret_log = kt_regret.replace(
    "regret <= log(T)/2 + log(2)",
    id="kt-regret-log",
    title="Regret of the Krichevsky-Trofimov estimator grows as (ln T)/2",
)
