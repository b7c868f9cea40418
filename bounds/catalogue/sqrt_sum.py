"""The sum behind every adaptive step size."""

import jax.numpy as jnp

from regretcheck.algorithms import divide
from regretcheck.bounds import Claim, EachRound, NonNegative, Sum

sqrt_sum = Claim(
    "sum(term) <= 2*sqrt(sum(a))",
    where={"a": EachRound(NonNegative()), "A": Sum("a", so_far=True), "term": lambda a, A: divide(a, jnp.sqrt(A))},
    id="sqrt-sum",
    title="The square-root sum, with 0/0 = 0",
    source="Auer, Cesa-Bianchi and Gentile 2002",
)
