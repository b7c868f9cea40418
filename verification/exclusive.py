"""Deciding a claim uses settings that belong to the whole process, so threads take turns."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = 200_000  # new objects between collections, where Python's default is a few hundred or thousand
_TURN = threading.RLock()


@contextmanager
def exclusively() -> Iterator[None]:
    """Arb's precision, the shared random generators and the garbage collector are ours inside. Also a decorator.

    At its usual pace the collector takes half the time of building a large program, so it is slowed.
    """
    with _TURN:
        first, *others = gc.get_threshold()
        gc.set_threshold(first and max(first, SELDOM), *others)
        try:
            yield
        finally:
            gc.set_threshold(first, *others)
