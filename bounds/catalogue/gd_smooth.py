"""The exact worst case of gradient descent on a smooth convex function, after T steps."""

import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms import gradient_descent
from regretcheck.bounds import Ball, Claim, FirstOrder, Interval, Positive, Reals, Simplex


# f is L times a mixture of Huber functions of <a_k, w>, with |a_k| <= 1, each with a kink of its own on either side.
# So it is convex and L-smooth, and its least value is f(0) = 0.
def slopes(s: Array, kinks: Array) -> Array:
    return jnp.clip(s, -kinks[0], kinks[1])


def f(w: Array, L: Array, mix: Array, a: Array, kinks: Array) -> Array:
    slope = slopes(a @ w, kinks)
    return L * mix @ (slope * (a @ w - slope / 2))


gd_smooth = Claim(
    "last(f_next) <= L*R^2/(4*T*h + 2)",
    setting=FirstOrder(Reals("d")),
    learner=gradient_descent,
    where={
        "L": Positive(),
        "mix": Simplex("K"),
        "a": Ball(radius=1, shape=("K", "d")),
        "kinks": Positive((2, "K")),
        "g": lambda w, L, mix, a, kinks: L * (mix * slopes(a @ w, kinks)) @ a,
        "f_next": lambda w_next, L, mix, a, kinks: f(w_next, L, mix, a, kinks),
        "start": Ball(radius="R"),
        "h": Interval(0, 1, open="lower"),
        "eta": "h/L",
    },
    id="gd-smooth",
    title="Gradient descent on a smooth convex function",
    source="Drori and Teboulle 2014",
)
