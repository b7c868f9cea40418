"""The rules that look at one point at a time: logic, factors, enclosures and z3."""

from collections.abc import Iterable, Iterator

from flint import ctx

from regretcheck.verification.prover.algebra import smt
from regretcheck.verification.prover.algebra.intervals import OnBox
from regretcheck.verification.prover.algebra.regions import (
    ANY,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Fact,
    Region,
    scaled,
)
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import require

from .goals import Goal, Signs, Variable, Way, defined, empty, nonzero_poles

FEWEST_BITS, MOST_BITS = 2, 32768


def is_plain(goal: Goal) -> bool:
    return goal.region.void or goal.region.signs(goal.f) <= goal.signs


def plain(goal: Goal) -> Iterable[Goal]:
    require(is_plain(goal), "the sign is not plain from the factors")
    return ()


def enclosed(goal: Goal, bits: int) -> Iterable[Goal]:
    require(FEWEST_BITS <= bits <= MOST_BITS, "the precision is out of range")
    with ctx.workprec(bits):
        require(OnBox(goal.algebra, {})(goal.f).signs <= goal.signs, "the enclosure does not show the sign")
    return ()


def denial(goal: Goal, facts: list[int]) -> list[Fact]:
    """These of the region's facts, and that the goal fails."""
    return [*(goal.region.facts[k] for k in facts), Fact(goal.f, ANY - goal.signs)]


def z3(goal: Goal, facts: list[int], level: int, text: str) -> Iterable[Goal]:
    """The text is in the proof so that another solver can be asked."""
    require(text == smt.query(goal.region, denial(goal, facts), level), "the query is not that of the goal")
    require(smt.is_unsatisfiable(text, goal.algebra.work), "z3 does not confirm the query")
    return ()


def vacuous(goal: Goal) -> Iterator[Goal]:
    yield empty(goal.region)


def denied(goal: Goal) -> Iterator[Goal]:
    yield empty(goal.region.given(goal.f, ANY - goal.signs))


def contradiction(goal: Goal, k: int) -> Iterator[Goal]:
    """The other facts rule out the kth."""
    facts = goal.region.facts
    yield Goal(Region(goal.algebra, facts[:k] + facts[k + 1 :]), facts[k].term, ANY - facts[k].signs)


def cases(goal: Goal, p: Term, first: Signs, second: Signs) -> Iterator[Goal]:
    require(first | second == ANY, "the cases leave out a sign")
    yield from defined(goal, p)
    yield Goal(goal.region.given(p, first), goal.f, goal.signs)
    yield Goal(goal.region.given(p, second), goal.f, goal.signs)


def cut(goal: Goal, p: Term, signs: Signs, dropped: list[int]) -> Iterator[Goal]:
    """A lemma, and the goal from that and the facts that are not dropped."""
    kept = tuple(fact for k, fact in enumerate(goal.region.facts) if k not in dropped)
    yield from defined(goal, p)
    yield Goal(goal.region, p, signs)
    yield Goal(Region(goal.algebra, kept).given(p, signs), goal.f, goal.signs)


def meet(goal: Goal, bounds: list[Signs]) -> Iterator[Goal]:
    require(ANY.intersection(*bounds) <= goal.signs, "the premises allow another sign")
    for signs in bounds:
        yield Goal(goal.region, goal.f, signs)


def mirrored(goal: Goal) -> Iterator[Goal]:
    yield Goal(goal.region, -goal.f, scaled(goal.signs, -1))


def nonzero(goal: Goal) -> Iterator[Goal]:
    require(goal.signs == NONZERO and goal.f != 0, "the rule proves only that a product is not 0")
    for p, k in goal.f.factors[1]:
        if k > 0:
            yield Goal(goal.region, p, NONZERO)


def signed(goal: Goal, p: Term, way: Way) -> Iterator[Goal]:
    """That p has this sign or is 0. The way 0 claims nothing, and leaves both signs to be dealt with."""
    if way:
        yield Goal(goal.region, p * way, NONNEGATIVE)


def sides(region: Region, p: Term, way: Way, narrow: bool) -> list[tuple[Way, Region]]:
    """Given `signed`: regions that cover the points where p is not 0, each with p's sign at those points."""
    if way:
        return [(way, region.given(p * way, POSITIVE) if narrow else region)]
    return [(sign, region.given(p * sign, POSITIVE)) for sign in (1, -1)]


def factor(goal: Goal, p: Term, way: Way, narrow: bool) -> Iterator[Goal]:
    region, k = goal.region, dict(goal.f.factors[1]).get(p, 0)
    require(k, "that is no factor")
    rest = goal.f / p**k
    if goal.is_strict() and k > 0:
        yield Goal(region, p, NONZERO)
    if k % 2 == 0:
        yield Goal(region.given(p, NONZERO) if k < 0 else region, rest, goal.signs)
        return
    yield from signed(goal, p, way)
    for sign, part in sides(region, p, way, narrow):
        yield Goal(part, rest * sign, goal.signs)


def divided(goal: Goal, p: Term, way: Way, narrow: bool, undivided: list[Way], vanishes: bool) -> Iterator[Goal]:
    """f has the sign of f/|p|. It is left as it is where p is 0, and where p's sign is among `undivided`."""
    yield from defined(goal, p)
    yield from signed(goal, p, way)
    for sign, part in sides(goal.region, p, way, narrow):
        yield Goal(part, goal.f if sign in undivided else goal.f / p * sign, goal.signs)
    yield Goal(goal.region.given(p, NULL), goal.f, goal.signs) if vanishes else Goal(goal.region, p, NONZERO)


def absolute(goal: Goal, i: int, way: Way) -> Iterator[Goal]:
    """The atom i is |p|, which is p or -p."""
    _, p, q = goal.algebra.atoms[i]
    require(q == 1 and i in goal.f.all_atoms, "that is no absolute value in the term")
    assert p is not None
    yield from signed(goal, p, way)
    for inside in [p * way] if way else [p, -p]:
        yield Goal(goal.region.given(inside, NONNEGATIVE), goal.algebra.substituted(goal.f, i, inside), goal.signs)


def square(goal: Goal, x: Variable) -> Iterator[Goal]:
    """f is a x^2 + b x + c, and 4 a f is a square plus 4 a c - b^2."""
    goal.is_strict()
    parts = goal.f.coefficients(x)
    require(goal.f.den.is_one() and max(parts, default=0) == 2, "the term is not quadratic")
    c, b, a = (parts.get(k, goal.algebra.zero) for k in range(3))
    yield Goal(goal.region, a, POSITIVE)
    yield Goal(goal.region, a * c * 4 - b * b, goal.signs)


def parts(goal: Goal, rest: Term) -> Iterator[Goal]:
    goal.is_strict()
    yield from defined(goal, rest)
    yield Goal(goal.region, goal.f - rest, NONNEGATIVE)
    yield Goal(goal.region, rest, goal.signs)


def logarithms(goal: Goal, a: Term) -> Iterator[Goal]:
    """f is a - b, and a is at least |b|."""
    goal.is_strict()
    yield from defined(goal, a)
    yield Goal(goal.region, a, POSITIVE)
    yield Goal(goal.region, goal.algebra.log(a / (a - goal.f)), goal.signs)


def exponential(goal: Goal) -> Iterator[Goal]:
    yield Goal(goal.region, goal.algebra.exp(goal.f) - 1, goal.signs)


def changed(goal: Goal, x: Variable, u: Variable, value: Term, inverse: Term, signs: Signs) -> Iterator[Goal]:
    """Give the new variable u the value `inverse`, which has these signs. Then x equals `value`."""
    algebra, region = goal.algebra, goal.region
    require(u not in goal.variables and u != x, "the variable is not new")
    require(x not in value.variables, "the value depends on the variable that it replaces")
    yield from defined(goal, inverse)
    yield from nonzero_poles(goal, [algebra.substituted(p, u, inverse) for p in algebra.poles(value)])
    yield Goal(region, algebra.substituted(value, u, inverse) - algebra.terms[x], NULL)
    yield Goal(region, inverse, signs)
    yield Goal(region.given(algebra.terms[u], signs).with_value(x, value), goal.f, goal.signs)
