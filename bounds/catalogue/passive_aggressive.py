"""Passive-aggressive learning, on data on which some u has no loss. Such data are built, not filtered."""

from regretcheck.algorithms import margin
from regretcheck.bounds import Claim, EachRound, Integers, Interval, NextPlay, NonNegative, Reals, Regression

passive_aggressive = Claim(
    "sum(loss^2) <= max(dot(x, x))*dot(u, u)",
    setting=Regression(labels=Integers(-1, 1, step=2)),
    learner=margin.passive_aggressive,
    # x is the point nearest to v at which y <u, x> >= 1.
    where={
        "v": EachRound(Reals("d")),
        "x": "v + y*max(0, 1 - y*dot(u, v))/dot(u, u)*u",
        "loss": "max(0, 1 - y*p)",
    },
    assume={"separator": "dot(u, u) > 0"},
    id="passive-aggressive",
    title="Loss of passive-aggressive classification",
    source="Crammer, Dekel, Keshet, Shalev-Shwartz and Singer 2006",
)

passive_aggressive_fits = passive_aggressive.replace(
    "y*p_next >= 1",
    where={"p_next": NextPlay("p")},
    id="passive-aggressive-fits",
    title="After its update, passive-aggressive classification has no loss on the example",
)

passive_aggressive_regression = Claim(
    passive_aggressive.statement,
    setting=Regression(),
    learner=margin.passive_aggressive_regression,
    where={
        "eps": NonNegative(),
        "noise": EachRound(Interval("-eps", "eps")),
        "y": "dot(u, x) + noise",
        "loss": "max(0, abs(y - p) - eps)",
    },
    id="passive-aggressive-regression",
    title="Loss of passive-aggressive regression",
    source=passive_aggressive.source,
)

passive_aggressive_regression_fits = passive_aggressive_regression.replace(
    "abs(y - p_next) <= eps",
    where={"p_next": NextPlay("p")},
    id="passive-aggressive-regression-fits",
    title="After its update, passive-aggressive regression has no loss on the example",
)
