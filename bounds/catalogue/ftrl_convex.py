"""Follow the regularised leader where the leader has no closed form, and is enclosed by a duality gap."""

from collections.abc import Callable

import jax.numpy as jnp

from regretcheck.algorithms import Absolute, Hinge, Learner, Logistic
from regretcheck.algorithms.leader import Entropic, Regulariser, convex_ftrl
from regretcheck.bounds import Ball, OnlineConvex, Play, Setting, Simplex, Size
from regretcheck.bounds.domains import Domain

from .ftrl_regret import REGULARISED, ftrl_regret


def Solved(domain: Domain, family: str) -> Setting:
    return Setting(
        OnlineConvex(domain, family),
        REGULARISED,
        w=Play(learns=("a", "b"), within=domain),
        L_t=lambda R, a: R.dual_norm(a),
    )


def leader_on(family: type) -> Callable[..., Learner]:
    def leader(R: Regulariser, d: int, T: int) -> Learner:
        return convex_ftrl(R, d, family(jnp.zeros(d), 0.0), T, sweeps=4)

    return leader


ftrl_regret_hinge = ftrl_regret.replace(
    setting=Solved(Ball(diameter="D"), "hinge"),
    learner=leader_on(Hinge),
    steps={},
    id="ftrl-regret-hinge",
    title="Regret of follow the regularised leader on hinge losses",
)

ftrl_regret_logistic = ftrl_regret_hinge.replace(
    setting=Solved(Ball(diameter="D"), "logistic"),
    learner=leader_on(Logistic),
    id="ftrl-regret-logistic",
    title="Regret of follow the regularised leader on logistic losses",
)

ftrl_regret_entropic = ftrl_regret_hinge.replace(
    setting=Setting(Solved(Simplex(), "absolute"), d=Size(2), R=lambda sigma: Entropic(1 / sigma)),
    learner=leader_on(Absolute),
    id="ftrl-regret-entropic",
    title="Regret of follow the regularised leader with entropy, on absolute losses",
)
