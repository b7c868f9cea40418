"""The tactics that use derivatives, changes of variable and enclosures."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from flint import arb, fmpq

from regretcheck.verification.prover.algebra.enclosures import Zero
from regretcheck.verification.prover.algebra.intervals import Box, OnBox
from regretcheck.verification.prover.algebra.regions import (
    ANY,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Region,
    linear,
)
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel import signs as rules
from regretcheck.verification.prover.kernel.boxes import MAX_ORDER, boxes, within
from regretcheck.verification.prover.kernel.calculus import concave, lasting, limit, monotone
from regretcheck.verification.prover.kernel.goals import Goal, Way, defined

from .boxes import Cover, cut
from .goals import any_succeeds, is_short, limited
from .hints import nearby
from .search import Tactics
from .steps import Step

_KINDS = {"tight", "slack"}  # f is 0 at the point that an argument starts from, or it is not
NARROW = 0.3  # a box that enclosures cannot settle goes to the calculus once it is no wider
FAR = 10**30  # stands for infinity, in a guess at a limit
SLACK = 100  # of the rule for a limit; any number serves that is no less than the scale of x


def _in_scope(hint: Term, goal: Goal) -> bool:
    """A hint may come from another case, with variables that mean nothing here."""
    return set(hint.variables) <= goal.variables


class Calculus(Tactics):
    def attempts(self, goal: Goal, depth: int, kind: str) -> Iterator[Callable[[], bool]]:
        return limited(self.algebra.work, self._ideas(goal, depth, kind))

    def _ideas(self, goal: Goal, depth: int, kind: str) -> Iterator[Callable[[], bool]]:
        region, f = goal.region, goal.f
        several = len(f.variables) > 1
        if self.algebra.functions(f, "lgamma", deep=True):  # which has no derivative here
            return
        if kind == "tight":
            yield from (partial(self._separated, goal, depth, x) for x in f.variables if several)
            yield from self._fewer_variables(goal, depth)
            yield from self._limits(goal, depth)
            yield from self._unsquared(goal, depth)
            for i, r, _ in self.algebra.functions(f, "exp"):
                if self.algebra.functions(r, "log") and f.den.is_one() and len(f.coefficients(i)) == 2:
                    yield partial(self._by_logarithms, goal, depth, i)
        directions = self.hints.directions(f)
        for x, divisor in directions if kind == "tight" and several else ():
            yield partial(self._concave_over, goal, depth, x, divisor)
        for x, divisor in directions[:8]:
            sign, part = rules.sides(region, divisor, self.prover.way(region, divisor, 0), is_short(divisor))[0]
            g = f / divisor * sign
            if any(self.hints.promise(part, g, x, a) == kind for a in self.hints.anchors(part, g, x)):
                yield partial(self._divided, goal, depth, x, divisor, kind)
        if kind == "slack":
            yield from self._stretched(goal, depth) if len(f.variables) < 3 else ()

    def _defined(self, goal: Goal, term: Term, depth: int) -> bool:
        return _in_scope(term, goal) and all(self.prover.proves(premise, depth) for premise in defined(goal, term))

    def _divided(self, goal: Goal, depth: int, x: int, divisor: Term, kind: str) -> bool:
        prover, region, f = self.prover, goal.region, goal.f
        if not self._defined(goal, divisor, depth - 1):
            return False
        way, undivided = prover.way(region, divisor, 0), []
        for n, (sign, part) in enumerate(rules.sides(region, divisor, way, is_short(divisor))):
            g = f / divisor * sign
            anchors, quotient = self.hints.anchors(part, g, x), Goal(part, g, goal.signs)
            good = (a for a in anchors if self.hints.promise(part, g, x, a) in (_KINDS if n else {kind}))
            if not any_succeeds(partial(self._monotone, quotient, depth - 1, x, a) for a in islice(good, 2)):
                if not (n and prover.proves(Goal(part, f, goal.signs), depth - 1)):
                    return False
                undivided.append(sign)
        vanishes = not prover.proves(Goal(region, divisor, NONZERO), 0)
        return prover.by(rules.divided, goal, divisor, way, is_short(divisor), undivided, vanishes, depth=depth - 1)

    def _monotone(self, goal: Goal, depth: int, x: int, a: Term) -> bool:
        prover, region = self.prover, goal.region
        if x in a.variables or not self._defined(goal, a, depth):
            return False
        start = self.algebra.substituted(goal.f, x, a)
        steep = goal.is_strict() and not prover.holds(region, start, True, depth)
        if not prover.proves(Goal(region, start, NONNEGATIVE if steep else goal.signs), depth):
            return False
        above, below = (self._kept(region, x, a, way) for way in (1, -1))
        return prover.by(monotone, goal, x, a, steep, above, below, depth=depth)

    def _kept(self, region: Region, x: int, a: Term, way: Way) -> list[int] | None:
        """The facts that hold on the way from x = a to the points past it, or None if there are no such points."""
        offset = self.algebra.terms[x] - a
        if self.prover.holds(region, offset * -way, False, 0):
            return None
        side, kept = region.given(offset * way, POSITIVE), []
        for k, fact in enumerate(side.facts):
            inside = any(x in r.variables for _, r, _ in self.algebra.functions(fact.term))
            if x in fact.term.atoms and not inside and fact.signs != NULL:
                kept += [k] if self.prover.proves(lasting(side, x, a, way, fact)[0], 0) else []
        return kept

    def _limits(self, goal: Goal, depth: int) -> Iterator[Callable[[], bool]]:
        """Where erf or atan levels off, and f over its coefficient falls to 0."""
        algebra, region, f = self.algebra, goal.region, goal.f
        for i, r, _ in algebra.functions(f, "erf", "atan"):
            divisor = f.partial(i)
            for x in r.variables if i not in divisor.atoms else ():
                side = region.enclosure.atom(x)
                for way in (way for way, end in ((1, side.hi), (-1, side.lo)) if not end.is_finite()):
                    if sign := self.prover.way(region, divisor, 0):
                        yield partial(self._to_infinity, goal, depth - 1, x, way, divisor, sign)

    def _to_infinity(self, goal: Goal, depth: int, x: int, way: Way, divisor: Term, sign: Way) -> bool:
        prover, at = self.prover, self.algebra.terms[x]
        ((_, region),) = rules.sides(goal.region, divisor, sign, is_short(divisor))
        g = goal.f / divisor * sign
        far = self.hints.point(dict.fromkeys(g.variables, fmpq(1)) | {x: fmpq(FAR * way)})(g)
        if not abs(far) * FAR < SLACK or not self.plausible(region, self.algebra.derivative(g, x) * -way):
            return False
        edges = [a for a in self.hints.edges(region, x) if prover.holds(region, (at - a) * way, False, 0)]
        ends: list[tuple[Term | None, bool]] = [
            (a, not prover.holds(region, (at - a) * way, True, 0)) for a in edges[::-1]
        ]
        quotient, slack = Goal(region, g, goal.signs), self.algebra.number(SLACK)
        if not any(prover.by(limit, quotient, x, way, *end, slack, depth=depth) for end in ends or [(None, False)]):
            return False
        vanishes = not prover.proves(Goal(goal.region, divisor, NONZERO), 0)
        return prover.by(rules.divided, goal, divisor, sign, is_short(divisor), [], vanishes, depth=depth)

    def _concave_over(self, goal: Goal, depth: int, x: int, divisor: Term) -> bool:
        return (
            goal.region.signs(divisor) == POSITIVE
            and self._defined(goal, divisor, 0)
            and self._concave(Goal(goal.region, goal.f / divisor, goal.signs), depth, x)
            and self.prover.by(rules.divided, goal, divisor, 1, False, [], False, depth=0)
        )

    def _concave(self, goal: Goal, depth: int, x: int) -> bool:
        algebra, region, at = self.algebra, goal.region, self.algebra.terms[x]
        edges = [a for a in self.hints.edges(region, x) if x not in a.variables and _in_scope(a, goal)]
        if len(edges) < 2 or 1 in self.hints.seen(region, algebra.derivative(algebra.derivative(goal.f, x), x)):
            return False
        lo, hi = (
            next((a for a in edges if self.prover.holds(region, (at - a) * way, False, 0)), None) for way in (1, -1)
        )
        return lo is not None and hi is not None and self.prover.by(concave, goal, x, lo, hi, depth=depth - 1)

    def _by_logarithms(self, goal: Goal, depth: int, i: int) -> bool:
        """f is a difference of two positive parts, one for each power of the atom i."""
        parts = [c * self.algebra.terms[i] ** k for k, c in goal.f.coefficients(i).items()]
        return any(
            self.prover.holds(goal.region, a, True, 0)
            and self.prover.holds(goal.region, -b, True, 0)
            and self.prover.by(rules.logarithms, goal, a, depth=depth - 1)
            for a, b in (parts, parts[::-1])
        )

    def _separated(self, goal: Goal, depth: int, x: int) -> bool:
        """f is a function of x, plus one of the other variables."""
        region, f = goal.region, goal.f
        if self.algebra.derivative(f, x).variables != [x]:
            return False
        for a in self.hints.anchors(region, f, x):
            rest = self.algebra.substituted(f, x, a)
            if not a.variables and not any(-1 in self.hints.seen(region, g) for g in (rest, f - rest)):
                return self.prover.by(rules.parts, goal, rest, depth=depth - 1)
        return False

    # Changes of variable. The new one is named after the old, which is solved and so never changed twice.

    def _changed(
        self, goal: Goal, depth: int, x: int, u: Term, value: Term, inverse: Term, signs: frozenset[int]
    ) -> bool:
        return self.prover.by(rules.changed, goal, x, u.atoms[0], value, inverse, signs, depth=depth - 1)

    def _fewer_variables(self, goal: Goal, depth: int) -> Iterator[Callable[[], bool]]:
        """Make the argument r = a x + b of a function a variable, if f then has fewer."""
        for _, r, _ in self.algebra.functions(goal.f, deep=True):
            for x in r.variables if len(r.variables) > 1 else ():
                line = linear(r.numerator, x)
                if line and x not in r.denominator.variables and self._through(goal.f, r, x):
                    yield partial(self._by_argument, goal, depth, x, r, *line)
                    return

    def _by_argument(self, goal: Goal, depth: int, x: int, r: Term, a: Term, b: Term) -> bool:
        u = self.algebra.variable(f"{self.algebra.atoms[x].kind}'")
        sloping = Goal(goal.region.given(a, NONZERO), goal.f, goal.signs)
        return self._changed(sloping, depth, x, u, (u * r.denominator - b) / a, r, ANY) and self.prover.by(
            rules.cases, goal, a, NONZERO, NULL, depth=depth - 1
        )

    def _through(self, f: Term, r: Term, x: int) -> bool:
        """A guess: whether some other variable enters f only by way of r."""
        slope = self.algebra.derivative
        return any(
            self.algebra.simplified(slope(f, x) * slope(r, y) - slope(f, y) * slope(r, x)) == 0
            for y in r.variables
            if y != x
        )

    def _unsquared(self, goal: Goal, depth: int) -> Iterator[Callable[[], bool]]:
        """Where a function's argument has x^2 and f is even in x, put x = sqrt(u) and x = -sqrt(u)."""
        f = goal.f
        for x in f.variables:
            inside = [r for _, r, _ in self.algebra.functions(f) if x in r.variables]
            if inside and all(x in r.atoms and not any(k % 2 for k in r.coefficients(x)) for r in [f, *inside]):
                yield partial(self._by_roots, goal, depth, x)

    def _by_roots(self, goal: Goal, depth: int, x: int) -> bool:
        at, u = self.algebra.terms[x], self.algebra.variable(f"{self.algebra.atoms[x].kind}^2")
        root = self.algebra.power(u, fmpq(1, 2))
        for way, signs in ((1, NONNEGATIVE), (-1, NONPOSITIVE)):
            half = Goal(goal.region.given(at, signs), goal.f, goal.signs)
            if not self._changed(half, depth, x, u, root * way, at**2, NONNEGATIVE):
                return False
        return self.prover.by(rules.cases, goal, at, NONNEGATIVE, NONPOSITIVE, depth=0)

    def _stretched(self, goal: Goal, depth: int) -> Iterator[Callable[[], bool]]:
        """Bring a tail to 0, by x = 1/u, or x = log u or -log u."""
        algebra, region, f = self.algebra, goal.region, goal.f
        for x in f.variables:
            at, name, side = algebra.terms[x], algebra.atoms[x].kind, region.enclosure.atom(x)
            if side.bounded or name.endswith("~"):
                continue
            u = algebra.variable(f"{name}~")
            if any(x in r.atoms and r.den.is_one() for _, r, _ in algebra.functions(f, "exp", deep=True)):
                way = -1 if side.lo.is_finite() else 1
                yield partial(self._changed, goal, depth, x, u, algebra.log(u) * way, algebra.exp(at * way), POSITIVE)
            elif 0 not in region.signs(at):
                yield partial(self._changed, goal, depth, x, u, u**-1, at**-1, NONZERO)

    # Enclosures

    def by_boxes(self, goal: Goal, depth: int) -> bool:
        algebra, region, f, x = self.algebra, goal.region, goal.f, goal.f.variables[0]
        single, tails = len(f.variables) == 1, iter(range(4 + 2 * self.level.depth))
        zeros: list[Zero] = []
        stated: list[tuple[Term, int, frozenset[int]]] = []  # the zeros, as the step gives them
        left: list[tuple[int, int, list[Way]]] = []
        for_zeros: list[Goal] = []
        for_boxes: list[Goal] = []

        def try_zero(a: Term) -> None:
            if order := self._order(f, a):
                offsets = {sign: Goal(region, algebra.terms[x] - a, ANY - {sign}) for sign in sorted(ANY)}
                absent = [sign for sign, premise in offsets.items() if self.prover.proves(premise, 0)]
                zeros.append(Zero(OnBox(algebra, {})(a), order, ANY.difference(absent)))
                stated.append((a, order, zeros[-1].sides))
                for_zeros.extend(offsets[sign] for sign in absent)

        def by_calculus(box: Box) -> bool:
            """On a tail, or next to a point where f is not smooth."""
            side = box[x]
            if not (side.hi - side.lo < NARROW and not OnBox(algebra, box).smooth(f) if side.bounded else side.sign):
                return False
            ways = [way for end, way in ((side.lo, 1), (side.hi, -1)) if end.is_finite() and arb(nearby(end)) == end]
            near = within(goal, box, x, ways)
            if near.region.key == region.key or next(tails, None) is None or -1 in self.hints.seen(near.region, f):
                return False
            if not any(any_succeeds(self.attempts(near, depth, kind)) for kind in ("tight", "slack")):
                return False
            left.append((len(cover.cuts), x, ways))
            for_boxes.append(near)
            return True

        for a in self.hints.anchors(region, f, x) if single and not algebra.functions(f, "lgamma", deep=True) else ():
            try_zero(a)
        cover, guessed = Cover(region, f, goal.is_strict(), zeros, lambda box: single and by_calculus(box)), set()
        for count, box in enumerate(cover.open_boxes()):
            middle = {y: cut(box[y]) for y in f.variables}
            if self.hints.point(middle)(f) < 0 and self.hints.note(region, {y: nearby(m) for y, m in middle.items()}):
                return False
            if count > self.level.boxes * len(f.variables) or not cover.complete:
                return False
            if single and box[x].bounded and (guess := nearby(box[x].ball(), short=True)) not in guessed:
                guessed.add(guess)
                try_zero(algebra.number(guess))
        # Not by way of the rule, which would enclose every box again.
        below = [self.prover.steps[premise.key] for premise in for_zeros + for_boxes]
        return cover.complete and self.prover.record(goal, Step(boxes, [stated, cover.cuts, left], below))

    def _order(self, g: Term, a: Term) -> int:
        """Of the exact zero that a term in one variable has at a, or 0 if there is none to use."""
        algebra, (x,) = self.algebra, g.variables
        if a.variables or not self.hints.point({x: self.hints.point({})(a)})(g).contains(0):
            return 0
        on, order = OnBox(algebra, {}), 0
        try:
            while order < MAX_ORDER and algebra.substituted(g, x, a) == 0:
                g, order = algebra.derivative(g, x), order + 1
        except GiveUp:
            return 0
        return order if on.smooth(a) and on(a).bounded else 0
