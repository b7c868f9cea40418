"""Adversaries that watch the learner's play and answer it. What they did is kept as a plain sequence."""

from functools import cached_property

import numpy as np

from regretcheck.verification.floats.choice import AnyKernel, kernel_for
from regretcheck.verification.graph.arrays import fold, iota, reshape, take
from regretcheck.verification.graph.entrywise import array, each, listed
from regretcheck.verification.graph.nodes import Nodes, needed, width
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.rewriting import Rewriter

from .objective import Batch, Objective, packed
from .space import Point


class Reactive:
    """Replaces each coordinate r of a round by keep * r + gain * (play - centre * mean(play) - offset)."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.play = next(iter(objective.plays), [])
        reached = set(needed(self.play, stop=objective.constants))
        known = {node for group in objective.round_inputs for node in group}
        # What the learner sees before it plays cannot answer that play.
        self.blind = [reached.isdisjoint(listed(x)) for x in objective.space.row]
        self.possible = bool(self.play and any(self.blind)) and all(n in known for n in reached if n.op is Op.INPUT)

    @cached_property
    def kernel(self) -> AnyKernel:
        objective, space, tape = self.objective, self.objective.space, self.objective.tape
        keep, gain, centre, offset = rule = [tape.input() for _ in range(4)]
        play, n = reshape(self.play[0] if tape.dense else array(self.play), [width(self.play)]), width(self.play)
        signal = play - centre * fold(Op.ADD, play) / n - offset

        def answered(x: Nodes) -> Nodes:
            k = iota(tape, [x.size], 0)
            return keep * x + gain * reshape(take(signal, k - n * each(Op.FLOOR, k / n)), x.shape)

        row = [answered(x) if blind else x for x, blind in zip(space.row, self.blind, strict=True)]
        answer, rewrite = space.retract(row, each_round=True), Rewriter()
        rewrite.done.update(zip(objective.row, answer, strict=True))
        return kernel_for([*objective.round_inputs, rule], [answer, rewrite(objective.nexts)])

    def answers(self, batch: Batch, noise: np.random.Generator) -> list[Point]:
        n, several = batch.count, width(self.play) > 1
        gain = noise.choice([1e9, 1e9, -1e9, 30, 3, 1, -1], n)
        offset = noise.choice([0, 0, 1], n) * noise.choice([0.5, 1e-6, -1e-6, noise.uniform(-1, 1)], n)
        rules = np.stack([noise.choice([0.01, 0.01, 1], n), gain, noise.choice([0, several], n), offset], axis=1)
        states = batch.room(width(self.objective.states))
        self.objective.forward[0].bind(batch.given, batch.options, batch.constants, states)()
        self.kernel.bind(
            batch.constants, batch.t, batch.rows, states, packed(list(rules[:, None])), batch.rows, states
        )()
        return batch.points(np.full(n, -np.inf), rows=np.nan_to_num(batch.rows))
