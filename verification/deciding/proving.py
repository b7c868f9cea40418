"""Deciding with the prover: a search with a short try at proof after it, or a proof with a search behind it."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Relation, formula, relations
from regretcheck.bounds.parser import renamed
from regretcheck.bounds.quantities import OfLearner, mentions, rule
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.budget import Budget, Exhausted, Progress, checked_seconds
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.numbers import number
from regretcheck.verification.outcome import Outcome
from regretcheck.verification.prover import claims
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.induction import Failure, Induction
from regretcheck.verification.status import Status, Verdict
from regretcheck.verification.tracing.tracer import Tracer
from regretcheck.verification.witness import Witness

from .judge import decide
from .rates import decide_rate
from .survey import new_name

PROOF_WORK = 12.0  # seconds of counted work
SEARCH_SHARE = 0.2  # of a user's budget, for the search that follows when nothing is settled


@dataclass(frozen=True)
class Argument:
    """What a user offers for an induction over the rounds. It is false if that is nothing."""

    potential: Any = None
    invariants: Sequence[Relation] = ()

    def __bool__(self) -> bool:
        return self.potential is not None or bool(self.invariants)

    def names(self, claim: Claim) -> list[str]:
        """Those of the claim that it uses."""
        of_potential = [] if self.potential is None else mentions(rule(self.potential), claim.definitions)
        return [name for invariant in self.invariants for name in invariant.names] + of_potential


@exclusively()
def search_then_prove(
    claim: Claim,
    *,
    seed: int,
    effort: str,
    budget: float | None,
    known: Sequence[Witness],
    shrink: bool,
    progress: Progress | None,
) -> Outcome:
    if claim.is_rate():
        return decide_rate(claim, seed, Budget.of(effort, budget, progress))
    started = time.monotonic()
    outcome = decide(claim, seed=seed, effort=effort, budget=budget, known=known, shrink=shrink, progress=progress)
    return replace(claims.attempt(claim, outcome), seconds=time.monotonic() - started)


@exclusively()
def prove_then_search(claim: Claim, argument: Argument, *, seed: int, budget: float | None) -> Outcome:
    started = time.monotonic()
    if budget is None:
        for_proof, for_search = Budget(PROOF_WORK), None
    else:
        for_search = SEARCH_SHARE * checked_seconds(budget)
        for_proof = Budget(budget - for_search, timed=True)
    outcome = by_induction(claim, argument, for_proof, seed) if argument else claims.prove(claim, for_proof, seed)
    if outcome.verdict == Verdict.SURVIVED:
        outcome = _unproved(outcome, decide(claim, seed=seed, budget=for_search), argued=bool(argument))
    elif outcome.verdict == Verdict.PROVED and _has_a_domain_to_keep(claim):
        # The statement may be true of a learner that plays where it must not, which only running it shows.
        watched = decide(claim, seed=seed, budget=for_search)
        if watched.evidence and watched.evidence.finding.status == Status.STRAYED:
            outcome = watched
    return replace(outcome, seconds=time.monotonic() - started)


def _unproved(attempt: Outcome, searched: Outcome, *, argued: bool) -> Outcome:
    """The search's outcome, with why the proof failed."""
    if searched.verdict != Verdict.SURVIVED:
        reasons = [searched.reason, attempt.reason] if argued else [searched.reason]
        return replace(searched, reason="\n".join(filter(None, reasons)))
    # An argument that was offered and does not stand must not pass for a success.
    outcome = Outcome(searched.claim, Verdict.UNDECIDED) if argued else searched
    return replace(outcome, reason=f"not proved: {attempt.reason}", proofs=attempt.proofs)


def _has_a_domain_to_keep(claim: Claim) -> bool:
    items = [claim.definitions[name] for name in claim.reached()]
    return not claim.unprojected and any(isinstance(item, OfLearner) and item.within for item in items)


def by_induction(claim: Claim, argument: Argument, budget: Budget, seed: int) -> Outcome:
    """Proved, or else `survived` before any search, with the reason."""
    if "T" not in claim.reached():
        raise InputError("a potential or an invariant needs a claim with rounds")
    if boxed_plays(claim):
        raise InputError("a potential needs a learner that can be traced, and this one is a black box")
    potential, invariants, name = argument.potential, argument.invariants, new_name(claim, "potential")
    extended = claim.replace(where={name: 0 if potential is None else potential})
    uses = extended.replace(f"{name} <= 0", assume=list(invariants)).reached()
    through = None
    if "u" in uses and "regret_u" in claim.definitions:  # carry the regret against u, and choose u at the end
        (through,) = relations(renamed(str(claim), {"regret": "regret_u"}))
    sizes = _fixed_dimensions(extended.replace(through, assume=[f"{name} <= 0", claim.statement, *invariants]))
    try:
        phi = None if potential is None else formula(name)
        failure = Induction(Tracer(extended, sizes), budget, seed, phi, invariants, through).failure()
    except (GiveUp, Untraceable) as error:
        return Outcome(claim, Verdict.SURVIVED, f"the argument cannot be followed: {error}")
    except Exhausted:
        return Outcome(claim, Verdict.SURVIVED, "the effort ran out")
    if failure is None:
        return Outcome(claim, Verdict.PROVED, proofs=(f"{claims.domain(claim)}, by induction",))
    return Outcome(claim, Verdict.SURVIVED, _in_words(failure))


def _fixed_dimensions(claim: Claim) -> dict[str, int]:
    ranges = {name: size for name, size in claims.size_ranges(claim).items() if name != "T"}
    if open_sizes := [name for name, size in ranges.items() if size.most != size.least]:
        example = " ".join(f"--set {name}={ranges[name].least}" for name in open_sizes)
        raise InputError(f"a potential proves a claim at fixed dimensions; fix them, as with {example}")
    return {name: size.least for name, size in ranges.items()}


def _in_words(failure: Failure) -> str:
    part, what, settled, values = failure
    point = ", ".join(f"{name} = {number(Fraction(int(x.p), int(x.q)))}" for name, x in values.items())
    return {
        Status.VIOLATED: f"the {part} fails: it needs {what}, which is false at\n{point}",
        Status.UNDEFINED: f"the {part} fails: it needs {what}, which is undefined at\n{point or settled.reason}",
        Status.INFEASIBLE: f"no point was found that meets the hypotheses of the {part}",
        Status.UNRESOLVED: f"the {part} was not settled: {settled.reason}",
    }[settled.status]
