"""Both sides of a claim and the learner's play, round by round, as the certifier computes them."""

from typing import Literal, NamedTuple

import numpy as np
from flint import arb

from regretcheck.bounds.claim import Claim
from regretcheck.verification.certifier.arithmetic import UNKNOWN, Number
from regretcheck.verification.certifier.certify import evaluate
from regretcheck.verification.certifier.cost import cost, step_cost
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.entrywise import listed
from regretcheck.verification.graph.nodes import END, ROUND, START, Node
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.program import Program
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.tracing.programs import traced_for

MAX_COORDINATES = 8
# Following a run may add a tenth to its cost, or in any case a fifth of a second.
SHARE_OF_RUN, UNNOTICED, FEWEST_MOMENTS = 0.1, 2e8, 4

# What the sides in round t are: the claim's own, if it is made in every round; else those of the claim on the
# first t rounds with T = t; or, if the run itself depends on T, the same with T kept at the whole horizon.
type Meaning = Literal["round", "prefix", "so far"]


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


def _affordable(program: Program, rounds: int) -> int:
    """How often the end of a run can be computed, where that takes a factorisation."""
    ending = sum(step_cost(node) for node in program.operations if node.stage == END)
    return max(FEWEST_MOMENTS, int(max(SHARE_OF_RUN * cost(program, rounds), UNNOTICED) / (1 + ending)))


class Recorder:
    """Watches a run in Arb and keeps at most `most` of its rounds. A run at a higher precision starts afresh."""

    def __init__(self, rounds: int, most: int) -> None:
        self.rounds, self.most = rounds, most
        self.wanted: set[int] = set()
        self.trajectory = Trajectory("round", [])
        self.play: list[Node] = []

    def __call__(self, machine: Machine, stage: int, t: int) -> None:
        if stage == START:
            self.trajectory = Trajectory(_meaning(machine.program), [])
            self.wanted = {
                k + 1 for k in spread(self.rounds, min(self.most, _affordable(machine.program, self.rounds)))
            }
            self.play = [node for play in machine.program.plays[:1] for node in listed(play)[:MAX_COORDINATES]]
        elif stage == ROUND and t in self.wanted:
            self.trajectory.moments.append(self._moment(machine, t))

    def _moment(self, machine: Machine, t: int) -> Moment:
        goal, meaning = machine.program.goal, self.trajectory.meaning
        ended = machine if meaning == "round" else machine.stopped(t if meaning == "prefix" else None)

        def gap(sides: tuple[Number, Number]) -> arb:
            small, large = sides
            if Special in (type(small), type(large)):
                return arb(0)
            return abs(arb(small - large)) if goal.sign == "==" else arb(small - large)

        pairs = zip(ended.entries(goal.small), ended.entries(goal.large), strict=True)
        worst = max(pairs, key=lambda sides: gap(sides).mid())
        lhs, rhs = map(_enclosed, worst[::-1] if machine.program.graph.flipped else worst)
        play = [x for node in self.play for x in (ended.entries([node]) if node in ended.slot else [UNKNOWN])]
        return Moment(t, lhs, rhs, tuple(map(_enclosed, play[:MAX_COORDINATES])), bool(gap(worst) > 0))


def _enclosed(x: Number) -> Enclosure | None:
    return None if type(x) is Special else Enclosure.of(x)


def follow(claim: Claim, evidence: Evidence, most: int) -> Trajectory:
    """Run a witness again, at the precision that settled it."""
    witness, finding = evidence.witness, evidence.finding
    recorder = Recorder(witness.rounds, most)
    only = finding if finding.margin else None
    evaluate(traced_for(claim, witness), witness, finding.bits, only=only, watch=recorder)
    return recorder.trajectory
