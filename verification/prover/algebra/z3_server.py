"""A script that answers z3 queries, one JSON line each. `z3_client` runs it, and it imports nothing of ours.

z3 heeds neither its limits nor Ctrl-C while it computes with algebraic numbers, which can take minutes.
Only the end of its process stops it then.
"""

import json
import math
import os
import signal
import sys
import threading
import time
from queue import Empty, SimpleQueue
from typing import Any

READY = "ready\n"
TICK = 0.02  # seconds between looks at the clocks
DIGITS = 80  # of a rational that stands for an algebraic number


class Session:
    """Queries that share a context. Those of other sessions change none of its counts."""

    def __init__(self, z3: Any, name: int) -> None:
        self.z3, self.name, self.context, self.count = z3, name, z3.Context(), 0

    def answer(self, query: dict[str, Any]) -> dict[str, Any]:
        z3 = self.z3
        solver = z3.Tactic("qfnra-nlsat", self.context).solver()
        solver.set(rlimit=query["steps"], ctrl_c=False)
        solver.from_string(query["text"])
        status, statistics = str(solver.check()), solver.statistics()
        before = self.count
        self.count = dict(statistics[k] for k in range(len(statistics))).get("rlimit count", before)
        values = {}
        for name in query["wanted"] if status == "sat" else ():
            x = solver.model()[z3.Real(name, self.context)]  # by name: a model also holds functions that z3 made up
            x = x.approx(DIGITS) if z3.is_algebraic_value(x) else x
            if z3.is_rational_value(x):
                values[name] = x.as_string()
        return {"status": status, "steps": self.count - before, "values": values}


class Server:
    """z3 runs in the main thread. Two others end the process: when the client is gone, and when time is up."""

    def __init__(self) -> None:
        self.queries: SimpleQueue[str] = SimpleQueue()
        self.deadlines: SimpleQueue[tuple[float, float]] = SimpleQueue()  # in processor time and in wall time

    def read(self) -> None:
        for line in sys.stdin:
            self.queries.put(line)
        os._exit(0)

    def watch(self) -> None:
        processor = wall = math.inf
        while True:
            try:
                processor, wall = self.deadlines.get(timeout=None if processor == wall == math.inf else TICK)
            except Empty:
                if time.process_time() > processor or time.monotonic() > wall:
                    os._exit(0)

    def serve(self, z3: Any) -> None:
        for job in (self.read, self.watch):
            threading.Thread(target=job, daemon=True).start()
        print(READY, end="", flush=True)
        session = None
        while True:
            query, started = json.loads(self.queries.get()), time.process_time()
            if session is None or session.name != query["session"]:
                session = Session(z3, query["session"])
            self.deadlines.put((time.process_time() + query["processor"], time.monotonic() + query["wall"]))
            answer = session.answer(query)
            self.deadlines.put((math.inf, math.inf))
            print(json.dumps(answer | {"seconds": time.process_time() - started}), flush=True)


if __name__ == "__main__":
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C in a terminal reaches this process too
    sys.path.append(sys.argv[1])  # where the client found z3
    import z3

    Server().serve(z3)
