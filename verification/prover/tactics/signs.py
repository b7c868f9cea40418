"""The search for steps which show that a term has a sign. The kernel's rules give each step's premises."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from flint import ctx

from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import BITS, OnBox
from regretcheck.verification.prover.algebra.regions import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Region,
)
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.kernel import signs as rules
from regretcheck.verification.prover.kernel.goals import Goal, Rule, Way

from .calculus import Calculus
from .forms import Forms
from .gamma import Gamma
from .goals import Level, any_succeeds, is_short, limited
from .hints import Hints
from .hypotheses import Hypotheses
from .solver import Solver
from .steps import Step

PLAIN = Step(rules.plain)
SHARE = 0.5  # of the work left, for a tactic that is tried before the calculus
PRECISIONS = (BITS, 4096, rules.MOST_BITS)


class Prover:
    """A method that answers True has left a step for its goal in `steps`. A depth is that of rules within rules."""

    def __init__(self, algebra: Algebra, level: Level, seed: int = 0) -> None:
        self.algebra, self.level = algebra, level
        self.hints, self.solver = Hints(algebra, seed), Solver(algebra)
        self.calculus, self.hypotheses = Calculus(self), Hypotheses(self)
        self.forms, self.gamma = Forms(self), Gamma(self)
        self.steps: dict[tuple, Step] = {}  # by the goal's key
        self._tried: dict[tuple, int] = {}

    def proves(self, goal: Goal, depth: int) -> bool:
        if goal.key in self.steps:
            return True
        if rules.is_plain(goal):
            return self.record(goal, PLAIN)
        if any(sign not in goal.signs for sign in self.hints.seen(goal.region, goal.f)):
            return False
        key = (goal.region.key, goal.f, goal.signs)  # a failure is one in any order of the facts, but a step is not
        if self._tried.get(key, -1) < depth:
            self._tried[key] = depth
            if any_succeeds(self._attempts(goal, depth)):
                self._tried.pop(key, None)
        return goal.key in self.steps

    def holds(self, region: Region, f: Term, strict: bool, depth: int) -> bool:
        return self.proves(Goal(region, f, POSITIVE if strict else NONNEGATIVE), depth)

    def by(self, rule: Rule, goal: Goal, *arguments: Any, depth: int) -> bool:
        """Whether the rule's premises are proved, now or earlier."""
        below = []
        for premise in rule(goal, *arguments):
            if not self.proves(premise, depth):
                return False
            below.append(self.steps[premise.key])
        return self.record(goal, Step(rule, arguments, below))

    def record(self, goal: Goal, step: Step) -> bool:
        self.steps.setdefault(goal.key, step)
        return True

    def way(self, region: Region, p: Term, depth: int) -> Way:
        """A sign that p has wherever it is not 0, or 0 if none is proved."""
        return next((way for way in (1, -1) if self.holds(region, p * way, False, depth)), 0)

    def _attempts(self, goal: Goal, depth: int) -> Iterator[Callable[[], bool]]:
        f, by = goal.f, partial(self.by, depth=depth)
        if f == 0:  # so the region must be empty
            yield partial(self._by_z3, goal)
            last = range(len(goal.region.facts))[::-1][:3] if depth else ()
            yield from (partial(self.by, rules.contradiction, goal, k, depth=depth - 1) for k in last)
            return
        if depth:
            yield from limited(self.algebra.work, self.hypotheses.equations(goal, depth))
        if not self.hints.inhabited(goal.region):
            yield partial(by, rules.vacuous, goal)
        if goal.signs == NULL:
            yield partial(by, rules.meet, goal, [NONNEGATIVE, NONPOSITIVE])
        elif goal.signs == NONZERO:
            if [p for p, k in f.factors[1] if k > 0] != [f]:
                yield partial(by, rules.nonzero, goal)
                return
            yield from (partial(by, rules.meet, goal, [signs]) for signs in (POSITIVE, NEGATIVE))
            yield partial(self.by, rules.denied, goal, depth=0)
            for y in (self.algebra.terms[x] for x in f.variables[:2] if depth):
                yield partial(self.by, rules.cases, goal, y, NONNEGATIVE, NEGATIVE, depth=depth - 1)
        elif -1 in goal.signs:
            yield partial(by, rules.mirrored, goal)
        else:
            yield from self._inequality(goal, depth)

    def _inequality(self, goal: Goal, depth: int) -> Iterator[Callable[[], bool]]:
        region, f = goal.region, goal.f
        if not f.variables:
            yield partial(self._constant, goal)
        for i, p, q in self.algebra.functions(f, "root", deep=True):
            if q == 1:
                yield partial(self._by_cases, goal, depth, i, p)
                return
        if not f.variables:
            yield partial(self._by_z3, goal)
            yield from self.gamma.attempts(goal, depth) if depth else ()
            return
        factors = f.factors[1]
        if len(factors) > 1 or abs(factors[0][1]) > 1 or factors[0][1] < 0:
            yield partial(self._by_factor, goal, depth, *min(factors, key=lambda pair: self._difficulty(region, *pair)))
            if self.algebra.functions(f):
                return
        if len(f.variables) > 3 and f.den.is_one():
            bound = {*region.variables, *(x for _, r, _ in self.algebra.functions(f) for x in r.variables)}
            free = [x for x in f.variables if x not in bound and f.num.degrees()[x] == 2]
            yield from (partial(self.by, rules.square, goal, x, depth=depth) for x in free[::-1][:2])
        yield partial(self._by_z3, goal)
        if depth and not any(sign < 0 for sign in self.hints.seen(region, f)):  # z3's model is a sample by now
            for tactic in (self.gamma.attempts, self.hypotheses.first, self.forms.attempts):
                yield from limited(self.algebra.work, tactic(goal, depth), SHARE)
            yield from self.calculus.attempts(goal, depth, "tight")
            if len(f.variables) <= 3:
                yield partial(self.calculus.by_boxes, goal, depth)
            yield from self.calculus.attempts(goal, depth, "slack")
            yield from limited(self.algebra.work, self.hypotheses.contrapositives(goal, depth))

    def _constant(self, goal: Goal) -> bool:
        for bits in PRECISIONS:
            with ctx.workprec(bits):
                sign = OnBox(self.algebra, {})(goal.f).sign
            if sign:
                return sign > 0 and self.record(goal, Step(rules.enclosed, [bits]))
        return False

    def _by_cases(self, goal: Goal, depth: int, i: int, p: Term) -> bool:
        """The atom i is |p|."""
        return self.by(rules.absolute, goal, i, self.way(goal.region, p, 0), depth=depth)

    def _difficulty(self, region: Region, p: Term, k: int) -> tuple[bool, int, int]:
        plain = k % 2 == 0 or region.signs(p) != ANY
        return not plain, len(self.algebra.functions(p)), p.size

    def _by_factor(self, goal: Goal, depth: int, p: Term, k: int) -> bool:
        if goal.is_strict() and k > 0 and not self.proves(Goal(goal.region, p, NONZERO), depth):
            return False
        self.hints.cleared(goal.f, goal.f / p**k, p ** max(-k, 0))
        way = self.way(goal.region, p, depth) if k % 2 else 0
        return self.by(rules.factor, goal, p, way, is_short(p), depth=depth)

    def _relevant(self, goal: Goal) -> list[list[int]]:
        """Choices of facts, since fewer make an easier problem."""
        terms = [fact.term for fact in goal.region.facts]
        if goal.f == 0:
            return [list(range(len(terms)))]
        atoms, linked = set(goal.f.all_atoms), set(goal.f.variables)
        for _ in terms:
            linked.update(*(p.variables for p in terms if linked & set(p.variables)))
        own = [k for k, p in enumerate(terms) if atoms.issuperset(p.all_atoms)]
        wider = [k for k, p in enumerate(terms) if linked & set(p.variables)]
        return [own] if wider == own else [own, wider]

    def _by_z3(self, goal: Goal) -> bool:
        region, choices = goal.region, self._relevant(goal)
        for chosen in choices:
            facts, kinds = rules.denial(goal, chosen), ("exp", "log", "atan", "erf")
            count = len({i for term, _ in facts for i, _, _ in self.algebra.functions(term, *kinds, deep=True)})
            for level in (0,) if not count or count > 6 else (0, 1) if not 1 < count < 4 else (0, 1, 2):
                refuted, model = self.solver.check(region, facts, level, self.level.steps // (1 + level))
                if refuted:
                    return self.record(goal, Step(rules.z3, [chosen, level, refuted]))
                if model is None:
                    break
                point = self.hints.note(region, model) if chosen is choices[-1] else None
                if point and (goal.f == 0 or point(goal.f) < 0):
                    return False
        return False
