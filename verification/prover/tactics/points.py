"""An obligation at single points, in Arb and without symbols. It only guesses where to look."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence

from flint import arb, ctx, fmpq

from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.certifier.arithmetic import UNDEFINED, Balls, Number
from regretcheck.verification.graph.domains import Comparison
from regretcheck.verification.graph.nodes import Node, needed
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.algebra.intervals import BITS
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.cases import Line, Obligation

SMALL = tuple(map(fmpq, (1, 2, 0, -1, 3, -2, "1/2")))
MAX_TRIED = 40
MAX_OFFERED = 4  # each may take the certifier to its highest precision
PER_NODE = 15 * MICROSECOND

type Values = Mapping[Node, fmpq]


def _evaluated(outputs: Iterable[Node], values: Values) -> dict[Node, Number]:
    balls = Balls(BITS)
    known: dict[Node, Number] = dict(values)
    with ctx.workprec(BITS):
        for node in needed(outputs, stop=known):
            if node.op is Op.ROUNDED:
                raise GiveUp("a constant was rounded")
            if node not in known:
                known[node] = balls.rule(node.op)(*(known[arg] for arg in node.args)) if node.args else node.value
    return known


def truths(lines: Sequence[Line], values: Values) -> list[Number]:
    """For each line 1 or 0, or else what kept Arb from telling."""
    nodes = [Comparison("", line.small, line.sign, line.large).truth() for line in lines]
    known = _evaluated(nodes, values)
    return [known[node] for node in nodes]


def is_false(truth: Number) -> bool:
    return type(truth) is fmpq and truth == 0


def plain_points(obligation: Obligation, work: Budget, seed: int) -> Iterator[tuple[Values, int]]:
    """Ends of the hypotheses and small numbers, each with a goal that is not certain to hold there.

    No tolerance applies: sides that are tiny, or agree to every bit used here, are for the certifier to part.
    """
    hypotheses, goals = obligation.hypotheses, obligation.goals
    size = len(needed(side for line in (*hypotheses, *goals) for side in (line.small, line.large)))
    work.spend(PER_NODE * size)
    offered = 0
    for values in _candidates(obligation, random.Random(seed)):
        work.spend(PER_NODE * size)
        if any(is_false(truth) or truth is UNDEFINED for truth in truths(hypotheses, values)):
            continue
        for k, truth in enumerate(truths(goals, values)):
            if is_false(truth) or (type(truth) is not fmpq and truth is not UNDEFINED):
                yield values, k
                offered += 1
                break
        if offered == MAX_OFFERED:
            return


def _candidates(obligation: Obligation, rng: random.Random) -> Iterator[Values]:
    ends: dict[Node, list[fmpq]] = {node: [] for node in obligation.names}
    for line in obligation.hypotheses:
        nodes = needed([line.small, line.large])
        numbers = [x for constant in _constants(nodes) for x in _around(constant)]
        for node in nodes:
            if node in ends:
                ends[node] += numbers
    options = [list(dict.fromkeys([*numbers, *SMALL])) for numbers in ends.values()]
    in_step = [tuple(one[k] for one in options) for k in range(len(SMALL))]
    mixed = [tuple(map(rng.choice, options)) for _ in range(MAX_TRIED - len(in_step))]
    return (dict(zip(ends, point, strict=True)) for point in dict.fromkeys(in_step + mixed))


def _constants(nodes: list[Node]) -> list[Number]:
    """The values of those that depend on no input, the outermost first."""
    fixed: dict[Node, None] = {}
    for node in nodes:
        if node.op not in (Op.INPUT, Op.ROUNDED) and all(arg in fixed for arg in node.args):
            fixed[node] = None
    known = _evaluated(fixed, {})
    return [known[node] for node in reversed(fixed)]


def _around(x: Number) -> list[fmpq]:
    """The number if it is rational, and the integers on each side of it."""
    if type(x) is fmpq:
        return [x, fmpq(x.floor() + 1), fmpq(x.ceil() - 1)]
    with ctx.workprec(BITS):
        whole = x.mid().floor().unique_fmpz() if type(x) is arb and abs(x) < 2**BITS else None
    return [] if whole is None else [fmpq(whole + 1), fmpq(whole)]
