"""Why an argument that a user gave does not stand."""

from collections.abc import Sequence

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import NOW, substituted
from regretcheck.verification.prover.kernel.statements import Relation

from .comparators import Choice
from .hints import Hints
from .showing import Prover

MOST_VALUES = 12


def progress(claim: Claim, proved: Sequence[str]) -> str:
    """Which of the claim's hints were proved, so that its author knows where to add one."""
    missing = [name for name in (f"step {name}" for name in claim.steps) if name not in proved]
    lists = {"hints proved": proved, "hints not proved": missing}
    return "".join(f"\n{label}: {', '.join(dict.fromkeys(names))}" for label, names in lists.items() if names)


def in_words(known: Prover, hints: Hints, choice: Choice, part: str, needs: str, relation: Relation) -> str:
    """With the values of the claim's names, if it fails on one of the samples."""
    samples, start = known.samples, f"the {part} fails: it needs {needs}, which"
    failing = np.broadcast_arrays(~samples.where([relation]) & known.mask, samples(NOW.expr), np.empty(samples.points))
    if not failing[0].any():
        return f"{start} was not proved"
    rounds, points = np.nonzero(failing[0].reshape(-1, samples.points))
    t, point = (rounds[-1], points[-1]) if NOW in relation.term.free else (0, points[-1])
    values = [f"t = {t + 1}"] * (NOW in relation.term.free)
    for name, expr in hints.each_name():
        if name in hints.reader.program.inputs or name in hints.plays:
            try:
                indices = sorted(expr.free - {NOW}, key=lambda i: i.name)
                table = samples.table(substituted(expr, {}, choice), [NOW, *indices])[t, ..., point]
            except GiveUp:
                continue
            values.append(f"{name} = {np.array2string(table, precision=4, separator=', ')}".replace("\n", ""))
    return f"{start} is false at\n{', '.join(values[:MOST_VALUES])}"
