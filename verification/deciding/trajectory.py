"""Both sides of a claim and the learner's play, round by round, as the certifier computes them."""

from typing import Literal, NamedTuple

import numpy as np
from flint import arb

from regretcheck.bounds.claim import Claim
from regretcheck.verification.certifier.certify import evaluate
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, Special
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.tracing.tracer import Program

from .examine import traced

MAX_COORDINATES = 8

# What the sides in round t are: the claim's own, if it is made in every round; else those of the claim on the
# first t rounds with T = t; or, if the run itself depends on T, the same with T kept at the whole horizon.
Meaning = Literal["round", "prefix", "so far"]


class Moment(NamedTuple):
    """One round. None stands for a value that is not a finite number."""

    t: int
    lhs: Enclosure | None
    rhs: Enclosure | None
    play: tuple[Enclosure | None, ...]  # the first few coordinates
    crossed: bool  # whether the sides are certainly apart the wrong way


class Trajectory(NamedTuple):
    meaning: Meaning
    moments: list[Moment]


def spread(n: int, most: int) -> list[int]:
    """At most so many of 0, ..., n - 1, evenly spaced, with the last among them."""
    return np.unique(np.linspace(n - 1, 0, min(n, most)).round().astype(int)).tolist()


def _meaning(program: Program) -> Meaning:
    if program.goal.stage != END:
        return "round"
    run = program.needed(node for node in program.operations if node.stage == ROUND)
    return "so far" if "T" in program.sizes or program.T in run else "prefix"


class Recorder:
    """Watches a run in Arb and keeps at most `most` of its rounds. A run at a higher precision starts afresh."""

    def __init__(self, rounds: int, most: int) -> None:
        self.wanted = {k + 1 for k in spread(rounds, most)}
        self.trajectory = Trajectory("round", [])
        self.play: list[Node] = []

    def __call__(self, machine: Machine, stage: int, t: int) -> None:
        if stage == START:
            self.trajectory = Trajectory(_meaning(machine.program), [])
            self.play = [node for nodes in machine.program.plays()[:1] for node in nodes.flat[:MAX_COORDINATES]]
        elif stage == ROUND and t in self.wanted:
            self.trajectory.moments.append(self._moment(machine, t))

    def _moment(self, machine: Machine, t: int) -> Moment:
        goal, meaning = machine.program.goal, self.trajectory.meaning
        ended = machine if meaning == "round" else machine.stopped(t if meaning == "prefix" else None)

        def gap(pair: tuple[Node, Node]) -> arb:
            small, large = (ended[node] for node in pair)
            if Special in (type(small), type(large)):
                return arb(0)
            return abs(arb(small - large)) if goal.sign == "==" else arb(small - large)

        def enclosed(node: Node) -> Enclosure | None:
            return Enclosure.of(ended[node]) if node in ended.slot and type(ended[node]) is not Special else None

        worst = max(zip(goal.small, goal.large, strict=True), key=lambda pair: gap(pair).mid())
        lhs, rhs = worst[::-1] if machine.program.claim.statement.flipped else worst
        return Moment(t, enclosed(lhs), enclosed(rhs), tuple(map(enclosed, self.play)), bool(gap(worst) > 0))


def follow(claim: Claim, evidence: Evidence, most: int) -> Trajectory:
    """Run a witness again, at the precision that settled it."""
    witness, finding = evidence.witness, evidence.finding
    recorder = Recorder(witness.rounds, most)
    only = finding if finding.margin else None
    evaluate(traced(claim, witness.sizes), witness, finding.bits, only=only, watch=recorder)
    return recorder.trajectory
