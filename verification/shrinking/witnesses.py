"""Making a black box's failure small, on exact inputs: fewer rounds, fewer dimensions, simple fractions."""

from collections.abc import Callable, Iterator

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.quantities import EachRound, domain_of
from regretcheck.verification.blackbox.trial import Trial
from regretcheck.verification.search.sizes import Sizes
from regretcheck.verification.witness import Witness

from .fractions import simplest

FRACTIONS_TRIED = 300
CUTS_TRIED = 8  # of each length, from the end, so that a long run does not take all the work


def shrunk(
    claim: Claim, sizes: Sizes, trial: Trial, attempt: Callable[[Witness], Trial], affordable: Callable[[], bool]
) -> Trial:
    """A trial that goes wrong in the same way."""
    if trial.final:  # a hang is too dear to repeat, and chance does not repeat
        return trial

    def fails(witness: Witness) -> bool:
        nonlocal trial
        if trial.final or not (affordable() and sizes.permits(witness.sizes)):
            return False
        other = attempt(witness)
        same = other.status == trial.status and other.cause == trial.cause
        trial = other if same or other.final else trial
        return same

    while any(map(fails, _smaller(claim, trial))):
        pass
    simplest(trial.witness, fails, FRACTIONS_TRIED)
    return trial


def _smaller(claim: Claim, trial: Trial) -> Iterator[Witness]:
    witness = trial.witness
    if (last := max(trial.focus[0], 1)) < witness.rounds:
        yield _without(claim, witness, "T", slice(last, None))
    for name, n in sorted(witness.sizes.items(), key=lambda item: item[0] == "T"):
        length = n // 2
        while length:
            for first in range(n - length, -1, -length)[:CUTS_TRIED]:
                yield _without(claim, witness, name, slice(first, first + length))
            length //= 2


def _without(claim: Claim, witness: Witness, size: str, cut: slice) -> Witness:
    """The witness with these indices gone from every axis of that size."""
    kept, inputs = np.delete(np.arange(witness.sizes[size]), cut), {}
    for name, x in witness.inputs.items():
        item = claim.definitions[name]
        domain = domain_of(item)
        assert domain is not None
        for k, axis in enumerate(("T",) * isinstance(item, EachRound) + domain.shape):
            x = x.take(kept, k) if axis == size else x
        inputs[name] = x
    return Witness(witness.sizes | {size: len(kept)}, inputs)
