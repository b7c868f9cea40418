"""The facts about entropy and the l1 norm that take FTRL's bound to exponential weights."""

from regretcheck.algorithms import entropy, kl
from regretcheck.bounds import Claim, Interval, Positive, Reals, Simplex

from .sources import GOPALAN

entropy_strong = Claim(
    "KL - sum_i(y) + sum_i(x) >= sum_i(abs(y - x))^2/(2*B)",
    where={
        "B": Positive(),
        "mass_x": Interval(0, "B", open="lower"),
        "mass_y": Interval(0, "B"),
        "p": Simplex("N", positive=True),
        "q": Simplex("N"),
        "x": "mass_x*p",
        "y": "mass_y*q",
        "KL": lambda y, x: kl(y, x),
    },
    id="entropy-strong",
    title="Negative entropy is 1/B-strongly convex in l1 up to mass B",
    source=f"{GOPALAN}, Claim 4",
)

holder = Claim(
    "abs(dot(z, p - q)) <= distance",
    where={"z": Reals("N"), "p": Simplex("N"), "q": Simplex("N"), "distance": "sum_i(abs(p - q))"},
    assume={"bounded": "-1 <= z <= 1"},
    steps={
        "dual-norms": "abs(dot(z, p - q)) <= distance*max_i(abs(z))",
        "unit-losses": "distance*max_i(abs(z)) <= distance",
    },
    id="holder",
    title="Losses in [-1, 1] are 1-Lipschitz in l1",
    source=f"{GOPALAN}, proof of Claim 4",
)

entropy_range = Claim(
    "R_u - R_v <= log(N)/eta",
    where={
        "eta": Positive(),
        "u": Simplex("N"),
        "v": Simplex("N"),
        "R_u": lambda u, eta: -entropy(u) / eta,
        "R_v": lambda v, eta: -entropy(v) / eta,
    },
    id="entropy-range",
    title="The range of the entropic regulariser",
    source=f"{GOPALAN}, section 10.3.1",
)
