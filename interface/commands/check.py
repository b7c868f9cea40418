"""search for a counterexample, and certify it"""

from argparse import ArgumentParser, Namespace

from . import TARGET, Emit, add_changes, add_out, add_search, certificate_folder, changed_claims, progress, status


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{TARGET}; none means the whole catalogue")
    parser.add_argument("--steps", action="store_true", help="attack each step of the proof too")
    add_changes(parser)
    add_search(parser)
    add_out(parser)


def run(arguments: Namespace, emit: Emit) -> int:
    from .. import report
    from ..api import check

    claims, out, results = changed_claims(arguments.targets, arguments), certificate_folder(arguments), []
    options = dict(seed=arguments.seed, effort=arguments.effort, budget=arguments.budget, steps=arguments.steps)
    for k, claim in enumerate(claims, 1):
        with progress(f"{k}/{len(claims)} {claim.id}") as update:
            results.append(check(claim, out=out, progress=update, **options))
        emit(f"{results[-1]}" + "\n" * (len(claims) > 1), results[-1].to_json())
    if len(results) > 1:
        emit(report.summary(results))
    return status(results)
