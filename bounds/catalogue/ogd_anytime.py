"""Gradient descent with a decreasing step, and follow the leader held to the same bound."""

from regretcheck.algorithms import gradient_descent
from regretcheck.algorithms.greedy import follow_the_leader
from regretcheck.bounds import Ball, Claim, OnlineLinear

ogd_anytime = Claim(
    "regret <= 3/2*D*G*sqrt(T)",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=gradient_descent,
    where={"eta": "D/(G*sqrt(t))"},
    id="ogd-anytime",
    title="Regret of projected gradient descent with a decreasing step",
    source="Zinkevich 2003",
)

ftl_linear = ogd_anytime.replace(
    learner=follow_the_leader,
    id="ftl-linear",
    title="Follow the leader on linear losses",
    source="ogd-anytime, for another algorithm",
    expected="refuted",
    repair="ogd-anytime",
)
