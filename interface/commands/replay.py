"""verify a counterexample again, with no search"""

from argparse import ArgumentParser, Namespace

from . import Emit


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("certificate", metavar="CERTIFICATE")
    parser.add_argument(
        "target", nargs="?", metavar="FILE.py", help="the file that defines the claim, if it is your own"
    )


def run(arguments: Namespace, emit: Emit) -> int:
    from ..certificates import replay

    result = replay(arguments.certificate, arguments.target)
    emit(str(result), result.to_json())
    return 0 if result.verdict == "refuted" else 1
