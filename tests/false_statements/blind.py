"""Offering a statement to the kernel with no warnings: no sample shows it to be false, and nothing is hunted for."""

import ast
from contextlib import contextmanager, suppress
from itertools import islice, product
from typing import Union, get_args, get_origin
from unittest.mock import patch

from flint import arb, ctx

from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.prover.algebra import smt
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import BITS, Interval, taylor
from regretcheck.verification.prover.algebra.regions import Region
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel import boxes, signs
from regretcheck.verification.prover.kernel.cases import Line, Obligation
from regretcheck.verification.prover.kernel.goals import Goal, Signs, Variable, Way
from regretcheck.verification.prover.kernel.scalars import ARGUMENTS, RULES, check_steps
from regretcheck.verification.prover.tactics import settling
from regretcheck.verification.prover.tactics.boxes import Cover
from regretcheck.verification.prover.tactics.goals import Level
from regretcheck.verification.prover.tactics.hints import Hints
from regretcheck.verification.prover.tactics.signs import Prover
from regretcheck.verification.prover.tactics.steps import Listing

from .readings import ALLOWED, Graph, Terms, links

SECONDS = 0.4  # of counted work, which most rows are far from using
LEVEL = Level(SECONDS, 0, 40, 20_000)
# What is tried for an argument that a row leaves out.
CHOICES = {bool: (False, True), Way: (0, 1, -1), list[Way]: ([], [-1]), list[int] | None: (None, [], [0], [1], [0, 1])}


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


def obligation(statement, hypotheses=()):
    graph = Graph()

    def line(link, excludes):
        left, sign, right = link
        small, large = (right, left) if ">" in sign else (left, right)
        return Line(graph.read(small), sign.replace(">", "<"), graph.read(large), excludes)

    assumed = [line(link, True) for text in hypotheses for link in links(text)]
    goals = [line(link, False) for link in links(statement)]
    return Obligation({node: name.rstrip("_") for name, node in graph.inputs.items()}, assumed, goals)


class Blind:
    """A statement is tried by a public method, or else by the kernel's rule of that name.

    The rule's arguments are dictated, and the tactics prove its premises. A set of signs is written as {0, 1}.
    """

    def __init__(self, statement, hypotheses):
        self.statement, self.hypotheses = statement, hypotheses

    def accepts(self, rule):
        call = ast.parse(rule if "(" in rule else f"{rule}()", mode="eval").body
        name = call.func.id
        if name == "run":
            return self.run()
        try:
            with ctx.workprec(BITS):
                self._set_up()
                return getattr(self, name)(*call.args) if hasattr(self, name) else self._dictated(name, call.args)
        except GiveUp, Exhausted:
            return False

    def _set_up(self):
        self.algebra = Algebra(Budget(SECONDS))
        self.terms, self.prover = Terms(self.algebra), Prover(self.algebra, LEVEL)
        self.prover.hints = self.prover.calculus.hints = NoHints(self.algebra, 0)
        for name in "xyz":  # an equation is solved for the last of them
            self.algebra.variable(name)
        region = Region(self.algebra)
        for link in (link for text in self.hypotheses for link in links(text)):
            region = region.given(*self._fact(link))
        self.goal = Goal(region, *self._fact(*links(self.statement)))

    def _fact(self, link):
        left, sign, right = link
        return self.terms.read(left) - self.terms.read(right), frozenset(ALLOWED[sign])

    def _argument(self, kind, node):
        origin, inner = get_origin(kind), get_args(kind)
        if origin is Union:
            return None if ast.unparse(node) == "None" else self._argument(inner[0], node)
        if origin in (list, tuple):
            return origin(map(self._argument, inner * len(node.elts), node.elts, strict=False))
        if kind is Term:
            return self.terms.read(node)
        if kind is arb:
            return arb(self.terms.read(node).exact)
        if kind is Variable or isinstance(node, ast.Call):  # an atom
            return self.terms.read(node).atoms[0]
        return frozenset(ast.literal_eval(node)) if kind is Signs else ast.literal_eval(node)

    def _dictated(self, name, nodes):
        given = list(map(self._argument, ARGUMENTS[name], nodes, strict=False))
        return any(self._by(name, *given, *rest) for rest in product(*map(CHOICES.get, ARGUMENTS[name][len(given) :])))

    def _by(self, name, *arguments):
        with suppress(GiveUp, IndexError):
            return self.prover.by(RULES[name], self.goal, *arguments, depth=0) and self._checked()
        return False

    def _checked(self):
        listing = Listing()
        root = listing.add(self.prover.steps[self.goal.key])
        check_steps(self.algebra, listing.entries, [(self.goal, root)])
        return True

    def run(self):
        """The whole prover, on a graph."""
        with no_hunt():
            settled = settling.settle(obligation(self.statement, self.hypotheses), Budget(SECONDS), lambda _: False)
        return settled.status in ("holds", "infeasible")

    def search(self, depth=None):
        return self.prover.proves(self.goal, depth.value if depth else 0) and self._checked()

    def enclosure(self):
        return self.goal.region.enclosure(self.goal.f).signs <= self.goal.signs

    def series(self):
        (x,) = self.goal.f.variables
        found = taylor(self.goal.f, self.goal.region.enclosure.atom(x).ball(), 2)
        return found is not None and Interval.of(found[0]).signs <= self.goal.signs

    def z3(self):
        """With all the facts and axioms."""
        facts, level = list(range(len(self.goal.region.facts))), 2
        text = smt.query(self.goal.region, signs.denial(self.goal, facts), level)
        return self._by("z3", facts, level, text)

    def cover(self, *zeros):
        """By boxes that are cut as the tactics would, for f or else -f. A zero is (point, order, sides)."""
        if -1 in self.goal.signs:
            (self.goal,) = signs.mirrored(self.goal)
        goal, stated = self.goal, [self._argument(tuple[Term, int, Signs], zero) for zero in zeros]
        cover = Cover(goal.region, goal.f, goal.is_strict(), [boxes.exact_zero(goal, *zero) for zero in stated])
        too_many = LEVEL.boxes * len(goal.f.variables)
        finished = len(list(islice(cover.open_boxes(), too_many))) < too_many
        return finished and self._by("boxes", stated, cover.cuts, [])
