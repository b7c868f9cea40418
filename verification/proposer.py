"""What the judge needs from a search. A proposer finds runs and has them certified; it never gives a verdict."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from regretcheck.bounds.claim import Claim

from .budget import Budget
from .outcome import Curve, Evidence, Searched, Trend
from .status import Status

type Doubted = Callable[[], bool]  # whether a pass is ruled out already, so that only a refutation is worth more work


@dataclass(frozen=True)
class Candidate:
    """One run on exact inputs, with its `status` at a first look.

    `certified` gives evidence that is fit to report, for this run or simpler ones, the simplest first. That is dear,
    so it is asked only of the candidates that a verdict would rest on.
    """

    status: Status
    certified: Callable[[], Iterator[Evidence]]
    suspected: bool = False  # something points to a violation here, so to leave it unresolved is not to clear it
    final: bool = False  # no further run can be trusted


class Proposer(Protocol):
    claim: Claim
    budget: Budget

    def visits(self, doubted: Doubted) -> Iterator[Iterable[Candidate]]:
        """Search until the budget is spent. After each piece of work, give the runs that call for a look."""

    def last_looks(self) -> Iterable[Candidate]:
        """The runs to look at once the search has ended with no refutation."""

    def approaches(self) -> Sequence[Evidence]:
        """After those, the runs that came closest to failing: of all, and among the long ones."""

    def trends(self) -> Sequence[Trend]:
        """The sizes along which the ratio is heading for a violation that is out of reach."""

    def why_untested(self) -> str:
        """Why there is no such run."""

    def widest(self, smallest: Evidence) -> Evidence | None:
        """A counterexample with a larger ratio."""

    def curve(self, known: Sequence[Evidence]) -> Curve:
        """The ratios of these runs, and of others that are at hand."""

    def searched(self) -> Searched:
        """What the search has covered so far."""
