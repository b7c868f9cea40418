"""Asking z3 within an allowance of work."""

import math
from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from flint import fmpq

from regretcheck.verification.budget import MICROSECOND, SECOND
from regretcheck.verification.prover.algebra import smt
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.regions import Fact, Region
from regretcheck.verification.prover.algebra.z3_client import Query

PER_STEP = 0.6 * MICROSECOND  # for a unit of z3's resource count
FEWEST_STEPS = 1000  # enough to read a query
# z3 does not count all that it does. It is stopped once it has taken so many times as long as its steps should,
# and some seconds more, so that only a query that has stalled is ended by a clock.
PATIENCE, LEAST_PATIENCE = 4, 0.25
RESTART = 0.1  # seconds, for a new process after that
_SESSIONS = count()


class Reply(NamedTuple):
    refuted: str = ""  # the query, if the facts cannot hold together
    model: dict[int, fmpq] | None = None  # or else perhaps values of the variables, which are only a guess


class Solver:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra, self._session = algebra, next(_SESSIONS)

    def check(self, region: Region, facts: Sequence[Fact], level: int, steps: int) -> Reply:
        work = self.algebra.work
        try:
            text = smt.query(region, facts, level)
        except smt.TooLarge:
            return Reply()
        variables = {f"g{i}": i for i in sorted({i for fact in facts for i in fact.term.variables})}
        left = work.limit - work.spent
        steps = int(min(steps, max(FEWEST_STEPS, left / PER_STEP)))
        patience = LEAST_PATIENCE + min(PATIENCE * PER_STEP * steps, left) / SECOND
        wall = work.seconds_left if work.timed else math.inf
        answer = smt.answered(Query(self._session, text, list(variables), steps, patience, wall))
        if answer is None:  # charged in full, so that the count does not depend on when it was stopped
            work.spend_elsewhere((patience + RESTART) * SECOND, patience + RESTART)
            return Reply()
        used = steps if answer.status == "unknown" else answer.steps
        work.spend_elsewhere((1500 + len(text) / 2) * MICROSECOND + PER_STEP * used, answer.seconds)
        if answer.status == "sat":
            return Reply(model={variables[name]: fmpq(value) for name, value in answer.values.items()})
        return Reply(text if answer.status == "unsat" else "")
