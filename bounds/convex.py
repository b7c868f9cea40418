"""Online convex optimisation with losses that curve and kink."""

from typing import Any

from .domains import Domain, Positive, Reals, Simplex
from .errors import unknown
from .protocols import FirstOrder
from .quantities import EachRound, Sum
from .setting import Setting

# Each family's class in algorithms.losses, and the rows of its parameters.
FAMILIES: dict[str, tuple[str, tuple[int | str, ...]]] = {
    "blend": ("Blend", (3,)),
    "squared": ("Squared", ()),
    "absolute": ("Absolute", ()),
    "hinge": ("Hinge", ()),
    "logistic": ("Logistic", ()),
    "max-affine": ("MaxAffine", ("K",)),
}


def ConvexLoss(
    family: str = "blend", size: int | str = "d", *, strong: bool = False, each_round: bool = False
) -> Setting:
    """A convex function `f` that the adversary picks through slopes `a` and offsets `b`.

    With `strong`, it is `sigma`-strongly convex.
    """
    from regretcheck.algorithms import losses  # here, because it needs JAX

    if family not in FAMILIES:
        raise unknown("family of losses", family, FAMILIES)
    name, rows = FAMILIES[family]
    make = getattr(losses, name)
    picked: dict[str, Domain] = {"a": Reals((*rows, size)), "b": Reals(rows)}
    picked |= {"shares": Simplex(4)} if family == "blend" else {}

    def convex(a: Any, b: Any) -> Any:
        return make(a, b)

    def blend(a: Any, b: Any, shares: Any) -> Any:
        return make(a, b, shares)

    plain = blend if family == "blend" else convex
    curved = dict(sigma=Positive(), convex=plain, f=lambda convex, sigma: losses.Curved(convex, sigma))
    return Setting(
        {name: EachRound(domain) if each_round else domain for name, domain in picked.items()},
        curved if strong else dict(f=plain),
    )


def OnlineConvex(domain: Domain, family: str = "blend", *, strong: bool = False) -> Setting:
    """Each round has its own `ConvexLoss` `f`, and `g` is a subgradient at the play. `regret` is against `u`."""
    return Setting(
        FirstOrder(domain),
        ConvexLoss(family, domain.shape[0], strong=strong, each_round=True),
        g=lambda f, w: f.subgradient(w),
        loss=lambda f, w: f(w),
        loss_u=lambda f, u: f(u),
        total_loss=Sum("loss"),
        regret_u=Sum("loss - loss_u"),
        regret="regret_u",
    )
