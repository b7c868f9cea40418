"""What the rules of proof have in common."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp


class Level(NamedTuple):
    """How hard to try."""

    seconds: float
    depth: int  # of rules within rules
    boxes: int
    steps: int  # of z3


class Goal(NamedTuple):
    """f >= 0, or f > 0 if `strict`."""

    region: Region
    f: Term
    strict: bool
    depth: int


def any_succeeds(attempts: Iterator[Callable[[], bool]]) -> bool:
    """Whether an attempt succeeds. One that gives up does not stop the others."""
    try:
        for attempt in attempts:
            try:
                if attempt():
                    return True
            except GiveUp:
                continue
    except GiveUp:
        pass
    return False
