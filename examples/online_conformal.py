"""A protocol of your own. A threshold q, told only whether the score was above it, misses at the rate alpha."""

from regretcheck import Claim, EachRound, Interval, Learner, Play, Positive, Setting

conformal = Setting(
    score=EachRound(Interval(0, "B")),
    q=Play(learns="miss"),
    miss="[score > q]",
)

coverage = Claim(
    "abs(sum(miss)/T - alpha) <= (B + eta)/(eta*T)",
    setting=conformal,
    learner=lambda start, eta, alpha: Learner(init=lambda: start, update=lambda q, miss: q + eta * (miss - alpha)),
    where={"alpha": Interval(0, 1), "eta": Positive(), "start": Interval(0, "B")},
)
