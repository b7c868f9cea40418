"""A claim on a user's own sequence: certified, with no search, and shown round by round."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError, printable
from regretcheck.bounds.usage import check_usage
from regretcheck.calls.results import Result
from regretcheck.claims import targets
from regretcheck.data import certificates, datafiles
from regretcheck.data.sequences import Reading
from regretcheck.reports import patterns, report
from regretcheck.verification import clock
from regretcheck.verification.budget import Exhausted
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.deciding.trajectory import Moment, Recorder, Trajectory, spread
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.status import Status, Verdict
from regretcheck.verification.witness import Witness

KEPT, PRINTED = 1000, 24


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    """A result on given data. `rounds` has both sides in each round, or in evenly spaced rounds of a long run."""

    recorded: Trajectory | None = None
    notes: tuple[str, ...] = ()
    printed: int = PRINTED

    @property
    def rounds(self) -> list[dict[str, Any]]:
        """`t`, `lhs` and `rhs` as plain numbers, ready for `pandas.DataFrame`."""
        moments = self.recorded.moments if self.recorded else []
        return [{"t": m.t, "lhs": patterns.plain(m.lhs), "rhs": patterns.plain(m.rhs)} for m in moments]

    def trajectory(self) -> tuple[Evidence, Trajectory] | None:
        return (self.evidence, self.recorded) if self.evidence and self.recorded else None

    def rows(self) -> report.Rows:
        rows = [row for row in super().rows() if row[0] != "closest"]
        if self.verdict == Verdict.SURVIVED and self.evidence:
            rows += [*report.instance(self.claim, self.evidence), ("holds", report.approach(self.evidence))]
        return [*rows, ("data", "\n".join(self.notes)), ("rounds", self._table())]

    def _table(self) -> str:
        if not (self.recorded and self.recorded.moments and self.evidence):
            return ""
        moments, T = self.recorded.moments, self.evidence.witness.rounds
        shown = [moments[k] for k in spread(len(moments), self.printed)]
        table = [["t", "left", "right", ""], *([str(m.t), _text(m.lhs), _text(m.rhs), "*" * m.crossed] for m in shown)]
        lines = [patterns.SIDES[self.recorded.meaning], *patterns.aligned(table)]
        lines += ["* the sides are the wrong way round"] * any(m.crossed for m in shown)
        return "\n".join(lines + [f"{len(shown):,} of {T:,} rounds are shown"] * (len(shown) < T))

    def __str__(self) -> str:
        return report.block(report.headline(self), self.rows())

    def to_json(self) -> dict[str, Any]:
        meaning = self.recorded.meaning if self.recorded else None
        return super().to_json() | {"notes": list(self.notes), "meaning": meaning, "rounds": self.rounds}


def _text(side: Enclosure | None) -> str:
    return side.text() if side else "not finite"


def evaluate(
    claim: Claim | str | Path,
    data: Any,
    *,
    given: Mapping[str, Any] | None = None,
    header: bool | None = None,
    keep: Sequence[str] = (),
    skip: Sequence[str] = (),
    rows: int | None = None,
    budget: float | None = None,
    out: str | Path | None = None,
    progress: Callable[[float, str], None] | None = None,
) -> Evaluation:
    """Certify a claim on one sequence. Data that breaks a hypothesis is an `InputError` that names the row.

    Args:
        claim: a `Claim`, a catalogue id, or `FILE.py::NAME`.
        data: an array with a row for each round, a dict of arrays, a data frame, or a CSV, JSON or .npy file.
        given: values for what is picked once, such as `{"D": 2, "start": [0, 0]}`. They override the data's.
        header: whether a text file's first row with a number in it names the columns, where that is unclear.
        keep: columns that are data for each round, whatever they are called. "#3" is the third column.
        skip: columns to leave out.
        rows: how many evenly spaced rounds to keep and print. The verdict always uses all.
        budget: give up as undecided after so many seconds. By default a minute, and a second for each 10,000 rounds.
        out: a folder for the certificate of a refutation. By default none is written.
        progress: called with the share of the rounds done and what it is doing.
    """
    started, claim = time.monotonic(), targets.one(claim)
    check_usage(claim)
    if rows is not None and (not isinstance(rows, int) or rows < 1):
        raise InputError(f"the number of rows to show is a positive integer, not {rows!r}")
    source = os.fspath(data) if isinstance(data, str | os.PathLike) else "the data"
    try:
        reading = Reading(claim, datafiles.table(data, header), given or {}, keep, skip)
    except InputError as error:
        raise InputError(printable(f"{source}: {error}")) from None
    recorder, notes = Recorder(reading.witness.rounds, rows or KEPT), list(reading.notes)
    try:
        with clock.limited(clock.allowed(budget, reading.witness), progress):
            evidence = examine(claim, reading.witness, recorder)
            if evidence.verdict == Verdict.SURVIVED:
                notes += _early_failure(claim, evidence, recorder.trajectory)
    except (Untraceable, Exhausted) as error:
        seconds = time.monotonic() - started
        return Evaluation(claim, Verdict.UNDECIDED, str(error), seconds=seconds, read_from=reading.table.files)
    finding = evidence.finding
    if finding.status == Status.INFEASIBLE:
        raise InputError(printable(f"{source}: {_broken(reading, evidence)}"))
    verdict = evidence.verdict
    reason = finding.explained() if verdict == Verdict.UNDECIDED else ""
    result = Evaluation(
        claim, verdict, reason, evidence, recorded=recorder.trajectory, notes=tuple(notes), printed=rows or PRINTED
    )
    result = replace(result, read_from=reading.table.files)
    return replace(result, certificate=certificates.saved(result, out).certificate, seconds=time.monotonic() - started)


def _broken(reading: Reading, evidence: Evidence) -> str:
    finding = evidence.finding
    once, each_round = patterns.split(reading.claim, reading.witness)
    shown = {name: x[finding.round - 1] for name, x in each_round.items()} if finding.round else {}
    values = [f"{name} = {patterns.value(x)}" for name, x in (shown | once | reading.witness.sizes).items()]
    where = f"{reading.table.place(finding.round - 1)} (round {finding.round})" if finding.round and shown else "it"
    text = f"{where} breaks the hypothesis '{finding.reason}', so the claim says nothing about this data."
    hint = "\nNumbers are read exactly, so a rounded one can miss by a hair." if "~" in "".join(values) else ""
    return f"{text}\n  {', '.join(values)}{hint}"


def _early_failure(claim: Claim, evidence: Evidence, trajectory: Trajectory) -> list[str]:
    """The verdict is about the whole sequence, but a shorter one that fails should not pass in silence."""
    first: Moment | None = next((moment for moment in trajectory.moments if moment.crossed), None)
    if first is None or trajectory.meaning != "prefix":
        return []
    once, each_round = patterns.split(claim, evidence.witness)
    inputs = once | {name: x[: first.t] for name, x in each_round.items()}
    if examine(claim, Witness(evidence.witness.sizes | {"T": first.t}, inputs)).finding.status != Status.VIOLATED:
        return []
    return [f"the claim holds at the end, but the rounds up to {first.t} alone are a counterexample"]
