"""When AdaGrad gains from sparse gradients."""

import jax.numpy as jnp

from regretcheck.bounds import Ball, Claim, EachRound, Integers, Reals, Size

from .adagrad_regret import adagrad_regret
from .sources import ZHANG

trace_sandwich_lower = Claim(
    "sqrt(trace_A) <= trace_G",
    where={"g": EachRound(Reals("d")), "trace_A": "sum(dot(g, g))", "trace_G": "sum_i(sqrt(sum_t(g^2)))"},
    id="trace-sandwich-lower",
    title="The least that tr G_T can be",
    source=f"{ZHANG}, remark after Theorem 15.25",
)

trace_sandwich = trace_sandwich_lower.replace(
    "trace_G <= sqrt(d*trace_A)",
    id="trace-sandwich",
    title="The most that tr G_T can be",
)

adagrad_sparse_per_round = trace_sandwich.replace(
    "trace_G <= sqrt(trace_A)",
    where={
        "d": Size(),
        "i": EachRound(Integers(0, "d - 1")),
        "c": EachRound(Reals()),
        "g": lambda i, c, d: jnp.where(jnp.arange(d) == i, c, 0),
    },
    id="adagrad-sparse-per-round",
    title="tr G_T is least whenever each gradient has one nonzero entry",
    expected="refuted",
    repair="adagrad-sparse",
)

adagrad_sparse = adagrad_regret.replace(
    "regret <= D*G*sqrt(2*k*T)",
    where={
        "active": Integers(0, 1, "d"),
        "k": "sum_i(active)",
        "dense": EachRound(Ball(radius="G")),
        "g": lambda active, dense: active * dense,
        "eta": "D/sqrt(2)",
        "A0": 0,
    },
    steps={"adagrad-regret": adagrad_regret.statement, "trace-sandwich": "trace_G <= G*sqrt(k*T)"},
    id="adagrad-sparse",
    title="Regret of AdaGrad when the whole run uses k coordinates",
    source=trace_sandwich.source,
)
