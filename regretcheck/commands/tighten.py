"""find the worst case at each horizon, so the smallest constant that could be true"""

from argparse import ArgumentParser, Namespace

from . import Emit, add_changes, add_out, add_search, add_workers, certificate_folder, progress, status
from ._exports import Exports, add_exports


def horizons(text: str) -> list[int]:
    return [int(word) for word in text.replace(",", " ").split()]


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("target", metavar="TARGET", help="a catalogue id, or FILE.py[::NAME]")
    parser.add_argument("--constant", metavar="NAME", help="tighten this factor of one term; a new name starts at 1")
    parser.add_argument("--horizons", type=horizons, default=[], metavar="T,T,...", help="in place of 1, 2, 4, ...")
    add_changes(parser)
    add_search(parser)
    add_workers(parser)
    add_out(parser)
    add_exports(parser)


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.calls.tightening import tighten
    from regretcheck.claims.targets import one

    exports = Exports(arguments)
    with exports.reading():
        claim, name = one(arguments.target), arguments.constant
    exports.plan([claim])
    if name and name not in claim.definitions:
        claim = claim.define(name, 1)
    claim, out = claim.apply(arguments.changes), certificate_folder(arguments)
    options = {
        key: vars(arguments)[key] for key in ("horizons", "seed", "seeds", "effort", "budget", "jobs", "scheduler")
    }
    found = tighten(claim, constant=name, out=out, bar=progress, **options)
    document = found.to_json()
    emit(str(found), *document["results"], summary=document["summary"])
    exports.write([found.overall])
    return status([found.overall])
