"""The prover without its warnings: no sample shows a statement to be false, and no counterexample is looked for."""

import ast
from contextlib import contextmanager
from unittest.mock import patch

from flint import ctx

from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import Interval, taylor
from regretcheck.verification.prover.algebra.regions import ANY, Fact, Region
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.cases import Line, Obligation
from regretcheck.verification.prover.tactics import settling
from regretcheck.verification.prover.tactics.goals import Goal, Level, any_succeeds
from regretcheck.verification.prover.tactics.hints import Hints
from regretcheck.verification.prover.tactics.signs import Prover

from .readings import ALLOWED, Graph, Terms, links

SECONDS = 0.4  # of counted work, which most rows are far from using
LEVEL = Level(SECONDS, 0, 40, 20_000)


def nothing(*_):
    return iter(())


@contextmanager
def no_hunt():
    with (
        patch.multiple(settling, suspects=nothing, plain_points=nothing, LEVELS=(LEVEL,)),
        patch.object(Hints, "seen", nothing),
    ):
        yield


class NoHints(Hints):
    def stream(self, region):
        return iter(())

    def note(self, region, values):
        return None

    def promise(self, *_):
        return "tight"


class Blind:
    """Each public method is one way to try the statement. `anchors=[...]` and `edges=[...]` dictate those hints."""

    def __init__(self, statement, hypotheses):
        self.statement, self.hypotheses = links(statement), [link for text in hypotheses for link in links(text)]

    def accepts(self, rule):
        call = ast.parse(rule if "(" in rule else f"{rule}()", mode="eval").body
        if call.func.id == "run":
            return self.run()
        try:
            with ctx.workprec(settling.BITS):
                self._set_up()
                for option in call.keywords:
                    hints = [self.terms.read(x) for x in option.value.elts]
                    setattr(self.prover.hints, option.arg, lambda *_, hints=hints: hints)
                return getattr(self, call.func.id)(*map(self.terms.read, call.args))
        except GiveUp, Exhausted:
            return False

    def _set_up(self):
        self.algebra = Algebra(Budget(SECONDS))
        self.terms, self.prover = Terms(self.algebra), Prover(self.algebra, LEVEL)
        self.calculus = self.prover.calculus
        self.prover.hints = self.calculus.hints = NoHints(self.algebra, 0)
        for name in "xyz":  # an equation is solved for the last of them
            self.algebra.variable(name)
        self.region = Region(self.algebra)
        for link in self.hypotheses:
            self.region = self.region.given(*self._fact(link))
        f, self.signs = self._fact(*self.statement)
        self.f = self.region.restricted(f)

    def _fact(self, link):
        left, sign, right = link
        return self.terms.read(left) - self.terms.read(right), frozenset(ALLOWED[sign])

    def _goal(self, depth=1):
        assert 0 in self.signs or len(self.signs) == 1
        return Goal(self.region, -self.f if -1 in self.signs else self.f, 0 not in self.signs, depth)

    # The whole prover, on a graph

    def run(self):
        graph = Graph()

        def line(link, excludes):
            left, sign, right = link
            small, large = (right, left) if ">" in sign else (left, right)
            return Line(graph.read(small), sign.replace(">", "<"), graph.read(large), excludes)

        hypotheses = [line(link, True) for link in self.hypotheses]
        goals = [line(link, False) for link in self.statement]
        obligation = Obligation({node: name.rstrip("_") for name, node in graph.inputs.items()}, hypotheses, goals)
        with no_hunt():
            return settling.settle(obligation, Budget(SECONDS), lambda _: False).status in ("holds", "infeasible")

    # Signs

    def plain(self):
        return self.region.void or self.region.signs(self.f) <= self.signs

    def enclosure(self):
        return self.region.enclosure(self.f).signs <= self.signs

    def series(self):
        (x,) = self.f.variables
        found = taylor(self.f, self.region.enclosure.atom(x).ball(), 2)
        return found is not None and Interval.of(found[0]).signs <= self.signs

    def z3(self):
        facts = [*self.region.facts, Fact(self.f, ANY - self.signs)]
        return self.prover.solver.check(self.region, facts, 2, LEVEL.steps)[0]

    def has(self, depth=None):
        return self.prover.has(self.region, self.f, self.signs, int(depth.exact.p) if depth else 0)

    def empty(self):
        """With samples, which show that it is not."""
        self.prover.hints = Hints(self.algebra, 0)
        return self.prover.empty(self.region, 0)

    def twice(self):
        """The second answer comes from memory."""
        return self.has() or self.has()

    def factor(self, p, k):
        return self.prover._by_factor(self._goal(0), p, int(k.exact.p))

    def square(self, x):
        return self.prover._by_square(self._goal(0), x.atoms[0])

    # Calculus

    def monotone(self, x, a):
        return self.calculus._monotone(self._goal(0), x.atoms[0], a)

    def divided(self, x, divisor):
        return self.calculus._divided(self._goal(), x.atoms[0], divisor, "tight")

    def concave(self, x, divisor=None):
        return self.calculus._concave_over(self._goal(), x.atoms[0], divisor or self.algebra.one)

    def separated(self, x):
        return self.calculus._separated(self._goal(), x.atoms[0])

    def logarithms(self):
        ideas = self.calculus._ideas(self._goal(), "tight")
        return any_succeeds(idea for idea in ideas if idea.func == self.calculus._by_logarithms)

    def fewer_variables(self):
        return any_succeeds(self.calculus._fewer_variables(self._goal()))

    def unsquared(self):
        return any_succeeds(self.calculus._unsquared(self._goal()))

    def stretched(self):
        return any_succeeds(self.calculus._stretched(self._goal()))

    def boxes(self):
        return self.calculus.by_boxes(self._goal())

    def boxes_alone(self):
        self.calculus.attempts = nothing
        return self.boxes()
