"""print a claim in full"""

from argparse import ArgumentParser, Namespace

from . import TARGET, Emit, add_changes, changed_claims


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("targets", nargs="+", metavar="TARGET", help=TARGET)
    add_changes(parser)


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.reports import report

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
