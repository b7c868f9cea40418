"""Open sizes as JAX's symbolic dimensions."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType
from typing import Any
from unittest import mock

from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.graph.sizes import Open

_MAY_GUESS = ("jax.", "regretcheck.verification.")
_MAY_ASK_TYPE = (*_MAY_GUESS, "regretcheck.algorithms.")  # which agree with themselves at every size
_MESSENGERS = ("abc", "numpy")  # as in isinstance(d, numbers.Integral) and np.isscalar(d)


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


def _asker() -> str:
    """The module that asked the guard that calls this."""
    frame = sys._getframe(2)
    while frame.f_back and _module(frame).partition(".")[0] in _MESSENGERS:
        frame = frame.f_back
    return _module(frame)


def _module(frame: FrameType) -> str:
    return frame.f_globals.get("__name__", "")


def _no_index(size: Any) -> int:
    raise TypeError(f"the open size {size} cannot be interpreted as an integer")


@contextmanager
def no_guesses() -> Iterator[None]:
    """Refuses code that could tell an open size from a number, and so might do something else in a run.

    JAX answers `d == 1` and `isinstance(d, int)` with False, and `len(v)` with an error that the code may catch.
    """
    kind = type(dimension(Open("n")))
    asked: list[str] = []

    def guarded(method: Callable[..., Any], *certain: bool) -> Callable[..., Any]:
        def answer(size: Any, *other: Any) -> Any:
            if _asker().startswith(_MAY_GUESS):
                return method(size, *other)
            asked.append(f"the code asks for the value of {size}")  # it stays there if the method raises
            if (result := method(size, *other)) not in certain:
                raise Untraceable(asked[-1])
            asked.pop()
            return result

        return answer

    def attribute(size: Any, name: str) -> Any:
        if name == "__class__" and not _asker().startswith(_MAY_ASK_TYPE):
            asked.append(f"the code asks for the type of {size}")
        return object.__getattribute__(size, name)

    methods: dict[str, Any] = {
        "__eq__": guarded(kind.__eq__, True),
        "__ne__": guarded(kind.__ne__, False),
        **{name: guarded(getattr(kind, name), True, False) for name in ("__lt__", "__le__", "__gt__", "__ge__")},
        "__hash__": guarded(kind.__hash__),
        "__int__": guarded(kind.__int__),
        "__index__": guarded(_no_index),
        "__bool__": guarded(lambda size: True),
        "__getattribute__": attribute,
    }
    with mock.patch.multiple(kind, create=True, **methods):
        yield
    if asked:
        raise Untraceable(asked[0])
