"""Open sizes as JAX's symbolic dimensions."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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

    def guarded(method: Callable[..., Any], certain: bool | None) -> Callable[..., Any]:
        def answer(size: Any, *other: Any) -> Any:
            result, asker = method(size, *other), sys._getframe(1).f_globals.get("__name__", "")
            if result is certain or asker.startswith(("jax.", "regretcheck.verification.")):
                return result
            raise Untraceable(f"the code asks for the value of {size}")

        return answer

    methods: dict[str, Any] = {
        "__eq__": guarded(kind.__eq__, certain=True),
        "__ne__": guarded(kind.__ne__, certain=False),
        "__hash__": guarded(kind.__hash__, certain=None),
        "__bool__": guarded(lambda size: True, certain=None),
    }
    with mock.patch.multiple(kind, create=True, **methods):
        yield
