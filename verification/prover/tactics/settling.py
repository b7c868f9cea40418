"""Settling an obligation: prove it in every case, or find a point where it fails."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Context
from fractions import Fraction
from itertools import islice

from flint import ctx, fmpq

from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.graph.nodes import needed
from regretcheck.verification.graph.numbers import Special, rational
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.regions import NULL, Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.cases import SIGNS, Case, Line, Obligation
from regretcheck.verification.status import Status

from .goals import Level
from .hints import Point
from .hunt import suspects
from .points import BITS, Values, plain_points
from .signs import Prover

LEVELS = (
    Level(1.5, 4, 80, 40_000),
    Level(4, 6, 400, 400_000),
    Level(15, 9, 3000, 4_000_000),
    Level(math.inf, 14, 50_000, 40_000_000),
)


@dataclass(frozen=True)
class Settled:
    """`values` are those of the inputs where the goal with the index `goal` fails or is undefined."""

    status: Status
    reason: str = ""
    values: Values = field(default_factory=dict)
    goal: int = 0


def settle(obligation: Obligation, work: Budget, confirm: Callable[[Values], bool], seed: int = 0) -> Settled:
    """Try ever harder. `confirm` has the last word on a point at which the obligation seems to fail."""
    undefined: list[Settled] = []  # kept until it is clear that no counterexample will turn up
    result = ran_out = Settled(Status.UNRESOLVED, "the effort ran out")
    plain = _plain_failures(obligation, work, confirm, seed)
    try:
        with ctx.workprec(BITS):
            if _shifted(obligation):
                with suppress(GiveUp), work.portion(0.6, LEVELS[0].seconds):
                    if _Attempt(obligation, Prover(Algebra(work), LEVELS[0], seed), confirm, []).at_any_shift():
                        return Settled(Status.HOLDS)
            for level in LEVELS:
                result = ran_out
                with work.portion(1, level.seconds):
                    result = _Attempt(obligation, Prover(Algebra(work), level, seed), confirm, undefined).run(plain)
                if result.status != Status.UNRESOLVED:
                    return result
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
        self, obligation: Obligation, prover: Prover, confirm: Callable[[Values], bool], undefined: list[Settled]
    ) -> None:
        self.obligation, self.prover, self.confirm, self.undefined = obligation, prover, confirm, undefined
        self.inhabited = False
        if len(set(obligation.names.values())) != len(obligation.names):
            raise GiveUp("two inputs have one name")

    def _leaves(self, *, any_maximum: bool = False) -> Iterator[tuple[int, Region, Term | None]]:
        """The goals that are not plain, by case: the larger side less the smaller, or None if that is no number."""
        whole = Case(self.prover, self.obligation, Region(self.prover.algebra))
        for start in whole.assuming(self.obligation.hypotheses):
            self.inhabited = self.inhabited or self._inhabited(start.region)
            start.any_maximum = any_maximum
            for k, line in enumerate(self.obligation.goals):
                for case, (small, large) in start.each(lambda case, line=line: case.sides(line)):  # type: ignore[misc]
                    if isinstance(small, Term) and isinstance(large, Term):
                        gap = case.region.restricted(large - small)
                        if not case.region.signs(gap) <= SIGNS[line.sign]:
                            yield k, case.region, gap
                    elif not _plainly_true(small, line, large):
                        yield k, case.region, None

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

    def at_any_shift(self) -> bool:
        """Whether the goals hold whatever the maxima are. That spares a case for each order of their arguments."""
        leaves = self._leaves(any_maximum=True)
        return all(self.prover.empty(region, 0) for _, region, _ in leaves) and self.inhabited

    def run(self, plain: Iterator[Settled]) -> Settled:
        prover, depth = self.prover, self.prover.level.depth
        # Look at every case before working hard on any.
        leaves = []
        for leaf in self._leaves():
            if found := self._failure(*leaf, effort=0):
                return found
            leaves.append(leaf)
        for effort, levels in enumerate((0, depth), 1):
            remaining = []
            for k, region, f in leaves:
                signs, proved = SIGNS[self.obligation.goals[k].sign], False
                with prover.algebra.work.portion(0.75):
                    proved = prover.empty(region, levels) if f is None else prover.has(region, f, signs, levels)
                if not proved:
                    remaining.append((k, region, f))
                    with prover.algebra.work.portion(0.5):
                        if found := next(plain, None):
                            return found
                    with prover.algebra.work.portion(0.08 if effort == 1 else 0.9):
                        if found := self._failure(k, region, f, effort):
                            return found
            leaves = remaining
        if leaves:
            return Settled(Status.UNRESOLVED, f"no proof was found for the case {leaves[0][1]}"[:300])
        return Settled(Status.HOLDS if self.inhabited else Status.INFEASIBLE)

    def _failure(self, k: int, region: Region, f: Term | None, effort: int) -> Settled | None:
        prover, sign = self.prover, self.obligation.goals[k].sign
        if f is None:
            if not any(found.values for found in self.undefined):
                point = next(suspects(prover, region, -prover.algebra.one, False, effort), None)
                if point or (effort and self._inhabited(region)):
                    values = self._values(region, point) if point else {}
                    self.undefined.append(Settled(Status.UNDEFINED, str(region)[:300], values, k))
            return None
        for g in (f, -f) if SIGNS[sign] == NULL else (f,):
            for point in islice(suspects(prover, region, g, sign == "<", effort), 12):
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


def _plainly_true(small: Term | Special, line: Line, large: Term | Special) -> bool:
    """A real number is less than infinity."""
    below = small is Special.MINUS_INFINITY and isinstance(large, Term)
    return line.sign != "==" and (below or (large is Special.INFINITY and isinstance(small, Term)))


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
