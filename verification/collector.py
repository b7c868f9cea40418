"""Keeping Python's garbage collector out of the way while millions of lasting objects are made."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """At its usual pace it takes half the time of building a large program. Also a decorator."""
    first, *others = gc.get_threshold()
    gc.set_threshold(first and max(first, 200_000), *others)
    try:
        yield
    finally:
        gc.set_threshold(first, *others)
