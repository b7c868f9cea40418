"""list claims"""

from argparse import ArgumentParser, Namespace

from . import TARGET, Emit


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{TARGET}; none means the whole catalogue")


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.claims import targets
    from regretcheck.reports import report

    entries = targets.listed(*arguments.targets)
    emit(report.listing(entries), *entries)
    return 0
