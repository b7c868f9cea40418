"""A limit on the wall-clock time of work that cannot be counted beforehand, and its progress meanwhile."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Progress = Callable[[float, str], None]  # gets the share that is done, and what is being done
REPORT_EVERY = 0.1  # seconds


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
        if self.progress and (now - self._reported >= REPORT_EVERY or self.share == 1):
            self._reported = now
            self.progress(self.share, self.doing)


_RUNNING: ContextVar[Clock | None] = ContextVar("clock", default=None)


@contextmanager
def limited(seconds: float, progress: Progress | None = None) -> Iterator[None]:
    """Inside, tracing and the certifier raise `OutOfTime` once so many seconds have passed."""
    token = _RUNNING.set(Clock(seconds, progress))
    try:
        yield
    finally:
        _RUNNING.reset(token)


def running() -> Clock | None:
    return _RUNNING.get()


def tick() -> None:
    if clock := running():
        clock.tick()
