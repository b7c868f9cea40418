"""Projected gradient descent on strongly convex losses."""

from regretcheck.algorithms import gradient_descent
from regretcheck.bounds import Ball, Claim, StronglyConvex

from .sources import GOPALAN

ogd_strong = Claim(
    "regret <= G^2/(2*sigma) * (1 + log(T))",
    setting=StronglyConvex(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=gradient_descent,
    where={"eta": "1/(sigma*t)"},
    id="ogd-strong",
    title="Logarithmic regret under strong convexity",
    source=f"{GOPALAN}, Theorem 1",
)
