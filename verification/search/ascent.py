"""Projected gradient ascent on a batch of points at once, with Adam's step sizes and Nesterov's momentum.

A learner's state sums its inputs, so changing one round moves all later ones, and the objective is
stiff in that direction. A lane with `coupling` therefore steps in differences of neighbouring rounds.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regretcheck.verification.floats.choice import AnyKernel, kernel_for
from regretcheck.verification.floats.kernel import LANES
from regretcheck.verification.graph.arrays import as_column, fold
from regretcheck.verification.graph.entrywise import all_listed, each, select
from regretcheck.verification.graph.nodes import Node, Nodes, Tape
from regretcheck.verification.graph.ops import Op

from .objective import INFEASIBLE, Batch, Objective
from .space import Point

MOMENTUM, MEMORY = 0.6, 0.93


class Style(NamedTuple):
    """How one lane climbs: its first step sizes, for what is given and for the rows, and its coupling."""

    given_rate: float
    row_rate: float
    coupling: float


def _adam(
    coupling: Node, free: Nodes, gradient: Nodes, x: Nodes, before: Nodes, m: Nodes, v: Nodes, *, tied: bool
) -> tuple[Nodes, Nodes, Nodes, Nodes]:
    """The gradient as far as it can be followed, Adam's two moments, and the direction."""
    g = each(Op.FINITE, gradient * gradient * gradient * 0 + gradient) * free  # also drops what would overflow
    if not tied:
        g = g - each(Op.ABOVE, abs(x), 1 - 1e-15, each(Op.ABOVE, g * x, 0, g))  # what pushes against a wall
    h = g - coupling * before
    # A step scaled coordinate by coordinate would not end at the optimum on a sphere.
    squares = as_column(fold(Op.ADD, h * h, -1)) if tied else h * h
    m, v = MOMENTUM * m + (1 - MOMENTUM) * h, MEMORY * v + (1 - MEMORY) * squares
    return g, m, v, (MOMENTUM * m + (1 - MOMENTUM) * h) / each(Op.SQRT, v + 1e-200)


class Ascent:
    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    @cached_property
    def kernels(self) -> list[tuple[AnyKernel, AnyKernel]]:
        return [(self._direction(each_round), self._move(each_round)) for each_round in (False, True)]

    def _direction(self, each_round: bool) -> AnyKernel:
        space, tape = self.objective.space, Tape(dense=self.objective.tape.dense)
        coupling, inputs = tape.input(), [space.coordinates(tape, each_round) for _ in range(6)]
        slots = zip(space.slots(each_round), *inputs, strict=True)
        outputs = [_adam(coupling, *arrays, tied=chart.tied and shape[-1] > 1) for (chart, shape), *arrays in slots]
        return kernel_for([[coupling], *map(all_listed, inputs)], [all_listed(y[k] for y in outputs) for k in range(4)])

    def _move(self, each_round: bool) -> AnyKernel:
        space, tape = self.objective.space, Tape(dense=self.objective.tape.dense)
        coupling, rate, improved = (tape.input() for _ in range(3))
        directions, followings, xs, bests = inputs = [space.coordinates(tape, each_round) for _ in range(4)]
        moved = [x + rate * (d - coupling * e) for x, d, e in zip(xs, directions, followings, strict=True)]
        kept = all_listed(select(improved, x, best) for x, best in zip(xs, bests, strict=True))
        return kernel_for(
            [[coupling], [rate, improved], *map(all_listed, inputs)], [space.retract(moved, each_round), kept]
        )

    def climb(
        self,
        batch: Batch,
        styles: Sequence[Style],
        steps: int,
        frozen: np.ndarray | None = None,
        stop: Callable[[], bool] = lambda: False,
    ) -> list[Point]:
        """Each lane's best point. `frozen` marks given coordinates that must not move."""
        evaluate = batch.with_gradient()
        shape = batch.given.shape[1], LANES
        *rates, couplings = np.resize(np.array(styles), (shape[0] * LANES, 3)).T.reshape(3, *shape)
        settings, bests = np.zeros((2, 1, shape[0], 2, LANES)), []
        calls: list[Callable[[], None]] = []
        for k, (x, gradient) in enumerate([(batch.given, batch.d_given), (batch.rows, batch.d_rows)]):
            m, v, best, before = (batch.room(x.shape[2], steps) for steps in (len(x), len(x), len(x), 1))
            best[...] = x
            free, coupling = np.ones((1, 1, *x.shape[2:])), (k * couplings).reshape(1, -1, 1, LANES).copy()
            if frozen is not None and not k:
                free[0, 0, frozen] = 0
            bests.append(best)
            if x.size:
                (direct, move), d = self.kernels[k], batch.room(x.shape[2], len(x) + 1)
                calls += [partial(before.fill, 0)] * k
                calls += [direct.bind(coupling, free, gradient, x, before, m, v, before, m, v, d[:-1])]
                calls += [move.bind(coupling, settings[k], d[:-1], d[1:], x, best, x, best)]
        n, first_rates = np.arange(1, steps + 1), np.array(rates)
        schedule = 0.02 ** ((n / steps) ** 2) * np.sqrt(1 - MEMORY**n) / (1 - MOMENTUM ** (n + 1))
        record, penalty = np.full(shape, -np.inf), batch.penalty[0, :, 0]
        constrained = self.objective.violation.op is not Op.CONST
        penalty[:] = 2 * constrained
        for k, factor in enumerate(schedule):
            merit = evaluate()
            settings[:, 0, :, 1] = merit > record
            np.fmax(record, merit, out=record)
            np.multiply(first_rates, factor, out=settings[:, 0, :, 0])
            if constrained:
                penalty[:] = np.minimum(penalty * np.where(merit < INFEASIBLE, 1.3, 0.9) + 0.001, 1e6)
            for call in calls:
                call()
            if k % 8 == 7 and stop():
                break
        return batch.points(record, *bests)
