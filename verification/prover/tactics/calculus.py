"""The rules of proof that use derivatives, changes of variable and enclosures."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Protocol

from flint import arb, fmpq

from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import Box, Interval, OnBox
from regretcheck.verification.prover.algebra.regions import ANY, NONNEGATIVE, NONZERO, NULL, POSITIVE, Region, linear
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp

from .boxes import Cover, Zero, cut
from .goals import Goal, Level, any_succeeds
from .hints import Hints, nearby

MAX_ORDER = 24  # of a zero
_KINDS = {"tight", "slack"}  # f is 0 at the point that an argument starts from, or it is not


def _in_scope(hint: Term, goal: Goal) -> bool:
    """A hint may come from another case. A variable of it that is solved here would be taken for independent."""
    return set(hint.variables) <= {*goal.f.variables, *goal.region.variables}


class Rules(Protocol):
    """The prover, to which these rules hand their premises."""

    algebra: Algebra
    hints: Hints
    level: Level

    def has(self, region: Region, f: Term, signs: frozenset[int], depth: int) -> bool: ...

    def holds(self, region: Region, f: Term, strict: bool, depth: int) -> bool: ...

    def on_each(self, parts: list[Region], f: Term, signs: frozenset[int], depth: int) -> bool: ...

    def sides(self, region: Region, p: Term, depth: int) -> list[tuple[int, Region]]: ...


class Calculus:
    def __init__(self, prover: Rules) -> None:
        self.prover, self.algebra, self.hints, self.level = prover, prover.algebra, prover.hints, prover.level

    def attempts(self, goal: Goal, kind: str) -> Iterator[Callable[[], bool]]:
        """No one attempt may use up the work, since most lead nowhere."""

        def limited(attempt: Callable[[], bool]) -> bool:
            with self.algebra.work.portion(0.7):
                return attempt()
            return False

        return (partial(limited, attempt) for attempt in self._ideas(goal, kind))

    def _ideas(self, goal: Goal, kind: str) -> Iterator[Callable[[], bool]]:
        region, f, _, _ = goal
        several = len(f.variables) > 1
        if kind == "tight":
            yield from (partial(self._separated, goal, x) for x in f.variables if several)
            yield from self._fewer_variables(goal)
            yield from self._unsquared(goal)
            for i, r, _ in self.algebra.functions(f, "exp"):
                if self.algebra.functions(r, "log") and f.den.is_one() and len(f.coefficients(i)) == 2:
                    yield partial(self._by_logarithms, goal, i)
        directions = self.hints.directions(f)
        for x, divisor in directions if kind == "tight" and several else ():
            yield partial(self._concave_over, goal, x, divisor)
        for x, divisor in directions[:8]:
            way, part = self.prover.sides(region, divisor, 0)[0]
            g = f / divisor * way
            if any(self.hints.promise(part, g, x, a) == kind for a in self.hints.anchors(part, g, x)):
                yield partial(self._divided, goal, x, divisor, kind)
        if kind == "slack":
            yield from self._stretched(goal) if len(f.variables) < 3 else ()

    def _divided(self, goal: Goal, x: int, divisor: Term, kind: str) -> bool:
        region, f, strict, depth = goal
        if not _in_scope(divisor, goal) or not self._defined(region, divisor, depth - 1, given=f):
            return False
        for n, (way, part) in enumerate(self.prover.sides(region, divisor, 0)):
            g = f / divisor * way
            anchors = self.hints.anchors(part, g, x)
            good = (a for a in anchors if self.hints.promise(part, g, x, a) in (_KINDS if n else {kind}))
            attempts = (partial(self._monotone, Goal(part, g, strict, depth - 1), x, a) for a in islice(good, 2))
            if not (any_succeeds(attempts) or (n and self.prover.holds(part, f, strict, depth - 1))):
                return False
        return self.prover.has(region, divisor, NONZERO, 0) or self.prover.holds(
            region.given(divisor, NULL), f, strict, depth - 1
        )

    def _defined(self, region: Region, term: Term, depth: int, given: Term | None = None) -> bool:
        """Whether the term is defined on the region, or at least wherever `given` is."""
        known = self.algebra.poles(given) if given is not None else []
        return all(p in known or self.prover.has(region, p, NONZERO, depth) for p in self.algebra.poles(term))

    def _regular(self, inner: Region, outer: Region, f: Term, x: int, ends: list[Term], depth: int) -> bool:
        """Whether f is smooth in x on `inner`, and defined with x at each end for the points of `outer`."""
        poles = self.algebra.poles(f)
        return (
            all(self._defined(outer, a, depth) for a in ends)
            and all(
                self.prover.has(outer, self.algebra.substituted(p, x, a), NONZERO, depth) for a in ends for p in poles
            )
            and all(self.prover.has(inner, p, NONZERO, depth) for p in (*poles, *self.algebra.corners(f, x)))
        )

    def _monotone(self, goal: Goal, x: int, a: Term) -> bool:
        """f is not negative at x = a, and rises on the way from there to every point of the region."""
        region, f, strict, depth = goal
        algebra = self.algebra
        if x in a.variables or not _in_scope(a, goal) or not self._defined(region, a, depth):
            return False
        start, slope, offset = algebra.substituted(f, x, a), algebra.derivative(f, x), algebra.terms[x] - a
        steep = strict and not self.prover.holds(region, start, True, depth)
        if not self.prover.holds(region, start, False, depth):
            return False
        # At x = a, f equals `start`.
        if steep and not self.prover.holds(region.given(offset, NULL), f, True, depth):
            return False
        for way in (1, -1):
            if not self.prover.holds(region, offset * -way, False, 0):
                side = region.given(offset * way, POSITIVE)
                path = self._path(side, x, a, way)
                if not (
                    self._regular(path, side, f, x, [a], depth) and self.prover.holds(path, slope * way, steep, depth)
                ):
                    return False
        return True

    def _path(self, side: Region, x: int, a: Term, way: int) -> Region:
        """A region that holds the open segment from x = a to each point of `side` past a."""
        algebra = self.algebra
        path = Region(algebra, tuple(fact for fact in side.facts if x not in fact.term.variables), side)
        path = path.given((algebra.terms[x] - a) * way, POSITIVE)
        for p, signs in side.facts:
            if x not in p.atoms or any(x in r.variables for _, r, _ in algebra.functions(p)):
                continue
            if (line := linear(p, x)) and signs in (POSITIVE, NONNEGATIVE):
                if self.prover.holds(side, algebra.substituted(p, x, a), False, 0):
                    path = path.given(p, POSITIVE if 0 not in side.signs(line[0]) else signs)
            elif signs != NULL:
                y = algebra.variable("a point between")
                between = side.given((y - a) * way, POSITIVE).given((algebra.terms[x] - y) * way, POSITIVE)
                if self.prover.has(between, algebra.substituted(p, x, y), signs, 0):
                    path = path.given(p, signs)
        return path

    def _concave_over(self, goal: Goal, x: int, divisor: Term) -> bool:
        region, f, strict, depth = goal
        return (
            _in_scope(divisor, goal)
            and region.signs(divisor) == POSITIVE
            and self._defined(region, divisor, 0, given=f)
            and self._concave(Goal(region, f / divisor, strict, depth), x)
        )

    def _concave(self, goal: Goal, x: int) -> bool:
        """f is concave in x between two edges, and not negative on them."""
        region, f, strict, depth = goal
        algebra, at = self.algebra, self.algebra.terms[x]
        edges = [a for a in self.hints.edges(region, x) if x not in a.variables and _in_scope(a, goal)]
        if len(edges) < 2:
            return False
        bend = -algebra.derivative(algebra.derivative(f, x), x)
        if -1 in self.hints.seen(region, bend):
            return False
        ends = [
            next((a for a in edges if self.prover.holds(region, (at - a) * way, False, 0)), None) for way in (1, -1)
        ]
        if ends[0] is None or ends[1] is None:
            return False
        lo, hi = ends[0], ends[1]
        inner = Region(algebra, tuple(fact for fact in region.facts if x not in fact.term.variables), region)
        inner = inner.given(at - lo, POSITIVE).given(hi - at, POSITIVE)
        return (
            self._regular(inner, region, f, x, [lo, hi], depth - 1)
            and all(self.prover.holds(region, algebra.substituted(f, x, a), strict, depth - 1) for a in (lo, hi))
            and self.prover.holds(inner, bend, False, depth - 1)
        )

    def _by_logarithms(self, goal: Goal, i: int) -> bool:
        """f is a difference of two positive parts, one for each power of the atom i."""
        region, f, strict, depth = goal
        parts = [c * self.algebra.terms[i] ** k for k, c in f.coefficients(i).items()]
        return any(
            self.prover.holds(region, a, True, 0)
            and self.prover.holds(region, -b, True, 0)
            and self.prover.holds(region, self.algebra.log(a / b), strict, depth - 1)
            for a, b in (parts, parts[::-1])
        )

    def _separated(self, goal: Goal, x: int) -> bool:
        """f is a function of x, plus one of the other variables."""
        region, f, strict, depth = goal
        if self.algebra.derivative(f, x).variables != [x]:
            return False
        for a in self.hints.anchors(region, f, x):
            rest = self.algebra.substituted(f, x, a)
            if not a.variables and not any(-1 in self.hints.seen(region, g) for g in (rest, f - rest)):
                return (
                    self._defined(region, rest, depth - 1, given=f)
                    and self.prover.holds(region, f - rest, False, depth - 1)
                    and self.prover.holds(region, rest, strict, depth - 1)
                )
        return False

    # Changes of variable. The new one is named after the old, which is solved and so never changed twice.

    def _fewer_variables(self, goal: Goal) -> Iterator[Callable[[], bool]]:
        """Make the argument r = a x + b of a function a variable, if f then has fewer."""
        region, f, strict, depth = goal
        for _, r, _ in self.algebra.functions(f, deep=True):
            for x in r.variables if len(r.variables) > 1 else ():
                line = linear(r.numerator, x)
                if line and x not in r.denominator.variables and self._through(f, r, x):
                    u = self.algebra.variable(f"{self.algebra.atoms[x].kind}'")
                    part = region.given(line[0], NONZERO).with_value(x, (u * r.denominator - line[1]) / line[0])
                    parts = [part, region.given(line[0], NULL)]
                    yield partial(self.prover.on_each, parts, f, POSITIVE if strict else NONNEGATIVE, depth - 1)
                    return

    def _through(self, f: Term, r: Term, x: int) -> bool:
        """A guess: whether some other variable enters f only by way of r."""
        slope = self.algebra.derivative
        return any(
            self.algebra.simplified(slope(f, x) * slope(r, y) - slope(f, y) * slope(r, x)) == 0
            for y in r.variables
            if y != x
        )

    def _unsquared(self, goal: Goal) -> Iterator[Callable[[], bool]]:
        """Where a function's argument has x^2 and f is even in x, put x = sqrt(u) and x = -sqrt(u)."""
        region, f, strict, depth = goal
        algebra = self.algebra
        for x in f.variables:
            inside = [r for _, r, _ in algebra.functions(f) if x in r.variables]
            if inside and all(x in r.atoms and not any(k % 2 for k in r.coefficients(x)) for r in [f, *inside]):
                u = algebra.variable(f"{algebra.atoms[x].kind}^2")
                root, half = algebra.power(u, fmpq(1, 2)), region.given(u, NONNEGATIVE)
                parts = [half.with_value(x, root * way) for way in (1, -1)]
                yield partial(self.prover.on_each, parts, f, POSITIVE if strict else NONNEGATIVE, depth - 1)

    def _stretched(self, goal: Goal) -> Iterator[Callable[[], bool]]:
        """Bring a tail to 0, by x = 1/u, or x = log u or -log u."""
        region, f, strict, depth = goal
        algebra = self.algebra
        for x in f.variables:
            name, side = algebra.atoms[x].kind, region.enclosure.atom(x)
            if side.bounded or name.endswith("~"):
                continue
            u = algebra.variable(f"{name}~")
            if any(x in r.atoms and r.den.is_one() for _, r, _ in algebra.functions(f, "exp", deep=True)):
                part = region.given(u, POSITIVE).with_value(x, algebra.log(u) * (-1 if side.lo.is_finite() else 1))
                yield partial(self.prover.holds, part, f, strict, depth - 1)
            elif 0 not in region.signs(algebra.terms[x]):
                yield partial(self.prover.holds, region.given(u, NONZERO).with_value(x, u**-1), f, strict, depth - 1)

    # Enclosures

    def by_boxes(self, goal: Goal) -> bool:
        region, f, strict, depth = goal
        algebra, x = self.algebra, f.variables[0]
        single, tails = len(f.variables) == 1, iter(range(4 + 2 * self.level.depth))
        zeros = [zero for a in self.hints.anchors(region, f, x) if (zero := self._zero(goal, a))] if single else []

        def by_calculus(box: Box) -> bool:
            """On a tail, or next to a point where f is not smooth."""
            side, part = box[x], region
            if (side.bounded and not side.hi - side.lo < 0.3) or not (side.bounded or side.sign):
                return False
            for end, way in ((side.lo, 1), (side.hi, -1)):
                if end.is_finite() and arb(edge := nearby(end)) == end:
                    part = part.given((algebra.terms[x] - edge) * way, NONNEGATIVE)
            near = Goal(part, f, strict, depth)
            if part.key == region.key or next(tails, None) is None or -1 in self.hints.seen(part, f):
                return False
            return any_succeeds(self.attempts(near, "tight")) or any_succeeds(self.attempts(near, "slack"))

        cover, guessed = Cover(region, f, strict, zeros, by_calculus), set()
        for count, box in enumerate(cover.open_boxes()):
            middle = {y: cut(box[y]) for y in f.variables}
            if self.hints.point(middle)(f) < 0 and self.hints.note(region, {y: nearby(m) for y, m in middle.items()}):
                return False
            if count > self.level.boxes * len(f.variables) or not cover.complete:
                return False
            if single and box[x].bounded and (guess := nearby(box[x].ball(), short=True)) not in guessed:
                guessed.add(guess)
                zeros += filter(None, [self._zero(goal, algebra.number(guess))])
        return cover.complete

    def _zero(self, goal: Goal, a: Term) -> Zero | None:
        region, g, _, _ = goal
        algebra, (x,) = self.algebra, g.variables
        if a.variables or not self.hints.point({x: self.hints.point({})(a)})(g).contains(0):
            return None
        on, order = OnBox(algebra, {}), 0
        try:
            while order < MAX_ORDER and algebra.substituted(g, x, a) == 0:
                g, order = algebra.derivative(g, x), order + 1
        except GiveUp:
            return None
        at: Interval = on(a)
        if not order or not on.smooth(a) or not at.bounded:
            return None
        offset = algebra.terms[x] - a
        return Zero(at, order, frozenset(s for s in ANY if not self.prover.has(region, offset, ANY - {s}, 0)))
