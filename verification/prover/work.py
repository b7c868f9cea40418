"""How much to try. Work is counted, so that verdicts repeat; the clock is a backstop, or the user's budget."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Counted work is stopped when it has taken so many times its allowance, and some seconds more for tracing.
# That is processor time, so a busy machine changes no verdict.
OVERRUN, GRACE = 1.5, 1.0
BETWEEN_LOOKS = 200  # microseconds of counted work between looks at the clock, which is a system call


class GiveUp(Exception):
    """One attempt cannot go on. The message says why."""


class Exhausted(Exception):
    """The effort is spent."""


class Work:
    """An allowance in seconds of counted work. An ordinary core takes about as long."""

    def __init__(self, seconds: float, *, timed: bool = False) -> None:
        self.spent, self.limit = 0.0, math.inf if timed else seconds * 1e6
        self.timed, self._clock = timed, time.monotonic if timed else time.thread_time
        self._deadline = self._clock() + (seconds if timed else GRACE + OVERRUN * seconds)
        self._next_look = 0.0

    @property
    def seconds_left(self) -> float:
        return self._deadline - self._clock()

    def spend(self, microseconds: float) -> None:
        self.spent += microseconds
        if self.spent > self.limit:
            raise Exhausted
        if self.spent >= self._next_look:
            if self.seconds_left < 0:
                raise Exhausted
            self._next_look = self.spent + BETWEEN_LOOKS

    def spend_elsewhere(self, microseconds: float, seconds: float) -> None:
        """For work that took another process so many seconds, which this one's processor time does not show."""
        self._deadline -= 0 if self.timed else seconds
        self.spend(microseconds)

    @contextmanager
    def share(self, part: float, most: float = math.inf) -> Iterator[None]:
        """Leave the block once it has used this part of what is left, or `most` seconds."""
        limit = self.limit
        self.limit = self.spent + min(part * (limit - self.spent), most * 1e6)
        try:
            yield
        except Exhausted:
            if self.spent > limit or self.seconds_left < 0:
                raise
        finally:
            self.limit = limit
