"""Proving a claim for every size and horizon."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from regretcheck.bounds.claim import Claim
from regretcheck.verification.budget import Budget
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import NOW, ZERO, Expr, array, substituted, value
from regretcheck.verification.prover.kernel.logic import CHOSEN, alternatives
from regretcheck.verification.prover.kernel.reading import axes, labelled, variables
from regretcheck.verification.prover.kernel.statements import Relation, Statement, membership

from . import potentials, runs
from .facts import Book, Fact
from .hints import AGAINST, BEST, COMPARATOR, POTENTIAL, THEOREM, Hints, further_states
from .horizons import by_potential
from .samples import Samples
from .shapes import HORIZON, is_a
from .showing import Prover

type Choice = dict[str, Expr]  # for each name that only the hints use, an array


class Attempt:
    def __init__(self, claim: Claim, reading: str, work: Budget, seed: int) -> None:
        self.claim, self.work = claim, work
        self.statement = Statement(claim, reading, further_states(claim))
        self.hints = Hints(self.statement)
        self.book = Book(self.statement, work, seed)
        self.samples = Samples(self.statement, work, seed)
        self.known = runs.start(self.book, self.samples)
        self.choice: Choice = {}
        self.link: Prover | None = None  # where the comparator is known to be the best one
        self.failure = ""
        self.has_calls = any(node.op is Op.CALL for node in self.statement.reader.program.operations)
        self.lines: dict[str, list[Fact]] = {}

    def prove(self) -> list[Fact] | None:
        """Facts that give all the goals."""
        known, statement = self.known, self.statement
        if not self.samples.found:
            self.failure = "no run was found that meets the hypotheses"
            return None
        if not all(map(known.plausible, statement.goals)):
            self.failure = "it fails on a random run, in floats"
            return None
        runs.establish(known, runs.guessed_invariants(known))
        defined = [known.show(one) for one in statement.defined]
        self._choose_comparator()
        invariants = {
            f"the invariant {stated}" + " " * k: Relation(potentials.between(one.term), one.sign)
            for stated in self.claim.invariants
            for k, one in enumerate(self.chosen(self.hints.relations(f"the invariant {stated}")))
        }
        failed = runs.establish(known, invariants)
        defined = [fact or known.show(one) for fact, one in zip(defined, statement.defined, strict=True)]
        for k in range(len(statement.hypotheses)):
            known.learn(self.book.apply("hypothesis", k))
        if invariants := {name: invariants[name] for name in failed}:
            failed = runs.establish(known, invariants)
        found = defined + [known.show(one) for one in statement.goal_faults]
        if not all(found):
            self.failure = "a side or a state was not shown to be defined"
            self.undefined = [
                one for one, fact in zip(statement.defined + statement.goal_faults, found, strict=True) if not fact
            ]
            return None
        for goal in statement.goals:
            found.append(self._goal(goal))
        return found if all(map(self.book.stands, found)) else None  # type: ignore[return-value]

    # The comparator

    def chosen(self, relations: Sequence[Relation]) -> list[Relation]:
        return [Relation(substituted(term, {}, self.choice), sign) for term, sign in relations]

    def _choose_comparator(self) -> None:
        hints, book = self.hints, self.book
        point = hints.reader.program.inputs.get(COMPARATOR)
        if point is None or COMPARATOR in hints.own or not hints.has(BEST):
            return
        self.link = link = self.known.copy()
        for (node, name), best in zip(labelled(COMPARATOR, point.nodes), hints.values(BEST), strict=True):
            indices = variables(axes(node.shape))
            chosen = value(name + CHOSEN, *(i.expr for i in indices))
            self.choice[name] = array(indices, chosen)
            self.samples.define(name + CHOSEN, array(indices, best))
            link.add_rule(chosen.atom, book.apply("definition", name + CHOSEN, array(indices, best)))  # type: ignore[arg-type]
        for relation in self.chosen([one for one, _ in membership(hints.reader, point)]):
            relation = runs._squared(relation)
            self.known.learn(link.later(relation))

    # Goals

    def _goal(self, goal: Relation) -> Fact | None:
        known = self.known
        with self.work.portion(0.6 if self.claim.steps else 1):
            if found := self.settled(known, goal, THEOREM):
                return found
        if not self.claim.steps:
            return None
        for name in self.claim.steps:
            with suppress(GiveUp), self.work.portion(0.5):
                for line in self.chosen(self.hints.relations(f"step {name}")):
                    if fact := self.settled(known, line, f"step {name}"):
                        known.learn(self.book.added(fact).named(f"step {name}"))
        return self.settled(known, goal, THEOREM)

    def settled(self, known: Prover, goal: Relation, name: str) -> Fact | None:
        if not known.plausible(goal):
            return None
        term = known.simplified(goal.term)
        for x in term.atoms:  # a side may be infinite
            if is_a(x, "zero") and not x.free and known.assumed.isdisjoint(alternatives(x.args[0], "==")):
                cases = alternatives(x.args[0], "==")
                found = [self.settled(known.assuming(case), Relation(term, goal.sign), name) for case in cases]
                both = all(found) and self.book.apply("cases", x.args[0], "==", Relation(term, goal.sign), found)
                return known.restored(both, goal.term) if both else None
        if NOW in term.free or not _over_rounds(term):
            return known.show(goal)
        for way in self._ways(known, goal, name):
            with suppress(GiveUp), self.work.portion(0.6):
                if self.book.stands(fact := way()):
                    return fact
        return None

    def _ways(self, known: Prover, goal: Relation, name: str) -> Iterator:
        against = (
            self.chosen(self.hints.relations(name + AGAINST))[0]
            if self.hints.has(name + AGAINST) and self.choice
            else None
        )

        def through(fact: Fact | None) -> Fact | None:
            assert against and self.link
            same = fact and self.link.show(Relation(goal.term - against.term, "==" if goal.sign == "==" else ">="))
            return fact and same and self.book.added(fact, same.named("the best comparator"))

        def simple(relation: Relation, prove) -> Fact | None:
            fact = prove(Relation(known.simplified(relation.term), relation.sign))
            return fact and known.restored(fact, relation.term)

        if any(fact.why.startswith(("step", "the invariant")) for fact in known.facts):
            yield lambda: known.show(goal)
            yield lambda: through(known.show(against)) if against else None
        for target, finish in [(goal, lambda fact: fact)] + ([(against, through)] if against else []):
            for potential in self._potentials(known, known.simplified(target.term)):
                yield lambda: finish(simple(target, lambda one: by_potential(known, one, potential)))  # noqa: B023
        yield lambda: known.show(goal)

    def _potentials(self, known: Prover, goal: Expr) -> Iterator[Expr]:
        if self.claim.potential is not None:
            potential = potentials.between(substituted(self.hints.values(POTENTIAL)[0], {}, self.choice))
            with suppress(GiveUp):
                known.samples(potential)
                yield potential
        yield ZERO
        reader = self.statement.reader
        recurrences = [one.term for pair in self.statement.recurrences for one in pair]
        points = [one for name in self.hints.plays if self.hints.has(name) for one in self.hints.values(name)]
        recurrences += points
        seen = {x.name for term in recurrences for x in term.all_atoms if x.kind == "value"}
        others = potentials.comparators(goal, seen)
        points += [state for state, _, _ in reader.recurrences.values()]
        points = [x for x in dict.fromkeys(points) if len(x.free - {NOW}) == 1 and NOW in x.free]
        yield from dict.fromkeys(potentials.total_weights(known, goal, others))
        yield from dict.fromkeys(potentials.distances(known, goal, points, others))


def _over_rounds(term: Expr) -> bool:
    return any(x.kind in ("total", "peak") or (x.kind == "value" and HORIZON + 1 in x.args[:1]) for x in term.all_atoms)
