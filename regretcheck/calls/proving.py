"""Proving a formula, or a claim for every horizon."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.usage import check_usage
from regretcheck.claims.typed import formula_claim
from regretcheck.data import certificates
from regretcheck.verification.deciding.proving import prove_then_search
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.status import Verdict

from .chains import is_chain, prove_links
from .results import Result


@dataclass(frozen=True, repr=False)
class ProofResult(Result):
    """What `prove` returns. It is true only if the statement was proved."""

    derives_in_full = True

    @property
    def ok(self) -> bool:
        """Whether the claim was settled as declared. To survive a search is not enough."""
        return self.verdict != Verdict.SURVIVED and super().ok

    def __bool__(self) -> bool:
        return self.verdict == Verdict.PROVED and self.ok

    def __str__(self) -> str:
        unsettled = "\nThe statement was not proved, and no counterexample was found."
        return super().__str__() + (unsettled if self.verdict == Verdict.SURVIVED else "")


@exclusively()
def prove(
    statement: Claim | Any,
    assume: Sequence[Any] | Any = (),
    *,
    potential: Any = None,
    invariant: Sequence[Any] | Any = (),
    budget: float | None = None,
    seed: int = 0,
    out: certificates.Out = None,
) -> Result:
    """Prove a statement on its whole domain, or refute it. If neither succeeds, search it as `check` does.

    The result is true only if the statement was proved.

    Args:
        statement: a relation or a chain whose free names are real variables, as text or SymPy; or a `Claim`.
        assume: a hypothesis, or a list of them.
        potential: for a claim with rounds, a formula or function of its state between rounds.
        invariant: a relation that holds between rounds, or a list of them.
        budget: stop after about so many seconds. Without it, work is counted and the result repeats.
        seed: for the points that are tried.
        out: a folder for the certificate of a refutation or a proof. By default none is written.
    """
    if not isinstance(seed, int):
        raise InputError(f"a seed is an integer, not {seed!r}")
    if is_chain(statement):
        one_link = partial(prove, potential=potential, invariant=invariant, seed=seed, out=out)
        return prove_links(one_link, statement, assume, budget)
    if isinstance(statement, Claim):
        claim = statement
        for hypothesis in assume if isinstance(assume, list | tuple) else [assume]:
            claim = claim.assume(hypothesis)
    else:
        claim = formula_claim(statement, assume)
    claim = claim.argued(potential, invariant)
    check_usage(claim)
    outcome = prove_then_search(claim, seed=seed, budget=budget)
    return certificates.saved(ProofResult(**vars(outcome)), out)
