"""The one error that users' input raises, and the limits past which input is refused."""

import difflib
import sys
import sysconfig
import traceback
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from types import ModuleType

MAX_ROUNDS = 10**7
MAX_DIMENSION = 1000
MAX_SIZE = 10**15  # of a dimension that is held in classes of equal coordinates. Floats count exactly up to 9e15
MAX_FORMULA_LENGTH = 10_000
MAX_FORMULA_DEPTH = 60
MAX_DIGITS = 4000
MAX_CHANGES = 100

NO_FINITE_RUN = "no run decides a bound with O(...) or an unnamed constant. Use check, or give the constant"


class InputError(ValueError):
    """A claim, option or file that cannot be used as given. The message names the cause."""


def unknown(kind: str, name: str, known: Iterable[str], remedy: str = "") -> InputError:
    """An error for a name that is not among the known ones, with the nearest as a suggestion."""
    names = sorted(known)
    close = [n for n in names if n.lower() == name.lower()] or difflib.get_close_matches(name, names, n=2)
    if close:
        hint = f"Did you mean {' or '.join(map(repr, close))}?"
    elif len(names) <= 40:
        hint = f"Known: {', '.join(names) or 'none'}."
    else:
        hint = ""
    return InputError(" ".join(filter(None, (f"unknown {kind} {name!r}.", hint, remedy))))


def in_a_library(module: ModuleType) -> bool:
    """Whether it is ours, Python's or an installed package's, and so not the user's own."""
    file = getattr(module, "__file__", None)
    if module.__name__.partition(".")[0] == "regretcheck":
        return True
    return module.__name__ in sys.builtin_module_names if file is None else _installed(file)


@cache
def _installed(file: str) -> bool:
    folders = {"site-packages", "dist-packages"}
    return Path(file).is_relative_to(sysconfig.get_path("stdlib")) or not folders.isdisjoint(Path(file).parts)


def users_line(error: BaseException) -> str:
    """The innermost line of a user's own code in the traceback, in brackets, or nothing."""
    lines = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in ("regretcheck", "jax", "runpy")
    ]
    own = [(file, line) for file, line in lines if not _installed(file) and "<frozen" not in file]
    return f" ({Path(own[-1][0]).name}, line {own[-1][1]})" if own else ""


def failure(error: BaseException) -> str:
    """What a user's code raised and where, without our frames or a library's."""
    if isinstance(error, InputError):
        return f"has a mistake{users_line(error)}: {error}"
    first_line = str(error).strip().partition("\n")[0]
    return f"raised {type(error).__name__}{users_line(error)}: {first_line}"


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot drive the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)
