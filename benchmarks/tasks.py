"""The same problems, stated for regretcheck and for its peers."""

from typing import NamedTuple


class Task(NamedTuple):
    claim: str  # a catalogue id
    fixed: dict  # what --set fixes
    objective: str  # its name in objectives.py
    shape: tuple  # of the peers' variables
    pepit: bool = False


def descent(claim, objective, T, d, **options):
    return Task(claim, {"T": T, "d": d}, objective, (T + 1, d), **options)


def adagrad(T):
    return Task("adagrad-regret", {"T": T, "d": 1, "eta": "D/sqrt(2)", "A0": 0}, "adagrad", (T + 1, 1))


TASKS = {
    "OGD, T = 20": descent("ogd-regret", "ogd", 20, 3, pepit=True),
    "OGD, T = 300": descent("ogd-regret", "ogd", 300, 3),
    "OGD, step 1/sqrt(t), T = 200": descent("ogd-anytime", "ogd_anytime", 200, 2),
    "OGD, strongly convex, T = 1000": Task("ogd-strong", {"T": 1000, "d": 1}, "ogd_strong", (1000, 1)),
    "AdaGrad, T = 100": adagrad(100),
    "AdaGrad, T = 500": adagrad(500),
    "AdaGrad, T = 2000": adagrad(2000),
    "AdaGrad-norm, T = 300": descent("adagrad-norm-regret", "adagrad_norm", 300, 2),
    "Hedge, T = 100": Task("ew-tuned", {"T": 100, "N": 2}, "hedge", (100, 1)),
    "Hedge, T = 3000": Task("ew-tuned", {"T": 3000, "N": 2}, "hedge", (3000, 1)),
    "anytime Hedge, T = 1000": Task(
        "ew-tuned", {"T": 1000, "N": 2, "eta": "2*sqrt(log(N)/t)"}, "hedge_anytime", (1000, 1)
    ),
    "AdaHedge, T = 1000": Task("adahedge-regret-horizon", {"T": 1000, "N": 2}, "adahedge", (1000, 1)),
    "weighted mean, T = 300": Task("vovk-square-regret", {"T": 300, "N": 2, "eta": "1/2"}, "weighted_mean", (300, 3)),
    # No part of the search was chosen or tuned on these.
    "EG portfolio, T = 200": Task("eg-regret-portfolio", {"T": 200, "N": 3, "r": "1/2"}, "portfolio", (201, 3)),
    "OGD on experts, T = 300": Task("ogd-experts", {"T": 300, "N": 3}, "experts_by_descent", (301, 3)),
    "clipped ridge, T = 200": Task(
        "clipped-ridge-dim", {"T": 200, "d": 2, "B": 1, "M": 1, "lam": 1}, "clipped_ridge", (200, 3)
    ),
    "VAW, T = 100": Task(
        "vaw-regret-dim", {"T": 100, "d": 2, "X": 1, "Y": 1, "lam": 1}, "vovk_azoury_warmuth", (100, 3)
    ),
}
