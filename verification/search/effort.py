"""How much to search. Work is counted, so that a seed fixes the result; a budget uses the clock."""

import math
import time
from collections.abc import Callable

from regretcheck.bounds.errors import InputError, unknown

# Seconds of counted work. An ordinary core takes about as long.
PROFILES = {"quick": 0.5, "default": 2.5, "thorough": 25.0}


class Effort:
    def __init__(
        self,
        profile: str = "default",
        budget: float | None = None,
        progress: Callable[[float, str], None] | None = None,
    ) -> None:
        if profile not in PROFILES:
            raise unknown("effort", profile, PROFILES)
        if budget is not None and not 0 < budget < math.inf:
            raise InputError(f"a budget is a positive number of seconds, not {budget!r}")
        self.timed, self.total = budget is not None, budget or PROFILES[profile]
        self.profile, self.work, self.runs = profile, 0.0, 0
        self._started, self._progress = time.monotonic(), progress

    def __str__(self) -> str:
        return f"a budget of {self.total:g} s" if self.timed else f"{self.profile} effort"

    def spend(self, nanoseconds: float, runs: int = 0) -> None:
        self.work += nanoseconds / 1e9
        self.runs += runs

    @property
    def left(self) -> float:
        """In seconds."""
        return self.total - (time.monotonic() - self._started if self.timed else self.work)

    def out_of_time(self) -> bool:
        return self.timed and self.left <= 0

    def report(self, doing: str) -> None:
        if self._progress:
            self._progress(min(1, 1 - self.left / self.total), doing)
