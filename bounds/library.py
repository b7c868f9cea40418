"""The facts that a proof may take as given. Each is a claim of the catalogue too, so the search attacks it.

None has rounds, and each holds at every size from 1 on. A fact also says that its sides are defined.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import logdet, sets, solve

from .claim import Claim
from .convex import FAMILIES, ConvexLoss
from .domains import Ball, Box, NonNegative, Positive, PositiveDefinite, Reals, Simplex, Size
from .setting import Setting

LIBRARY: dict[str, Claim] = {}


def _fact(id: str, title: str, statement: str, setting: Any, **fields: Any) -> None:
    LIBRARY[id] = Claim(statement, setting=Setting(setting), id=id, title=title, source="standard", **fields)


# Sums

_fact(
    "cauchy-schwarz",
    "The Cauchy-Schwarz inequality",
    "dot(a, b) <= norm(a)*norm(b)",
    {"a": Reals("d"), "b": Reals("d")},
)

WEIGHTED = Setting(m=NonNegative("d"), x=Reals("d"), mass="sum_i(m)")
_fact(
    "hoeffding-weighted",
    "Hoeffding's lemma, for weights that need not sum to 1",
    "log(dot(m, exp(x))) - log(mass) <= dot(m, x)/mass + (b - a)^2/8",
    Setting(WEIGHTED, a=Reals(), b=Reals(), x=Box("a", "b", "d")),
    assume="mass > 0",
)
_fact(
    "power-means",
    "Jensen's inequality for a power of a mean",
    "log(dot(m, exp(r*x))/mass)/r <= log(dot(m, exp(s*x))/mass)/s",
    Setting(WEIGHTED, r=Positive(), s=Positive()),
    assume=["mass > 0", "r <= s"],
)

# Matrices


def _inverse(A: Array) -> Array:
    return solve(A, jnp.eye(A.shape[0]))


RANK_ONE = Setting(
    A=PositiveDefinite("d"),
    x=Reals("d"),
    B=lambda A, x: A + jnp.outer(x, x),
    width=lambda A, x: x @ solve(A, x),
    log_det_A=lambda A: logdet(A),
    log_det_B=lambda B: logdet(B),
    inverse_B=lambda B: _inverse(B),
    updated=lambda A, x, width: _inverse(A) - jnp.outer(solve(A, x), solve(A, x)) / (1 + width),
    undone=lambda A, x: A @ solve(A, x),
)
_fact("sherman-morrison", "The Sherman-Morrison formula", "inverse_B == updated", RANK_ONE)
_fact("determinant-lemma", "The matrix determinant lemma", "log_det_B == log_det_A + log(1 + width)", RANK_ONE)
_fact("inverse-positive", "The inverse of a positive definite matrix is positive", "width >= 0", RANK_ONE)
_fact("inverse-undone", "A matrix undoes its inverse", "undone == x", RANK_ONE)
_fact("logdet-trace", "The log-determinant is bounded by the trace", "log_det_A <= d*log(tr(A)/d)", RANK_ONE)
_fact(
    "logdet-identity",
    "The log-determinant of a multiple of the identity",
    "log_det == d*log(c)",
    {"c": Positive(), "d": Size(), "log_det": lambda c, d: logdet(c * jnp.eye(d))},
)

# A projection lies in its set, and makes an obtuse angle with each other point of it.


def _projections(name: str, domain: Any, project: Callable[..., Array], inside: dict[str, str], **fields: Any) -> None:
    setting = Setting(v=Reals("d"), H=NonNegative("d"), u=domain, lower=Reals(), upper=Reals(), p=project)
    weights = "H*" if "weighted" in name else ""
    angle = f"sum_i({weights}(v - p)*(u - p)) <= 0"
    _fact(f"{name}-angle", "A projection makes an obtuse angle with each point of its set", angle, setting, **fields)
    for part, statement in inside.items():
        _fact(f"{name}-{part}", "A projection lies in its set", statement, setting, **fields)


BOX, IN_BOX = Box("lower", "upper"), {"lower": "lower <= p", "upper": "p <= upper"}
BALL, IN_BALL = Ball(radius="r"), {"inside": "dot(p, p) <= r^2"}
IN_SIMPLEX = {"lower": "0 <= p", "sum": "sum_i(p) == 1"}
ORDERED = {"assume": "lower <= upper"}
_projections("box", BOX, lambda v, lower, upper: sets.Box(lower, upper).project(v), IN_BOX, **ORDERED)
_projections("weighted-box", BOX, lambda v, H, lower, upper: sets.Box(lower, upper).project(v, H), IN_BOX, **ORDERED)
_projections("ball", BALL, lambda v, r: sets.Ball(r).project(v), IN_BALL)
_projections("weighted-ball", BALL, lambda v, H, r: sets.Ball(r).project(v, H), IN_BALL)
_projections("simplex", Simplex(), lambda v: sets.Simplex().project(v), IN_SIMPLEX)
_projections("weighted-simplex", Simplex(), lambda v, H: sets.Simplex().project(v, H), IN_SIMPLEX)

# A convex loss lies above its tangents.

for _family in FAMILIES:
    _fact(
        f"{_family}-tangent",
        f"The {_family} losses lie above their tangents",
        "f_w + dot(g, u - w) <= f_u",
        Setting(
            ConvexLoss(_family),
            w=Reals("d"),
            u=Reals("d"),
            f_w=lambda f, w: f(w),
            f_u=lambda f, u: f(u),
            g=lambda f, w: f.subgradient(w),
        ),
    )
