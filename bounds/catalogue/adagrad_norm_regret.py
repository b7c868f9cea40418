"""AdaGrad with one step size for all coordinates."""

from regretcheck.algorithms.self_tuning import adagrad_norm
from regretcheck.bounds import Ball, Claim, OnlineLinear

adagrad_norm_regret = Claim(
    "regret <= sqrt(2)*D*sqrt(sum(dot(g, g)))",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=adagrad_norm,
    id="adagrad-norm-regret",
    title="Regret of AdaGrad-norm",
    source="Streeter and McMahan 2010",
)
