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
from regretcheck.verification.budget import Budget, Progress
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Evidence, Outcome
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.ladder import NOISE, Ladder
from regretcheck.verification.search.sizes import LADDER
from regretcheck.verification.shrinking.roundings import NEGLIGIBLE
from regretcheck.verification.shrinking.sizes import shorter
from regretcheck.verification.status import Verdict
from regretcheck.verification.witness import Witness

from .approaches import closing_seconds
from .audit import seconded
from .examine import examine
from .judge import Judge
from .traced import Traced

POINTS_TRIED = 3  # at one horizon
MARGIN_LOST, ROUNDING = 0.25, 1e-13  # simple fractions may cost this share of a small margin, so that its sign stays
BORNE_OUT = 1e-6  # a certified ratio this near the floats' needs no other try

FITTED = 4  # horizons: the fewest for a law, and those whose slope is taken
FITTED_HORIZONS = {2**k for k in range(3, 11)}  # shorter runs show no law yet, and longer ones outlast a quick search
FALLING, RISING = -0.1, 0.03  # slopes between these are a constant; that of log T is still above 0.1 at T = 1024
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
    progress: Progress | None = None,
) -> tuple[list[Horizon], Growth | None]:
    if claim.statement.sign == "==":
        raise InputError("an identity has no constant to tighten")
    if boxed_plays(claim):
        raise InputError("tighten needs a learner that can be traced, not a black box")
    started = time.monotonic()
    attacked = claim if constant is None else _solved_for(claim, constant)
    try:
        with np.errstate(all="ignore"):
            survey = _Survey(Adversary(attacked, seed, Budget.of(effort, budget, progress), horizons))
            rows, growth = _rows(claim, survey, seed)
    except Untraceable as error:
        rows, growth = [Horizon(Outcome(claim, Verdict.UNDECIDED, str(error)), None)], None
    seconds = (time.monotonic() - started) / len(rows)
    return [replace(row, outcome=replace(row.outcome, claim=claim, seconds=seconds)) for row in rows], growth


class _Survey:
    """A search that does not stop at a violation."""

    def __init__(self, adversary: Adversary) -> None:
        self.adversary, self.claim, self.budget = adversary, adversary.claim, adversary.budget
        self.proposer = Traced(adversary, shrink=False)
        self.judge = Judge(self.proposer)

    def worst_cases(self, *, seek_first: bool) -> Iterator[Evidence]:
        """The certified best of each horizon that is shown. With `seek_first`, the first that fails is among them."""
        adversary = self.adversary
        for ladder, _ in adversary.visits(keep_violations=True):
            self.judge.weigh(self.proposer.gaps(ladder, self.judge.doubted))
        allowed = adversary.allowed(adversary.ladders[0])
        shown = {*LADDER, *adversary.sizes.only, allowed[0], allowed[-1]}
        failing = [found for found in adversary.best_by_horizon().values() if found[1].merit > 0]
        if seek_first and failing:
            self.budget.report("looking for the first horizon that fails")
            _, shortest = shorter(adversary, *failing[0])[-1]
            shown.add(len(shortest.rows))
        for T, (ladder, _) in adversary.best_by_horizon().items():
            if T in shown or "T" in ladder.sizes:
                self.budget.report(f"certifying {T} rounds")
                yield from sorted(self._certified(ladder, T), key=lambda evidence: evidence.closeness)[-1:]

    def _certified(self, best: Ladder, T: int) -> Iterator[Evidence]:
        """Until Arb bears out a point's merit. The last resort is the smallest dimension, which loses fewest bits."""
        smallest = self.adversary.ladders[0]
        options = [(best, point) for point in best.feasible(T)[:POINTS_TRIED]]
        options += [(smallest, point) for point in smallest.feasible(T)[:1]]
        for ladder, point in options:
            loss = min(NEGLIGIBLE, MARGIN_LOST * abs(point.merit) + ROUNDING)
            if evidence := self.proposer.auditor.sharpest(ladder, point, closing_seconds(self.budget), loss):
                yield seconded(ladder, evidence)
                if evidence.closeness.merit >= point.merit - BORNE_OUT:
                    return


def _rows(claim: Claim, survey: _Survey, seed: int) -> tuple[list[Horizon], Growth | None]:
    """The survey's claim is this one, or this one solved for a constant."""
    as_stated = survey.claim is claim

    def row(evidence: Evidence) -> Horizon:
        stated = evidence if as_stated else examine(claim, evidence.witness)
        reason = stated.finding.explained() if stated.verdict == Verdict.UNDECIDED else ""
        return Horizon(survey.judge.outcome(stated.verdict, reason, stated), evidence.finding.ratio)

    rows = list(map(row, survey.worst_cases(seek_first=as_stated)))
    growth, largest = _growth(claim, rows, seed) if len(rows) >= FITTED else (None, {})
    for k, old in enumerate(rows):
        if witness := largest.get(old.outcome.sizes.get("T", 0)):
            with suppress(InputError):  # the larger side may have inputs of its own
                new = row(examine(survey.claim, witness))
                better = new.outcome.verdict != Verdict.UNDECIDED and (new.needed or 0) > (old.needed or 0) + NOISE
                rows[k] = replace(new if better else old, at_largest=new.outcome.ratio)
    if survey.judge.doubted() or not rows:
        rows.append(Horizon(survey.judge.undecided(), None))
    return rows, growth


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
    """Maximise the smaller side itself, at unit scale. Some bounds are tight only on inputs near 0."""
    last = [row.outcome for row in rows if row.outcome.evidence][-1]
    scales = [
        name
        for name in claim.reached()
        if isinstance(item := claim.definitions[name], Box) and not item.shape and item.upper is None and item.lower
    ]
    dimensions = {name: min(tried) for name, tried in last.searched.sizes.items() if name != "T"}
    horizons = [T for row in rows if (T := row.outcome.sizes.get("T", 0)) in FITTED_HORIZONS]
    if len(horizons) < FITTED:
        return None, {}
    # If a hypothesis rules out the unit scale, take that of the longest worst case.
    for values in (dict.fromkeys(scales, 1), {name: last.inputs.get(name, 1) for name in scales}):
        fixed = claim.set(**values, **dimensions)
        side = fixed.replace(Relation(claim.statement.ascending().lhs, "<=", formula(1)), steps={})
        if "T" not in side.reached():
            break
        survey = _Survey(Adversary(side, seed, Budget.of("quick"), horizons))
        found = [e for e in survey.worst_cases(seek_first=False) if (e.finding.ratio or 0) > 0]
        if len(found) >= FITTED:
            given = {name: np.asarray(Fraction(x), dtype=object) for name, x in values.items()}
            witnesses = {e.witness.rounds: Witness(e.witness.sizes, e.witness.inputs | given) for e in found}
            T, size = np.array([(e.witness.rounds, e.finding.ratio) for e in found], dtype=float).T
            texts = tuple(f"{name} = {float(x):.3g}" for name, x in (values | dimensions).items())
            return Growth(*fitted(T, size), texts, (int(T[0]), int(T[-1]))), witnesses
    return None, {}


def fitted(T: np.ndarray, size: np.ndarray) -> tuple[str, float]:
    """The law a + b f(T) that fits best, and the slope of the last few points on logarithmic axes."""
    exponent = float(np.polyfit(np.log(T[-FITTED:]), np.log(size[-FITTED:]), 1)[0])
    if exponent < RISING:
        return "a constant" if exponent > FALLING else f"T^{exponent:.1f}", exponent
    return min(GROWTHS, key=lambda law: np.polyfit(GROWTHS[law](T), size, 1, w=1 / size, full=True)[1].sum()), exponent
