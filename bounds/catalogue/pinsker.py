"""Pinsker's inequality. Where q lacks mass that p has, the divergence is infinite and there is nothing to claim."""

from regretcheck.algorithms.information import kl
from regretcheck.bounds import Claim, Simplex, Size

pinsker = Claim(
    "sum_i(abs(p - q))^2/2 <= KL",
    where={
        "K": Size(2),
        "p": Simplex("K"),
        "q": Simplex("K", positive=True),
        "KL": lambda p, q: kl(p, q),
    },
    id="pinsker",
    title="Pinsker's inequality",
    source="Pinsker 1964; the constant is due to Csiszár, Kullback and Kemperman",
)
