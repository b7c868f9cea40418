"""Hoeffding's lemma, for a variable that takes K values X with the probabilities p."""

from regretcheck.algorithms.information import log_partition
from regretcheck.bounds import Box, Claim, NonNegative, Reals, Simplex, Size

hoeffding_lemma = Claim(
    "log_mgf <= s^2*(b - a)^2/8",
    where={
        "K": Size(2),
        "a": Reals(),
        "width": NonNegative(),
        "b": "a + width",
        "X": Box("a", "b", "K"),
        "p": Simplex("K"),
        "s": Reals(),
        "log_mgf": lambda p, X, s: log_partition(p, -s * (X - p @ X)),
    },
    id="hoeffding-lemma",
    title="Hoeffding's lemma",
    source="Hoeffding 1963",
)
