"""The options that write results to files: a page, JUnit, LaTeX and CSV. Importing this is light."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Result


def _destination(text: str) -> Path:
    """Checked while parsing, so that a long search does not end with nowhere to write."""
    path = Path(text)
    try:
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
    except OSError as error:
        raise ArgumentTypeError(f"cannot write {text!r}: {error.strerror}") from None
    if nearest == path and not path.is_file():
        raise ArgumentTypeError(f"{text!r} is a folder or a device; name a file")
    if nearest != path and not nearest.is_dir():
        raise ArgumentTypeError(f"{nearest.name!r} is not a folder")
    return path


def add_exports(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    for option, text in [
        ("--junit", "JUnit XML, for CI"),
    ]:
        group.add_argument(option, type=_destination, metavar="FILE", help=text)


def export(arguments: Namespace, results: Sequence["Result"]) -> None:
    """Write the files that the options of `add_exports` ask for."""
    if arguments.junit:
        from . import junit

        write(arguments.junit, junit.document(results))


def write(path: str | Path, text: str) -> None:
    from .bounds.errors import InputError
    from .verification.storage import write_atomically

    try:
        write_atomically(Path(path), text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
