"""The standard settings of online learning, built from the public parts."""

import copy
from typing import Any

from .domains import Ball, Box, Domain, Integers, Positive, Reals, Simplex, Size
from .errors import InputError
from .quantities import EachRound, Last, NextPlay, Play, Region, StateAfter, StateBefore, Sum
from .setting import Setting


def learner_names(play: str) -> dict[str, Any]:
    """`state`, `next_state` and `final_state` of the learner that makes this play."""
    return dict(state=StateBefore(play), next_state=StateAfter(play), final_state=Last("next_state"))


def FirstOrder(domain: Domain) -> Setting:
    """The learner plays `w` in `domain` from `start` and learns a subgradient `g`, still to be defined.

    `u` is a comparator that the adversary picks, and `w_next` the next play.
    """
    if not isinstance(domain, Box | Ball | Simplex) or len(domain.shape) != 1:
        raise InputError(f"the learner's domain is a Box, Ball or Simplex of vectors, not {domain!r}")
    return Setting(
        learner_names("w"),
        domain=Region(domain),
        start=domain,
        u=domain,
        w=Play(learns="g", within=domain),
        w_next=NextPlay("w"),
    )


def OnlineLinear(domain: Domain, gradients: Domain | None = None) -> Setting:
    """Linear losses <g_t, w>, which are the worst convex ones for a first-order learner.

    `regret_u` is the regret against `u`. `regret` is against `u_best`: the best point, or `u` if the domain
    is unbounded.
    """
    base = FirstOrder(domain)
    bounded = not isinstance(domain, Box) or len(domain.limits) == 2
    return Setting(
        base,
        g=EachRound(gradients or Reals(domain.shape)),
        loss="dot(g, w)",
        total_loss=Sum("loss"),
        g_sum=Sum("g"),
        regret_u="total_loss - dot(g_sum, u)",
        u_best=(lambda g_sum, domain: domain.farthest(-g_sum)) if bounded else "u",
        regret=(lambda total_loss, g_sum, domain: total_loss + domain.support(-g_sum)) if bounded else "regret_u",
    )


def StronglyConvex(domain: Domain, gradients: Domain) -> Setting:
    """Losses f_t(x) = <g_t, x - w_t> + (sigma/2) |x - w_t|^2, with the gradient g_t at the play.

    Every sigma-strongly convex loss with that gradient lies above this one, so these are the worst.
    """
    return Setting(
        FirstOrder(domain),
        g=EachRound(gradients),
        sigma=Positive(),
        regret_u=Sum("dot(g, w - u) - sigma/2 * norm(w - u)^2"),
        # The total loss is a round bowl around the mean of w_t - g_t/sigma.
        centre="sum_t(w - g/sigma) / T",
        best=lambda domain, centre: domain.project(centre),
        u_best="best",
        regret="sum(dot(g, w) - sigma/2 * dot(w, w)) + sigma*T * dot(centre - best/2, best)",
    )


def _best_expert(expert_losses: Any) -> Any:
    from regretcheck.algorithms import sets  # here, because it needs JAX

    return sets.Simplex().farthest(-expert_losses)


def Experts(losses: Domain | None = None) -> Setting:
    """The learner plays weights `w` on N experts and then learns their losses `z`, by default in [0,1]."""
    losses = copy.copy(losses) or Box(0, 1, "N")
    if not isinstance(losses, Domain) or len(losses.shape) > 1:
        raise InputError(f"the experts' losses lie in a domain such as Box(0, 1), not in {losses!r}")
    if losses.shape in ((), ("d",)):  # the default shapes
        losses.shape = ("N",)
    (count,) = losses.shape
    return Setting(
        learner_names("w"),
        {count: Size(2)} if isinstance(count, str) else {"N": Size(count, count)},
        z=EachRound(losses),
        w=Play(learns="z", within=Simplex(losses.shape)),
        w_next=NextPlay("w"),
        u=Simplex(losses.shape),
        loss="dot(w, z)",
        total_loss=Sum("loss"),
        expert_losses=Sum("z"),
        best_loss="min_i(expert_losses)",
        u_best=_best_expert,
        regret="total_loss - best_loss",
        regret_u="total_loss - dot(expert_losses, u)",
    )


def Regression(features: Domain | None = None, labels: Domain | None = None) -> Setting:
    """The learner sees `x`, predicts `p`, learns `y` and pays the square loss. `u` is a comparator."""
    features = features or Reals("d")
    return Setting(
        learner_names("p"),
        x=EachRound(features),
        y=EachRound(labels or Reals()),
        p=Play(sees="x", learns="y", shape=()),
        u=Reals(features.shape),
        loss="(y - p)^2",
        total_loss=Sum("loss"),
        regret_u="total_loss - sum((y - dot(u, x))^2)",
    )


def LogLoss(laws: Domain | None = None) -> Setting:
    """N models give `laws` on K outcomes. The learner predicts a law `p`, learns `y` and pays -ln p(y).

    `regret` is against the best model. By default no outcome is impossible, so every loss is finite.
    """
    return Setting(
        learner_names("p"),
        N=Size(2),
        K=Size(2),
        laws=EachRound(laws or Simplex(("N", "K"), positive=True)),
        y=EachRound(Integers(0, "K - 1")),
        p=Play(sees="laws", learns="y", within=Simplex("K")),
        likelihoods=lambda laws, y: laws[:, y],
        p_y=lambda p, y: p[y],
        loss="-log(p_y)",
        total_loss=Sum("loss"),
        model_losses=Sum("-log(likelihoods)"),
        regret="total_loss - min_i(model_losses)",
    )
