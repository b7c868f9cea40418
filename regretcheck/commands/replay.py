"""verify a counterexample or a proof again, with no search"""

from argparse import ArgumentParser, Namespace

from regretcheck.verification.status import Verdict

from . import Emit, add_time_limit, progress


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("certificate", metavar="CERTIFICATE")
    parser.add_argument(
        "target", nargs="?", metavar="FILE.py", help="the file that defines the claim, if it is your own"
    )
    add_time_limit(parser)


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.calls.replaying import Unfinished, replay

    with progress(arguments.certificate, logged=True) as update:
        result = replay(arguments.certificate, arguments.target, budget=arguments.budget, progress=update)
    emit(str(result), result.to_json())
    return 0 if result.verdict in (Verdict.REFUTED, Verdict.PROVED) else 3 if isinstance(result, Unfinished) else 1
