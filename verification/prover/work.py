"""How much to try. Work is counted, so that verdicts repeat; the clock is a backstop, or the user's budget."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager


class GiveUp(Exception):
    """One attempt cannot go on. The message says why."""


class Exhausted(Exception):
    """The effort is spent."""


class Work:
    """An allowance in seconds of counted work. An ordinary core takes about as long."""

    def __init__(self, seconds: float, *, timed: bool = False) -> None:
        self.spent, self.limit = 0.0, math.inf if timed else seconds * 1e6
        self._deadline = time.monotonic() + (seconds if timed else 10 + 10 * seconds)

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def spend(self, microseconds: float) -> None:
        self.spent += microseconds
        if self.spent > self.limit or self.seconds_left < 0:
            raise Exhausted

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
