"""A claim's program with the black box cut out. Its plays are inputs, each widened by an allowance."""

import copy
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, cast

import jax
import numpy as np

from regretcheck.algorithms.blackbox import BlackBox
from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Reals
from regretcheck.bounds.quantities import NextPlay, OfPlay, Play
from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.certifier.certify import FIRST_BITS
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.domains import Input
from regretcheck.verification.graph.entrywise import array, each, select
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, Untraceable, needed
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.tracing.domains import described
from regretcheck.verification.tracing.indexing import entry, stack
from regretcheck.verification.tracing.tracer import NeedsFixedHorizon, Tracer
from regretcheck.verification.tracing.values import Value
from regretcheck.verification.witness import Witness

from . import boxed_plays

# No formula can spell these names. PLAYS holds a round's play, and the next one after its update.
PLAYS, ALLOWANCE, THIS_ROUND, ENTRY = "the plays", "the allowance", "this round", "the entry"
TWIN = "play_of_the_reference"


def leaves(tree: Any) -> list[Node]:
    return [node for value in jax.tree.leaves(tree) if isinstance(value, Value) for node in value.nodes.flat]


def _unfolded(x: Any) -> Any:
    """Fixed fractions, kept from constant folding: the box gets b2 rounded, so 1 - b2 must feel the noise too."""
    if not isinstance(x, Value):
        return x
    sources = needed([x.nodes])
    has_fraction = any(node.exact is not None and node.exact.q != 1 for node in sources)
    if not has_fraction or any(node.op is Op.INPUT for node in sources):
        return x
    return Value(each(Op.WIDEN, x.nodes, 0), x.dtype)


class _Cut(Tracer):
    """Traces a claim with inputs in place of the box's plays."""

    def __init__(self, claim: Claim, sizes: Mapping[str, int], name: str, twin_name: str) -> None:
        self.name, self.twin_name, self.looks_ahead = name, twin_name, False
        self.play = cast(Play, claim.definitions[name])
        self.box: BlackBox = claim.learner_of(self.play)
        super().__init__(claim, sizes)

    def given(self) -> list[Any]:
        """What the box is made from, sees and learns, and then its reference's play and next play."""
        seen, learned = ([self._numbers(self.name, x) for x in xs] for xs in (self.play.sees, self.play.learns))
        twin = None
        if self.box.reference is not None:
            twin = Value(stack([self.nodes(self.twin_name), self._define("", NextPlay(self.twin_name)).nodes]))
        self.nodes(self.name)
        return [self._arguments(self.box), seen, learned, twin]

    def _define(self, name: str, item: Any) -> Any:
        if item is self.play:
            return Value(entry(self._widened, 0))
        if not isinstance(item, OfPlay) or item.play != self.name:
            return super()._define(name, item)
        if not isinstance(item, NextPlay):
            raise Untraceable(f"the claim reads {name}, the learner's state, and a black box shows only its plays")
        self.looks_ahead = True
        return Value(entry(self._widened, 1))

    def _arguments(self, function: Any) -> dict[str, Any]:
        named = super()._arguments(function)
        return jax.tree.map(_unfolded, named) if function is self.box.reference else named

    @cached_property
    def _widened(self) -> Node:
        if self.play.shape is None and self.box.reference is None:
            raise Untraceable(f"a black box's play needs a shape: define {self.name} as Play(..., shape=...)")
        shape = self.nodes(self.twin_name).shape if self.play.shape is None else self.play.shape
        plays = self._input(PLAYS, Reals((2, *shape)), ROUND).nodes
        return each(Op.WIDEN, plays, self._input(ALLOWANCE, Reals(), ROUND).nodes)


class Recorded(Program):
    """Also has what the box is given (`arguments`, `seen`, `learned`) and its reference's plays (`twin`)."""

    def __init__(self, claim: Claim, sizes: Mapping[str, int]) -> None:
        self.name, *others = boxed_plays(claim)
        if others:
            raise Untraceable(f"only one play can be a black box's, and both {self.name} and {others[0]} are")
        self.play = cast(Play, claim.definitions[self.name])
        self.box: BlackBox = claim.learner_of(self.play)
        # In a claim of conformance the reference plays already.
        plays = {name: item for name, item in claim.definitions.items() if isinstance(item, Play)}
        twins = [name for name, item in plays.items() if item.learner is self.box.reference is not None]
        if not twins and self.box.reference is not None:
            twin = copy.copy(self.play)
            twin.learner = self.box.reference
            claim = claim.replace(where={TWIN: twin})
        self.claim, self.compares = claim, bool(twins)

        cut = _Cut(claim, sizes, self.name, next(iter(twins), TWIN))
        given, structure = jax.tree.flatten(cut.given())
        named = {str(k): x.nodes for k, x in enumerate(given) if isinstance(x, Value)}
        super().__init__(cut.graph(named), dense=False)
        given = [Value(self.named[str(k)], x.dtype) if isinstance(x, Value) else x for k, x in enumerate(given)]
        self.arguments, self.seen, self.learned, reference = jax.tree.unflatten(structure, given)
        self.twin, self.looks_ahead = reference and reference.nodes, cut.looks_ahead
        # The box's own plays are held to their domain with the allowance, and its reference is not on trial.
        own = self.name, cut.twin_name
        self.strays = [stray for stray in self.strays if self._play_behind(stray.play.name) not in own]
        self.region = next((region for region in self.regions if region.name == self.name), None)
        self._check_stages()
        self._machines: dict[str, Machine] = {}

        self.unfocused = copy.copy(self.goal)
        self._focus()

    def _play_behind(self, name: str) -> str:
        item = self.claim.definitions.get(name)
        return item.play if isinstance(item, NextPlay) else name

    def _number(self, name: str, stage: int) -> Node:
        self.inputs[name] = Input(name, described(Reals()), self.tape.inputs((), stage), {})
        return self.inputs[name].nodes.item()

    def _focus(self) -> None:
        """Make the goal hold trivially but for one round and entry, so that the certifier reports that one."""
        goal = self.goal
        this_round = self._number(THIS_ROUND, ROUND) if goal.each_round else 1
        chosen = each(Op.EQ, self._number(ENTRY, START), np.arange(len(goal.small))) * this_round
        goal.small = list(select(chosen, array(goal.small), 0))
        goal.large = list(select(chosen, array(goal.large), int(goal.sign != "==")))

    def _check_stages(self) -> None:
        for name, value in self.arguments.items():
            changing = [n for n in self.needed(leaves(value)) if n.op is Op.INPUT and n.stage and n is not self.t]
            if changing:
                raise Untraceable(
                    f"a black box is made once, so its parameter {name} cannot depend on the rounds' data"
                )
        if any(node.stage & END for node in leaves([self.seen, self.learned])):
            raise Untraceable("the learner is shown a value that is not known yet")

    @cached_property
    def later_conditions(self) -> list[tuple[str, Node]]:
        """The hypotheses that depend on what the box plays."""
        plays = set(self.inputs[PLAYS].nodes.flat)
        return [(name, node) for name, node in self.conditions if not plays.isdisjoint(self.needed([node]))]

    @cached_property
    def prior_conditions(self) -> list[tuple[str, Node]]:
        return [condition for condition in self.conditions if condition not in self.later_conditions]

    @cached_property
    def strict_conditions(self) -> list[tuple[str, Node]]:
        facts = [*(fact for point in self.inputs.values() for fact in point.membership()), *self.hypotheses]
        strict = {fact.truth() for fact in facts if fact.sign in ("<", "!=")}
        return [(name, node) for name, node in self.prior_conditions if node in strict]

    @cached_property
    def answers(self) -> list[str]:
        """The inputs that the adversary can pick once it has seen the round's play."""
        seen = set(needed(leaves(self.seen)))
        picked = self.adversarys().inputs
        return [name for name, x in picked.items() if x.each_round and seen.isdisjoint(x.nodes.flat)]

    @cached_property
    def inside(self) -> list[Node]:
        """Truth values that say that the play lies in the learner's domain."""
        return [fact.truth() for fact in self.region.membership()] if self.region else []

    def machine(self, purpose: str, outputs: Iterable[Node]) -> Machine:
        """A machine in Arb, built on first use, since a search makes many short runs."""
        if purpose not in self._machines:
            self._machines[purpose] = Machine(self, outputs, Balls(FIRST_BITS))
        return self._machines[purpose]

    def adversarys(self) -> Program:
        """The program as the search sees it, with only the inputs that the adversary picks."""
        view = copy.copy(self)
        view.inputs = {name: x for name, x in self.inputs.items() if name in self.claim.definitions}
        return view

    def filled(
        self,
        witness: Witness,
        plays: np.ndarray | None = None,
        allowance: np.ndarray | None = None,
        focus: tuple[int, int] = (0, 0),
    ) -> Witness:
        """The witness with a record of the run. `focus` is a round and an entry."""
        T = witness.rounds
        record = {
            PLAYS: np.zeros((T, *self.inputs[PLAYS].nodes.shape)) if plays is None else plays,
            ALLOWANCE: np.zeros(T) if allowance is None else allowance,
            THIS_ROUND: (np.arange(1, T + 1) == focus[0]).astype(int),
            ENTRY: np.array(focus[1]),
        }
        return Witness(witness.sizes, witness.inputs | record)


class Programs:
    """A claim's programs, traced once for each choice of sizes."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.fixed_horizon = claim, False
        self.traced: dict[frozenset[tuple[str, int]], Recorded] = {}

    def __call__(self, sizes: Mapping[str, int]) -> Recorded:
        fixed = {name: n for name, n in sizes.items() if name != "T" or self.fixed_horizon}
        if (key := frozenset(fixed.items())) not in self.traced:
            try:
                self.traced[key] = Recorded(self.claim, fixed)
            except NeedsFixedHorizon:
                self.fixed_horizon = True
                return self(sizes)
        return self.traced[key]
