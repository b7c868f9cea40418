"""Whoever plays the leader one round early has no regret."""

import jax.numpy as jnp

from regretcheck.bounds import Claim, Experts, Sum

# Only the leaders and the comparator matter, so any functions on any set are a table of losses on N points.
# Shifting and scaling all losses alike changes nothing, so they may lie in [0, 1].
be_the_leader = Claim(
    "sum(leader_loss) <= best_loss",
    setting=Experts(),
    where={"L": Sum("z", so_far=True), "leader_loss": lambda L, z: z[jnp.argmin(L)]},
    id="be-the-leader",
    title="The be-the-leader lemma",
    source="Kalai and Vempala 2005",
)
