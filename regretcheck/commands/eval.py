"""certify a claim on your own sequence, and show both sides round by round"""

import json
import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

from . import Emit, add_changes, add_out, add_time_limit, certificate_folder, progress, status
from ._exports import Exports, add_exports


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="a catalogue id, or FILE.py[::NAME]")
    parser.add_argument("data", metavar="DATA", help="a CSV, JSON or .npy file with a row for each round")
    parser.add_argument("--rows", type=int, metavar="N", help="show so many evenly spaced rounds")
    parser.add_argument(
        "--header", action=BooleanOptionalAction, help="whether a first row of numbers, as in 0,1,2, names the columns"
    )
    for option, text in [
        ("--keep", "columns that are data for each round, whatever they are called; '#3' is the third"),
        ("--skip", "columns to leave out"),
    ]:
        parser.add_argument(option, action="extend", nargs="+", default=[], metavar="COLUMN", help=text)
    add_time_limit(parser)
    add_changes(parser)
    add_out(parser)
    add_exports(parser)


def _array(name: str, text: str) -> Any:
    """`[1/2, 0]` as nested lists of texts."""
    from regretcheck.bounds.errors import InputError

    try:
        return json.loads(re.sub(r"[^\[\],]*[^\[\],\s][^\[\],]*", lambda entry: json.dumps(entry[0]), text))
    except ValueError, RecursionError:
        raise InputError(f"--set {name} is not an array such as [1/2, 0]") from None


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.claims import targets
    from regretcheck.evaluation import evaluate

    # An array is no formula, so it joins the data.
    arrays = [change for change in arguments.changes if change[0] == "set" and change[2].lstrip().startswith("[")]
    exports = Exports(arguments, arguments.data)
    with exports.reading():
        claim = targets.one(arguments.target).apply(change for change in arguments.changes if change not in arrays)
    exports.plan([claim])
    options = {key: vars(arguments)[key] for key in ("header", "keep", "skip", "rows", "budget")}
    options["out"] = certificate_folder(arguments)
    with progress(claim.id, logged=True) as update:
        given = {name: _array(name, text) for _, name, text in arrays}
        result = evaluate(claim, arguments.data, given=given, progress=update, **options)
    emit(str(result), result.to_json())
    exports.write([result])
    return status([result])
