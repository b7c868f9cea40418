"""Cover's universal portfolio."""

from regretcheck.algorithms import betting
from regretcheck.bounds import Claim, EachRound, Play, Setting, Simplex, Size

# Scaling a round's price relatives x changes no regret, so they may sum to 1. The rebalanced portfolio u
# holds some of each asset, which keeps its wealth positive and loses nothing in the supremum.
PORTFOLIO = Setting(
    N=Size(2),
    x=EachRound(Simplex("N")),
    w=Play(learns="x", within=Simplex("N")),
    u=Simplex("N", positive=True),
    regret_u="sum(log(dot(u, x)/dot(w, x)))",
)

universal_portfolio = Claim(
    "regret_u <= log(binomial(T + N - 1, N - 1))",
    setting=PORTFOLIO,
    learner=betting.universal_portfolio,
    where={"prior": 1},
    # This is no hypothesis of the theorem: the exact integral has a term for each way to share the rounds.
    searched="T^(N - 1) <= 256",
    id="universal-portfolio",
    title="Regret of the universal portfolio with a uniform prior",
    source="Cover 1991; Cover and Ordentlich 1996",
)

universal_portfolio_log = universal_portfolio.replace(
    "regret_u <= (N - 1)*log(T + 1)",
    id="universal-portfolio-log",
    title="Regret of the universal portfolio grows as (N - 1) ln T",
)

universal_portfolio_dirichlet = universal_portfolio.replace(
    "regret_u <= (N - 1)/2*log(T + 1) + log(2)",
    where={"prior": "1/2"},
    id="universal-portfolio-dirichlet",
    title="Regret of the universal portfolio with the Dirichlet(1/2) prior",
    source="Cover and Ordentlich 1996",
)
