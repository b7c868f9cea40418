"""Where parcels are delivered: processes on this machine, or a Dask cluster."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from regretcheck.bounds.errors import InputError

from .parcels import deliver

GRACE = 2  # seconds for a worker to clear up before it is killed
CONNECT = 10  # seconds to reach a scheduler


class Crashed(Exception):
    """The worker died under a task. It is given in place of the task's result, and says how."""


class Processes:
    """Each process has an executor to itself, since a crash breaks a whole executor and blames all its tasks."""

    attempts = 2

    def __init__(self, jobs: int) -> None:
        self.jobs = jobs
        self._processes: dict[ProcessPoolExecutor, set[Any]] = {}
        self._busy: dict[Future[bytes], ProcessPoolExecutor] = {}

    def has_room(self) -> bool:
        return len(self._busy) < self.jobs

    def submit(self, content: bytes) -> Future[bytes]:
        for executor in [e for e in self._processes if e not in self._busy.values()]:
            try:
                future = executor.submit(_work, content)
                break
            except BrokenExecutor:  # it died while idle
                self._retire(executor)
        else:
            # A fork would copy the locks of JAX's threads.
            executor = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start)
            with _interrupts_held():
                others = set(multiprocessing.active_children())
                future = executor.submit(_work, content)
                self._processes[executor] = set(multiprocessing.active_children()) - others
        self._busy[future] = executor
        return future

    def reply(self, future: Future[bytes]) -> bytes:
        executor = self._busy.pop(future)
        try:
            return future.result()
        except BrokenExecutor:
            code = next((process.exitcode for process in self._retire(executor)), None) or 0
            how = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise Crashed(f"its worker died ({how})") from None

    def _retire(self, executor: ProcessPoolExecutor) -> set[Any]:
        executor.shutdown()
        return self._processes.pop(executor)

    def close(self) -> None:
        with _interrupts_held():
            processes = [process for group in self._processes.values() for process in group]
            for process in processes:
                process.terminate()
            for process in processes:
                if not multiprocessing.connection.wait([process.sentinel], GRACE):
                    process.kill()
            for executor in list(self._processes):
                self._retire(executor)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process started meanwhile inherits the mask, so Ctrl-C does not reach it even while it starts up."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start() -> None:
    def follow_parent() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # whatever a user's file prints is not our output
    sys.stdout = sys.stderr
    threading.Thread(target=follow_parent, daemon=True).start()


class _Stopped(BaseException):
    pass


def _work(content: bytes) -> bytes:
    """When told to stop, unwind first, so that a file being written is removed."""

    def stop(*_: Any) -> None:
        raise _Stopped

    signal.signal(signal.SIGTERM, stop)
    try:
        return deliver(content)
    except _Stopped:
        os._exit(128 + signal.SIGTERM)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


class Cluster:
    attempts = 1  # the scheduler tries again by itself

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise InputError("--scheduler needs Dask: pip install 'regretcheck[dask]'") from None
        if not address.strip():  # Dask would start a cluster of its own
            raise InputError("--scheduler takes an address such as tcp://127.0.0.1:8786")
        self.address = address
        try:
            self._client = Client(address, timeout=CONNECT, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        if not self._client.nthreads():
            print(f"regretcheck: waiting for a worker to join {address}", file=sys.stderr)
        self._executor = self._client.get_executor(pure=False)

    def has_room(self) -> bool:
        return True

    def submit(self, content: bytes) -> Future[bytes]:
        if self._client.status != "running":
            raise self._lost()
        return self._executor.submit(deliver, content)

    def reply(self, future: Future[bytes]) -> bytes:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            raise Crashed("each worker that took it died") from None
        except CancelledError:
            raise self._lost() from None
        except (ImportError, RuntimeError) as error:
            if isinstance(error, ImportError) or "deserialization" in str(error):
                raise InputError(f"install regretcheck where the scheduler and each worker run: {error}") from None
            raise

    def _lost(self) -> InputError:
        return InputError(f"lost the connection to the Dask scheduler at {self.address}")

    def close(self) -> None:
        with suppress(OSError):  # the scheduler forgets the tasks of a client that has left
            self._client.close(timeout=GRACE)
