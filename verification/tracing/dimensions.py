"""Open sizes as JAX's symbolic dimensions."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any
from unittest import mock

from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.graph.sizes import Open


@cache
def _scope() -> Any:
    from jax import export

    return export.SymbolicScope()


@cache
def _symbolic(size: str) -> Any:
    from jax import export

    return export.symbolic_shape(size, scope=_scope())[0]


def dimension(size: Any) -> Any:
    """What JAX and arithmetic can take for a size. Anything but an open size is returned as it is."""
    return _symbolic(str(size)) if isinstance(size, Open) else size


def dimensions(shape: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(map(dimension, shape))


@contextmanager
def no_guesses() -> Iterator[None]:
    """JAX answers `d == 1` with False, though it holds for one d. Inside this, only JAX itself gets such answers."""
    kind = type(dimension(Open("n")))

    def guarded(method: Callable[..., Any]) -> Callable[..., Any]:
        def answer(size: Any, *other: Any) -> Any:
            result = method(size, *other)
            asker = sys._getframe(1).f_globals.get("__name__", "")
            if asker.startswith(("jax.", "regretcheck.verification.")) or (other and result is True):
                return result
            raise Untraceable(f"the code asks for the value of {size}")

        return answer

    methods: dict[str, Any] = {"__eq__": kind.__eq__, "__hash__": kind.__hash__, "__bool__": lambda size: True}
    with ExitStack() as patches:
        for name, method in methods.items():
            patches.enter_context(mock.patch.object(kind, name, guarded(method), create=True))
        yield
