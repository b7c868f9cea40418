"""A limit on the wall-clock time of work that cannot be counted beforehand, and its progress meanwhile."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from regretcheck.bounds.errors import MAX_ROUNDS, InputError

from .witness import Witness

Progress = Callable[[float, str], None]  # gets the share that is done, and what is being done
REPORT_EVERY = 0.1  # seconds
# By default. A plain learner's round takes Arb a third of this much, so the limit is met by precision, not length.
SECONDS, SECONDS_PER_ROUND = 60, 1e-4


class OutOfTime(Exception):
    """The message says how far the work had come."""


class Clock:
    def __init__(self, seconds: float, progress: Progress | None) -> None:
        self.seconds, self.progress = seconds, progress
        self.share, self.doing = 0.0, "while tracing"
        self._started = time.monotonic()
        self._reported = self._started - REPORT_EVERY

    def tick(self) -> None:
        now = time.monotonic()
        if now - self._started > self.seconds:
            raise OutOfTime(f"gave up after {self.seconds:g} seconds, {self.doing}. A larger --budget goes on")
        if self.progress and now - self._reported >= REPORT_EVERY:
            self._reported = now
            self.progress(self.share, self.doing)


def allowed(budget: float | None, witness: Witness) -> float:
    """The seconds for certifying these inputs."""
    if budget is None:
        rounds = witness.rounds if type(witness.rounds) is int else 0  # a bad size is refused with its own message
        return SECONDS + round(SECONDS_PER_ROUND * min(max(rounds, 0), MAX_ROUNDS))
    if not (isinstance(budget, int | float) and 0 < budget < math.inf):
        raise InputError(f"a budget is a positive number of seconds, not {budget!r}")
    return budget


_RUNNING: ContextVar[Clock | None] = ContextVar("clock", default=None)


@contextmanager
def limited(seconds: float, progress: Progress | None = None) -> Iterator[None]:
    """Inside, tracing and the certifier raise `OutOfTime` once so many seconds have passed."""
    token = _RUNNING.set(Clock(seconds, progress))
    try:
        yield
        if progress:
            progress(1.0, "done")
    finally:
        _RUNNING.reset(token)


def running() -> Clock | None:
    return _RUNNING.get()


def tick() -> None:
    if clock := running():
        clock.tick()
