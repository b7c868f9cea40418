"""The log-determinant of a second moment, for any law on S points of a ball."""

import jax.numpy as jnp

from regretcheck.algorithms import logdet
from regretcheck.bounds import Ball, Claim, Positive, PositiveDefinite, Simplex

from .sources import ZHANG

det_amgm = Claim(
    "det_A <= (tr(A)/d)^d",
    where={"A": PositiveDefinite("d", semi=True), "det_A": lambda A: jnp.linalg.det(A)},
    id="det-amgm",
    title="The arithmetic and geometric means of the eigenvalues",
    source=f"{ZHANG}, proof of Proposition 15.8",
)

logdet_entropy = Claim(
    "log_det_A <= d*log(1 + B^2/(d*lam))",
    where={
        "lam": Positive(),
        "x": Ball(radius="B", shape=("S", "d")),
        "mass": Simplex("S"),
        "A": lambda x, mass, lam, d: jnp.eye(d) + (mass * x.T) @ x / lam,
        "log_det_A": logdet,
    },
    steps={"entropy-trace": "tr(A) <= d + B^2/lam", "det-amgm": det_amgm},
    id="logdet-entropy",
    title="The log-determinant of I + E[xx']/lam",
    source=f"{ZHANG}, Proposition 15.8",
)

entropy_trace = logdet_entropy.step("entropy-trace")
