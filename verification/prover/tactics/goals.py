"""What the tactics have in common."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp

SHORT = 5  # monomials

type Attempt = Callable[[], bool]


class Level(NamedTuple):
    """How hard to try."""

    seconds: float
    depth: int  # of rules within rules
    boxes: int
    steps: int  # of z3


def is_short(p: Term) -> bool:
    """Whether a fact about it helps more than it costs."""
    return p.size <= SHORT


def limited(work: Budget, attempts: Iterator[Attempt], share: float = 0.7) -> Iterator[Attempt]:
    """No one attempt may use up the work, since most lead nowhere."""

    def run(attempt: Attempt) -> bool:
        with work.portion(share):
            return attempt()
        return False

    return (partial(run, attempt) for attempt in attempts)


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
