"""A comparator that changes over time. Gradient descent pays for the length P of its path."""

from regretcheck import Ball, Claim, EachRound, OnlineLinear, Positive, Previous
from regretcheck.algorithms import gradient_descent

dynamic = Claim(
    "sum(dot(g, w - u)) <= (D^2 + 2*D*P)/(2*eta) + eta*G^2*T/2",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=gradient_descent,
    where={
        "eta": Positive(),
        "u": EachRound(Ball(diameter="D")),
        "u_before": Previous("u"),
        "P": "sum(norm(u - u_before))",
    },
)
