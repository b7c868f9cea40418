"""The trace of a convex function of a symmetric matrix is convex."""

import jax.numpy as jnp
from jax import Array

from regretcheck.algorithms.spectral import matrix_function, sqrtm
from regretcheck.bounds import Claim, Interval, Positive, PositiveDefinite, Reals

from .sources import ZHANG


# Any convex function on an interval is affine plus a mixture of the kinks |x - c|. The claim is linear in f, and
# c moves into X and Y, so the hardest f are |x| and its smoothings.
def f(x: Array, s: Array) -> Array:
    return jnp.sqrt(x**2 + s**2)


trace_convexity = Claim(
    "tr(f_X) + dot(df_X, Y - X) <= tr(f_Y)",
    where={
        "s": Positive(),
        "X_entries": Reals(("d", "d")),
        "Y_entries": Reals(("d", "d")),
        "X": lambda X_entries: jnp.tril(X_entries) + jnp.tril(X_entries, -1).T,
        "Y": lambda Y_entries: jnp.tril(Y_entries) + jnp.tril(Y_entries, -1).T,
        "f_X": lambda X, s: matrix_function(lambda x: f(x, s), X, lipschitz=1),
        "f_Y": lambda Y, s: matrix_function(lambda x: f(x, s), Y, lipschitz=1),
        "df_X": lambda X, s: matrix_function(lambda x: x / f(x, s), X, lipschitz=1 / s),
    },
    id="trace-convexity",
    title="The trace of a convex function lies above its tangents",
    source=f"{ZHANG}, Theorem A.18",
)

trace_sqrt_concave = Claim(
    "theta*tr(root_X) + (1 - theta)*tr(root_Y) <= tr(root_between)",
    where={
        "X": PositiveDefinite("d", semi=True),
        "Y": PositiveDefinite("d", semi=True),
        "theta": Interval(0, 1),
        "root_X": lambda X: sqrtm(X),
        "root_Y": lambda Y: sqrtm(Y),
        "root_between": lambda X, Y, theta: sqrtm(theta * X + (1 - theta) * Y),
    },
    id="trace-sqrt-concave",
    title="The trace of the square root is concave",
    source=f"{ZHANG}, from Theorem A.18",
)
