"""Settling an obligation: prove it in every case, or find a point where it fails."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Context
from fractions import Fraction
from itertools import islice
from typing import Any

from flint import ctx, fmpq

from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.graph.nodes import needed
from regretcheck.verification.graph.numbers import rational
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import BITS
from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.errors import GiveUp, Rejected
from regretcheck.verification.prover.kernel.cases import SIGNS, Leaf, Obligation, starts
from regretcheck.verification.prover.kernel.goals import Goal, empty
from regretcheck.verification.prover.kernel.scalars import check
from regretcheck.verification.prover.kernel.signs import vacuous
from regretcheck.verification.status import Status

from .goals import Level
from .hints import Point
from .hunt import suspects
from .points import Values, plain_points
from .signs import Prover
from .steps import Step, written

LEVELS = (
    Level(1.5, 4, 80, 40_000),
    Level(4, 6, 400, 400_000),
    Level(15, 9, 3000, 4_000_000),
    Level(math.inf, 14, 50_000, 40_000_000),
)
CHECKING = 2  # times the search's allowance, for the kernel. It does a part of that work again


@dataclass(frozen=True)
class Settled:
    """`values` are those of the inputs where the goal with the index `goal` fails or is undefined.

    If the obligation holds, or its hypotheses cannot be met, `proof` is the data that the kernel accepted.
    """

    status: Status
    reason: str = ""
    values: Values = field(default_factory=dict)
    goal: int = 0
    proof: Any = None


def settle(
    obligation: Obligation, work: Budget, confirm: Callable[[Values], bool], seed: int = 0, *, hunting: bool = True
) -> Settled:
    """Try ever harder. `confirm` has the last word on a point at which the obligation seems to fail.

    Without `hunting`, only the samples may show a failure, and the hypotheses are not shown to be met anywhere.
    """
    undefined: list[Settled] = []  # kept until it is clear that no counterexample will turn up
    result = ran_out = Settled(Status.UNRESOLVED, "the effort ran out")
    plain = _plain_failures(obligation, work, confirm, seed) if hunting else iter(())

    def attempt(level: Level) -> _Attempt:
        return _Attempt(obligation, Prover(Algebra(work), level, seed), confirm, undefined, hunting)

    try:
        with ctx.workprec(BITS):
            if _shifted(obligation):
                with suppress(GiveUp), work.portion(0.6, LEVELS[0].seconds):
                    if found := attempt(LEVELS[0]).at_any_shift():
                        return _checked(obligation, found, work)
            for level in LEVELS:
                result = ran_out
                with work.portion(1, level.seconds):
                    result = attempt(level).run(plain)
                if result.status != Status.UNRESOLVED:
                    return _checked(obligation, result, work)
                if undefined and level is not LEVELS[0]:
                    break
    except Exhausted:
        pass
    except GiveUp as error:
        result = Settled(Status.UNRESOLVED, str(error))
    except RecursionError:
        result = Settled(Status.UNRESOLVED, "the program is too deep")
    with suppress(Exhausted):  # these need no symbols, so they serve where the rules cannot even start
        if found := next(plain, None):
            return found
    return undefined[-1] if undefined else result


def _checked(obligation: Obligation, found: Settled, work: Budget) -> Settled:
    """Counted work is for the search, so a proof that is found with the last of it is not lost."""
    if found.status in (Status.HOLDS, Status.INFEASIBLE):
        try:
            check(obligation, found.proof, work if work.timed else Budget(CHECKING * work.seconds))
        except Rejected as error:
            return Settled(Status.UNRESOLVED, f"the kernel rejects the proof that was found: {error}")
        except Exhausted:
            return Settled(Status.UNRESOLVED, "the effort ran out while a proof was checked")
    return found


def _plain_failures(
    obligation: Obligation, work: Budget, confirm: Callable[[Values], bool], seed: int
) -> Iterator[Settled]:
    with suppress(GiveUp):
        for values, goal in plain_points(obligation, work, seed):
            if confirm(values):
                yield Settled(Status.VIOLATED, values=values, goal=goal)


def _shifted(obligation: Obligation) -> bool:
    """Whether it is an identity with a maximum inside an exponential, which may cancel."""
    nodes = needed(side for line in obligation.goals for side in (line.small, line.large))
    inside = needed(node for node in nodes if node.op is Op.EXP)
    return all(line.sign == "==" for line in obligation.goals) and any(node.op is Op.MAX for node in inside)


class _Attempt:
    def __init__(
        self,
        obligation: Obligation,
        prover: Prover,
        confirm: Callable[[Values], bool],
        undefined: list[Settled],
        hunting: bool,
    ) -> None:
        self.obligation, self.prover, self.confirm, self.undefined = obligation, prover, confirm, undefined
        self.hunting, self.inhabited = hunting, not hunting
        self.answers: list[Step | None] = []

    def _ask(self, goal: Goal) -> bool:
        self.answers.append(self.prover.steps[goal.key] if self.prover.proves(goal, 0) else None)
        return self.answers[-1] is not None

    def _leaves(self, *, any_maximum: bool = False) -> Iterator[Leaf]:
        for start in starts(self.prover.algebra, self.obligation, self._ask, any_maximum):
            self.inhabited = self.inhabited or self._inhabited(start.region)
            yield from start.leaves()

    def _proved(self, leaves: list[Leaf], *, any_maximum: bool = False) -> Settled:
        steps = [self.prover.steps[leaf.goal.key] for leaf in leaves]
        proof = written(self.prover.algebra, any_maximum, self.answers, steps)
        return Settled(Status.HOLDS if self.inhabited else Status.INFEASIBLE, proof=proof)

    def _inhabited(self, region: Region) -> bool:
        """Whether the hypotheses can be met. An empty domain makes a claim true, but not worth the word."""
        if any(point.surely_inside(region) for point in self.prover.hints.stream(region)):
            return True
        algebraic = all(
            self.prover.algebra.atoms[i].q
            for p, _ in region.facts
            for i, _, _ in self.prover.algebra.functions(p, deep=True)
        )
        _, model = self.prover.solver.check(region, region.facts, 1, self.prover.level.steps)
        return model is not None and (algebraic or self.prover.hints.point(model).surely_inside(region))

    def at_any_shift(self) -> Settled | None:
        """A proof that the goals hold whatever the maxima are. That spares a case for each order of their arguments."""
        leaves = []
        for leaf in self._leaves(any_maximum=True):
            if not (self.prover.proves(empty(leaf.region), 0) and self.prover.by(vacuous, leaf.goal, depth=0)):
                return None
            leaves.append(leaf)
        return self._proved(leaves, any_maximum=True) if self.inhabited else None

    def run(self, plain: Iterator[Settled]) -> Settled:
        prover, work = self.prover, self.prover.algebra.work
        # Look at every case before working hard on any.
        leaves = []
        for leaf in self._leaves():
            if found := self._failure(leaf, 0):
                return found
            leaves.append(leaf)
        for effort, depth in enumerate((0, prover.level.depth), 1):
            for leaf in leaves:
                with work.portion(0.75):
                    prover.proves(leaf.goal, depth)
                if leaf.goal.key not in prover.steps:
                    with work.portion(0.5):
                        if found := next(plain, None):
                            return found
                    with work.portion(0.08 if effort == 1 else 0.9):
                        if found := self._failure(leaf, effort if self.hunting else 0):
                            return found
        for leaf in leaves:
            if leaf.goal.key not in prover.steps:
                return Settled(Status.UNRESOLVED, f"no proof was found for the case {leaf.region}"[:300])
        return self._proved(leaves)

    def _failure(self, leaf: Leaf, effort: int) -> Settled | None:
        k, region, f, _ = leaf
        prover, sign = self.prover, self.obligation.goals[k].sign
        if f is None:
            if not any(found.values for found in self.undefined):
                point = next(suspects(prover, region, -prover.algebra.one, False, effort), None)
                if point or (effort and self._inhabited(region)):
                    values = self._values(region, point) if point else {}
                    self.undefined.append(Settled(Status.UNDEFINED, str(region)[:300], values, k))
            return None
        for g in (f, -f) if sign == "==" else (f * f,) if sign == "!=" else (f,):
            for point in islice(suspects(prover, region, g, 0 not in SIGNS[sign], effort), 12):
                with suppress(GiveUp):
                    if self.confirm(values := self._values(region, point)):
                        return Settled(Status.VIOLATED, values=values, goal=k)
        return None

    def _values(self, region: Region, point: Point) -> Values:
        algebra = self.prover.algebra
        return {
            node: point.exactly(region.restricted(algebra.variable(name)))
            for node, name in self.obligation.names.items()
        }


def shortened(values: Values, fails: Callable[[Values], bool]) -> Values:
    """Rounder numbers at which it still fails."""
    best = dict(values)
    with suppress(Exhausted):
        for group in (list(best), *([node] for node in best if len(best) > 1)):
            for digits in (0, -1, -2, -3, -4, -6, -9, -16, 1, 2, 3, 4, 6, 9, 13, 17, 22, 28, 35, 50):
                rounded = best | {node: _rounded(best[node], digits) for node in group}
                if _length(rounded) < _length(best) and fails(rounded):
                    best = rounded
                    break
    return best


def _length(values: Values) -> int:
    return sum(x.height_bits() + (x != 0) for x in values.values())


def _rounded(x: fmpq, digits: int) -> fmpq:
    """To so many digits; or to a small integer for 0, and to a power of ten on the same side of 1 for fewer."""
    if digits > 0:
        return rational(Fraction(Context(digits).divide(int(x.p), int(x.q))))
    if not digits and abs(x) < 10:
        return fmpq(x.round())
    return ((x > 0) - (x < 0)) * fmpq(10) ** (digits if abs(x) < 1 else -digits)
