"""Follow the regularised leader, with R = sigma |w|^2 / 2 on a ball and the losses <g, w> + a |w|^2 / 2."""

from regretcheck.algorithms import Euclidean, quadratic_ftrl
from regretcheck.bounds import (
    Ball,
    Claim,
    EachRound,
    First,
    FirstOrder,
    NonNegative,
    Play,
    Positive,
    Reals,
    Setting,
    Sum,
)

from .quadratic_growth import quadratic_growth
from .sources import GOPALAN

# Phi_t is R plus the losses before round t, and L_t is the Lipschitz constant of the loss on the domain.
REGULARISED = Setting(
    sigma=Positive(),
    R=lambda domain, sigma: Euclidean(domain, 1 / sigma),
    R_u=lambda R, u: R(u),
    R_first=First(lambda R, w: R(w)),
    L="sqrt(sum(L_t^2)/T)",
)
QUADRATIC = Setting(
    FirstOrder(Ball(diameter="D")),
    REGULARISED,
    g=EachRound(Reals("d")),
    a=EachRound(NonNegative()),
    w=Play(learns=("g", "a"), within=Ball(diameter="D")),
    L_t="norm(g) + abs(a)*D/2",
    regret=Sum("dot(g, w - u) + a/2*(dot(w, w) - dot(u, u))"),
    move="norm(w_next - w)",
    drop="dot(g, w - w_next) + a/2*(dot(w, w) - dot(w_next, w_next))",
    g_sum=Sum("g", so_far=True),
    a_sum=Sum("a", so_far=True),
    Phi_old_rise="dot(g_sum - g, w_next - w) + (sigma + a_sum - a)/2*(dot(w_next, w_next) - dot(w, w))",
    Phi_new_fall="dot(g_sum, w - w_next) + (sigma + a_sum)/2*(dot(w, w) - dot(w_next, w_next))",
)

ftrl_regret = Claim(
    "regret <= R_u - R_first + T*L^2/sigma",
    setting=QUADRATIC,
    learner=quadratic_ftrl,
    steps={
        "ftrl-stability": "regret <= R_u - R_first + sum(drop)",
        "quadratic-growth": quadratic_growth,
        "ftrl-growth-old": "Phi_old_rise >= sigma*move^2/2",
        "ftrl-growth-new": "Phi_new_fall >= sigma*move^2/2",
        "ftrl-drop": "drop >= sigma*move^2",
        "ftrl-lipschitz": "drop <= L_t*move",
        "ftrl-move": "move <= L_t/sigma",
    },
    id="ftrl-regret",
    title="Regret of follow the regularised leader",
    source=f"{GOPALAN}, Theorem 3",
)

steps = [ftrl_regret.step(name) for name in ftrl_regret.steps if name != "quadratic-growth"]

ftrl_regret_half = ftrl_regret.replace(
    "regret <= R_u - R_first + sum(L_t^2)/(2*sigma)",
    steps={},
    id="ftrl-regret-half",
    title="Regret of follow the regularised leader, with the best constant",
    source="ftrl-regret, with the growth of each objective kept in the stability sum",
)
