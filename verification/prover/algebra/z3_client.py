"""Putting a query to z3 in a process of its own, which can be ended at any moment. Each thread keeps one."""

import importlib.util
import json
import os
import subprocess
import sys
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from . import z3_server


class Query(NamedTuple):
    session: int  # queries in a row that have the same one share a context
    text: str  # in SMT-LIB
    wanted: list[str]  # the constants whose values a model should give
    steps: int
    processor: float  # seconds of each kind after which z3 is stopped
    wall: float


class Answer(NamedTuple):
    status: str  # "sat", "unsat" or "unknown"
    steps: int
    values: dict[str, str]  # as fractions
    seconds: float  # of processor time


class _Connection:
    def __init__(self) -> None:
        spec = importlib.util.find_spec("z3")
        if spec is None or spec.origin is None:
            raise ModuleNotFoundError("the prover needs the package z3-solver")
        # Isolated, so that no file of the user's is taken for a module.
        command = [sys.executable, "-I", z3_server.__file__, str(Path(spec.origin).parents[1])]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.owner = os.getpid()
        self.close = weakref.finalize(self, _end, self.process, self.owner)
        if self.exchange("") != z3_server.READY:
            self.close()
            raise RuntimeError("z3 could not be started")

    @property
    def usable(self) -> bool:
        return self.owner == os.getpid() and self.process.poll() is None

    def exchange(self, line: str) -> str:
        """The reply, which is cut short if the process has ended."""
        assert self.process.stdin and self.process.stdout
        try:
            with suppress(BrokenPipeError):
                self.process.stdin.write(line)
                self.process.stdin.flush()
            return self.process.stdout.readline()
        except BaseException:  # Ctrl-C, after which the reply would be taken for that to the next query
            self.close()
            raise


def _end(process: subprocess.Popen[str], owner: int) -> None:
    if owner == os.getpid():  # a fork inherits the connection, but not the process
        process.kill()
        with suppress(BrokenPipeError), process:  # closes the pipes, and waits
            pass


_local = threading.local()


def ask(query: Query) -> Answer | None:
    """None if z3 had to be stopped, or crashed."""
    # It is put back only after a whole exchange, so no reply is ever left waiting in a connection that is used.
    connection = vars(_local).pop("connection", None)
    if connection is None or not connection.usable:
        connection = _Connection()
    reply = connection.exchange(json.dumps(query._asdict()) + "\n")
    if not reply.endswith("\n"):
        connection.close()
        return None
    _local.connection = connection
    return Answer(**json.loads(reply))
