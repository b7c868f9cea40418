"""The one object that every command returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import report
from .verification.outcome import Outcome


@dataclass(frozen=True, repr=False)
class Result(Outcome):
    """A verdict with its evidence. It is true if the claim came out as declared, and prints as a report."""

    certificate: Path | None = None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return report.result(self)

    def __repr__(self) -> str:
        return f"<Result {report.headline(self)}>"

    def to_json(self) -> dict[str, Any]:
        return report.claim_json(self.claim) | {
            "verdict": self.verdict,
            "reason": self.reason or None,
            "sizes": self.sizes,
            "round": self.evidence.finding.round if self.evidence else None,
            "ratio": self.ratio,
            "certificate": str(self.certificate) if self.certificate else None,
            "seconds": round(self.seconds, 3),
        }
