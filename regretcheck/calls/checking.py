"""Checking a claim from Python."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.usage import check_usage
from regretcheck.claims import targets
from regretcheck.data import certificates
from regretcheck.verification.deciding.proving import search_then_prove, sum_of_steps
from regretcheck.verification.deciding.repairs import repairs
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.prover.saved import SavedProof
from regretcheck.verification.status import Verdict
from regretcheck.verification.witness import Witness

from .results import Result


@exclusively()
def check(
    claim: Claim | str | Path,
    *,
    seed: int = 0,
    effort: str = "default",
    budget: float | None = None,
    out: certificates.Out = None,
    steps: bool = False,
    shrink: bool = True,
    repair: bool = False,
    known: Sequence[Witness | SavedProof] = (),
    progress: Callable[[float, str], None] | None = None,
) -> Result:
    """Attack a claim, and certify what is found.

    Args:
        claim: a `Claim`, a catalogue id, or `FILE.py::NAME`.
        seed: with the same seed and no budget, the result is the same.
        effort: "quick", "default" or "thorough".
        budget: search for so many seconds instead.
        out: a folder for the certificate of a refutation or a proof. By default none is written.
        steps: attack each step of the proof too, and ask whether they add up.
        shrink: if false, return the first counterexample that is certified.
        repair: if the claim is false or heading for that, look for the smallest changes that survive.
        known: inputs to try before any search, such as earlier counterexamples; and saved proofs, to try after it.
        progress: called with the share of the search done and what it is doing.
    """
    if not isinstance(seed, int):
        raise InputError(f"a seed is an integer, not {seed!r}")

    def checked(claim: Claim, known: Sequence[Witness | SavedProof]) -> Result:
        outcome = search_then_prove(
            claim, seed=seed, effort=effort, budget=budget, known=known, shrink=shrink, progress=progress
        )
        return certificates.saved(Result(**vars(outcome)), out)

    claim = targets.one(claim)
    check_usage(claim)
    result = checked(claim, known)
    if repair:
        result = with_repairs(result, seed=seed, effort=effort, budget=budget, progress=progress)
    if not steps:
        return result
    return with_steps(result, [checked(result.claim.step(name), result.counterexamples) for name in result.claim.steps])


def with_steps(result: Result, steps: Sequence[Result]) -> Result:
    started = time.monotonic()
    total = sum_of_steps(result.claim, steps)
    seconds = result.seconds + sum(step.seconds for step in steps) + time.monotonic() - started
    return replace(result, steps=tuple(steps), total=total, seconds=seconds)


def with_repairs(result: Result, **options: Any) -> Result:
    heading_for_failure = result.trends and not result.claim.is_rate()
    if result.verdict != Verdict.REFUTED and not heading_for_failure:
        return result
    started = time.monotonic()
    found = tuple(repairs(result, **options))
    return replace(result, repairs=found, seconds=result.seconds + time.monotonic() - started)
