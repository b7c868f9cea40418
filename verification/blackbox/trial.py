"""What a black box does on exact inputs, and whether its own rounding could explain that."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from regretcheck.bounds.claim import Claim
from regretcheck.verification.certifier.arithmetic import Balls, Number
from regretcheck.verification.certifier.certify import FIRST_BITS, Finding, certify, evaluate
from regretcheck.verification.graph.nodes import ROUND
from regretcheck.verification.graph.numbers import NO_VALUE, Special
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.status import Status
from regretcheck.verification.witness import Witness

from .allowance import UNBOUNDED, Noisy, allowances, least_allowance, reference_spreads
from .recorded import Programs, Recorded
from .running import Record, Run

type Focus = tuple[int, int]  # a round and an entry of the goal
UNJUDGED = "the black box's own rounding could decide this run"
_SUBTRACT = Balls(FIRST_BITS).rule(Op.SUB)


@dataclass(frozen=True)
class Trial:
    """One run of the box. `merit` is above 0 where the claim fails.

    It is undefined after a fault of the box, and unresolved on inputs on which honest floats could give anything.
    Faults with one `cause` count as the same. A `final` one leaves nothing more to learn from the box.
    """

    witness: Witness
    status: Status
    reason: str = ""
    focus: Focus = (0, 0)
    merit: float = -np.inf
    record: Record | None = None
    allowance: np.ndarray | None = None
    cause: str = ""
    final: bool = False
    hasty: bool = False
    runs: int = 1  # about how many runs it cost


def attempt(program: Recorded, witness: Witness, *, twice: bool = False, hasty: bool = False) -> Trial:
    """Run the box and judge the run. Any run that does not hold is made twice.

    A `hasty` violation has met only the first noisy run of the allowance, and is no evidence yet.
    """
    with _precision(witness), np.errstate(all="ignore"):
        if broken := _broken(program, witness):
            return Trial(witness, Status.INFEASIBLE, broken)
        record = Run(program, witness).watched()
        trial = _faulted(program, witness, record) if record.fault else _judged(program, witness, record, hasty)
        if record.hung or not (twice or trial.status in (Status.VIOLATED, Status.UNDEFINED)):
            return trial
        again = Run(program, witness).watched()
        return _faulted(program, witness, again) if again.hung else _unrepeatable(witness, record, again) or trial


def answered(program: Recorded, witness: Witness, answer: Callable[[np.ndarray], int]) -> None:
    """Run the box against an adversary that reacts. Nothing is judged until its moves are played as a sequence."""
    with _precision(witness):
        if not _broken(program, witness):
            Run(program, witness, answer).watched()


def _precision(witness: Witness) -> Any:
    """Balls lose up to a bit or two in each round."""
    return ctx.workprec(FIRST_BITS + 2 * min(witness.rounds, 2048))


def _broken(program: Recorded, witness: Witness, *, strict: bool = False) -> str:
    """The first hypothesis that fails whatever the box plays. A box is never blamed on such inputs."""
    conditions = program.strict_conditions if strict else program.prior_conditions
    machine = program.machine(f"hypotheses, {strict}", (node for _, node in conditions))
    for stage, _ in machine.run(program.filled(witness)):
        for name, node in conditions:
            if node.stage == stage and not _is(machine[node], 1):
                return name
    return ""


def _is(x: Number, n: int) -> bool:
    return type(x) is fmpq and x == n


def _unrepeatable(witness: Witness, first: Record, second: Record) -> Trial | None:
    apart = np.abs(first.plays - second.plays).reshape(witness.rounds, -1).max(axis=1) > least_allowance(first)
    if not apart.any() and bool(first.fault) == bool(second.fault):
        return None
    at = int(apart.argmax()) + 1 if apart.any() else min(first.round, second.round)
    reason = "the black box is not repeatable: two fresh runs on the same inputs differ"
    return Trial(witness, Status.UNDEFINED, reason, (at, 0), record=first, cause="chance", final=True)


def _faulted(program: Recorded, witness: Witness, record: Record) -> Trial:
    trial = Trial(
        witness, Status.UNDEFINED, record.fault, (record.round, 0), record=record, cause=record.cause, final=record.hung
    )
    if record.hung:
        return trial
    unjudged = replace(trial, status=Status.UNRESOLVED, runs=3)
    if record.unfit:
        return unjudged
    # Rounding can carry an input over an open end, as it takes b1 = 1 - 1e-9 to 1 in float32.
    rounded = {name: x.astype(record.dtype) for name, x in witness.inputs.items()}
    # So can the first few operations, as they make a nearly singular matrix singular.
    nearby = [Witness(witness.sizes, rounded), *(Noisy(record.dtype, k).perturbed(program, witness) for k in range(8))]
    if any(_broken(program, other, strict=True) for other in nearby):
        return unjudged
    if program.twin is None or not record.round:
        return trial
    # Where noise leaves the reference undefined, any code may divide by 0 or overflow.
    lost = any(spread[record.round - 1].max() >= UNBOUNDED for spread in reference_spreads(program, witness, record))
    return unjudged if lost else replace(trial, runs=40)


def _judged(program: Recorded, witness: Witness, record: Record, hasty: bool) -> Trial:
    if record.unfit:
        return Trial(witness, Status.UNRESOLVED)
    suspected = -np.inf
    for count, allowance in enumerate(allowances(program, witness, record)):
        trial = replace(_scanned(program, witness, record, allowance), runs=1 + 2 * count**2)
        if trial.status not in (Status.VIOLATED, Status.UNDEFINED):
            # What only the measured allowance explains is noise, which must not steer the search.
            return replace(trial, status=Status.UNRESOLVED, merit=suspected) if count else trial
        if hasty and count and trial.status == Status.VIOLATED:
            return replace(trial, hasty=True)
        suspected = max(suspected, trial.merit)
    return trial


def at_its_widest(program: Recorded, trial: Trial) -> Trial:
    """A violation at the round and entry that are most wrong, and not the first."""
    trial = attempt(program, trial.witness) if trial.hasty else trial
    if trial.status != Status.VIOLATED or trial.record is None or trial.allowance is None:
        return trial
    with _precision(trial.witness):
        return _scanned(program, trial.witness, trial.record, trial.allowance, to_the_end=True)


def _scanned(
    program: Recorded, witness: Witness, record: Record, allowance: np.ndarray, *, to_the_end: bool = False
) -> Trial:
    """The first thing that is wrong for all plays within the allowance of those recorded, or the widest violation."""
    goal, conditions = program.unfocused, program.later_conditions
    machine = program.machine("scan", [*goal.small, *goal.large, *program.inside, *(node for _, node in conditions)])
    base = Trial(witness, Status.HOLDS, record=record, allowance=allowance)
    wrong, broken, closest, merit = None, None, (0, 0), -np.inf
    for stage, t in machine.run(program.filled(witness, record.plays, allowance)):
        if stage == ROUND and not wrong and any(_is(machine[node], 0) for node in program.inside):
            assert program.region
            played = np.array2string(record.plays[t - 1, 0], separator=", ", threshold=12, max_line_width=10**6)
            reason = f"the black box left its domain, {program.region.domain.text}, by playing {played}"
            return replace(base, status=Status.UNDEFINED, reason=reason, cause="domain", focus=(t, 0))
        broken = broken or next((name for name, n in conditions if n.stage == stage and not _is(machine[n], 1)), None)
        for entry in range(len(goal.small)) if stage == goal.stage and (to_the_end or not wrong) else ():
            large = machine[goal.large[entry]]
            gap = _SUBTRACT(machine[goal.small[entry]], large)
            if type(gap) is Special and gap in (*NO_VALUE, Special.INFINITY):
                reason = "a side is undefined or infinite"
                wrong = wrong or replace(base, status=Status.UNDEFINED, reason=reason, cause="side", focus=(t, entry))
            elif type(gap) is not Special:
                score = _merit(goal.sign, arb(gap), arb(large))
                if gap > 0 or (goal.sign == "==" and gap < 0) or (goal.sign == "<" and gap >= 0):
                    if not wrong or score > wrong.merit:
                        wrong = replace(base, status=Status.VIOLATED, focus=(t, entry), merit=score)
                elif score > merit:
                    closest, merit = (t, entry), score
            elif gap is Special.MINUS_INFINITY and merit < -1e300:
                closest, merit = (t, entry), -1e300
            if wrong and not to_the_end:
                break
    if broken:
        return replace(base, status=Status.INFEASIBLE, reason=broken)
    return wrong or replace(
        base, status=Status.HOLDS if merit > -np.inf else Status.UNRESOLVED, focus=closest, merit=merit
    )


def _merit(sign: str, gap: arb, large: arb) -> float:
    """For an identity, the share of the allowance that is used, less 1. Otherwise the ratio of the sides, less 1."""
    if sign == "==":
        return float(abs(gap.mid()) / gap.rad()) - 1 if gap.rad() > 0 else -1.0
    return float(gap.lower() / abs(large.mid())) if large.mid() != 0 else min(float(gap.lower()), 0) - 1


def evidence(program: Recorded, trial: Trial) -> Evidence:
    """The certifier's figures for the plays just as they were recorded."""
    if trial.hasty:
        trial = attempt(program, trial.witness)
    record, at = trial.record, trial.focus[0]
    note = "its plays are taken as exact"
    if record is None or trial.allowance is None or trial.status not in (Status.VIOLATED, Status.HOLDS):
        finding = {
            Status.UNDEFINED: Finding(Status.UNDEFINED, 0, trial.reason, at or None),
            Status.INFEASIBLE: Finding(Status.INFEASIBLE, 0, trial.reason),
        }.get(trial.status) or Finding(Status.UNRESOLVED, 0, UNJUDGED)
        return Evidence(trial.witness, finding, program.fingerprint)
    exact = program.filled(trial.witness, record.plays, focus=trial.focus)
    finding = certify(program, exact) if trial.status == Status.VIOLATED else _held(program, trial, exact)
    allowance = trial.allowance[at - 1 if program.goal.each_round else -1]
    if trial.status == Status.VIOLATED:
        note += f", and it fails for all plays within {allowance:.1e} of them, the allowance for rounding in"
    else:
        note += ", with an allowance for rounding in"
    guessed = record.dtype == np.float32 and program.box.dtype is None
    note += f" {record.dtype}" + " (no dtype was given, and these plays fit that one)" * guessed
    return Evidence(trial.witness, finding, program.fingerprint, note)


def _held(program: Recorded, trial: Trial, exact: Witness) -> Finding:
    at = trial.focus[0] if program.goal.each_round else None
    finding = evaluate(program, exact, 16 * FIRST_BITS, only=Finding(Status.HOLDS, FIRST_BITS, "", at, trial.focus[1]))
    if finding.status != Status.VIOLATED:
        return finding
    why = "the sides differ by no more than the allowance for rounding"
    return replace(finding, status=Status.HOLDS, reason=why, ratio=None, equal=True)


def examine(claim: Claim, witness: Witness) -> Evidence:
    """Run the box on a witness that fits the claim. No recorded play is ever taken from outside."""
    program = Programs(claim)(witness.sizes)
    return evidence(program, attempt(program, witness, twice=True))
