"""What the tactics have in common."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp

SHORT = 5  # monomials


class Level(NamedTuple):
    """How hard to try."""

    seconds: float
    depth: int  # of rules within rules
    boxes: int
    steps: int  # of z3


def is_short(p: Term) -> bool:
    """Whether a fact about it helps more than it costs."""
    return p.size <= SHORT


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
