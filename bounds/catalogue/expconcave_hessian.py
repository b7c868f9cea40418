"""g is a-exp-concave, that is exp(-a g) is concave, where a grad grad' <= Hess."""

import jax
import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import solve
from regretcheck.bounds import Claim, Interval, Positive, PositiveDefinite, Reals, Setting

from .sources import ZHANG

CHORD = Setting(x=Reals("d"), y=Reals("d"), theta=Interval(0, 1), z="theta*x + (1 - theta)*y")


def hessian(w: Array, Q: Array, c: Array, a: Array) -> Array:
    """By automatic differentiation, for a g that can have any gradient and any Hessian at w."""
    return jax.hessian(lambda w: jnp.exp(-a * (w @ Q @ w / 2 + jnp.sin(c @ w))))(w)


expconcave_hessian_id = Claim(
    "hessian == exp(-a*g) * (a^2*grad_grad - a*Hess)",
    where={
        "a": Positive(),
        "w": Reals("d"),
        "Q": Reals(("d", "d")),
        "c": Reals("d"),
        "hessian": hessian,
        "g": lambda w, Q, c: w @ Q @ w / 2 + jnp.sin(c @ w),
        "grad": lambda w, Q, c: (Q + Q.T) @ w / 2 + jnp.cos(c @ w) * c,
        "grad_grad": lambda grad: jnp.outer(grad, grad),
        "Hess": lambda w, Q, c: (Q + Q.T) / 2 - jnp.sin(c @ w) * jnp.outer(c, c),
    },
    id="expconcave-hessian-id",
    title="The Hessian of exp(-a g)",
    source=f"{ZHANG}, proof of Proposition 15.13",
)

# a grad grad' <= H says a grad' H^-1 grad <= 1. For a quadratic g, that holds on a chord if it holds at the ends.
expconcave_hessian = Claim(
    "theta*exp(-a*g_x) + (1 - theta)*exp(-a*g_y) <= exp(-a*g_z)",
    setting=CHORD,
    where={
        "a": Positive(),
        "H": PositiveDefinite("d"),
        "c": Reals("d"),
        "g_x": lambda H, c, x: x @ H @ x / 2 + c @ x,
        "g_y": lambda H, c, y: y @ H @ y / 2 + c @ y,
        "g_z": lambda H, c, z: z @ H @ z / 2 + c @ z,
        "steepest": lambda H, c, x, y: jnp.maximum(*((H @ w + c) @ solve(H, H @ w + c) for w in (x, y))),
    },
    assume={"curvature": "a <= 1/steepest"},
    steps={"expconcave-hessian-id": expconcave_hessian_id},
    id="expconcave-hessian",
    title="A condition on the Hessian gives exp-concavity",
    source=f"{ZHANG}, Proposition 15.13",
)
