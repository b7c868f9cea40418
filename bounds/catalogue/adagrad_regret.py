"""Diagonal AdaGrad's trace bound. D is the diameter of the domain in the sup norm, and H the diagonal of G_t."""

import jax.numpy as jnp

from regretcheck.algorithms import adagrad, divide
from regretcheck.bounds import (
    Ball,
    Box,
    Claim,
    NonNegative,
    OnlineConvex,
    OnlineLinear,
    Positive,
    Setting,
    Simplex,
    Size,
    Sum,
)

from .sources import ZHANG

ADAGRAD = Setting(
    eta=Positive(),
    A0=NonNegative("d"),
    trace_G="sum_i(sqrt(A0 + sum_t(g^2)))",
    squares=Sum(lambda g: g**2, so_far=True),
    H_first=lambda A0, d: jnp.sqrt(A0) * jnp.ones(d),
    H=lambda A0, squares: jnp.sqrt(A0 + squares),
    H_before=lambda state: jnp.sqrt(state.A),
    direction=lambda g, H: divide(g, H),
    v="w - eta*direction",
    trace_growth=lambda H, H_before: divide(H**2 - H_before**2, H).sum(),
    R="dot(H_first, (start - u)^2) + sum(dot(H - H_before, (w - u)^2))",
)
CUBE = Box("-D/2", "D/2")

ada_convexity = Claim(
    "loss - loss_u <= dot(g, w - u)",
    setting=Setting(OnlineConvex(CUBE), ADAGRAD),
    learner=adagrad,
    id="ada-convexity",
    title="Convex losses lie above their tangents",
    source=f"{ZHANG}, proof of Theorem 15.25",
)

adagrad_regret = Claim(
    "regret <= (eta + D^2/(2*eta)) * trace_G",
    # One offset for all coordinates, as libraries take it. The claims below have one for each.
    setting=Setting(OnlineLinear(domain=CUBE, gradients=Box("-G", "G")), ADAGRAD, A0=NonNegative()),
    learner=adagrad,
    steps={
        "ada-convexity": ada_convexity,
        "ada-expand": "dot(H, (v - u)^2) == dot(H, (w - u)^2) - 2*eta*dot(g, w - u) + eta^2*dot(g, direction)",
        "ada-trace": "dot(g, direction) == trace_growth",
        "ada-concavity": "trace_growth <= 2*(sum_i(H) - sum_i(H_before))",
        "ada-projection": "dot(H, (w_next - u)^2) <= dot(H, (v - u)^2)",
        "ada-sum": "regret_u <= R/(2*eta) + eta*(trace_G - sum_i(H_first))",
        "ada-radius": "R <= D^2*trace_G",
    },
    id="adagrad-regret",
    title="Regret of diagonal AdaGrad",
    source=f"{ZHANG}, Theorem 15.25",
)

steps = [adagrad_regret.step(name) for name in adagrad_regret.steps if name != "ada-convexity"]

adagrad_regret_convex = adagrad_regret.replace(
    setting=ada_convexity.setting,
    id="adagrad-regret-convex",
    title="Regret of diagonal AdaGrad on losses that curve and kink",
)

adagrad_regret_ball = adagrad_regret.replace(
    setting=Setting(OnlineLinear(Ball(diameter="D"), Box("-G", "G")), ADAGRAD, d=Size(2)),
    id="adagrad-regret-ball",
    title="Regret of diagonal AdaGrad on a ball",
)

adagrad_regret_simplex = adagrad_regret.replace(
    setting=Setting(OnlineLinear(Simplex(), Box("-G", "G")), ADAGRAD, d=Size(2), D=1),
    id="adagrad-regret-simplex",
    title="Regret of diagonal AdaGrad on the simplex",
)
