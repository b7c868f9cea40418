"""Running tasks on claims: in this process, on this machine's cores, or on a cluster, with the same results."""

import heapq
import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.reports import report

from .parcels import Homeless, Parcel
from .pools import Cluster, Crashed, Processes

__all__ = ["Crashed", "Workers"]

MAX_JOBS = 1024
type Bar = Callable[[str], AbstractContextManager[Callable[[float, str], None] | None]]


@dataclass(order=True)
class _Task:
    key: Any
    label: str = field(compare=False)
    call: partial[Any] = field(compare=False)
    attempts: int = field(compare=False, default=0)


class Workers:
    """A queue of calls `function(claim, **options)`. Use it in a `with` block, which stops what is still running.

    The function is one that a worker can import. No process is started for a lone task, nor for a claim
    that came from neither the catalogue nor a file.

    Args:
        jobs: how many processes; by default $REGRETCHECK_JOBS, or else one for each core.
        scheduler: the address of a Dask scheduler, to use instead.
        bar: opens a progress bar with a label. In this process, a function with a parameter `progress` drives it.
    """

    def __init__(self, jobs: int | None = None, scheduler: str | None = None, bar: Bar | None = None) -> None:
        self._jobs = _valid(os.environ.get("REGRETCHECK_JOBS") or None if jobs is None else jobs)
        self._pool: Cluster | Processes | None = None if scheduler is None else Cluster(scheduler)
        self._bar: Bar = bar or (lambda label: nullcontext())
        self._waiting: list[_Task] = []
        self._running: dict[Future[bytes], tuple[_Task, Parcel]] = {}
        self._done = self._total = 0

    def __enter__(self) -> Workers:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def submit(self, key: Any, function: Callable[..., Any], claim: Claim, /, **options: Any) -> None:
        """Queue a call. Those with the least keys start first."""
        heapq.heappush(self._waiting, _Task(key, report.name(claim), partial(function, claim, **options)))
        self._total += 1

    def finished(self) -> Iterator[tuple[Any, Any]]:
        """Each key with its result, or with a `Crashed`, as they come. More may be submitted meanwhile."""
        while self._waiting or self._running:
            if task := self._dispatch():
                with self._bar(f"{self._done + 1}/{self._total} {task.label}") as update:
                    wanted = "progress" in inspect.signature(task.call).parameters
                    value = task.call(progress=update) if wanted else task.call()
                self._done += 1
                yield task.key, value
            else:
                yield from self._collect()

    def map(self, function: Callable[..., Any], claims: Iterable[Claim], /, **options: Any) -> Iterator[Any]:
        """The result for each claim, or a `Crashed`, in the claims' order."""
        for k, claim in enumerate(claims):
            self.submit(k, function, claim, **options)
        early, due = {}, 0
        for k, value in self.finished():
            early[k] = value
            while due in early:
                yield early.pop(due)
                due += 1

    def _dispatch(self) -> _Task | None:
        """Hand out tasks while there is room. One that is to run in this process is returned."""
        while self._waiting and (self._pool is None or self._pool.has_room()):
            task = heapq.heappop(self._waiting)
            if self._pool is None:
                self._jobs = self._jobs or (_cores() if self._waiting else None)
                if not self._waiting or not self._jobs or self._jobs == 1:
                    return task
                self._pool = Processes(self._jobs)
            try:
                parcel = Parcel(task.call)
            except Homeless:
                return task
            task.attempts += 1
            self._running[self._pool.submit(parcel.content)] = task, parcel
        return None

    def _collect(self) -> Iterator[tuple[Any, Any]]:
        assert self._pool
        with self._bar(f"{self._done}/{self._total}") as update:
            if update:
                labels = list(dict.fromkeys(task.label for task, _ in self._running.values()))
                update(self._done / self._total, ", ".join(labels[:3]) + ", ..." * (len(labels) > 3))
            done = wait(self._running, return_when=FIRST_COMPLETED).done
        # Results go ahead of errors, which end the run.
        for future in sorted(done, key=lambda f: f.cancelled() or f.exception() is not None):
            task, parcel = self._running.pop(future)
            try:
                value = parcel.open(self._pool.reply(future))
            except Crashed as crash:
                if task.attempts < self._pool.attempts:
                    heapq.heappush(self._waiting, task)
                    continue
                value = crash
            self._done += 1
            yield task.key, value


def _valid(jobs: int | str | None) -> int | None:
    if jobs is not None and not (str(jobs).isdecimal() and 1 <= int(jobs) <= MAX_JOBS):
        raise InputError(f"the number of jobs is an integer from 1 to the limit of {MAX_JOBS}, not {jobs!r}")
    return None if jobs is None else int(jobs)


def _cores() -> int:
    """Those that this process may use. In a container, that is fewer than it can see."""
    import joblib

    return joblib.cpu_count()
