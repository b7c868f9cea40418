"""prove a formula on its whole domain, or a claim for every horizon"""

from argparse import ArgumentParser, Namespace

from regretcheck.verification.status import Verdict

from . import Emit, add_changes, add_out, certificate_folders
from ._exports import Exports, add_exports


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "formula", metavar="FORMULA", help="a relation or chain in real variables, or a catalogue id or FILE.py::NAME"
    )
    add_changes(parser)
    group = parser.add_argument_group("for every horizon")
    group.add_argument("--potential", metavar="EXPR", help="a function of the claim's state between rounds")
    group.add_argument(
        "--invariant", action="append", default=[], metavar="RELATION", help="holds between rounds; repeatable"
    )
    parser.add_argument("--budget", type=float, metavar="SECONDS", help="stop after about this long")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the points that are tried (default 0)")
    add_out(parser)
    add_exports(parser)


def run(arguments: Namespace, emit: Emit) -> int:
    from regretcheck.bounds.errors import InputError
    from regretcheck.calls.chains import ChainResult, is_chain
    from regretcheck.calls.proving import prove
    from regretcheck.claims import targets
    from regretcheck.claims.typed import formula_claim, link_claims

    text, changes, exports = arguments.formula, arguments.changes, Exports(arguments)
    if any(sign in text for sign in "<>=≤≥⩽⩾≠") and ".py::" not in text and not text.endswith(".py"):
        # Hypotheses may bring names of their own, so they are part of the formula and not changes to it.
        assumed = [" == ".join(words) for how, *words in changes if how in ("assume", "set")]
        changes = [change for change in changes if change[0] not in ("assume", "set")]
        if is_chain(text) and changes:
            raise InputError(f"--{changes[0][0]} changes one relation, and this is a chain; prove its links one by one")
        stated = (text, assumed) if is_chain(text) else (formula_claim(text, assumed).apply(changes), [])
    else:
        with exports.reading():
            stated = (targets.one(text).apply(changes), [])
    if arguments.csv and is_chain(stated[0]):
        raise InputError("--csv writes the inputs of one relation, and this is a chain; prove its links one by one")
    exports.plan(link_claims(*stated) if isinstance(stated[0], str) else [stated[0]])
    options = {key: getattr(arguments, key) for key in ("potential", "invariant", "budget", "seed")}
    result = prove(*stated, out=certificate_folders(arguments), **options)
    emit(str(result), result.to_json())
    exports.write(result.links if isinstance(result, ChainResult) else [result])
    if result.verdict in (Verdict.SURVIVED, Verdict.UNDECIDED):
        return 3
    return 0 if result else 1  # refuted, or proved though declared false
