"""What a claim's author offers a proof: steps, a potential, invariants and the best comparator, as expressions."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Relation as Stated
from regretcheck.bounds.formula import relations
from regretcheck.bounds.parser import renamed
from regretcheck.bounds.quantities import Over, Play, Previous, State, mentions
from regretcheck.verification.graph.domains import Comparison
from regretcheck.verification.graph.entrywise import listed
from regretcheck.verification.graph.nodes import Node, Untraceable
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import Expr
from regretcheck.verification.prover.kernel.statements import Relation, Statement, compared, reader_of
from regretcheck.verification.tracing import formulas
from regretcheck.verification.tracing.tracer import Tracer

BEST, COMPARATOR = "u_best", "u"
THEOREM, POTENTIAL, PLAYED, AGAINST = "the theorem", "the potential", " in the rounds played", " against u"


def further_states(claim: Claim) -> list[str]:
    """The names with a state of their own that only the hints use."""
    own = claim.reached()
    items = {name: claim.definitions[name] for name in claim.reached(steps=True) if name not in own}
    return [name for name, item in items.items() if isinstance(item, State | Play | Previous | Over)]


class _Played:
    """The claim's names, with T as the number of rounds before round t."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer, self.tape, self.over_rounds = tracer, tracer.tape, tracer.over_rounds

    def nodes(self, name: str) -> Node:
        return self.tracer.t - 1 if name == "T" else self.tracer.nodes(name)


class Hints:
    """A step that cannot be read on the claim's run is left out. A potential or an invariant raises instead."""

    def __init__(self, statement: Statement) -> None:
        self.claim, self.tracer = statement.claim, statement.tracer
        claim, tracer = self.claim, self.tracer
        self._nodes: dict[str, Node] = {}
        self._regrets: set[str] = set()
        self._signs: dict[str, str] = {}
        self.own = {member.name for member in tracer.graph().inputs} & set(claim.reached())
        if claim.potential is not None:
            self._nodes[POTENTIAL] = tracer.further("the potential", claim.potential)
        for invariant in claim.invariants:
            self._compare(f"the invariant {invariant}", invariant, tracer)
        self._goal(THEOREM, claim.statement)
        for name, line in claim.steps.items():
            self._optional(partial(self._step, name, line))
        best = claim.definitions.get(BEST)
        self.chooses = COMPARATOR in tracer.inputs and COMPARATOR not in self.own
        if self.chooses and best is not None and COMPARATOR not in mentions(best, claim.definitions):
            self._optional(lambda: self._nodes.update({BEST: tracer.nodes(BEST)}))
        self.plays = [name for name in claim.reached() if isinstance(claim.definitions[name], Play)]
        self.names = tracer.arrays(name for name in claim.reached(steps=True) if name in tracer.traced)
        self.reader = reader_of(tracer.graph(self._nodes | self.names), statement.reading)

    @staticmethod
    def _optional(trace: Callable[[], Any]) -> None:
        try:
            trace()
        except Untraceable, InputError, KeyError:
            return

    def _step(self, name: str, line: Stated | Claim) -> None:
        if isinstance(line, Claim):  # its own names are read on this run, where the claim has them too
            own = {key: line.definitions[key] for key in line.reached() if key not in self.claim.definitions}
            self.tracer.claim = self.tracer.claim.replace(where=own)
        self._goal(f"step {name}", line.statement if isinstance(line, Claim) else line)

    def _goal(self, name: str, stated: Stated) -> None:
        """As it stands and against the comparator, each also with T as the number of rounds played."""
        versions = {name: stated}
        self._regrets |= {name} if {"regret", "regret_u"} & set(stated.names) else set()
        if "regret" in stated.names and "regret_u" in self.claim.definitions:
            (versions[name + AGAINST],) = relations(renamed(str(stated), {"regret": "regret_u"}))
        for key, version in versions.items():
            self._optional(partial(self._compare, key, version, self.tracer))
            self._optional(partial(self._compare, key + PLAYED, version, _Played(self.tracer)))

    def _compare(self, name: str, stated: Stated, names: formulas.Names) -> None:
        ordered = stated.ascending()
        small, large = (formulas.evaluate(side, names) for side in (ordered.lhs, ordered.rhs))
        if ordered.sign == "!=" or (small.ndim and large.ndim and small.shape != large.shape):
            raise InputError(f"'{stated}' must be an inequality or identity whose sides have one shape")
        self._nodes |= {f"{name} small": small, f"{name} large": large}
        self._signs[name] = ordered.sign

    def relations(self, name: str) -> list[Relation]:
        if name not in self._signs:
            raise GiveUp(f"{name} cannot be read on this run")
        small, large = (self.reader.program.named[f"{name} {side}"] for side in ("small", "large"))
        return [relation for relation, _ in compared(self.reader, Comparison(name, small, self._signs[name], large))]

    def is_a_regret(self, name: str) -> bool:
        return name in self._regrets

    def has(self, name: str) -> bool:
        return name in self._signs or name in self.reader.program.named

    def values(self, name: str) -> list[Expr]:
        return [self.reader.read(node).real for node in listed(self.reader.program.named[name])]

    def each_name(self) -> Iterator[tuple[str, Expr]]:
        for name in self.names:
            try:
                found = self.values(name)
            except GiveUp:
                continue
            yield from [(name, found[0])] if len(found) == 1 else ()
