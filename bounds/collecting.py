"""Finding the claims that a module defines, however deep in its containers, and naming each as Python would."""

import gc
import inspect
import io
import re
import sys
import sysconfig
from argparse import Namespace
from array import array
from collections import Counter, UserString
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from contextlib import suppress
from numbers import Number
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .claim import Claim
from .errors import InputError

MAX_DEPTH = 100  # containers within containers; one that makes its members on demand may have no end
MAX_MADE = 10_000  # members of a container that may make them on demand, past which it is taken for a data set

_PLAIN = (str, bytes, bytearray, UserString, memoryview, array, range, Number, np.generic, type(None), ModuleType)
_ONLY_REFER = ("regretcheck", "_pytest")  # as a `Result` does to its claim, and a mark to a test's parameters
_STDLIB = sysconfig.get_path("stdlib")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Found(NamedTuple):
    """A claim, or a place where claims cannot be collected."""

    root: str  # the module's name that leads to it
    name: str
    value: Any
    problem: str = ""

    def claim(self) -> Claim:
        if self.problem:
            raise InputError(f"{self.name} {self.problem}. If it holds no claim, call it _{self.root}")
        return self.value


def named_claims(namespace: Mapping[str, Any]) -> dict[str, Claim]:
    """A module's public claims, each once. A place that may hide some is an `InputError`."""
    return {found.name: found.claim() for found in collect(namespace)}


def collect(namespace: Mapping[str, Any]) -> list[Found]:
    """Each claim has the name of the shortest way to it, which is the same in every process."""
    public = [Found(name, name, value) for name, value in namespace.items() if not name.startswith("_")]
    # Certificates hold these names, so a place in a list, tuple or dict stays ahead of one in anything else.
    level = sorted(public, key=lambda place: not issubclass(type(place.value), Claim | list | tuple | dict))
    seen: dict[int, Any] = {}  # the values are kept, so that no id is used twice
    found: list[Found] = []
    for _ in range(MAX_DEPTH):
        below: list[Found] = []
        for place in level:
            if id(place.value) in seen:
                continue
            seen[id(place.value)] = place.value
            if issubclass(type(place.value), Claim):
                found.append(place)
            elif issubclass(type(place.value), Iterator) and _may_yield_claims(place.value, set()):
                found.append(place._replace(problem="is an iterator that may hold claims; put it in list(...)"))
            else:
                below += _members(place)
        level = below
    found += [place._replace(problem=f"is nested deeper than the limit of {MAX_DEPTH}") for place in level[:1]]
    return _told_apart(found)


def _told_apart(found: Sequence[Found]) -> list[Found]:
    """The keys 1 and "1" print alike. The last keeps the plain name, and those before it are numbered."""
    totals, counts = Counter(place.name for place in found), Counter[str]()
    named = []
    for place in found:
        counts[place.name] += 1
        is_last = counts[place.name] == totals[place.name]
        named.append(place if is_last else place._replace(name=f"{place.name}#{counts[place.name]}"))
    return named


def _members(place: Found) -> list[Found]:
    value, members = place.value, []

    def add(name: str, member: Any, problem: str = "") -> None:
        members.append(Found(place.root, place.name + name, member, place.problem or problem))

    if _is_plain(value) or _package(value) in _ONLY_REFER:
        return []
    # A class that can be looped over, and says no more than that, keeps its members where it likes.
    opaque = issubclass(type(value), Iterable) and not issubclass(type(value), Mapping | Sequence | Set)
    with suppress(Exception):  # such as the mapping of a file that has been closed
        if _is_data_set(value):
            opaque = True
        elif isinstance(value, Mapping):
            for k, (key, member) in enumerate(value.items()):
                if not _is_plain(member):
                    add(f"[{_label(key)}]", member)
                if not _is_plain(key):
                    add(f".keys()[{k}]", key)
        elif isinstance(value, Set):
            described = sorted(((_described(x), x) for x in value if not _is_plain(x)), key=lambda pair: pair[0])
            alike = Counter(text for text, _ in described)
            problem = "is in a set with another that reads the same, so neither has a lasting name; use a list"
            for k, (text, member) in enumerate(described):
                add(f"[{k}]", member, problem if alike[text] > 1 else "")
        else:
            for k, member in enumerate(_entries(value)):
                if not _is_plain(member):
                    add(f"[{k}]", member)
    for name, member in _attributes(value).items():
        if not str(name).startswith("__" if opaque else "_"):
            add(f".{name}", member)
    return members


def _is_plain(value: Any) -> bool:
    """It goes by the type, since a proxy may run code to answer `isinstance`."""
    return issubclass(type(value), _PLAIN)


def _is_data_set(value: Any) -> bool:
    """Looping over one could load it all, so only what it stores is searched."""
    if not isinstance(value, Mapping | Sequence) or isinstance(value, list | tuple | dict):
        return False
    if _is_pythons(value) or len(value) <= MAX_MADE:
        return False
    return not isinstance(next(iter(value.values() if isinstance(value, Mapping) else value)), Claim)


def _package(value: Any) -> str:
    kind = value if issubclass(type(value), type) else type(value)
    return str(kind.__module__).partition(".")[0]


def _is_pythons(value: Any) -> bool:
    """Whether its class is from the standard library. The name does not tell, since users call a package `code`."""
    kind = value if issubclass(type(value), type) else type(value)
    if _package(value) not in sys.stdlib_module_names - {"builtins"} or kind.__module__ not in sys.modules:
        return False
    return getattr(sys.modules[kind.__module__], "__file__", _STDLIB).startswith(_STDLIB)


def _entries(value: Any) -> Iterable[Any]:
    if _package(value) == "pandas":
        value = value.to_numpy()
    if isinstance(value, np.ndarray):
        return value.flat if value.dtype == object else ()
    return value if isinstance(value, Sequence | ValuesView) else ()


def _attributes(value: Any) -> dict[str, Any]:
    """Those that are stored, so that no property is run. Python's own objects, such as loggers, lead everywhere."""
    kind = type(value)
    if _is_pythons(value) and not issubclass(kind, SimpleNamespace | Namespace):
        return {}
    stored: dict[str, Any] = {}
    for base in reversed((value if issubclass(kind, type) else kind).__mro__[:-1]):
        stored |= vars(base) if _package(base) != "builtins" else {}
    if not issubclass(kind, type):
        for name, slot in list(stored.items()):
            if inspect.ismemberdescriptor(slot):
                with suppress(AttributeError):
                    stored[name] = slot.__get__(value)
        with suppress(AttributeError):
            stored |= object.__getattribute__(value, "__dict__")
    return stored


def _may_yield_claims(value: Any, seen: set[int]) -> bool:
    """Told without using the iterator up: whether it leads to a claim, or to code that could make one."""
    if id(value) in seen or _is_plain(value) or isinstance(value, io.IOBase):
        return False
    seen.add(id(value))
    if inspect.isgenerator(value):
        return inspect.getgeneratorstate(value) != inspect.GEN_CLOSED
    if isinstance(value, type):
        return issubclass(value, Claim) or isinstance(getattr(value, "__next__", None), FunctionType)
    if isinstance(value, Claim | FunctionType | MethodType):
        return True
    return any(_may_yield_claims(part, seen) for part in gc.get_referents(value))


def _label(key: Any) -> str:
    """A key as it prints, without what differs between processes: addresses, and the order in a set."""
    if isinstance(key, str):
        return f"{key}"
    if isinstance(key, frozenset):
        return f"frozenset({{{', '.join(sorted(map(repr, key)))}}})"
    return _ADDRESS.sub("", f"{key}")


def _described(value: Any) -> str:
    """What puts the members of a set in order."""
    if isinstance(value, Claim):
        hypotheses = [value.hypothesis(name) for name in value.hypotheses]
        parts = [value.id, str(value), value.title, value.expected, hypotheses, value.learner, value.definitions]
        return _ADDRESS.sub("", repr(parts))
    if isinstance(value, tuple | frozenset):
        members = list(map(_described, value))
        return repr(members if isinstance(value, tuple) else sorted(members))
    return _ADDRESS.sub("", repr(value))
