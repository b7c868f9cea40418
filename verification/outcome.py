"""What a check found."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from regretcheck.bounds.claim import Claim
from regretcheck.verification.certifier.certify import Finding

from .status import Status, Verdict
from .witness import Witness

Curve = tuple[tuple[int, float], ...]  # the best certified ratio at several horizons
TIED_DIGITS = 11  # ratios that agree so far count as equal, so that the simpler run is shown


class Closeness(NamedTuple):
    """Larger is nearer to failing. `merit` is on the scale of the search's."""

    merit: float
    equal: bool = False


@dataclass(frozen=True)
class Evidence:
    """Exact inputs, and what the certifier found on them."""

    witness: Witness
    finding: Finding
    fingerprint: str
    black_box: str = ""  # how a black box's plays were taken; empty for a traced learner

    @property
    def holds(self) -> bool:
        return self.finding.status == Status.HOLDS

    @property
    def violated(self) -> bool:
        return self.finding.status == Status.VIOLATED

    @property
    def verdict(self) -> Verdict:
        """The verdict on these inputs alone."""
        if self.violated:
            return Verdict.REFUTED
        return Verdict.SURVIVED if self.holds else Verdict.UNDECIDED

    @property
    def closeness(self) -> Closeness:
        finding = self.finding
        if finding.margin is None or finding.large is None:
            return Closeness(-math.inf)
        if finding.equal:  # 0 against 0 says little
            return Closeness(0 if float(finding.large) else -1, equal=True)
        if finding.ratio is not None:
            return Closeness(round(finding.ratio - 1, TIED_DIGITS))
        return Closeness(float(finding.margin) / (abs(float(finding.large)) or 1))


@dataclass(frozen=True)
class Searched:
    """The runs made in floats, the values of each size that had an instance, and every cap on the search."""

    runs: int = 0
    sizes: dict[str, list[int]] = field(default_factory=dict)
    seed: int = 0
    caps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Outcome:
    """A verdict on a claim.

    `evidence` is the smallest counterexample, or the closest approach, or the input that left the
    claim undecided. `widest` is the counterexample with the largest ratio, and `longest` the closest
    approach on a long run.
    """

    claim: Claim
    verdict: Verdict
    reason: str = ""
    evidence: Evidence | None = None
    widest: Evidence | None = None
    longest: Evidence | None = None
    searched: Searched = field(default_factory=Searched)
    proofs: tuple[str, ...] = ()  # each names a domain on which the claim was proved
    curve: Curve = ()
    seconds: float = 0.0

    @property
    def ok(self) -> bool:
        """Whether the claim came out as it was declared."""
        if self.claim.expected == "refuted":
            return self.verdict == Verdict.REFUTED
        return self.verdict in (Verdict.SURVIVED, Verdict.PROVED)

    @property
    def trusted(self) -> list[str]:
        """What the verdict rests on, beyond the tracer and the certifier."""
        found = list(self.evidence.finding.trusted) if self.evidence and self.verdict != Verdict.PROVED else []
        if self.evidence and self.evidence.black_box:
            found.append("the allowance for the black box's rounding, which is measured and not proved")
        return found + (["the prover's rules, FLINT and z3"] if self.proofs else [])

    @property
    def counterexamples(self) -> list[Witness]:
        """What to try first on the steps of a proof: if the theorem is false, one fails on the very same run."""
        return [self.evidence.witness] if self.verdict == Verdict.REFUTED and self.evidence else []

    @property
    def sizes(self) -> dict[str, int]:
        return self.evidence.witness.sizes if self.evidence else {}

    @property
    def inputs(self) -> dict[str, Any]:
        """Each input as a `Fraction`, or a NumPy array of them."""
        return {name: x[()] for name, x in self.evidence.witness.inputs.items()} if self.evidence else {}

    @property
    def ratio(self) -> float | None:
        """A certified lower bound on the side claimed smaller over the side claimed larger."""
        return self.evidence.finding.ratio if self.evidence else None
