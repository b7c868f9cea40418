"""How far a bound could be tightened."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from regretcheck.batch import seed_range
from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.parser import spelled
from regretcheck.bounds.usage import check_usage
from regretcheck.claims import targets
from regretcheck.data import certificates
from regretcheck.reports import patterns, report
from regretcheck.verification.deciding.sharpness import Growth, Horizon, worst_cases
from regretcheck.verification.outcome import Outcome
from regretcheck.verification.search.sizes import MAX_SEARCHED_ROUNDS
from regretcheck.verification.status import Verdict
from regretcheck.workers import Bar, Crashed, Workers

from .results import Result

LONG = 4096  # a horizon that costs more than all the ladder below it is a task of its own


@dataclass(frozen=True)
class Tightness:
    """The worst case found at each horizon. It prints as a table."""

    claim: Claim
    name: str | None  # of the constant; with none, it is a factor on the whole larger side
    results: tuple[Result, ...]
    rows: tuple[Horizon, ...]
    growth: Growth | None

    @property
    def constant(self) -> float | None:
        """No smaller constant can be true: a certified lower bound on the best one."""
        return max((row.needed for row in self.rows if row.needed is not None), default=None)

    @property
    def long_run(self) -> Horizon | None:
        """The row that needs the largest constant among the three longest horizons."""
        return max((r for r in self.rows[-3:] if r.needed is not None), key=lambda r: r.needed or 0, default=None)

    @property
    def first_failure(self) -> Result | None:
        """The shortest horizon at which the claim as stated was refuted."""
        return next((result for result in self.results if result.verdict == Verdict.REFUTED), None)

    @property
    def overall(self) -> Result:
        """The result that settles the claim as a whole."""
        undecided = [result for result in self.results if result.verdict == Verdict.UNDECIDED]
        return self.first_failure if self.first_failure is not None else (undecided or self.results)[-1]

    def to_json(self) -> dict[str, Any]:
        extras = [{"constant": row.needed, "ratio_at_largest": row.at_largest} for row in self.rows]
        first, long = self.first_failure, self.long_run
        return {
            "results": [result.to_json() | more for result, more in zip(self.results, extras, strict=True)],
            "summary": {
                "constant": self.constant,
                "long_run_constant": long and long.needed,
                "first_failure": None if first is None else first.sizes,
                "growth_estimate": self.growth and asdict(self.growth),
            },
        }

    def _table(self) -> str:
        side = self.claim.statement.ascending().lhs
        lines = [["size", f"least {self.name}" if self.name else "worst ratio", "at largest", "", "inputs"]]
        for row in self.rows:
            if evidence := row.outcome.evidence:
                inputs = patterns.inputs(self.claim, evidence.witness).splitlines()
                figures = ["" if x is None else report.ratio(x) for x in (row.needed, row.at_largest)]
                verdict = "" if row.outcome.verdict == Verdict.SURVIVED else row.outcome.verdict
                lines.append(
                    [report.sizes(evidence), *figures, verdict, brief if len(brief := "; ".join(inputs)) < 70 else ""]
                )
        columns = [column for column in zip(*lines, strict=True) if any(column[1:])]
        table = patterns.aligned(list(zip(*columns, strict=True)))
        legend = [f"(at largest: the ratio where {side} itself is largest)"] * any(r.at_largest for r in self.rows)
        return "\n".join(table + legend) if columns else ""

    def __str__(self) -> str:
        def needed(row: Horizon | None) -> str:
            if row is None or row.needed is None or row.outcome.evidence is None:
                return ""
            what = f"{self.name} is" if self.name else "a factor on the bound is"
            where = report.sizes(row.outcome.evidence)
            return f"{what} at least {report.ratio(row.needed)}" + f", from {where}" * bool(where)

        worst, first, growth = next((r for r in self.rows if r.needed == self.constant), None), self.first_failure, ""
        if self.growth:
            fit, side = self.growth, self.claim.statement.ascending().lhs
            verb = "decays" if fit.law.startswith("T^-") else "grows"
            growth = f"{side} {verb} like {fit.law}: an estimate, from T = {fit.rounds[0]} to {fit.rounds[1]}"
            growth += f" (slope {fit.exponent:.2f})" + f" at {', '.join(fit.fixed)}" * bool(fit.fixed)
        stated = f" with {report.defined(self.claim, self.name)}" if self.name else ""
        failing = (
            "at no size searched" if first is None or not first.evidence else f"first at {report.sizes(first.evidence)}"
        )
        return report.block(
            f"{report.name(self.claim)}: worst cases",
            [
                ("claim", str(self.claim)),
                ("found", self._table()),
                ("undecided", "\n".join(r.reason for r in self.results if r.verdict == Verdict.UNDECIDED)),
                ("constant", needed(worst)),
                ("long runs", needed(self.long_run) if self.long_run is not worst else ""),
                ("fails", failing + stated),
                ("growth", growth),
                ("replay", "" if first is None else report.replay_command(first)),
            ],
        )


def tighten(
    claim: Claim | str | Path,
    *,
    constant: str | None = None,
    horizons: Sequence[int] = (),
    seed: int = 0,
    seeds: int = 1,
    effort: str = "default",
    budget: float | None = None,
    out: str | Path | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    bar: Bar | None = None,
) -> Tightness:
    """Find the worst case at each horizon, and so the smallest constant that could be true.

    `constant` names a factor on one term of the statement; by default it is one on the whole bound.
    `horizons` replaces the doubling ladder. The other arguments are those of `check_all`.
    """
    if not all(isinstance(T, int) and 1 <= T <= MAX_SEARCHED_ROUNDS for T in horizons):
        raise InputError(f"horizons are integers from 1 to the limit of {MAX_SEARCHED_ROUNDS}, not {list(horizons)}")
    claim, name = targets.one(claim), constant and spelled(constant)
    check_usage(claim, also=[name] if name in claim.definitions else [])  # an idle constant gets its own message
    short, long = sorted({T for T in horizons if T < LONG}), [[T] for T in sorted(set(horizons)) if T >= LONG]
    tasks = list(product([short, *long] if short or not long else long, seed_range(seed, seeds)))
    with Workers(jobs, scheduler, bar) as workers:
        for k, (some, n) in enumerate(tasks):
            workers.submit(k, worst_cases, claim, constant=name, horizons=some, seed=n, effort=effort, budget=budget)
        replies = [reply for _, reply in sorted(workers.finished(), key=lambda pair: pair[0])]
    rows, growth = _merged(claim, replies)
    curve = tuple((o.sizes["T"], o.ratio) for o in (r.outcome for r in rows) if "T" in o.sizes and o.ratio is not None)
    results = (certificates.saved(Result(**vars(replace(row.outcome, curve=curve))), out) for row in rows)
    return Tightness(claim, name, tuple(results), tuple(rows), growth)


def _merged(claim: Claim, replies: list[Any]) -> tuple[list[Horizon], Growth | None]:
    """The worst case that any task found at each horizon, and then their doubts."""
    rows: list[Horizon] = []
    growth = None
    for reply in replies:
        crashed = isinstance(reply, Crashed)
        found, fit = ([Horizon(Outcome(claim, Verdict.UNDECIDED, str(reply)), None)], None) if crashed else reply
        rows, growth = rows + found, growth or fit
    doubts = {row.outcome.reason: row for row in rows if row.outcome.verdict == Verdict.UNDECIDED}
    settled = sorted(
        (row for row in rows if row.outcome.verdict != Verdict.UNDECIDED),
        key=lambda row: (row.outcome.sizes.get("T", 0), row.outcome.verdict == Verdict.REFUTED, row.needed or 0),
    )
    return [*{row.outcome.sizes.get("T"): row for row in settled}.values(), *doubts.values()], growth
