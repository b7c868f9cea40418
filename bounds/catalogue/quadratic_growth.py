"""A strongly convex function grows quadratically away from its minimiser on a convex set."""

from regretcheck.bounds import Ball, Claim, ConvexLoss, NonNegative, Reals, Region

from .sources import GOPALAN

# The function is f minus a linear tilt. `best` minimises it on the ball, because minus its
# subgradient there is normal to the ball. Every minimiser arises so.
quadratic_growth = Claim(
    "rise - dot(tilt, x - best) >= sigma/2 * norm(x - best)^2",
    setting=ConvexLoss(strong=True),
    where={
        "domain": Region(Ball(diameter="D")),
        "x": Ball(diameter="D"),
        "v": Reals("d"),
        "push": NonNegative(),
        "best": lambda domain, v: domain.project(v),
        "tilt": lambda f, best, push, v: f.subgradient(best) + push * (v - best),
        "rise": lambda f, x, best: f(x) - f(best),
    },
    id="quadratic-growth",
    title="Quadratic growth around a constrained minimiser",
    source=f"{GOPALAN}, Lemma 5",
)
