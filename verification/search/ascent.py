"""Projected gradient ascent with Adam's step sizes, on a batch of points at once."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..tracing.tape import Tape, array, each, fold, select
from .native import LANES, Kernel
from .objective import INFEASIBLE, Batch, Objective
from .space import Point

MOMENTUM, MEMORY = 0.8, 0.95


class Ascent:
    def __init__(self, objective: Objective) -> None:
        self.objective = objective

    @cached_property
    def kernels(self) -> list[Kernel]:
        return [self._step(each_round) for each_round in (False, True)]

    def _step(self, each_round: bool) -> Kernel:
        space, tape = self.objective.space, Tape()
        rate, improved = settings = tape.inputs(2)
        free, gradient, x, m, v, best = arrays = tape.inputs((6, len(space.typical[each_round])))
        g = each("min", each("max", each("finite", gradient), -1e100), 1e100) * free
        squares = g * g
        for part in space.of(each_round):
            if part.chart.tied:  # a step scaled coordinate by coordinate would not end at the optimum on a sphere
                vectors = part.cut(squares)
                squares[part.columns] = np.broadcast_to(
                    array(fold("add", vectors, -1))[..., None], vectors.shape
                ).ravel()
        m_next, v_next = MOMENTUM * m + (1 - MOMENTUM) * g, MEMORY * v + (1 - MEMORY) * squares
        moved = space.retract(x + rate * m_next / each("sqrt", v_next + 1e-200), each_round)
        return Kernel(
            [list(settings), *map(list, arrays)], [moved, *map(list, (m_next, v_next, select(improved, x, best)))]
        )

    def climb(
        self,
        batch: Batch,
        rates: np.ndarray,
        steps: int,
        *,
        cooling: float = 0.02,
        frozen: np.ndarray | None = None,
        stop: Callable[[], bool] = lambda: False,
    ) -> list[Point]:
        """Each lane's best point. `rates` has a lane's first step sizes, for what is given and for the rows."""
        evaluate = batch.with_gradient()
        shape = batch.given.shape[1], LANES
        settings, bests, calls = np.zeros((2, 1, shape[0], 2, LANES)), [], []
        for k, (x, gradient) in enumerate([(batch.given, batch.d_given), (batch.rows, batch.d_rows)]):
            m, v, best = np.zeros_like(x), np.zeros_like(x), x.copy()
            free = np.ones((1, 1, *x.shape[2:]))
            if frozen is not None and not k:
                free[0, 0, frozen] = 0
            bests.append(best)
            if x.size:
                calls.append(self.kernels[k].bind(settings[k], free, gradient, x, m, v, best, x, m, v, best))
        first_rates = np.resize(rates, (shape[0] * LANES, 2)).T.reshape(2, *shape)
        n = np.arange(1, steps + 1)
        schedule = cooling ** ((n / steps) ** 2) * np.sqrt(1 - MEMORY**n) / (1 - MOMENTUM**n)
        record, penalty = np.full(shape, -np.inf), batch.penalty[0, :, 0]
        constrained = self.objective.violation.op != "const"
        penalty[:] = 2 * constrained
        for k, factor in enumerate(schedule):
            merit = evaluate()
            settings[:, 0, :, 1] = merit > record
            np.fmax(record, merit, out=record)
            np.multiply(first_rates, factor, out=settings[:, 0, :, 0])
            if constrained:
                np.clip(penalty * np.where(merit < INFEASIBLE, 1.3, 0.9), 0.01, 1e6, out=penalty)
            for call in calls:
                call()
            if k % 8 == 7 and stop():
                break
        return batch.points(record, *bests)
