"""Whether a violation could be the work of constants that were rounded before tracing."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from flint import arb, ctx

from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.slack import FLOAT32_RESIDUE, LEAST_SLACK, slack
from regretcheck.verification.status import Status

from .finding import Finding

type Moves = Mapping[Node, float]  # each constant is multiplied by 1 + its move
MIXED_MOVES = 3  # one in a general direction would do, unless a branch hides it
MOST_GROWTH = 0.5  # what may be a residue goes down to 0, but an epsilon that doubled would halve a real violation
EXPLAINED = "the sides differ by no more than the rounding of a constant in the code explains"


def despite_rounding(finding: Finding, constants: Sequence[Node], rerun: Callable[[Moves], Finding]) -> Finding:
    """A violation stands only if it keeps its size when the constants move within their slack.

    One that float64's rounding explains is none. One that it would take cancellation in float32 to explain is left
    open, since the constant may as well be small on purpose.
    """
    runs = 0

    def upset(slacks: Moves) -> Finding | None:
        nonlocal runs
        for moves in _moves(slacks):
            runs += 1
            if _upsets(moved := rerun(moves), finding):
                return moved
        return None

    likely = {node: node.value[1] for node in constants}
    possible = {node: max(likely[node], slack(node.value[0], FLOAT32_RESIDUE)) for node in constants}
    with ctx.workprec(finding.bits):
        if not upset(possible):
            return replace(finding, runs=1 + runs)
        if _slight(finding) or ((moved := upset(likely)) and moved.status in (Status.HOLDS, Status.VIOLATED)):
            return replace(finding, status=Status.HOLDS, reason=EXPLAINED, ratio=None, equal=True, runs=1 + runs)
    suspect = max(constants, key=possible.__getitem__).value[0]
    reason = (
        f"the claim fails here, but perhaps only because a constant such as {suspect!r} was rounded before tracing. "
        "Compute it with jax.numpy inside the function, or write it as a decimal of at most 7 digits"
    )
    return replace(finding, status=Status.UNRESOLVED, reason=reason, ratio=None, runs=1 + runs)


def _moves(slacks: Moves) -> Iterator[Moves]:
    """All constants towards 0 and all away from it, then pairs of opposite moves in which no two constants cancel."""
    draws = random.Random(0)
    shares = [dict.fromkeys(slacks, 1.0)]
    for _ in range(MIXED_MOVES if len(slacks) > 1 else 0):
        shares.append({node: draws.choice((1, -1)) * draws.uniform(0.5, 1) for node in slacks})
    for share in shares:
        for way in (-1, 1):
            yield {node: min(way * share[node] * slacks[node], MOST_GROWTH) for node in slacks}


def _upsets(moved: Finding, finding: Finding) -> bool:
    if moved.status == Status.UNDEFINED:  # the constants cannot have meant those values, or the claim would not be true
        return False
    if moved.status != Status.VIOLATED:
        return True
    assert moved.margin and finding.margin
    return not near(moved.margin.ball(), finding.margin.ball())


def _slight(finding: Finding) -> bool:
    """Whether the sides are closer than any rounded constant is trusted to be."""
    assert finding.margin and finding.large
    return bool(abs(finding.margin.ball()) < LEAST_SLACK * abs(finding.large.ball()))


def near(other: arb, margin: arb) -> bool:
    """Whether it is within a half of the margin."""
    return bool(2 * abs(other - margin) < abs(margin) or (margin.is_zero() and other.is_zero()))
