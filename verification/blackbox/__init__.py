"""Claims whose learner cannot be traced: run it, take its plays as exact, and allow for its rounding."""

from regretcheck.algorithms.blackbox import BlackBox
from regretcheck.bounds.claim import Claim
from regretcheck.bounds.quantities import Play


def boxed_plays(claim: Claim) -> list[str]:
    """The plays that the claim depends on and that a black box makes."""
    plays = [name for name, item in claim.definitions.items() if isinstance(item, Play)]
    boxed = [name for name in plays if isinstance(claim.learner_of(claim.definitions[name]), BlackBox)]  # type: ignore[arg-type]
    return boxed and [name for name in claim.reached() if name in boxed]
