"""The ways to get a goal as a sum of known facts, with ever more facts to choose from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from regretcheck.verification.prover.kernel.expressions import NOW, Atom, Expr
from regretcheck.verification.prover.kernel.statements import Relation

from . import calls, entries, geometry, matrices, totals, weights
from .facts import Fact, Way
from .linear import Elimination, coefficients_of
from .shapes import atoms_in, is_a, is_parameter, leaves, linked, together
from .simplifier import Simplifier

LINKS = 3  # facts in a chain from the goal, past which one is taken for irrelevant

type Source = Callable[[Simplifier, Sequence[Expr]], Iterable[Fact]]  # gets the goal, and then the facts so far


class Adding:
    def __init__(self, known: Simplifier, goal: Relation) -> None:
        self.known, self.goal = known, goal
        self.facts: dict[Relation, Fact] = {}

    def ways(self) -> Iterator[Way]:
        known, goal = self.known, self.goal
        self._gather(_related)
        related = list(self.facts.values())
        if not known.lines_only and self._gather(geometry.of_calls):
            named = [fact for fact in self.facts.values() if fact.why]
            yield lambda: Elimination(known, goal, named, _has_a_call).by_what_is_left()
        self._gather(_related, totals.candidates, _signs_of_parts, geometry.squares)
        yield from self._by_lemmas()
        if known.lines_only:
            return
        if self._gather(weights.candidates, matrices.candidates, entries.candidates, totals.candidates):
            yield from self._by_lemmas()
        yield self._by_tangents
        yield lambda: Elimination(known, goal, related, _is_one_number).by_what_is_left()
        if self._gather(geometry.cauchy_schwarz, totals.candidates):
            yield partial(self._by_a_lemma, None)

    def _gather(self, *sources: Source) -> bool:
        """Whether they have anything new."""
        count, term = len(self.facts), self.goal.term
        for source in sources:
            for fact in source(self.known, [term, *(fact.term for fact in self.facts.values())]):
                if fact.term.free <= term.free | {NOW} and fact.term != 0:
                    self.facts.setdefault(fact.relation, fact)
        return len(self.facts) > count

    def _by_lemmas(self) -> Iterator[Way]:
        """First with all that can be cancelled, and then with the functions and their arguments kept."""
        is_coefficient = coefficients_of(self.goal.term)
        yield partial(self._by_a_lemma, lambda x: not is_coefficient(x))
        yield partial(self._by_a_lemma, None)

    def _by_a_lemma(self, is_unknown: Callable[[Atom], bool] | None) -> Fact | None:
        return Elimination(self.known, self.goal, list(self.facts.values()), is_unknown).by_a_lemma()

    def _by_tangents(self) -> Fact | None:
        """With its logarithms replaced by tangents, the goal may hold term by term."""
        tangents = list(weights.tangents(self.known, self.goal.term))
        logarithms = {x for fact in tangents for x in fact.term.atoms if is_a(x, "log")}
        return Elimination(self.known, self.goal, tangents, logarithms.__contains__).by_what_is_left()


def _has_a_call(x: Atom) -> bool:
    """Whether it is a loss or has a projection. A subgradient is a vector like any other."""
    return calls.is_call(x) or (x.kind != "function" and any(map(calls.is_projection, x.expr.all_atoms)))


def _is_one_number(x: Atom) -> bool:
    """As the value of a function is. With those gone, what is left may be a sum of squares."""
    return x.kind in ("value", "total") and not is_parameter(x)


def _related(known: Simplifier, exprs: Sequence[Expr]) -> list[Fact]:
    """The known facts that share a part with the goal or with such a fact, and those on the parameters."""
    return linked(together(x.expr for x in atoms_in(exprs)), known.stated(exprs[0]), LINKS)


def _signs_of_parts(known: Simplifier, exprs: Sequence[Expr]) -> Iterator[Fact]:
    parts = dict.fromkeys(x for expr in exprs for x in (*leaves(expr), *expr.atoms) if not is_parameter(x))
    return filter(None, (known.evident(x.expr) for x in parts))
