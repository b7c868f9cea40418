"""Regret that does not grow with T, for the square loss on [0, 1]."""

from regretcheck.algorithms.forecasts import aggregating_algorithm, weighted_average
from regretcheck.bounds import Box, Claim, EachRound, Interval, Play, Positive, Setting, Size

FORECASTS = Setting(
    N=Size(2),
    f=EachRound(Box(0, 1, "N")),
    y=EachRound(Interval(0, 1)),
    p=Play(sees="f", learns="y", shape=()),
    regret="sum((p - y)^2) - min_i(sum_t((f - y)^2))",
)

vovk_square_regret = Claim(
    "regret <= log(N)/eta",
    setting=FORECASTS,
    learner=weighted_average,
    where={"eta": Positive()},
    assume={"small-step": "eta <= 1/2"},
    id="vovk-square-regret",
    title="Regret of the weighted average under the square loss",
    source="Kivinen and Warmuth 1999",
)

vovk_square_regret_aggregating = vovk_square_regret.replace(
    learner=aggregating_algorithm,
    assume={"small-step": "eta <= 2"},
    id="vovk-square-regret-aggregating",
    title="Regret of the aggregating algorithm under the square loss",
    source="Vovk 1990",
)
