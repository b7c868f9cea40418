"""The one object that every command returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import report
from .verification.blackbox import boxed_plays
from .verification.outcome import Outcome


@dataclass(frozen=True, repr=False)
class Result(Outcome):
    """A verdict with its evidence. It is true if the claim came out as declared, and prints as a report."""

    certificate: Path | None = None

    steps: tuple["Result", ...] = ()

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
            "steps": [step.to_json() for step in self.steps],
            "failed_step": None if self.failed_step is None else self.failed_step.claim.id,
            "seconds": round(self.seconds, 3),
        }
