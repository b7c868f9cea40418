"""Proving a formula, or a claim for every horizon."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Relation, formula, relations
from regretcheck.bounds.quantities import OfLearner, mentions, rule
from regretcheck.bounds.usage import check_usage
from regretcheck.claims.typed import formula_claim, renamed
from regretcheck.data import certificates
from regretcheck.reports import patterns
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.deciding.judge import decide
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Outcome
from regretcheck.verification.prover import claims
from regretcheck.verification.prover.induction import Failure, Induction
from regretcheck.verification.prover.work import Exhausted, GiveUp, Work
from regretcheck.verification.tracing.tracer import Tracer

from .results import Result

WORK = 12.0  # seconds of counted work
SEARCH_SHARE = 0.2  # of a budget, for the search that follows when nothing is settled


@dataclass(frozen=True, repr=False)
class ProofResult(Result):
    """What `prove` returns. It is true only if the statement was proved."""

    @property
    def ok(self) -> bool:
        """Whether the claim was settled as declared. To survive a search is not enough."""
        return self.verdict != "survived" and super().ok

    def __bool__(self) -> bool:
        return self.verdict == "proved" and self.ok

    def __str__(self) -> str:
        unsettled = "\nThe statement was not proved, and no counterexample was found."
        return super().__str__() + (unsettled if self.verdict == "survived" else "")


@exclusively()
def prove(
    statement: Claim | Any,
    assume: Sequence[Any] | Any = (),
    *,
    potential: Any = None,
    invariant: Sequence[Any] | Any = (),
    budget: float | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> Result:
    """Prove a statement on its whole domain, or refute it. If neither succeeds, search it as `check` does.

    The result is true only if the statement was proved.

    Args:
        statement: a relation whose free names are real variables, as text or SymPy; or a `Claim`.
        assume: a hypothesis, or a list of them.
        potential: for a claim with rounds, a formula or function of its state between rounds.
        invariant: a relation that holds between rounds, or a list of them.
        budget: stop after about so many seconds. Without it, work is counted and the result repeats.
        seed: for the points that are tried.
        out: a folder for the certificate of a refutation. By default none is written.
    """
    if not isinstance(seed, int):
        raise InputError(f"a seed is an integer, not {seed!r}")
    if budget is not None and not (isinstance(budget, int | float) and 0 < budget < math.inf):
        raise InputError(f"a budget is a positive number of seconds, not {budget!r}")
    started, invariants = time.monotonic(), relations(invariant)
    if isinstance(statement, Claim):
        claim = statement
        for hypothesis in assume if isinstance(assume, list | tuple) else [assume]:
            claim = claim.assume(hypothesis)
    else:
        claim = formula_claim(statement, assume)
    offered = [name for invariant in invariants for name in invariant.names]
    check_usage(claim, also=offered + (mentions(rule(potential), claim.definitions) if potential is not None else []))
    work = Work(WORK if budget is None else (1 - SEARCH_SHARE) * budget, timed=budget is not None)
    inductive = potential is not None or bool(invariants)
    found = _by_induction(claim, potential, invariants, work, seed) if inductive else claims.prove(claim, work, seed)
    search = partial(decide, claim, seed=seed, effort="default", budget=budget and SEARCH_SHARE * budget)
    if found.verdict == "proved" and _has_a_domain_to_keep(claim):
        # The statement may be true of a learner that plays where it must not, which only running it shows.
        watched = search()
        found = watched if watched.evidence and watched.evidence.finding.status == "strayed" else found
    elif found.verdict == "survived":
        searched = search()
        if searched.verdict == "survived":
            # An argument that was offered and does not stand must not pass for a success.
            verdict = Outcome(claim, "undecided") if inductive else searched
            found = replace(verdict, reason=f"not proved: {found.reason}", proofs=found.proofs)
        else:
            found = replace(searched, reason="\n".join(filter(None, [searched.reason, found.reason * inductive])))
    return certificates.saved(ProofResult(**vars(replace(found, seconds=time.monotonic() - started))), out)


def _has_a_domain_to_keep(claim: Claim) -> bool:
    items = [claim.definitions[name] for name in claim.reached()]
    return not claim.unprojected and any(isinstance(item, OfLearner) and item.within for item in items)


def _by_induction(claim: Claim, potential: Any, invariants: Sequence[Relation], work: Work, seed: int) -> Outcome:
    if "T" not in claim.reached():
        raise InputError("a potential or an invariant needs a claim with rounds")
    if boxed_plays(claim):
        raise InputError("a potential needs a learner that can be traced, and this one is a black box")
    name = next(n for k in range(len(claim.definitions) + 1) if (n := "potential" + "_" * k) not in claim.definitions)
    extended = claim.replace(where={name: 0 if potential is None else potential})
    uses = extended.replace(f"{name} <= 0", assume=list(invariants)).reached()
    through = None
    if "u" in uses and "regret_u" in claim.definitions:  # carry the regret against u, and choose u at the end
        (through,) = relations(renamed(str(claim), {"regret": "regret_u"}))
    everything = extended.replace(through, assume=[f"{name} <= 0", claim.statement, *invariants])
    ranges = {key: size for key, size in claims.size_ranges(everything).items() if key != "T"}
    sizes = {key: size.least for key, size in ranges.items()}
    if open_sizes := [key for key, size in ranges.items() if size.most != size.least]:
        example = " ".join(f"--set {key}={sizes[key]}" for key in open_sizes)
        raise InputError(f"a potential proves a claim at fixed dimensions; fix them, as with {example}")
    try:
        phi = None if potential is None else formula(name)
        failure = Induction(Tracer(extended, sizes), work, seed, phi, invariants, through).failure()
    except (GiveUp, Untraceable) as error:
        return Outcome(claim, "survived", f"the argument cannot be followed: {error}")
    except Exhausted:
        return Outcome(claim, "survived", "the effort ran out")
    if failure is None:
        return Outcome(claim, "proved", proofs=(f"{claims.domain(claim)}, by induction",))
    return Outcome(claim, "survived", _in_words(failure))


def _in_words(failure: Failure) -> str:
    part, what, settled, values = failure
    point = ", ".join(f"{name} = {patterns.number(Fraction(int(x.p), int(x.q)))}" for name, x in values.items())
    return {
        "fails": f"the {part} fails: it needs {what}, which is false at\n{point}",
        "undefined": f"the {part} fails: it needs {what}, which is undefined at\n{point or settled.reason}",
        "empty": f"no point was found that meets the hypotheses of the {part}",
        "open": f"the {part} was not settled: {settled.reason}",
    }[settled.status]
