"""A module per command, and the options that they share.

A command's docstring is its help. `configure(parser)` adds its arguments, and `run(arguments, emit)`
hands its text and JSON entries to `emit` and returns the exit status. Each imports what is heavy
inside `run`, so that `--help` is instant.
"""

import argparse
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regretcheck.bounds.claim import Claim
    from regretcheck.calls.results import Result
    from regretcheck.data.certificates import Folders

type Emit = Callable[..., None]
TARGET = "a catalogue id or glob, FILE.py[::NAME], or a folder"
COUNTEREXAMPLES, PROOFS = "counterexamples", "proofs"  # the folders for certificates
LOG_EVERY = 10  # seconds between lines of progress in a log


class _Change(argparse.Action):
    """Collects the options that change a claim, in the order given."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: Any, option: Any = None
    ) -> None:
        words = [value]
        if option == "--set":
            name, equals, rule = value.partition("=")
            if not equals or not name.strip():
                parser.error(f"--set takes NAME=EXPR, not {value!r}")
            words = [name.strip(), rule]
        namespace.changes = [*namespace.changes, (option.removeprefix("--"), *words)]


def add_changes(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("changes to the claim, which is then declared true")
    for option, metavar, text in [
        ("--set", "NAME=EXPR", "fix a size or parameter, or replace a parameter's rule"),
        ("--assume", "RELATION", "add a hypothesis"),
        ("--drop", "NAME", "remove a named hypothesis"),
        ("--bound", "EXPR", "replace the right side"),
        ("--scale", "C", "multiply the side claimed to be larger"),
    ]:
        group.add_argument(option, action=_Change, dest="changes", default=[], metavar=metavar, help=text)


def add_search(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("search")
    group.add_argument("--effort", choices=["quick", "default", "thorough"], default="default", help="work per claim")
    group.add_argument("--budget", type=float, metavar="SECONDS", help="search each claim for this long instead")
    group.add_argument(
        "--seed", type=int, default=0, metavar="N", help="without a budget, fixes the result (default 0)"
    )


def add_time_limit(parser: argparse.ArgumentParser) -> None:
    text = "give up as undecided after this long (default 60, and 1 more for each 10,000 rounds)"
    parser.add_argument("--budget", type=float, metavar="SECONDS", help=text)


def add_workers(parser: argparse.ArgumentParser) -> None:
    """What makes more tasks, and where they run."""
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="search with N seeds, from --seed on")
    group = parser.add_argument_group("where to run").add_mutually_exclusive_group()
    group.add_argument("-j", "--jobs", type=int, metavar="N", help="how many processes (default: one for each core)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")


def add_out(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help=f"where certificates go (default {COUNTEREXAMPLES}, or {PROOFS})")


def status(results: Sequence[Result]) -> int:
    return 1 if any(result.failed for result in results) else 0 if all(results) else 3


def changed_claims(names: Sequence[str], arguments: argparse.Namespace) -> list[Claim]:
    from regretcheck.bounds.errors import InputError
    from regretcheck.claims.targets import load

    claims = []
    for claim in load(*names):
        try:
            claims.append(claim.apply(arguments.changes))
        except InputError as error:
            raise InputError(f"{claim.id}: {error}") from None
    return claims


def certificate_folders(arguments: argparse.Namespace) -> Folders:
    from regretcheck.data.certificates import Folders

    return Folders(certificate_folder(arguments), certificate_folder(arguments, PROOFS))


def certificate_folder(arguments: argparse.Namespace, default: str = COUNTEREXAMPLES) -> Path:
    from regretcheck.bounds.errors import InputError

    folder = Path(default if arguments.out is None else arguments.out)
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError(f"--out {folder} is not a folder")
    return folder


def _log(label: str) -> Callable[[float, str], None]:
    from regretcheck.bounds.errors import printable

    due = time.monotonic() + LOG_EVERY

    def update(done: float, doing: str) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + LOG_EVERY
            print(printable(f"{label}: {done:.0%}, {doing}"), file=sys.stderr, flush=True)

    return update


@contextmanager
def progress(label: str, *, logged: bool = False) -> Iterator[Callable[[float, str], None] | None]:
    """A bar on standard error, if that is a terminal. It leaves nothing behind. Elsewhere, `logged` writes lines."""
    if not sys.stderr.isatty():
        yield _log(label) if logged else None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from regretcheck.bounds.errors import printable

    text = [TextColumn(f"{{task.{field}}}", markup=False) for field in ("description", "fields[doing]")]
    with Progress(
        text[0], BarColumn(), TimeElapsedColumn(), text[1], console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(printable(label), total=1.001, doing="tracing")
        yield lambda done, doing: bar.update(task, completed=done, doing=doing)
