"""The worst case at each horizon, and from it how far a bound could be tightened."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import sympy

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Box
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula, Relation, formula
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Evidence, Outcome
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.effort import Effort
from regretcheck.verification.search.sizes import LADDER
from regretcheck.verification.shrinking import points as shrinking
from regretcheck.verification.witness import Witness

from .audit import closeness, seconded, sharpest
from .examine import examine
from .judge import Judge

GROWTHS: dict[str, Callable[[np.ndarray], np.ndarray]] = {"log T": np.log, "sqrt(T)": np.sqrt, "T": np.asarray}


@dataclass(frozen=True)
class Horizon:
    """The worst case of one horizon."""

    outcome: Outcome
    needed: float | None  # no smaller constant can be true
    at_largest: float | None = None  # the ratio where the smaller side itself is largest


@dataclass(frozen=True)
class Growth:
    """A fit to the largest values that the smaller side took, with the parameters as in `fixed`. An estimate."""

    law: str
    exponent: float
    fixed: tuple[str, ...]
    rounds: tuple[int, int]


@exclusively()
def worst_cases(
    claim: Claim,
    constant: str | None,
    horizons: Sequence[int],
    seed: int,
    effort: str,
    budget: float | None,
    progress: Callable[[float, str], None] | None = None,
) -> tuple[list[Horizon], Growth | None]:
    if claim.statement.sign == "==":
        raise InputError("an identity has no constant to tighten")
    if boxed_plays(claim):
        raise InputError("tighten needs a learner that can be traced, not a black box")
    started = time.monotonic()
    attacked = claim if constant is None else _solved_for(claim, constant)
    try:
        with np.errstate(all="ignore"):
            judge = Judge(Adversary(attacked, seed, Effort(effort, budget, progress), horizons), shrink=False)

            def row(evidence: Evidence) -> Horizon:
                stated = evidence if constant is None else examine(claim, evidence.witness)
                verdict = stated.verdict
                outcome = judge.outcome(verdict, stated.finding.explained() if verdict == "undecided" else "", stated)
                return Horizon(replace(outcome, claim=claim), evidence.finding.ratio)

            rows = list(map(row, _certified(judge, seek_first=constant is None)))
            growth, largest = _growth(claim, rows, seed) if len(rows) > 3 else (None, {})
            for k, old in enumerate(rows):
                if witness := largest.get(old.outcome.sizes.get("T", 0)):
                    with suppress(InputError):  # the larger side may have inputs of its own
                        new = row(examine(attacked, witness))
                        better = new.outcome.verdict != "undecided" and (new.needed or 0) > (old.needed or 0) + 1e-9
                        rows[k] = replace(new if better else old, at_largest=new.outcome.ratio)
            if judge.doubt or not rows:
                reason = judge.doubt.finding.explained() if judge.doubt else judge.nothing_checked()
                rows.append(Horizon(replace(judge.outcome("undecided", reason, judge.doubt), claim=claim), None))
    except Untraceable as error:
        rows, growth = [Horizon(Outcome(claim, "undecided", str(error)), None)], None
    seconds = (time.monotonic() - started) / len(rows)
    return [replace(one, outcome=replace(one.outcome, seconds=seconds)) for one in rows], growth


def _certified(judge: Judge, *, seek_first: bool) -> Iterator[Evidence]:
    """Search without stopping at a violation, then certify the best point of each horizon."""
    adversary, effort = judge.adversary, judge.effort
    for ladder, _ in adversary.visits():
        judge.audit_gaps(ladder)
    best = adversary.best_by_horizon()
    ends = adversary.allowed(adversary.ladders[0])
    shown = {*LADDER, *adversary.sizes.only, ends[0], ends[-1]}
    failing = [pair for pair in best.values() if pair[1].merit > 0]
    if seek_first and failing:
        effort.report("looking for the first horizon that fails")
        shown.add(len(shrinking.shorter(adversary, *failing[0])[-1][1].rows))
    for T, (ladder, _) in adversary.best_by_horizon().items():
        if T in shown or "T" in ladder.program.sizes:
            effort.report(f"certifying {T} rounds")
            found = []
            for source, point in [(ladder, p) for p in ladder.feasible(T)[:3]] + [
                (adversary.ladders[0], p) for p in adversary.ladders[0].feasible(T)[:1]
            ]:
                if evidence := sharpest(
                    source, point, seconds=1 + effort.total / 10, loss=min(1e-7, abs(point.merit) / 4 + 1e-13)
                ):
                    found.append(seconded(source, evidence))
                    if closeness(evidence)[0] >= point.merit - 1e-6:
                        break
            yield from sorted(found, key=closeness)[-1:]


def _solved_for(claim: Claim, constant: str) -> Claim:
    """A claim whose ratio is the least value of the constant at which the given one holds."""
    statement, c = claim.statement.ascending(), sympy.Symbol(constant)
    gap = formula(f"({statement.lhs}) - ({statement.rhs})")
    slope = -sympy.diff(gap.expr.doit(), c)
    if slope == 0:
        raise InputError(f"{constant} is not in the statement '{claim}'; put it there with --bound")
    if slope.has(c, sympy.Derivative) or constant in claim.replace(_without(gap, c)).reached():
        raise InputError(f"{constant} must multiply one term of the statement, and occur nowhere else")
    return claim.replace(Relation(gap, "<=", formula(slope)), where={constant: 0}, steps={})


def _without(gap: Formula, c: sympy.Symbol) -> str:
    return " + ".join(["0", *(name for name in gap.names if name != c.name)]) + " <= 0"


def _growth(claim: Claim, rows: list[Horizon], seed: int) -> tuple[Growth | None, dict[int, Witness]]:
    """Maximise the smaller side itself, at unit scale. A ratio can be tight on inputs that all but vanish."""
    last = [row.outcome for row in rows if row.outcome.evidence][-1]
    scales = [
        name
        for name in claim.reached()
        if isinstance(item := claim.definitions[name], Box) and not item.shape and item.upper is None and item.lower
    ]
    dimensions = {name: min(tried) for name, tried in last.searched.sizes.items() if name != "T"}
    horizons = [T for row in rows if 8 <= (T := row.outcome.sizes.get("T", 0)) <= 1024 and T & (T - 1) == 0]
    # If a hypothesis rules out the unit scale, take that of the longest worst case.
    for values in (
        (dict.fromkeys(scales, 1), {name: last.inputs.get(name, 1) for name in scales}) if horizons[3:] else ()
    ):
        fixed = claim.set(**values, **dimensions)
        side = fixed.replace(Relation(claim.statement.ascending().lhs, "<=", formula(1)), steps={})
        if "T" not in side.reached():
            break
        found = list(
            _certified(Judge(Adversary(side, seed, Effort("quick"), horizons), shrink=False), seek_first=False)
        )
        found = [e for e in found if (e.finding.ratio or 0) > 0]
        if len(found) > 3:
            given = {name: np.asarray(Fraction(x), dtype=object) for name, x in values.items()}
            witnesses = {e.witness.rounds: Witness(e.witness.sizes, e.witness.inputs | given) for e in found}
            T, size = np.array([(e.witness.rounds, e.finding.ratio) for e in found], dtype=float).T
            texts = tuple(f"{name} = {float(x):.3g}" for name, x in (values | dimensions).items())
            return Growth(*fitted(T, size), texts, (int(T[0]), int(T[-1]))), witnesses
    return None, {}


def fitted(T: np.ndarray, size: np.ndarray) -> tuple[str, float]:
    """The law a + b f(T) that fits best, and the slope of the last few points on logarithmic axes."""
    exponent = float(np.polyfit(np.log(T[-4:]), np.log(size[-4:]), 1)[0])
    if exponent < 0.03:
        return "a constant" if exponent > -0.1 else f"T^{exponent:.1f}", exponent
    return min(GROWTHS, key=lambda law: np.polyfit(GROWTHS[law](T), size, 1, w=1 / size, full=True)[1].sum()), exponent
