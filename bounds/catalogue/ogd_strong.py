"""Projected gradient descent on strongly convex losses."""

from regretcheck.algorithms import gradient_descent
from regretcheck.bounds import Ball, Claim, OnlineConvex, Setting, StronglyConvex

from .ogd_regret import DISTANCES, ONE_STEP
from .sources import GOPALAN

PROOF = Setting(DISTANCES, eta="1/(sigma*t)", E="sum((B - B_next)/eta - sigma*B)/2")

sc_linearise = Claim(
    "loss - loss_u <= dot(g, w - u) - sigma*B/2",
    setting=Setting(OnlineConvex(Ball(diameter="D"), strong=True), PROOF),
    learner=gradient_descent,
    id="sc-linearise",
    title="Strongly convex losses lie above a parabola at each tangent",
    source=f"{GOPALAN}, (10.2)",
)

harmonic = Claim(
    "sum(1/t) <= 1 + log(T)",
    id="harmonic",
    title="The harmonic sum",
    source=f"{GOPALAN}, proof of Theorem 1",
)

ogd_strong = Claim(
    "regret <= G^2/(2*sigma) * (1 + log(T))",
    setting=Setting(StronglyConvex(domain=Ball(diameter="D"), gradients=Ball(radius="G")), PROOF),
    learner=gradient_descent,
    steps={
        "sc-linearise": sc_linearise,
        "ogd-step": ONE_STEP,
        "sc-sum": "regret_u <= G^2/2*sum(eta) + E",
        "sc-telescope": "E == -sigma*T*last(B_next)/2",
        "harmonic": harmonic,
    },
    id="ogd-strong",
    title="Logarithmic regret under strong convexity",
    source=f"{GOPALAN}, Theorem 1",
)

steps = [ogd_strong.step(name) for name in ("ogd-step", "sc-sum", "sc-telescope")]

ogd_strong_convex = ogd_strong.replace(
    setting=sc_linearise.setting,
    where={"G": "max(norm(g))"},
    id="ogd-strong-convex",
    title="Logarithmic regret on strongly convex losses that curve and kink",
)
