"""Adversaries that watch the learner's play and answer it. What they did is kept as a plain sequence."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from regretcheck.verification.floats.kernel import Kernel
from regretcheck.verification.graph.nodes import fold, needed

from .objective import Batch, Objective, packed, unpacked
from .space import Point, Rewriter


class Reactive:
    """Replaces each coordinate r of a round by keep * r + gain * (play - centre * mean(play) - offset)."""

    def __init__(self, objective: Objective) -> None:
        self.objective = objective
        self.play = next(iter(objective.plays), [])
        reached = set(needed(self.play, stop=objective.constants))
        known = {node for group in objective.round_inputs for node in group}
        # What the learner sees before it plays cannot answer that play.
        self.parts = [
            p for p in objective.space.of(each_round=True) if reached.isdisjoint(objective.space.row[p.columns])
        ]
        self.possible = bool(self.play and self.parts) and all(n in known for n in reached if n.op == "input")

    @cached_property
    def kernel(self) -> Kernel:
        objective = self.objective
        keep, gain, centre, offset = rule = objective.tape.inputs(4)
        play, row = np.array(self.play), objective.space.row.copy()
        signal = play - centre * fold("add", play) / len(play) - offset
        for part in self.parts:
            row[part.columns] = keep * row[part.columns] + gain * np.resize(signal, part.point.nodes.size)
        answer = objective.space.retract(row, each_round=True)
        rewrite = Rewriter()
        rewrite.done.update(zip(objective.space.row, answer, strict=True))
        return Kernel([*objective.round_inputs, list(rule)], [answer, rewrite(objective.nexts)])

    def answers(self, points: Sequence[Point], noise: np.random.Generator) -> list[Point]:
        n, several = len(points), len(self.play) > 1
        gain = noise.choice([1e9, 1e9, -1e9, 30, 3, 1, -1], n)
        offset = noise.choice([0, 0, 1], n) * noise.choice([0.5, 1e-6, -1e-6, noise.uniform(-1, 1)], n)
        rules = np.stack([noise.choice([0.01, 0.01, 1], n), gain, noise.choice([0, several], n), offset], axis=1)
        given = np.stack([p.given for p in points])
        batch = Batch(self.objective, given, np.stack([p.rows for p in points]))
        states = batch.room(len(self.objective.states))
        self.objective.forward[0].bind(batch.given, batch.options, batch.constants, states)()
        self.kernel.bind(batch.constants, batch.t, batch.rows, states, packed(rules[:, None]), batch.rows, states)()
        return list(map(Point, given, np.nan_to_num(unpacked(batch.rows))))
