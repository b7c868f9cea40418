"""What each command does. Each hands its text and its JSON entries to `emit`, and returns the exit status."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from . import report, targets
from .bounds.claim import Claim
from .bounds.errors import InputError

if TYPE_CHECKING:
    from .results import Result

Emit = Callable[..., None]


def status(results: Sequence["Result"]) -> int:
    if any(not result.ok and result.verdict != "undecided" for result in results):
        return 1
    return 0 if all(results) else 3


def changed_claims(names: Sequence[str], arguments: Namespace) -> list[Claim]:
    claims = []
    for claim in targets.load(*names):
        try:
            claims.append(claim.apply(arguments.changes))
        except InputError as error:
            raise InputError(f"{claim.id}: {error}") from None
    return claims


def certificate_folder(arguments: Namespace) -> Path:
    folder = Path(arguments.out)
    if not next(path for path in (folder, *folder.absolute().parents) if path.exists()).is_dir():
        raise InputError(f"--out {folder} is not a folder")
    return folder


@contextmanager
def progress(label: str) -> Iterator[Callable[[float, str], None] | None]:
    """A bar on standard error, if that is a terminal. It leaves nothing behind."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    text = [TextColumn(f"{{task.{field}}}", markup=False) for field in ("description", "fields[doing]")]
    with Progress(
        text[0], BarColumn(), TimeElapsedColumn(), text[1], console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task(report.printable(label), total=1.001, doing="tracing")
        yield lambda done, doing: bar.update(task, completed=done, doing=doing)


def check_command(arguments: Namespace, emit: Emit) -> int:
    from .api import check

    claims, out, results = changed_claims(arguments.targets, arguments), certificate_folder(arguments), []
    for k, claim in enumerate(claims, 1):
        with progress(f"{k}/{len(claims)} {claim.id}") as update:
            options = dict(seed=arguments.seed, effort=arguments.effort, budget=arguments.budget)
            results.append(check(claim, out=out, progress=update, **options))
        emit(f"{results[-1]}" + "\n" * (len(claims) > 1), results[-1].to_json())
    if len(results) > 1:
        emit(report.summary(results))
    return status(results)


def replay_command(arguments: Namespace, emit: Emit) -> int:
    from .certificates import replay

    result = replay(arguments.certificate, arguments.target)
    emit(str(result), result.to_json())
    return 0 if result.verdict == "refuted" else 1


def list_command(arguments: Namespace, emit: Emit) -> int:
    entries = [report.claim_json(claim) for claim in targets.load(*arguments.targets)]
    emit(report.listing(entries), *entries)
    return 0


def show_command(arguments: Namespace, emit: Emit) -> int:
    claims = changed_claims(arguments.targets, arguments)
    for claim in claims:
        details = {
            "title": claim.title,
            "latex": claim.latex(),
            "hypotheses": {name: claim.hypothesis(name) for name in claim.hypotheses},
            "definitions": [report.defined(claim, name) for name in claim.reached(steps=True)],
            "steps": {name: str(line) for name, line in claim.steps.items()},
            "source": claim.source,
            "repair": claim.repair or None,
        }
        emit(report.claim(claim) + "\n" * (len(claims) > 1), report.claim_json(claim) | details)
    return 0
