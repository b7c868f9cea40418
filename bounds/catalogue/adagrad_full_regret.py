"""Full-matrix AdaGrad."""

import jax.numpy as jnp

from regretcheck.algorithms.second_order import adagrad_full
from regretcheck.algorithms.spectral import sqrtm
from regretcheck.bounds import Ball, Claim, OnlineLinear, Positive, Sum

adagrad_full_regret = Claim(
    "regret_u <= delta*norm(u - start)^2/(2*eta) + (max(norm(u - w)^2)/(2*eta) + eta)*tr(root)",
    setting=OnlineLinear(domain=Ball(diameter="D"), gradients=Ball(radius="G")),
    learner=adagrad_full,
    where={
        "eta": Positive(),
        "delta": Positive(),
        "gram": Sum(lambda g: jnp.outer(g, g)),
        "root": lambda gram: sqrtm(gram),
    },
    id="adagrad-full-regret",
    title="Regret of full-matrix AdaGrad",
    source="Duchi, Hazan and Singer 2011; the constants here may be sharper than the paper's",
)
