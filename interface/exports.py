"""The options that write results to files: a page, JUnit, LaTeX and CSV. Importing this is light."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Sequence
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
        ("--html", "one page that works offline, with plots"),
        ("--junit", "JUnit XML, for CI"),
        ("--latex", "the smallest and the widest counterexample, for a paper"),
        ("--csv", "the exact inputs of the counterexample or closest approach, as eval reads them"),
    ]:
        group.add_argument(option, type=_destination, metavar="FILE", help=text)


def export(arguments: Namespace, results: Sequence["Result"]) -> None:
    """Write the files that the options of `add_exports` ask for."""
    if arguments.junit:
        from . import junit

        write(arguments.junit, junit.document(results))
    if arguments.csv:
        for path, result in _csv_files(arguments.csv, [result for result in results if result.evidence]):
            result.to_csv(path)
    if arguments.latex:
        from . import latex

        write(arguments.latex, latex.document(results))
    if arguments.html:
        from . import page

        write(arguments.html, page.document(results))


def _csv_files(path: Path, results: Sequence["Result"]) -> Iterator[tuple[Path, "Result"]]:
    """The path itself for one result. For several, names that start like it."""
    if not results:
        print("regretcheck: no result has inputs, so --csv wrote nothing", file=sys.stderr)
    for k, result in enumerate(results, 1):
        name = "-".join([path.stem, str(k), *re.findall(r"[A-Za-z0-9_]+", result.claim.id[:80])]) + path.suffix
        yield (path if len(results) == 1 else path.with_name(name)), result


def write(path: str | Path | None, text: str) -> str:
    """Write the text, if there is a path, and return it."""
    from .bounds.errors import InputError
    from .verification.storage import write_atomically

    try:
        if path is not None:
            write_atomically(Path(path), text)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return text
