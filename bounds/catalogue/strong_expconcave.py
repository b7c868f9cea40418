"""Strong convexity with bounded gradients implies exp-concavity, and does not follow from it."""

from regretcheck.algorithms import Squared
from regretcheck.bounds import Box, Claim, ConvexLoss, Interval, Positive, Setting

from .expconcave_hessian import CHORD
from .sources import GOPALAN, ZHANG

# Along a chord the slope of a convex function is monotone, so the gradients at the ends bound it.
strong_implies_expconcave = Claim(
    "theta*exp(-lam/G^2*(f_x - f_z)) + (1 - theta)*exp(-lam/G^2*(f_y - f_z)) <= 1",
    setting=Setting(CHORD, ConvexLoss(strong=True)),
    where={
        "lam": Positive(),
        "sigma": "lam",
        "G": Positive(),
        "f_x": lambda f, x: f(x),
        "f_y": lambda f, y: f(y),
        "f_z": lambda f, z: f(z),
        "g_x": lambda f, x: f.subgradient(x),
        "g_y": lambda f, y: f.subgradient(y),
    },
    assume={"bounded-gradient": "max(norm(g_x), norm(g_y)) <= G"},
    id="strong-implies-expconcave",
    title="A lam-strongly convex loss with gradients up to G is lam/G^2-exp-concave",
    source=f"{ZHANG}, slide example 13",
)

# On a cube every square loss is exp-concave with bounded gradients. Were it strongly convex for some
# sigma > 0, it would lie strictly above each of its tangents.
strong_weaker_than_expconcave = Claim(
    "f_x + dot(g_x, y - x) < f_y",
    setting=strong_implies_expconcave.setting,
    where={
        "x": Box(0, 1),
        "y": Box(0, 1),
        "a": Box(-1, 1),
        "b": Interval(-1, 1),
        "f": lambda a, b: Squared(a, b),
    },
    assume={"distinct": "norm(x - y) > 0", "not-constant": "norm(a) > 0"},
    id="strong-weaker-than-expconcave",
    title="Exp-concavity with bounded gradients implies strong convexity, as transcribed",
    source=f"{GOPALAN}, note 2 to Theorem 1",
    expected="refuted",
    repair="strong-implies-expconcave",
)
