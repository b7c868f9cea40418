"""What exact inputs say about a claim. Every verdict and printed figure comes from here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from flint import arb, ctx, fmpq

from ..tracing.program import Program
from ..tracing.tape import END, ONE, ROUND, START, Node, Special
from ..witness import Witness
from .arithmetic import UNDEFINED, UNKNOWN, Arithmetic, Balls, Digits, Number
from .enclosure import Enclosure
from .machine import Machine, Watch

FIRST_BITS, MAX_BITS = 256, 2**16
EQUAL_BITS = 167  # 50 digits
NUDGE = 256  # how many times its own error a rounded constant is moved, to see what that could explain
OVERFLOW = "a tower of exponentials is beyond Arb's range"

Status = Literal["violated", "holds", "infeasible", "undefined", "unresolved"]
Rank = Callable[[str, Number, Number, Number], tuple[float, float, Status]]


@dataclass(frozen=True)
class Finding:
    """`small` is the side claimed to be smaller, `margin` is small - large, and `ratio` small / large.

    For a claim on every round or entry, they are those of the worst `round` and `entry`.
    """

    status: Status
    bits: int
    reason: str = ""
    round: int | None = None
    entry: int = 0
    small: Enclosure | None = None
    large: Enclosure | None = None
    margin: Enclosure | None = None
    ratio: float | None = None  # a lower bound
    equal: bool = False
    loss: float = 0.0  # bits of accuracy lost in each round, where the run lost them all

    def explained(self) -> str:
        """The status in words."""
        where = f" in round {self.round}" if self.round else ""
        return {
            "violated": f"the claim fails on these inputs{where}",
            "holds": self.reason or "the claim holds on these inputs",
            "infeasible": f"the inputs break the hypothesis '{self.reason}'{where}",
            "undefined": f"{self.reason}{where}",
            "unresolved": f"{self.reason}{where}" + f" at {self.bits} bits" * bool(self.bits),
        }[self.status]

    def digits(self) -> int:
        """Enough digits to see the sides differ."""
        if self.equal or not (self.margin and self.large):
            return 10
        with ctx.workprec(64):
            lost = (abs(self.large.ball() / self.margin.ball()) + 1).log_base(10)
        return max(10, min(int(float(lost)) + 4, 200)) if lost.is_finite() else 10


def certify(
    program: Program,
    witness: Witness,
    max_bits: int = MAX_BITS,
    *,
    second_opinion: bool = True,
    watch: Watch | None = None,
) -> Finding:
    """Evaluate at rising precision. "violated" has also outlasted the rounded constants and mpmath."""
    finding = evaluate(program, witness, max_bits, watch=watch)
    if finding.status != "violated":
        return finding
    finding = _despite_rounding(program, witness, finding, max_bits)
    if finding.status == "holds" and (program.goal.each_round or len(program.goal.small) > 1):
        # What rounding explains in one round or entry must not hide what is wrong in another.
        other = evaluate(program, witness, max_bits, rank=_rank_past_rounding)
        finding = _despite_rounding(program, witness, other, max_bits) if other.status == "violated" else other
    return confirmed(program, witness, finding) if second_opinion else finding


def _despite_rounding(program: Program, witness: Witness, finding: Finding, max_bits: int) -> Finding:
    """A violation stands only if it keeps its size when the rounded constants move."""
    assert finding.margin is not None
    with ctx.workprec(finding.bits):
        for nudges in _nudges([node for node in program.operations if node.op == "rounded"]):
            nudged = evaluate(program, witness, max_bits, nudges, only=finding)
            if nudged.status == "unresolved":
                return nudged
            if nudged.status != "violated" or not _near(nudged.margin.ball(), finding.margin.ball()):  # type: ignore[union-attr]
                why = "the sides differ by no more than the rounding of a constant in the code explains"
                return replace(finding, status="holds", reason=why, ratio=None, equal=True)
    return finding


def confirmed(program: Program, witness: Witness, finding: Finding) -> Finding:
    """A violation stands only if mpmath finds it too."""
    with ctx.workprec(finding.bits):
        opinions = (_mpmath_agrees(program, witness, finding, bits) for bits in (EQUAL_BITS + 8, finding.bits + 64))
        if finding.status == "violated" and not any(opinions):
            return Finding("unresolved", finding.bits, "mpmath does not confirm what Arb found")
    return finding


def evaluate(
    program: Program,
    witness: Witness,
    max_bits: int = MAX_BITS,
    nudges: Mapping[Node, int] | None = None,
    only: Finding | None = None,
    watch: Watch | None = None,
    rank: Rank | None = None,
) -> Finding:
    """Arb's finding alone, with the precision raised until it is settled and its figures are sharp."""
    bits, first_lost_at = only.bits if only else FIRST_BITS, 0
    while True:
        with ctx.workprec(bits):
            accuracy = _Accuracy(watch)
            finding, sharp = _in_balls(program, witness, bits, nudges, only, accuracy, rank or _rank)
        loss = bits / accuracy.lost_at if accuracy.lost_at and not sharp else 0.0
        needed, first_lost_at = int(loss * witness.rounds), first_lost_at or accuracy.lost_at
        if sharp or bits >= max_bits or (needed > 2 * max_bits and bits > FIRST_BITS):
            # Where far more bits got no further, a branch is tied, and that says nothing of other inputs.
            tied = bits >= 16 * FIRST_BITS and accuracy.lost_at == first_lost_at
            return finding if tied else replace(finding, loss=loss)
        bits = min(max_bits, max(4 * bits, needed * 5 // 4) if needed <= 2 * max_bits else 4 * bits)


class _Accuracy:
    """Notes when a run's state has lost all accuracy. That guides the next precision, and decides nothing."""

    def __init__(self, watch: Watch | None) -> None:
        self.watch, self.lost_at = watch, 0
        self.sizes: dict[Node, arb] = {}

    def __call__(self, machine: Machine, stage: int, t: int) -> None:
        if self.watch:
            self.watch(machine, stage, t)
        if stage != ROUND or t % 32 or self.lost_at:
            return
        for state in machine.program.states.keys() & machine.slot.keys():
            x = machine[state]
            if x is UNKNOWN or (type(x) is arb and x.rad() > self.sizes.get(state, 0) > 0):
                self.lost_at = t
            elif type(x) is arb:
                self.sizes[state] = x.abs_lower().max(self.sizes.get(state, arb(0)))


def _machine(program: Program, arithmetic: Arithmetic, nudges: Mapping[Node, int] | None = None) -> Machine:
    return Machine(program, program.operations, arithmetic, nudges)


def _by_stage(program: Program) -> list[list[tuple[str, Node]]]:
    return [[pair for pair in program.conditions if pair[1].stage == stage] for stage in (START, ROUND, END)]


def _in_balls(
    program: Program,
    witness: Witness,
    bits: int,
    nudges: Mapping[Node, int] | None,
    only: Finding | None,
    watch: Watch,
    rank: Rank,
) -> tuple[Finding, bool]:
    goal, balls = program.goal, Balls(bits)
    machine, subtract = _machine(program, balls, nudges), balls.rule("sub")
    conditions = _by_stage(program)
    doubts: dict[Status, Finding] = {}
    worst = None
    for stage, t in machine.run(witness):
        watch(machine, stage, t)
        at = t if stage == ROUND else None
        for name, node in conditions[stage]:
            if (met := machine[node]) is ONE or (type(met) is fmpq and met == 1):
                continue
            # Parameters at which a hypothesis has no meaning do not satisfy it.
            if type(met) is fmpq or (met is UNDEFINED and not stage):
                return Finding("infeasible", bits, name, at), True
            status: Status = "undefined" if met is UNDEFINED else "unresolved"
            doubts.setdefault(status, Finding(status, bits, f"the hypothesis '{name}' is {status}", at))
        for entry in range(len(goal.small)) if stage == goal.stage else ():
            if only is None or (only.round, only.entry) == (at, entry):
                small, large = machine[goal.small[entry]], machine[goal.large[entry]]
                gap = subtract(small, large)
                badness = rank(goal.sign, small, large, gap)
                if worst is None or badness > worst[0]:
                    worst = badness, at, entry, small, large, gap
    if doubts:  # a false hypothesis at a higher precision would excuse an undefined one
        return doubts.get("unresolved") or doubts["undefined"], "unresolved" not in doubts
    assert worst is not None
    (_, _, status), at, entry, small, large, gap = worst
    if status in ("undefined", "unresolved") or type(gap) is Special:
        reason = OVERFLOW if status == "unresolved" and balls.overflowed else _explained(program, small, large)
        return Finding(status, bits, reason, at, entry), status != "unresolved"
    quotient = balls.rule("div")(small, large) if goal.sign != "==" and large > 0 else None
    ratio = None if quotient is None or quotient is UNKNOWN else Enclosure.of(quotient).lower()
    equal = balls.sign(gap) in (0, None)
    sharp = equal or type(gap) is fmpq or gap.rel_accuracy_bits() >= 40
    low, high, margin = map(Enclosure.of, (small, large, gap))
    return Finding(status, bits, "", at, entry, low, high, margin, ratio, equal), sharp


def _rank(sign: str, small: Number, large: Number, gap: Number) -> tuple[float, float, Status]:
    """How grave one comparison's status is, how bad it is among those of that status, and the status."""
    if type(gap) is Special:
        if gap is Special.MINUS_INFINITY and sign != "==":
            return 0, -float("inf"), "holds"
        return (2, 0, "unresolved") if gap is UNKNOWN else (1, 0, "undefined")
    scale = abs(arb(small)) + abs(arb(large))
    size = float((arb(gap).mid() / scale.mid()).mid()) if scale.mid() > 0 else -1.0
    if gap > 0 or (sign == "==" and gap < 0) or (sign == "<" and gap >= 0):
        return 3, abs(size), "violated"
    if gap < 0 or (sign != "<" and gap == 0):
        return 0, size, "holds"
    # The sides overlap. They count as equal once both are known to 50 digits, or to be 0 to 150.
    known = gap.rad() * 2**EQUAL_BITS < scale or scale * 2 ** (3 * EQUAL_BITS) < 1
    return (0, size, "holds") if known and sign != "<" else (2, 0, "unresolved")


def _rank_past_rounding(sign: str, small: Number, large: Number, gap: Number) -> tuple[float, float, Status]:
    """Doubts first, and then violations by their absolute size."""
    rank = _rank(sign, small, large, gap)
    return (0.5, abs(float(arb(gap))), "violated") if rank[2] == "violated" else rank


def _explained(program: Program, small: Number, large: Number) -> str:
    names = ("right", "left") if program.claim.statement.flipped else ("left", "right")
    for name, side in zip(names, (small, large), strict=True):
        if type(side) is Special:
            what = {UNDEFINED: "NaN (undefined)", UNKNOWN: "unresolved"}.get(side, "infinite")
            return f"the {name} side is {what}"
    return "the sides overlap"


def _nudges(rounded: list[Node]) -> list[dict[Node, int]]:
    """All constants up, all down, and splits that move each pair of them apart in both ways."""
    splits = range(len(rounded).bit_length() + 1 if len(rounded) > 1 else len(rounded))
    return [
        {node: way * NUDGE * (-1 if k >> bit & 1 else 1) for k, node in enumerate(rounded)}
        for bit in splits
        for way in (1, -1)
    ]


def _near(other: arb, margin: arb) -> bool:
    return bool(2 * abs(other - margin) < abs(margin) or (margin.is_zero() and other.is_zero()))


def _mpmath_agrees(program: Program, witness: Witness, finding: Finding, bits: int) -> bool:
    goal, digits = program.goal, Digits(bits)
    machine = _machine(program, digits)
    conditions = _by_stage(program)
    gap: Number = UNKNOWN
    for stage, t in machine.run(witness):
        if any(machine[node] != ONE for _, node in conditions[stage]):
            return False
        if stage == goal.stage and finding.round in (None, t):
            gap = digits.rule("sub")(machine[goal.small[finding.entry]], machine[goal.large[finding.entry]])
    if type(gap) is Special or finding.margin is None:
        return False
    if type(gap) is not fmpq:
        negative, mantissa, exponent, _ = gap._mpf_
        gap = arb((-int(mantissa) if negative else int(mantissa), int(exponent)))
    margin = finding.margin.ball()
    return margin.overlaps(arb(gap)) or _near(arb(gap), margin)
