"""The rule of branch and bound: a box around the region is cut up, and each piece is settled."""

from collections import deque
from collections.abc import Iterator

from flint import arb, fmpq

from regretcheck.verification.prover.algebra.enclosures import Zero, holds_on
from regretcheck.verification.prover.algebra.intervals import LINE, Box, Interval, OnBox
from regretcheck.verification.prover.algebra.regions import ANY, NONNEGATIVE, Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import require

from .goals import Goal, Signs, Variable, Way

MAX_ORDER = 24  # of a zero


def whole(region: Region, variables: list[Variable]) -> dict[int, Interval]:
    return dict.fromkeys(variables, LINE) | dict(region.enclosure.box)


def halves(box: Box, x: Variable, middle: arb) -> list[dict[int, Interval]]:
    require(box[x].lo < middle < box[x].hi, "the cut misses the box")
    return [{**box, x: half} for half in (Interval(box[x].lo, middle), Interval(middle, box[x].hi))]


def within(goal: Goal, box: Box, x: Variable, ways: list[Way]) -> Goal:
    """The goal with x above the box's lower end, if 1 is among the ways, and below its upper end, if -1 is."""
    region = goal.region
    for way in ways:
        mantissa, exponent = (box[x].lo if way > 0 else box[x].hi).man_exp()
        region = region.given((goal.algebra.terms[x] - mantissa * fmpq(2) ** int(exponent)) * way, NONNEGATIVE)
    return Goal(region, goal.f, goal.signs)


def exact_zero(goal: Goal, a: Term, order: int, sides: Signs) -> Zero:
    f, on = goal.f, OnBox(goal.algebra, {})
    require(len(f.variables) == 1 and order <= MAX_ORDER, "no such zero can be used")
    require(not a.variables and on.smooth(a), "the zero is not at a number")
    x = f.variables[0]
    for _ in range(order):
        require(goal.algebra.substituted(f, x, a) == 0, "a derivative is not exactly 0")
        f = goal.algebra.derivative(f, x)
    return Zero(on(a), order, sides)


def boxes(
    goal: Goal,
    zeros: list[tuple[Term, int, Signs]],
    cuts: list[tuple[Variable, arb] | None],
    left: list[tuple[int, Variable, list[Way]]],
) -> Iterator[Goal]:
    """`cuts` has an entry for each box, breadth first. One that is not cut is enclosed, or else `left` as a premise."""
    region, f, strict = goal.region, goal.f, goal.is_strict()
    known = [exact_zero(goal, *zero) for zero in zeros]
    for a, _, sides in zeros:
        for sign in sorted(ANY - sides):
            yield Goal(region, goal.algebra.terms[f.variables[0]] - a, ANY - {sign})
    pending, premises = deque([whole(region, f.variables)]), {n: (x, ways) for n, x, ways in left}
    for n, cut in enumerate(cuts):
        box = pending.popleft()
        if cut is not None:
            pending += halves(box, *cut)
        elif n in premises:
            yield within(goal, box, *premises[n])
        else:
            require(holds_on(box, region, f, strict, known), "the enclosures do not settle a box")
    require(not pending, "a box is left out")
