"""Exponentiated gradient, on any convex losses and on portfolios."""

from regretcheck.algorithms import exponential_weights
from regretcheck.algorithms.betting import eg_portfolio
from regretcheck.bounds import Box, Claim, EachRound, Experts, Interval, Positive, Reals

from .universal_portfolio import PORTFOLIO

# On the gradients z of the losses, exponentiated gradient is exponential weights.
eg_regret = Claim(
    "regret <= log(N)/eta + eta/2*sum(max_i(z^2))",
    setting=Experts(losses=Reals("N")),
    learner=exponential_weights,
    where={"eta": Positive()},
    id="eg-regret",
    title="Regret of exponentiated gradient",
    source="Kivinen and Warmuth 1997",
)

eg_regret_portfolio = Claim(
    "regret_u <= sqrt(2*T*log(N))/(2*r)",
    setting=PORTFOLIO,
    learner=eg_portfolio,
    where={"r": Interval(0, 1, open="lower"), "x": EachRound(Box("r", 1, "N")), "eta": "2*r*sqrt(2*log(N)/T)"},
    id="eg-regret-portfolio",
    title="Regret of exponentiated gradient on portfolios",
    source="Helmbold, Schapire, Singer and Warmuth 1998",
)
