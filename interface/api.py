"""Checking a claim from Python."""

from collections.abc import Callable
from pathlib import Path

from . import certificates, targets
from .bounds.claim import Claim
from .bounds.errors import InputError
from .results import Result
from .verification.judge import decide


def check(
    claim: Claim | str | Path,
    *,
    seed: int = 0,
    effort: str = "default",
    budget: float | None = None,
    out: str | Path | None = None,
    progress: Callable[[float, str], None] | None = None,
) -> Result:
    """Attack a claim, and certify what is found.

    Args:
        claim: a `Claim`, a catalogue id, or `FILE.py::NAME`.
        seed: with the same seed and no budget, the result is the same.
        effort: "quick", "default" or "thorough".
        budget: search for so many seconds instead.
        out: a folder for the certificate of a refutation. By default none is written.
        progress: called with the share of the search done and what it is doing.
    """
    if not isinstance(seed, int):
        raise InputError(f"a seed is an integer, not {seed!r}")
    outcome = decide(targets.one(claim), seed=seed, effort=effort, budget=budget, progress=progress)
    return certificates.saved(Result(**vars(outcome)), out)
