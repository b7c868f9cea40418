"""Python state and randomness in traced code. A trace runs the code once, and would freeze both."""

import gc
import operator
import os
import random
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from regretcheck.bounds.errors import in_a_library

_ATOMS = (int, float, complex, str, bytes, type(None), np.generic)
# These hold no state of a learner's, but many have caches or buffers that change whenever they are used.
_OPAQUE = ("jax", "jaxlib", "sympy", "flint", "logging", "threading", "_io", "_pytest")
_OUR_MACHINERY = ("regretcheck.bounds", "regretcheck.verification")
_KNOWN_PURE = ("regretcheck", "jax", "jaxlib", "numpy", "builtins", "functools")


class Snapshot:
    """All that some objects can reach through closures, attributes, containers and the globals that they name."""

    def __init__(self, *roots: Any) -> None:
        self.foreign = False  # whether any of it is code that we have not written
        self._seen: dict[int, tuple[Any, str, list[Any], Any]] = {}
        pending = [("", root) for root in roots]
        while pending:
            name, x = pending.pop()
            if isinstance(x, _ATOMS) or id(x) in self._seen:
                continue
            module = getattr(x, "__module__", "") if isinstance(x, FunctionType | type) else type(x).__module__
            self.foreign |= str(module).partition(".")[0] not in _KNOWN_PURE
            parts = _parts(x)
            self._seen[id(x)] = x, name, parts, _hidden(x)
            pending += [(label or name, part) for label, part in parts]

    def changed(self) -> str | None:
        """The name of a variable that has changed since."""
        for x, name, parts, hidden in self._seen.values():
            now = _parts(x)
            for (label, before), (_, after) in zip(parts, now, strict=False):
                if not _same(before, after):
                    return label or name
            if len(now) != len(parts) or _hidden(x) != hidden:
                return name
        return None

    def drawn_from(self) -> list[str]:
        """The random generators that have moved on since."""
        return [
            f"the generator {name!r}"
            for x, name, _, hidden in self._seen.values()
            if isinstance(x, np.random.BitGenerator | random.Random) and _hidden(x) != hidden
        ]


def _same(before: Any, after: Any) -> bool:
    return before is after or (isinstance(before, _ATOMS) and type(before) is type(after) and before == after)


def _parts(x: Any) -> list[tuple[str, Any]]:
    """What an object refers to, each with its name if it has one."""
    if isinstance(x, FunctionType):
        return _variables(x)
    if isinstance(x, ModuleType | type):
        module = x if isinstance(x, ModuleType) else sys.modules.get(x.__module__)
        if module is not None and module.__name__ != "__main__" and in_a_library(module):
            return []
        bases = [("", base) for base in getattr(x, "__bases__", ())]
        public = [(name, value) for name, value in vars(x).items() if name == "__call__" or name[:2] != "__"]
        return bases + [(name, _imported(value)) for name, value in public]
    module_name = type(x).__module__
    if (module_name.partition(".")[0] in _OPAQUE or module_name.startswith(_OUR_MACHINERY)) and not isinstance(
        x, partial
    ):
        return []
    if isinstance(x, dict):
        return [pair for key, value in x.items() for pair in (("", key), ("", value))]
    attributes = getattr(x, "__dict__", None)
    named = list(attributes.items()) if isinstance(attributes, dict) else []
    return named + [("", part) for part in gc.get_referents(x) if part is not attributes]


def _variables(function: FunctionType) -> list[tuple[str, Any]]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    found: list[tuple[str, Any]] = [*cells, *vars(function).items()]
    found += [("a default argument", function.__defaults__), ("a default argument", function.__kwdefaults__)]
    module = sys.modules.get(function.__module__)
    if module is None or not in_a_library(module) or vars(module) is not function.__globals__:
        found += [(name, _imported(function.__globals__.get(name))) for name in _names(function.__code__)]
    return found


def _imported(value: Any) -> Any:
    """What a `lazy import` stands for. Its first use is no change of state, and what it leads to may hold some."""
    if sys.version_info >= (3, 15) and type(value) is types.LazyImportType:
        with suppress(ImportError):
            return value.resolve()
    return value


def _names(code: CodeType) -> list[str]:
    inner = [name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)]
    return [*code.co_names, *inner]


def _hidden(x: Any) -> Any:
    """State that is kept in C, and so refers to no object."""
    if isinstance(x, np.ndarray | bytearray):
        return bytes(x.data) if isinstance(x, np.ndarray) and x.dtype.kind in "biufc" else repr(x)
    if isinstance(x, np.random.BitGenerator):
        return _frozen(x.state)
    if isinstance(x, random.Random) and not isinstance(x, random.SystemRandom):
        return x.getstate()
    if isinstance(x, Iterator):  # a count shows its place, and other iterators what they have left
        return repr(x), operator.length_hint(x), getattr(getattr(x, "gi_frame", None), "f_lasti", None)
    return None


def _frozen(state: Any) -> Any:
    if isinstance(state, dict):
        return {key: _frozen(value) for key, value in state.items()}
    return state.tobytes() if isinstance(state, np.ndarray) else state


@contextmanager
def draws() -> Iterator[list[str]]:
    """A list that ends up naming the sources of randomness that were used inside."""
    used: list[str] = []

    def watch(frame: FrameType, event: str, callee: Any) -> None:
        unseeded = event == "call" and frame.f_code is random.Random.seed.__code__ and frame.f_locals["a"] is None
        if unseeded or (event == "c_call" and callee is os.urandom):
            used.append("a generator that has no seed, or that starts without one as RandomState does")

    before = _shared_generators()
    free = sys.getprofile() is None  # a profiler that is running could not be put back
    if free:
        sys.setprofile(watch)
    try:
        yield used
    finally:
        if free:
            sys.setprofile(None)
    used += [name for name, state in _shared_generators().items() if state != before[name]]


def _shared_generators() -> dict[str, Any]:
    return {"random": random.getstate(), "numpy.random": _frozen(np.random.get_state(legacy=False))}
