"""Checking many claims at once. Each claim, seed and step of a proof is a task of its own."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.usage import check_usage
from regretcheck.calls.checking import check, with_steps
from regretcheck.calls.results import Result
from regretcheck.claims import targets
from regretcheck.data import certificates
from regretcheck.verification.budget import Budget
from regretcheck.verification.status import Verdict
from regretcheck.workers import Bar, Crashed, Workers

MAX_SEEDS = 10_000
THEOREM = -1  # in place of a step's number
_TELLING = (Verdict.REFUTED, Verdict.PROVED, Verdict.UNDECIDED, Verdict.SURVIVED)


@dataclass(frozen=True, repr=False)
class Seeded(Result):
    """The most telling of the results from several seeds, with the verdict from each."""

    seeds: tuple[tuple[int, str], ...] = ()

    def __str__(self) -> str:
        counts = Counter(verdict for _, verdict in self.seeds)
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in _TELLING if verdict in counts)
        return super().__str__().replace("\n", f" [{len(self.seeds)} seeds: {tally}]\n", 1)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"seeds": [{"seed": seed, "verdict": verdict} for seed, verdict in self.seeds]}


def seed_range(seed: int, seeds: int) -> range:
    if type(seed) is not int or type(seeds) is not int or not 1 <= seeds <= MAX_SEEDS:
        raise InputError(f"a seed is an integer, and so is their number, from 1 to the limit of {MAX_SEEDS}")
    return range(seed, seed + seeds)


def check_all(
    claims: Iterable[Claim | str | Path],
    *,
    seed: int = 0,
    seeds: int = 1,
    effort: str = "default",
    budget: float | None = None,
    out: certificates.Out = None,
    steps: bool = False,
    shrink: bool = True,
    repair: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    each: Callable[[Result], None] | None = None,
    bar: Bar | None = None,
) -> list[Result]:
    """`check` on each claim, in parallel. The results, and their order, are those of one process.

    Args:
        claims: claims, or targets as `load` takes them.
        seeds: search with so many seeds from `seed` on. A counterexample from any of them refutes.
        jobs: how many processes; by default one for each core.
        scheduler: the address of a Dask scheduler, to use instead.
        each: called with each result in order. After an error or Ctrl-C, it gets all that had finished.
        bar: opens a progress bar.
    """
    each_seed = seed_range(seed, seeds)
    Budget.of(effort, budget)  # refuses a bad one before any worker starts
    named = [claims] if isinstance(claims, Claim | str | Path) else claims
    stated = [c for item in named for c in ([item] if isinstance(item, Claim) else targets.load(item))]
    for claim in stated:  # before any search starts
        check_usage(claim)
    tallies = [_Tally(claim, steps, each_seed) for claim in stated]
    results: list[Result] = []
    options, due = dict(effort=effort, budget=budget, shrink=shrink), 0

    def hand_over(tally: _Tally) -> None:
        results.append(tally.result(out))
        if each:
            each(results[-1])

    def submit(k: int, line: int, known: Sequence[Any] = ()) -> None:
        for n in tallies[k].seeds:
            mend = repair and line == THEOREM
            workers.submit((k, line, n), check, tallies[k].lines[line], seed=n, known=known, repair=mend, **options)

    try:
        with Workers(jobs, scheduler, bar) as workers:
            for k in range(len(tallies)):
                submit(k, THEOREM)
            for (k, line, n), value in workers.finished():
                tallies[k].add(line, n, value)
                if line == THEOREM and tallies[k].has(THEOREM):
                    same_run = tallies[k].merged(THEOREM).counterexamples
                    for step in tallies[k].lines.keys() - {THEOREM}:
                        submit(k, step, same_run)
                while due < len(tallies) and all(map(tallies[due].has, tallies[due].lines)):
                    due += 1
                    hand_over(tallies[due - 1])
    finally:
        for tally in tallies[due:]:
            if tally.found[THEOREM]:
                hand_over(tally)
    return results


class _Tally:
    """What has come in so far for one claim and its steps, by seed."""

    def __init__(self, claim: Claim, steps: bool, seeds: range) -> None:
        self.seeds = seeds
        self.lines = {THEOREM: claim} | dict(enumerate(map(claim.step, claim.steps if steps else ())))
        self.found: dict[int, dict[int, Result]] = {line: {} for line in self.lines}

    def add(self, line: int, seed: int, value: Result | Crashed) -> None:
        self.found[line][seed] = self._undecided(line, str(value)) if isinstance(value, Crashed) else value

    def has(self, line: int) -> bool:
        return len(self.found[line]) == len(self.seeds)

    def _undecided(self, line: int, reason: str) -> Result:
        return Result(self.lines[line], Verdict.UNDECIDED, reason)

    def merged(self, line: int) -> Result:
        """The shortest counterexample, or else a doubt, or else the closest approach. Ties go to the first seed."""

        def rank(result: Result) -> tuple[int, float]:
            size = sum(result.sizes.values()) if result.verdict == Verdict.REFUTED else -(result.ratio or 0)
            return _TELLING.index(result.verdict), size

        found = dict(sorted(self.found[line].items()))
        best = min(found.values(), key=rank, default=self._undecided(line, "the run ended before this was checked"))
        if len(self.seeds) == 1 or not found:
            return best
        seconds, verdicts = sum(r.seconds for r in found.values()), tuple((n, r.verdict) for n, r in found.items())
        return Seeded(**vars(replace(best, seconds=seconds)), seeds=verdicts)

    def result(self, out: certificates.Out) -> Result:
        """Certificates are written here and not by the workers, which may be on other machines."""
        theorem, *steps = (certificates.saved(self.merged(line), out) for line in self.lines)
        return with_steps(theorem, steps)
