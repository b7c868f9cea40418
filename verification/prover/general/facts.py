"""Facts, each with the step that gives it. Most are never used, so a proof is looked for only when one is needed."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.cases import Obligation
from regretcheck.verification.prover.kernel.expressions import ONE, Expr
from regretcheck.verification.prover.kernel.lemmas import Lemma
from regretcheck.verification.prover.kernel.logic import Logic, Theorem
from regretcheck.verification.prover.kernel.statements import Relation, Statement
from regretcheck.verification.prover.tactics.points import Values, is_false, truths
from regretcheck.verification.prover.tactics.settling import settle

PER_STEP, PER_MONOMIAL = 60 * MICROSECOND, 15 * MICROSECOND
LEMMA_SHARE, LEMMA_SECONDS = 0.8, 4.0  # the most that one lemma may take, of the work that is left and in all
KEPT_LEMMAS = 2000

_proved: OrderedDict[Lemma, tuple[Any, float]] = OrderedDict()  # each proof with its cost. Many claims share lemmas


class Fact:
    """`why` names it in a derivation, if a reader would want to see it."""

    def __init__(self, theorem: Theorem, rule: str = "", args: tuple = ()) -> None:
        self.theorem, self.rule, self.args, self.why = theorem, rule, args, ""
        self.relation, self.term, self.sign = theorem.relation, *theorem.relation
        self.find: Callable[[], Fact | None] | None = None
        self.found: Fact | None = None
        self.stands: bool | None = None
        self.potential: Expr | None = None  # of an induction

    def named(self, why: str) -> Fact:
        self.why = self.why or why
        return self

    def premises(self) -> list[Fact]:
        return [self.found] if self.found else [x for x in _flat(self.args) if isinstance(x, Fact)]


type Way = Callable[[], Fact | None]  # to try for a fact


def _flat(args: Iterable[Any]) -> Iterator[Any]:
    for x in args:
        yield from _flat(x) if isinstance(x, list) else [x]


def _theorems(x: Any) -> Any:
    return x.theorem if isinstance(x, Fact) else [*map(_theorems, x)] if isinstance(x, list) else x


class Book:
    """Applies the kernel's rules, and writes down the steps that a proof needs."""

    def __init__(self, statement: Statement, work: Budget, seed: int) -> None:
        self.statement, self.logic, self.work, self.seed = statement, Logic(statement), work, seed
        self.lemmas: dict[Lemma, Any] = {}

    def apply(self, rule: str, *args: Any) -> Fact:
        fact = Fact(getattr(self.logic, rule)(*map(_theorems, args)), rule, args)
        self.work.spend(PER_STEP + PER_MONOMIAL * len(fact.term.terms))
        return fact

    def added(self, *parts: Fact | tuple[Fact, Fact | Expr]) -> Fact:
        """The sum of facts, each perhaps with a multiplier."""
        pairs = [part if isinstance(part, tuple) else (part, ONE) for part in parts]
        return self.apply("combined", [fact for fact, _ in pairs], [multiplier for _, multiplier in pairs])

    def stands(self, fact: Fact | None) -> bool:
        """Whether it and all that it rests on can be proved."""
        if fact is None:
            return False
        if fact.stands is None:
            fact.stands = False  # for a fact that would rest on itself
            try:
                fact.stands = self._stands(fact)
            except GiveUp:
                pass
            except BaseException:
                fact.stands = None
                raise
        return fact.stands

    def _stands(self, fact: Fact) -> bool:
        if fact.find:
            found = fact.find()
            fact.found = found if found and found.relation.implies(fact.relation) else None
            return self.stands(fact.found)
        return (fact.rule != "arithmetic" or self._holds(fact.args[0])) and all(map(self.stands, fact.premises()))

    def _holds(self, lemma: Lemma) -> bool:
        if lemma in self.lemmas:
            return self.lemmas[lemma] is not None
        proof, before = None, self.work.spent
        with self.work.portion(LEMMA_SHARE, LEMMA_SECONDS):
            if lemma in _proved:  # it costs the same, so that no verdict depends on what was proved earlier
                self.work.spend(_proved[lemma][1])
                proof = _proved[lemma][0]
            elif proof := self._settled(lemma.obligation()):
                _proved[lemma] = proof, self.work.spent - before
                if len(_proved) > KEPT_LEMMAS:
                    _proved.popitem(last=False)
        self.lemmas[lemma] = proof
        return proof is not None

    def _settled(self, obligation: Obligation) -> Any:
        def fails(values: Values) -> bool:
            hypotheses, goals = (truths(lines, values) for lines in (obligation.hypotheses, obligation.goals))
            return not any(map(is_false, hypotheses)) and any(map(is_false, goals))

        return settle(obligation, self.work, fails, hunting=False).proof

    def written(self, facts: Iterable[Fact]) -> dict[str, Any]:
        """The proof of facts that stand, as the kernel reads it."""
        tables: dict[str, list[Any]] = {"terms": [], "lemmas": [], "steps": []}
        places: dict[Any, Any] = {}

        def kept(table: str, x: Any, row: Callable[[], Any]) -> int:
            if x not in places:
                tables[table].append(row())
                places[x] = len(tables[table]) - 1
            return places[x]

        def term(x: Expr) -> int:
            return kept("terms", x, lambda: atom(x) if x.atom else polynomial(x))

        def polynomial(x: Expr) -> list[Any]:
            return [[str(c), *([term(y.expr), k] for y, k in factors)] for factors, c in x.ordered]

        def atom(x: Any) -> dict[str, Any]:
            row = {"kind": x.atom.kind, "name": x.atom.name, "sort": x.atom.sort}
            row |= {"args": [*map(term, x.atom.args)], "bound": [term(i.expr) for i in x.atom.bound]}
            return {key: part for key, part in row.items() if part not in (None, "", [])}

        def lemma(x: Lemma) -> dict[str, Any]:
            return {"premises": encoded([*x.premises]), "conclusion": encoded(x.conclusion), "proof": self.lemmas[x]}

        def encoded(x: Any) -> Any:
            match x:
                case Fact(found=Fact() as found):
                    return encoded(found)
                case Fact():
                    return {"step": kept("steps", x, lambda: [x.rule, *map(encoded, x.args)])}
                case Lemma():
                    return {"lemma": kept("lemmas", x, lambda: lemma(x))}
                case Relation():
                    return {"term": term(x.term), "sign": x.sign}
                case Expr():
                    return {"term": term(x)}
                case list() | tuple():
                    return [*map(encoded, x)]
            return x

        encoded(list(facts))
        return {"reading": self.statement.reading, "also": list(self.statement.also), **tables}
