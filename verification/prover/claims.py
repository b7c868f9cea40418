"""Proving a claim: at fixed sizes by running it on symbols, and for every horizon by induction."""

import itertools
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Size
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Relation
from regretcheck.bounds.quantities import Fixed, mentions
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.budget import MICROSECOND, Budget, Exhausted
from regretcheck.verification.certifier.certify import certify
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, Untraceable
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.outcome import Evidence, Outcome
from regretcheck.verification.status import Status, Verdict
from regretcheck.verification.tracing.programs import traced, tracer
from regretcheck.verification.witness import Witness

from .errors import GiveUp
from .induction import PER_NODE, Induction
from .kernel.cases import Obligation
from .kernel.rounds import Frame, Rounds, conditions, has_rounds, of_stage
from .tactics.settling import Settled, Values, settle, shortened

MAX_CASES, MAX_INPUTS, MAX_OPERATIONS = 12, 40, 1500
# The most seconds of work that a check spends on a claim with no sizes, on an identity, and on any other.
LEMMA_WORK, IDENTITY_WORK, OTHER_WORK = 1.6, 1.0, 0.25


def size_ranges(claim: Claim) -> dict[str, Size]:
    return dict(sorted(claim.size_ranges().items(), key=lambda item: item[0] != "T"))


def at(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {n}" for name, n in sizes.items())


class FixedSizes:
    """A claim on all real inputs, at one value of each size."""

    def __init__(self, program: Program, sizes: dict[str, int], work: Budget) -> None:
        self.program, self.sizes, self.work = program, sizes, work
        if len(program.operations) > MAX_OPERATIONS:
            raise GiveUp("the program is too large")
        if has_rounds(program) and "T" not in sizes:
            raise GiveUp("it runs over rounds, but has no horizon")
        rounds, facts, goal = Rounds(program, work), conditions(program), [program.goal]
        given = rounds.inputs(point for point in program.inputs.values() if not point.each_round)
        given[program.T] = program.tape.constant(sizes.get("T", 1))
        self.frames: list[Frame] = [given]
        hypotheses, goals = (rounds.lines(of_stage(lines, START), given) for lines in (facts, goal))
        states = [node for node in program.operations if node in program.states]
        state = rounds.first_state(states, given)
        for t in range(1, sizes.get("T", 0) + 1):
            self.frames.append(frame := rounds.in_round(given, program.tape.constant(t), state, f"({t})"))
            hypotheses += rounds.lines(of_stage(facts, ROUND), frame)
            goals += rounds.lines(of_stage(goal, ROUND), frame)
            state = rounds.next_state(states, frame)
        end = dict(given)
        for node in program.operations:
            if node.op is Op.LAST:
                end[node] = rounds.copy(node.args[0], self.frames[-1])
        hypotheses += rounds.lines(of_stage(facts, END), end)
        goals += rounds.lines(of_stage(goal, END), end)
        self.obligation = Obligation(rounds.names, hypotheses, goals, rounds.choices)

    def evidence(self, values: Values) -> Evidence:
        def exact(node: Node, frame: Frame) -> Fraction:
            return Fraction(int(values[frame[node]].p), int(values[frame[node]].q))

        inputs = {}
        for name, point in self.program.inputs.items():
            frames = self.frames[1:] if point.each_round else self.frames[:1]
            table = np.array([[exact(node, frame) for node in point.nodes.flat] for frame in frames], dtype=object)
            inputs[name] = table.reshape((len(frames),) * point.each_round + point.nodes.shape)
        return self._certified(Witness(self.sizes, inputs))

    def _certified(self, witness: Witness) -> Evidence:
        return Evidence(witness, certify(self.program, witness), self.program.fingerprint)

    def _fails(self, values: Values) -> bool:
        self.work.spend((500 + 20 * len(self.program.operations)) * MICROSECOND)
        return writable(values) and self.evidence(values).finding.status == Status.VIOLATED

    def decide(self, seed: int = 0) -> tuple[Settled, Evidence | None]:
        settled = settle(self.obligation, self.work, self._fails, seed)
        if settled.status == Status.VIOLATED:
            return settled, self.evidence(shortened(settled.values, self._fails))
        if settled.status == Status.UNDEFINED and (settled.values or not self.obligation.names):
            if (evidence := self.evidence(settled.values)).finding.status == Status.UNDEFINED:
                return settled, evidence
            return Settled(Status.UNRESOLVED, f"a side was not shown to be defined where {settled.reason}"), None
        return settled, None


def writable(values: Values) -> bool:
    """Whether a certificate can hold these numbers."""
    return all(x.height_bits() < 13_000 for x in values.values())


def _whole(claim: Claim) -> list[dict[str, int]] | None:
    """Every choice of the sizes, if there are only a few."""
    ranges = size_ranges(claim)
    if any(size.most is None for size in ranges.values()):
        return None
    options = [range(size.least, (size.most or 0) + 1) for size in ranges.values()]
    if math.prod(map(len, options)) > MAX_CASES:
        return None
    return [dict(zip(ranges, values, strict=True)) for values in itertools.product(*options)]


def _small(claim: Claim) -> Iterator[dict[str, int]]:
    """A few small sizes, the easiest first."""
    ranges = size_ranges(claim)
    for more_rounds, more_dimensions in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1)):
        sizes = {name: size.least + (more_rounds if name == "T" else more_dimensions) for name, size in ranges.items()}
        yield {name: min(n, ranges[name].most or n) for name, n in sizes.items()}


def domain(claim: Claim, sizes: Mapping[str, int] | None = None) -> str:
    """In words, where a claim is proved: at these sizes, and for all others that it allows."""
    sizes, items = sizes or {}, {name: claim.definitions[name] for name in claim.reached()}
    ranges = {name: size for name, size in size_ranges(claim).items() if name not in sizes}
    free = [f"{'' if size.least == size.most else 'every '}{name} {size}" for name, size in ranges.items()]
    shapes = claim.input_shapes(dict.fromkeys(size_ranges(claim), 1))
    if free or sizes:
        inputs = "all inputs"
    elif all(str(items[name]) == "R" for name in shapes):
        inputs = f"all real {', '.join(shapes)}" if shapes else "these constants"
    else:
        inputs = f"all {', '.join(f'{name} in {items[name]}' for name in shapes)}"
    # A rule that was set for a name counts only where its value lies in the name's domain.
    fixed = {name: item for name, item in items.items() if isinstance(item, Fixed) and mentions(item, items)}
    given = [*map(claim.hypothesis, claim.hypotheses), *(f"{name} in {item.domain}" for name, item in fixed.items())]
    met = f" with {', '.join(given)}" if given else ""
    return f"for {inputs}{met}" + "".join(f", {text}" for text in free) + (f", at {at(sizes)}" if sizes else "")


def prove(claim: Claim, work: Budget, seed: int = 0, *, partly: bool = True) -> Outcome:
    """Proved, refuted, undefined somewhere, or else `survived` before any search, perhaps with partial proofs."""
    proofs: list[dict[str, int]] = []
    programs: dict[str, Program] = {}
    reason, whole = "", _whole(claim)

    def small_enough(sizes: dict[str, int]) -> dict[str, int]:
        if sum(map(math.prod, claim.input_shapes(sizes).values())) > MAX_INPUTS:
            raise GiveUp("the program is too large")
        return sizes

    def program(sizes: dict[str, int]) -> Program:
        key = at({name: n for name, n in sizes.items() if name != "T"})
        if key not in programs or programs[key].sizes.get("T", sizes.get("T")) != sizes.get("T"):
            programs[key] = traced(claim, small_enough(sizes), dense=False)
            work.spend(PER_NODE * programs[key].tape.length)
        return programs[key]

    try:
        if boxed_plays(claim):
            raise GiveUp("the learner is a black box")
        ranges = size_ranges(claim)
        if whole is None and all(size.least == size.most for name, size in ranges.items() if name != "T"):
            first = tracer(claim, small_enough(next(_small(claim))))
            with suppress(GiveUp, InputError), work.portion(0.5):
                if "T" not in first.sizes and Induction(first, work, seed).failure() is None:
                    return Outcome(claim, Verdict.PROVED, proofs=(f"{domain(claim)}, by induction",))
        for sizes in whole or {at(sizes): sizes for sizes in (_small(claim) if partly else ())}.values():
            settled, evidence = FixedSizes(program(sizes), sizes, work).decide(seed)
            if settled.status == Status.VIOLATED:
                return Outcome(claim, Verdict.REFUTED, evidence=evidence)
            if settled.status == Status.UNDEFINED and (evidence or not sizes):
                why = (
                    evidence.finding.explained()
                    if evidence
                    else f"a side may not be a real number where {settled.reason}"
                )
                return Outcome(claim, Verdict.UNDECIDED, why, evidence)
            if settled.status in (Status.UNRESOLVED, Status.UNDEFINED):
                reason = settled.reason
                break
            proofs += [sizes] if settled.status == Status.HOLDS else []
        else:
            if whole is not None and proofs:
                return Outcome(claim, Verdict.PROVED, proofs=(domain(claim),))
            reason = "no point was found that meets the hypotheses" if whole else "it has sizes without a bound"
    except (GiveUp, Untraceable) as error:
        reason = str(error)
    except Exhausted:
        reason = "the effort ran out"
    return Outcome(claim, Verdict.SURVIVED, reason, proofs=tuple(domain(claim, sizes) for sizes in proofs))


def attempt(claim: Claim, outcome: Outcome) -> Outcome:
    """What a short try at proof adds to a search that found nothing.

    A claim whose sizes have no bound is tried at a few small ones only if it is an identity.
    """
    if outcome.verdict != Verdict.SURVIVED:
        return outcome
    ranges, identity = size_ranges(claim), claim.statement.sign == "=="
    if not identity and any(size.most is None for name, size in ranges.items() if name != "T"):
        return outcome
    found = prove(
        claim, Budget(LEMMA_WORK if not ranges else IDENTITY_WORK if identity else OTHER_WORK), partly=identity
    )
    if found.verdict == Verdict.SURVIVED and not ranges and (doubt := _opposite(claim, outcome)):
        return replace(outcome, verdict=Verdict.UNDECIDED, reason=doubt)
    if found.verdict in (Verdict.SURVIVED, Verdict.PROVED):
        return replace(outcome, verdict=found.verdict, proofs=outcome.proofs + found.proofs)
    return replace(found, searched=outcome.searched, seconds=outcome.seconds)


def _opposite(claim: Claim, outcome: Outcome) -> str:
    """Why a formula must not pass whose sides differ everywhere, by less than any precision shows. Or nothing."""
    if not (outcome.evidence and outcome.evidence.finding.overlaps):
        return ""
    stated = claim.statement.ascending()
    for sign in ("<", ">") if stated.sign == "==" else (">",):
        opposite = Relation(stated.lhs, sign, stated.rhs)
        if prove(claim.replace(opposite, steps={}), Budget(OTHER_WORK)).verdict == Verdict.PROVED:
            return f"the opposite, {opposite}, is proved, but the sides are too close to certify a counterexample"
    return ""
