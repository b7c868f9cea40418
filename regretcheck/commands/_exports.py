"""The options that write results to files: a page, JUnit, LaTeX and CSV. Importing this is light."""

import importlib
import os
import re
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import COUNTEREXAMPLES, PROOFS

if TYPE_CHECKING:
    from regretcheck.bounds.claim import Claim
    from regretcheck.calls.results import Result
    from regretcheck.reports.reportfiles import Kind

_OPTIONS: dict[Kind, str] = {
    "html": "one page that works offline, with plots",
    "junit": "JUnit XML, for CI",
    "latex": "the proof, or the smallest and the widest counterexample, for a paper",
    "csv": "the exact inputs of the counterexample or closest approach, as eval reads them",
}
# The modules whose `document` holds all results. The plots take longest, so the page comes last.
_DOCUMENTS: dict[Kind, str] = {"junit": "junit", "latex": "latex", "html": "page"}
MAX_ID = 80  # characters of a claim's id in a file's name, which most systems limit to 255

_watchers: list[list[Path]] = []


def add_exports(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("reports, which replace no file but an earlier report")
    for kind, text in _OPTIONS.items():
        group.add_argument(f"--{kind}", type=Path, metavar="FILE", help=text)


class Exports:
    """The files that the options of `add_exports` ask for.

    Load the claims inside `reading`, and call `plan` before the search, so that it does not end with nowhere to write.
    """

    def __init__(self, arguments: Namespace, *inputs: str) -> None:
        self._paths = {kind: path for kind in _OPTIONS if (path := vars(arguments)[kind])}
        self._out = [COUNTEREXAMPLES, PROOFS] if arguments.out is None else [arguments.out]
        self._inputs = list(map(Path, inputs))
        self._tables: dict[Any, Path] = {}  # the CSV file for each claim's origin

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever is opened meanwhile is an input. A file of claims may load an earlier report as its data."""
        if self._paths:
            _watch_files()
        _watchers.append(self._inputs)
        try:
            yield
        finally:
            _watchers.pop()

    def plan(self, claims: Sequence[Claim]) -> None:
        from regretcheck.bounds.errors import InputError
        from regretcheck.reports import reportfiles

        files = list(self._paths.items())
        if table := self._paths.get("csv"):
            for k, claim in enumerate(claims, 1):
                words = [table.stem, str(k), *re.findall(r"[A-Za-z0-9_]+", claim.id[:MAX_ID])]
                numbered = table.parent / ("-".join(words) + table.suffix)
                self._tables[claim.origin] = numbered if len(claims) > 1 else table
            files += [("csv", path) for path in self._tables.values() if path != table]
        inputs = {path for path in self._inputs if path.suffix != ".pyc"}  # those are thousands, and none is a report
        for kind, path in files:
            reportfiles.check(kind, path, inputs)
        for (option, path), (other, place) in permutations(
            [*files, *(("out", Path(folder)) for folder in self._out)], 2
        ):
            if option not in (other, "out") and any(reportfiles.same_file(path, p) for p in (place, *place.parents)):
                raise InputError(f"--{option} and --{other} both need {path}; give each a name of its own")

    def write(self, results: Sequence[Result]) -> None:
        from regretcheck.reports import reportfiles

        for result in results if self._tables else ():
            path = self._tables[result.claim.origin]
            if result.evidence:
                result.to_csv(path)
            else:
                print(f"regretcheck: its result has no inputs, so --csv did not write {path}", file=sys.stderr)
        for kind, module in _DOCUMENTS.items():
            if kind in self._paths:
                text = importlib.import_module(f"regretcheck.reports.{module}").document(results)
                reportfiles.write(kind, self._paths[kind], text)


@cache
def _watch_files() -> None:
    """Python cannot remove such a hook, so there is one for all runs."""

    def opened(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _watchers and not isinstance(arguments[0], int):
            for inputs in _watchers:
                inputs.append(Path(os.path.abspath(os.fsdecode(arguments[0]))))

    sys.addaudithook(opened)
