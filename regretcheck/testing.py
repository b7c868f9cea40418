"""Assertions on claims, and the counterexamples and proofs that a test keeps between runs.

The pytest plugin imports this into every suite, so all that is heavy is imported on first use.
"""

import copy
import os
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regretcheck.bounds.claim import Claim
    from regretcheck.calls.results import Result
    from regretcheck.verification.prover.saved import SavedProof
    from regretcheck.verification.witness import Witness

type Saved = dict[Path, tuple[dict[str, Any], Witness | SavedProof]]  # each file's document, and what it holds

__all__ = ["assert_holds", "assert_refuted"]


@dataclass(frozen=True)
class Context:
    """What the running test gives to an assertion that does not say otherwise."""

    effort: str = "default"
    seed: int = 0
    witnesses: Path | None = None
    command: str = ""  # runs this test alone
    folder: Path = Path()  # where that command is to be typed
    in_use: set[Path] = field(default_factory=set)  # the proofs that its earlier assertions rest on


context = Context()


def assert_holds(
    claim: Claim | str, *, effort: str | None = None, seed: int | None = None, witnesses: str | Path | None = None
) -> Result:
    """Fail unless the claim survives or is proved, whatever it was declared to be.

    Args:
        claim: a `Claim`, a catalogue id, or `FILE.py::NAME`.
        effort: "quick", "default" or "thorough". Under pytest, the default is the suite's.
        seed: likewise.
        witnesses: the folder whose counterexamples and proofs are tried first, and where a new one is saved.
            Under pytest each test has its own; elsewhere there is none by default.
    """
    __tracebackhide__ = True
    return _assert(claim, "holds", effort=effort, seed=seed, witnesses=witnesses)


def assert_refuted(
    claim: Claim | str, *, effort: str | None = None, seed: int | None = None, witnesses: str | Path | None = None
) -> Result:
    """Fail unless a counterexample is certified. The arguments are those of `assert_holds`."""
    __tracebackhide__ = True
    return _assert(claim, "refuted", effort=effort, seed=seed, witnesses=witnesses)


def _assert(target: Claim | str, expected: str, **options: Any) -> Result:
    __tracebackhide__ = True
    from regretcheck.bounds.errors import InputError, printable
    from regretcheck.claims.targets import one

    given = replace(context, **{name: value for name, value in options.items() if value is not None})
    try:
        claim = copy.copy(one(target))
        vars(claim).update(expected=expected)
        result = _checked(claim, given)
    except InputError as error:  # our frames would bury the message
        raise InputError(printable(str(error))) from None
    if not result:
        raise AssertionError(_explained(result, given))
    return result


def _checked(claim: Claim, given: Context) -> Result:
    from regretcheck.calls.checking import check
    from regretcheck.data import certificates

    saved = _saved(Path(given.witnesses)) if given.witnesses else {}
    result = check(claim, effort=given.effort, seed=given.seed, known=[held for _, held in saved.values()])
    # A file that still does its job is left as it is, so that a committed folder stays clean.
    kept = next((path for path, (_, held) in saved.items() if _rests_on(result, held)), None)
    result = replace(result, certificate=kept) if kept else certificates.saved(result, given.witnesses or None)
    if result.proof and result.certificate:
        given.in_use.add(result.certificate)
        for path in () if kept else _superseded(claim, saved, given):
            with suppress(OSError):  # a stale proof does no harm
                path.unlink()
    return result


def _saved(folder: Path) -> Saved:
    from regretcheck.bounds.errors import InputError
    from regretcheck.data import certificates

    saved = {}
    for path in sorted(folder.glob("[!.]*.json")):
        try:
            saved[path] = certificates.read(path)
        except InputError as error:
            if os.path.lexists(path):  # otherwise another process has just replaced a proof
                raise InputError(f"a saved certificate is damaged; restore the file or delete it.\n{error}") from None
    return saved


def _rests_on(result: Result, held: Witness | SavedProof) -> bool:
    from regretcheck.verification.prover.saved import SavedProof

    if isinstance(held, SavedProof):
        return result.proof is not None and result.proof.data is held.data
    return result.verdict == "refuted" and result.evidence is not None and _same(held, result.evidence.witness)


def _superseded(claim: Claim, saved: Saved, given: Context) -> list[Path]:
    """The older proofs of this claim. In a folder that tests may share, one with no id is known by its statement."""
    from regretcheck.verification.prover.saved import SavedProof

    def is_this(about: dict[str, Any]) -> bool:
        named = about.get("id") == claim.id and tuple(map(tuple, about["changes"])) == claim.changes
        return named and (bool(claim.id) or given.witnesses == context.witnesses or about["statement"] == str(claim))

    proofs = {path: document for path, (document, held) in saved.items() if isinstance(held, SavedProof)}
    return [path for path, document in proofs.items() if path not in given.in_use and is_this(document["claim"])]


def _same(saved: Witness, used: Witness) -> bool:
    import numpy as np

    return used.sizes.items() <= saved.sizes.items() and all(
        name in saved.inputs and np.array_equal(x, saved.inputs[name]) for name, x in used.inputs.items()
    )


def _explained(result: Result, given: Context) -> str:
    """The report. Under pytest its replay command is the test's, since only the test can rebuild its claim."""
    from regretcheck.reports import report

    if not given.command:
        return str(result)
    saved = os.path.relpath(result.certificate, given.folder) if result.certificate else ""
    rows = [*replace(result, certificate=None).rows(), ("saved", saved), ("replay", given.command)]
    return report.block(report.headline(result), rows)
