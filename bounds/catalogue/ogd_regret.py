"""Projected gradient descent with a fixed step."""

from regretcheck.algorithms import gradient_descent
from regretcheck.bounds import Ball, Claim, EachRound, OnlineConvex, OnlineLinear, Positive

from .sources import GOPALAN

DISTANCES = {"B": "norm(w - u)^2", "B_next": "norm(w_next - u)^2"}
ONE_STEP = "dot(g, w - u) <= eta*norm(g)^2/2 + (B - B_next)/(2*eta)"

ogd_regret = Claim(
    "regret <= D*G*sqrt(T)",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=gradient_descent,
    where={"eta": "D/(G*sqrt(T))"} | DISTANCES,
    steps={
        "ogd-step": ONE_STEP,
        "ogd-sum": "regret <= D^2/(2*eta) + eta*T*G^2/2",
        "substitution": "D^2/(2*eta) + eta*T*G^2/2 <= D*G*sqrt(T)",
    },
    id="ogd-regret",
    title="Regret of projected gradient descent",
    source=f"{GOPALAN}, section 10.1",
)

ogd_regret_convex = ogd_regret.replace(
    setting=OnlineConvex(Ball(diameter="D")),
    where={"eta": "D/(G*sqrt(T))", "a": EachRound(Ball(radius="G", shape=(3, "d")))} | DISTANCES,
    assume={"bounded-gradient": "norm(g) <= G"},
    id="ogd-regret-convex",
    title="Regret of projected gradient descent on losses that curve and kink",
)

ogd_regret_any_step = ogd_regret.replace(
    where={"eta": Positive()},
    id="ogd-regret-any-step",
    title="The bound of gradient descent at any fixed step",
    expected="refuted",
    repair="ogd-regret",
)
