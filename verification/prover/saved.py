"""A proof that was found earlier, checked by the kernel alone against the claim as it is now."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from regretcheck.bounds.claim import Claim
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Outcome, Proof
from regretcheck.verification.status import Verdict

from .errors import GiveUp, require
from .kernel import proofs
from .scope import domain


class Wording(NamedTuple):
    """The text of a claim. A proof is of one wording, even where it would stand for another."""

    statement: str
    hypotheses: list[str]
    steps: dict[str, str]


class SavedProof(NamedTuple):
    wording: Wording
    data: dict[str, Any]


def wording(claim: Claim) -> Wording:
    def step(line: Any) -> str:
        assumed = wording(line).hypotheses if isinstance(line, Claim) else []
        return f"{line} if {', '.join(assumed)}" if assumed else str(line)

    steps = {str(name): step(line) for name, line in claim.steps.items()}
    return Wording(str(claim), [*map(claim.hypothesis, claim.hypotheses)], steps)


@exclusively()
def rechecked(claim: Claim, saved: SavedProof, work: Budget) -> Outcome:
    """Proved. Otherwise it raises `GiveUp`, `Untraceable` or `Exhausted`."""
    for part, then, now in zip(Wording._fields, saved.wording, wording(claim), strict=True):
        require(then == now, f"it was made for a claim that differs in its {part}")
    require(not boxed_plays(claim), "the learner is a black box")
    require(not claim.is_rate(), "the bound has a constant that it does not give")
    proof = Proof(saved.data, *proofs.check(claim, saved.data, work))
    return Outcome(claim, Verdict.PROVED, proofs=(domain(claim),), proof=proof)


def first_that_stands(claim: Claim, candidates: Iterable[SavedProof]) -> Outcome | None:
    for saved in candidates:
        with suppress(GiveUp, Untraceable, Exhausted):
            return rechecked(claim, saved, Budget(proofs.SECONDS))
    return None
