"""The rules that move one variable along a segment, with the others held fixed."""

from collections.abc import Iterator

from regretcheck.verification.prover.algebra.regions import NONNEGATIVE, NONZERO, NULL, POSITIVE, Fact, Region, linear
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import require

from .goals import Goal, Signs, Variable, Way, defined


def _end(goal: Goal, x: Variable, a: Term) -> Iterator[Goal]:
    require(x not in a.variables, "the end of the segment moves with the variable")
    yield from defined(goal, a)


def _regular(f: Term, x: Variable, inner: Region, outer: Region, ends: list[Term]) -> Iterator[Goal]:
    """That f is defined with x at each end for the points of `outer`, and smooth in x on `inner`."""
    algebra, poles = outer.algebra, outer.algebra.poles(f)
    for a in ends:
        for p in poles:
            yield Goal(outer, algebra.substituted(p, x, a), NONZERO)
    for p in (*poles, *algebra.corners(f, x)):
        yield Goal(inner, p, NONZERO)


def lasting(side: Region, x: Variable, a: Term, way: Way, fact: Fact) -> tuple[Goal, Signs]:
    """A goal, and the signs that it gives the fact's term strictly between a and x. On `side`, x is past a."""
    algebra, (p, signs) = side.algebra, fact
    require(not any(x in r.variables for _, r, _ in algebra.functions(p)), "the fact may be undefined on the way")
    if (line := linear(p, x)) and signs in (POSITIVE, NONNEGATIVE):
        return Goal(side, algebra.substituted(p, x, a), NONNEGATIVE), signs if 0 in side.signs(line[0]) else POSITIVE
    y = algebra.variable("a point between")
    require(y.atoms[0] not in {x, *a.variables, *side.variables}, "the variable is not new")
    between = side.given((y - a) * way, POSITIVE).given((algebra.terms[x] - y) * way, POSITIVE)
    return Goal(between, algebra.substituted(p, x, y), signs), signs


def monotone(
    goal: Goal, x: Variable, a: Term, steep: bool, above: list[int] | None, below: list[int] | None
) -> Iterator[Goal]:
    """f has its sign at x = a, and rises on the way from there. If `steep`, it may start at 0 and rises strictly.

    For each side of a, the step lists the facts that hold all the way, or None if the region has no point there.
    """
    goal.is_strict()
    algebra, region, f = goal.algebra, goal.region, goal.f
    offset = algebra.terms[x] - a
    yield from _end(goal, x, a)
    yield Goal(region, algebra.substituted(f, x, a), NONNEGATIVE if steep else goal.signs)
    if steep:
        yield Goal(region.given(offset, NULL), f, goal.signs)
    for way, kept in ((1, above), (-1, below)):
        if kept is None:
            yield Goal(region, offset * -way, NONNEGATIVE)
            continue
        side = region.given(offset * way, POSITIVE)
        path = side.without(x).given(offset * way, POSITIVE)
        for k in kept:
            premise, signs = lasting(side, x, a, way, side.facts[k])
            yield premise
            path = path.given(side.facts[k].term, signs)
        yield from _regular(f, x, path, side, [a])
        yield Goal(path, algebra.derivative(f, x) * way, POSITIVE if steep else NONNEGATIVE)


def limit(goal: Goal, x: Variable, way: Way, a: Term | None, closed: bool, slack: Term) -> Iterator[Goal]:
    """f falls as x goes on from a, or along the whole line, towards infinity on this side. There, f >= -slack/|x|."""
    goal.is_strict()
    require(way, "infinity has no side")
    algebra, f, at, ray = goal.algebra, goal.f, goal.algebra.terms[x], goal.region.without(x)
    yield from _end(goal, x, slack)
    if a is not None:
        offset, signs = (at - a) * way, NONNEGATIVE if closed else POSITIVE
        yield from _end(goal, x, a)
        yield Goal(goal.region, offset, signs)
        ray = ray.given(offset, signs)
    yield from _regular(f, x, ray, ray, [])
    yield Goal(ray, algebra.derivative(f, x) * -way, goal.signs)
    yield Goal(ray.given(at * way - 1, NONNEGATIVE), f * at * way + slack, NONNEGATIVE)


def concave(goal: Goal, x: Variable, lo: Term, hi: Term) -> Iterator[Goal]:
    """x lies between two ends, at which f has its sign, and between them f is concave."""
    goal.is_strict()
    algebra, region, f, at = goal.algebra, goal.region, goal.f, goal.algebra.terms[x]
    for a, gap in ((lo, at - lo), (hi, hi - at)):
        yield from _end(goal, x, a)
        yield Goal(region, gap, NONNEGATIVE)
    inner = region.without(x).given(at - lo, POSITIVE).given(hi - at, POSITIVE)
    yield from _regular(f, x, inner, region, [lo, hi])
    for a in (lo, hi):
        yield Goal(region, algebra.substituted(f, x, a), goal.signs)
    yield Goal(inner, -algebra.derivative(algebra.derivative(f, x), x), NONNEGATIVE)
