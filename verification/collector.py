"""Keeping Python's garbage collector out of the way while millions of lasting objects are made."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SELDOM = 200_000  # new objects between collections, where Python's default is a few hundred or thousand

_LOCK = threading.Lock()
_found: list[tuple[int, int, int]] = []  # the thresholds that each running block found, so the user's own come first


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """At its usual pace it takes half the time of building a large program. Also a decorator.

    The threshold is the whole process's, so the last block to end restores it, in whichever thread.
    """
    with _LOCK:
        _found.append(gc.get_threshold())
        first, *others = _found[0]
        gc.set_threshold(first and max(first, SELDOM), *others)
    try:
        yield
    finally:
        with _LOCK:
            before = _found.pop()
            if not _found:
                gc.set_threshold(*before)
