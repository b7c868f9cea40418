"""The one object that every command returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import report, reportfiles
from .bounds.errors import InputError
from .verification.blackbox import boxed_plays
from .verification.outcome import Evidence, Outcome

if TYPE_CHECKING:
    from .verification.trajectory import Trajectory

PLOTTED = 300  # rounds


@dataclass(frozen=True, repr=False)
class Result(Outcome):
    """A verdict with its evidence. It is true if the claim came out as declared, and prints as a report."""

    certificate: Path | None = None

    steps: tuple["Result", ...] = ()

    read_from: tuple[Path, ...] = ()  # files of data, which no report may replace

    @property
    def failed_step(self) -> "Result | None":
        """The first step of the proof that was refuted."""
        return next((step for step in self.steps if step.verdict == "refuted"), None)

    @property
    def ok(self) -> bool:
        """Whether the claim came out as declared, and the proof of a true one stood."""
        return super().ok and (
            self.claim.expected == "refuted" or all(s.verdict in ("survived", "proved") for s in self.steps)
        )

    @property
    def failed(self) -> bool:
        """Whether it is decided, and not as declared."""
        return not self.ok and (self.failed_step is not None or (self.verdict != "undecided" and not super().ok))

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return report.result(self)

    def __repr__(self) -> str:
        return f"<Result {report.headline(self)}>"

    def rows(self) -> report.Rows:
        """The report's labelled lines."""
        return report.rows(self)

    def trajectory(self) -> "tuple[Evidence, Trajectory] | None":
        """The run most worth drawing, and its rounds as the certifier computes them."""
        from .verification.tracing.tape import Untraceable
        from .verification.trajectory import follow

        runs = [run for run in (self.longest, self.evidence, self.widest) if run and run.witness.rounds > 1]
        if not runs or self.verdict == "proved" or boxed_plays(self.claim):
            return None
        try:
            return runs[0], follow(self.claim, runs[0], PLOTTED)
        except Untraceable:
            return None

    def _repr_html_(self) -> str:
        from . import page

        return page.card(self)

    def to_html(self, path: str | Path | None = None) -> str:
        """A page that works offline. With a path, it is written there too."""
        from . import page

        return reportfiles.write("html", path, page.document([self]), self.read_from)

    def latex(self) -> str:
        """The claim with its smallest and its widest counterexample. It needs amsmath and longtable."""
        from . import latex

        return latex.result(self)

    def to_csv(self, path: str | Path | None = None, *, widest: bool = False) -> str:
        """The exact inputs, as `evaluate` reads them. With a path, they are written there too."""
        from .sequences import as_csv

        evidence = (self.widest if widest else None) or self.evidence
        if evidence is None:
            raise InputError(f"{report.headline(self)}, with no inputs to write")
        return reportfiles.write("csv", path, as_csv(self.claim, evidence.witness), self.read_from)

    def to_json(self) -> dict[str, Any]:
        return report.claim_json(self.claim) | {
            "verdict": self.verdict,
            "black_box": bool(boxed_plays(self.claim)),
            "reason": self.reason or None,
            "sizes": self.sizes,
            "round": self.evidence.finding.round if self.evidence else None,
            "ratio": self.ratio,
            "certificate": str(self.certificate) if self.certificate else None,
            "proofs": list(self.proofs),
            "trusted": self.trusted,
            "searched": {"runs": self.searched.runs, "sizes": self.searched.sizes, "caps": list(self.searched.caps)},
            "steps": [step.to_json() for step in self.steps],
            "failed_step": None if self.failed_step is None else self.failed_step.claim.id,
            "seconds": round(self.seconds, 3),
        }
