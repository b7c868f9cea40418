"""The budget of `eval` and `replay`, where tracing and the certifier can see it. Their work cannot be counted ahead."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from regretcheck.bounds.errors import MAX_ROUNDS

from .budget import Budget, Progress, checked_seconds
from .witness import Witness

# By default. A plain learner's round takes Arb a third of this much, so the limit is met by precision, not length.
SECONDS, SECONDS_PER_ROUND = 60, 1e-4

_RUNNING: ContextVar[Budget | None] = ContextVar("budget", default=None)


def allowed(seconds: float | None, witness: Witness) -> float:
    """The seconds for certifying these inputs, if the user has set none."""
    if seconds is not None:
        return checked_seconds(seconds)
    rounds = witness.rounds if type(witness.rounds) is int else 0  # a bad size is refused with its own message
    return SECONDS + round(SECONDS_PER_ROUND * min(max(rounds, 0), MAX_ROUNDS))


@contextmanager
def limited(seconds: float, progress: Progress | None = None) -> Iterator[None]:
    """Inside, tracing and the certifier raise `Exhausted` once so many seconds have passed."""
    budget = Budget(seconds, timed=True, progress=progress)
    budget.doing = "while tracing"
    token = _RUNNING.set(budget)
    try:
        yield
        if progress:
            progress(1.0, "done")
    finally:
        _RUNNING.reset(token)


def running() -> Budget | None:
    return _RUNNING.get()


def tick() -> None:
    if budget := running():
        budget.tick()
