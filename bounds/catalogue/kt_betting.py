"""Betting on coins in [-1, 1] by the Krichevsky-Trofimov rule, and the parameter-free regret that follows."""

from regretcheck.algorithms.betting import kt_bettor
from regretcheck.bounds import Claim, EachRound, Interval, Play, Positive, Reals, Setting

COINS = Setting(
    eps=Positive(),
    c=EachRound(Interval(-1, 1)),
    x=Play(learns="c", shape=()),
    u=Reals(),
    S="sum(c)",
    wealth="eps + sum(c*x)",
)

# The right side is eps 2^T Gamma((T+1+S)/2) Gamma((T+1-S)/2) / (pi T!), in a form whose factors do not overflow.
kt_betting = Claim(
    "wealth >= eps/pi*exp(T*log(2) + loggamma((T + 1 + S)/2) + loggamma((T + 1 - S)/2) - loggamma(T + 1))",
    setting=COINS,
    learner=kt_bettor,
    id="kt-betting",
    title="Wealth of the Krichevsky-Trofimov bettor",
    source="Orabona and Pál 2016",
)

kt_betting_exp = kt_betting.replace(
    "wealth >= eps*exp(S^2/(2*T))/(2*sqrt(T))",
    id="kt-betting-exp",
    title="Wealth of the Krichevsky-Trofimov bettor, in elementary terms",
)

kt_betting_regret = kt_betting.replace(
    "sum(c*(u - x)) <= abs(u)*sqrt(T*log(1 + 4*T^2*u^2/eps^2)) + eps*(1 - 1/(2*sqrt(T)))",
    id="kt-betting-regret",
    title="Parameter-free regret of the Krichevsky-Trofimov bettor",
    source="kt-betting-exp, by convex conjugacy",
)
