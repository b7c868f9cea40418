"""The elliptical potential lemma, with V_t = V_0 + x_1 x_1' + ... + x_t x_t'."""

import jax.numpy as jnp

from regretcheck.algorithms import logdet, solve
from regretcheck.bounds import Ball, Claim, EachRound, Last, Positive, PositiveDefinite, Reals, Setting, State

ELLIPSES = Setting(
    x=EachRound(Reals("d")),
    V0=PositiveDefinite("d"),
    V_before=State("V0", "V"),
    V=lambda V_before, x: V_before + jnp.outer(x, x),
    V_T=Last("V"),
    width_before=lambda V_before, x: x @ solve(V_before, x),
    width_after=lambda V, x: x @ solve(V, x),
    log_det_ratio=lambda V_T, V0: logdet(V_T) - logdet(V0),
)
ROUND_START = {"lam": Positive(), "V0": lambda lam, d: lam * jnp.eye(d)}

elliptical_potential = Claim(
    "sum(min(1, width_before)) <= 2*log_det_ratio",
    setting=ELLIPSES,
    id="elliptical-potential",
    title="The elliptical potential lemma",
    source="Lattimore and Szepesvári 2020",
)

elliptical_potential_updated = elliptical_potential.replace(
    "sum(width_after) <= log_det_ratio",
    id="elliptical-potential-updated",
    title="The elliptical potential lemma, with the matrix that includes the round's vector",
    source="Hazan, Agarwal and Kale 2007",
)

elliptical_potential_dim = elliptical_potential.replace(
    "log_det_ratio <= d*log(1 + sum(dot(x, x))/(d*lam))",
    where=ROUND_START,
    id="elliptical-potential-dim",
    title="The elliptical potential grows as d ln T",
)

elliptical_without_min = elliptical_potential.replace(
    "sum(width_before) <= 2*log_det_ratio",
    where={**ROUND_START, "x": EachRound(Ball(radius=1))},
    id="elliptical-without-min",
    title="The elliptical potential lemma without the min",
    source="elliptical-potential, altered",
    expected="refuted",
    repair="elliptical-potential",
)
