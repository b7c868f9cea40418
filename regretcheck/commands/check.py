"""search for a counterexample, and certify it"""

from argparse import ArgumentParser, Namespace

from . import (
    TARGET,
    Emit,
    add_changes,
    add_out,
    add_search,
    add_workers,
    certificate_folders,
    changed_claims,
    progress,
    status,
)
from ._exports import Exports, add_exports


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{TARGET}; none means the whole catalogue")
    parser.add_argument("--steps", action="store_true", help="attack each step of the proof too")
    parser.add_argument("--no-shrink", action="store_false", dest="shrink", help="stop at the first counterexample")
    parser.add_argument("--repair", action="store_true", help="look for the smallest changes that survive")
    add_changes(parser)
    add_search(parser)
    add_workers(parser)
    add_out(parser)
    add_exports(parser)


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.batch import check_all
    from regretcheck.calls.results import Result
    from regretcheck.reports import report

    exports = Exports(arguments)
    with exports.reading():
        claims, out = changed_claims(arguments.targets, arguments), certificate_folders(arguments)
    exports.plan(claims)
    names = ("seed", "seeds", "effort", "budget", "steps", "shrink", "repair", "jobs", "scheduler")
    results: list[Result] = []

    def show(result: Result) -> None:
        results.append(result)
        emit(f"{result}" + "\n" * (len(claims) > 1), result.to_json())

    try:
        check_all(claims, out=out, each=show, bar=progress, **{name: vars(arguments)[name] for name in names})
        if len(results) > 1:
            emit(report.summary(results))
    finally:  # after Ctrl-C or a failure too
        if results:
            exports.write(results)
    return status(results)
