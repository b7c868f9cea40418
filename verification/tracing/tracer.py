"""A claim at fixed sizes, as one scalar program for every horizon."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Any, cast

import numpy as np

from regretcheck.algorithms.blackbox import BlackBox
from regretcheck.algorithms.learner import Learner, as_state
from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Ball, Domain, Integers, Simplex, Size
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula, Relation
from regretcheck.bounds.quantities import (
    EachRound,
    Fixed,
    NextPlay,
    OfLearner,
    OfPlay,
    Over,
    Play,
    Previous,
    Region,
    State,
    StateBefore,
    TheLearner,
    parameters,
)
from regretcheck.verification.graph.nodes import END, ROUND, START, Node, Tape, Untraceable, array, each, needed, select

from . import constants, formulas, steps
from .formulas import stage_of
from .strays import Stray
from .values import Comparison, Input, Value


class NeedsFixedHorizon(Untraceable):
    """T is used as a shape or a Python number, so each horizon is a program of its own."""


class Program:
    """The inputs, the recurrences over the rounds, the hypotheses and the goal, all as nodes.

    `sizes` fixes every size, and T too if the claim needs that. Otherwise T is an input.
    """

    def __init__(self, claim: Claim, sizes: Mapping[str, int]) -> None:
        self.claim, self.sizes = claim, dict(sizes)
        self.tape = Tape()
        self.T = self.tape.constant(sizes["T"]) if "T" in sizes else self.tape.input()
        self.t = self.tape.input(ROUND)
        self.inputs: dict[str, Input] = {}
        self.states: dict[Node, tuple[Node, Node]] = {}  # its first value, and its next
        self.hypotheses: list[Comparison] = []
        self._values: dict[Any, Any] = {"T": Value(array(self.T)), "t": Value(array(self.t))} | self.sizes
        self._open: list[Any] = []
        self._updates: list[Callable[[], Any]] = []
        self.goal = self._comparison(claim.id, claim.statement)
        for name, chain in claim.hypotheses.items():
            self.hypotheses += [self._comparison(name, link) for link in chain]
        while self._updates:
            self._updates.pop(0)()
        self.regions()  # a domain may have a parameter that nothing else has brought in

    @cached_property
    def conditions(self) -> list[tuple[str, Node]]:
        """All that a counterexample must satisfy: the domains, then the hypotheses."""
        domains = [fact for point in self.inputs.values() for fact in point.membership()]
        return [(fact.name, fact.truth()) for fact in domains + self.hypotheses]

    @cached_property
    def operations(self) -> list[Node]:
        return self.needed([*self.goal.small, *self.goal.large, *(node for _, node in self.conditions)])

    def needed(self, outputs: Iterable[Node]) -> list[Node]:
        return needed(outputs, self.states)

    @cached_property
    def fingerprint(self) -> str:
        number = {node: k for k, node in enumerate(self.operations)}
        lines = [(n.op, str(n.value), [number[a] for a in self.states.get(n, n.args)]) for n in number]
        return hashlib.sha256(repr(lines).encode()).hexdigest()[:32]

    def plays(self) -> list[np.ndarray]:
        """The predictions of the learners that take part."""
        made = [self._values.get(name) for name, item in self.claim.definitions.items() if isinstance(item, Play)]
        return [value.nodes for value in made if isinstance(value, Value)]

    def regions(self) -> list[Input]:
        """Each play or next play that should stay in a domain, as a point of it."""
        found = []
        for name, item in self.claim.definitions.items() if not self.claim.unprojected else ():
            play = self._play(item.play) if isinstance(item, NextPlay) and name in self._values else item
            if isinstance(play, Play) and play.within and isinstance(value := self._values.get(name), Value):
                found.append(Input(name, play.within, value.nodes, self._limits(name, play.within)))
        for name, plays in self.tape.played if not self.claim.unprojected else ():
            if domain := cast(TheLearner, self.claim.definitions[name]).within:
                rows = plays.reshape(-1, *self.shape(domain.shape))
                found += [Input(f"in {name!r}", domain, array(row), self._limits(name, domain)) for row in rows]
        return found

    @cached_property
    def strays(self) -> list[Stray]:
        return [Stray.of(play) for play in self.regions() if play.membership()]

    @cached_property
    def rounded(self) -> list[Node]:
        """The constants that were rounded before tracing."""
        return [node for node in self.operations if node.op == "rounded"]

    @cached_property
    def trusted(self) -> tuple[str, ...]:
        """What a finding on this program rests on, beyond the certifier."""
        bounds = dict.fromkeys(self.tape.vouched[node] for node in self.operations if node in self.tape.vouched)
        return (*bounds, *([constants.described(self.rounded)] if self.rounded else []))

    # Names

    def nodes(self, name: str) -> np.ndarray:
        value = self.value(name)
        if isinstance(value, int):
            return array(self.tape.constant(value))
        if not isinstance(value, Value):
            raise InputError(f"{name} is a {type(value).__name__}, and a formula needs a number or an array")
        return value.nodes

    def value(self, name: str) -> Any:
        """A `Value`, a tree of them, or the integer of a size."""
        return self._once(name, lambda: self._define(name, self.claim.definitions[name]))

    def _once(self, key: Any, compute: Callable[[], Any]) -> Any:
        if key not in self._values:
            if key in self._open:
                circle = [k for k in self._open[self._open.index(key) :] if isinstance(k, str)]
                raise InputError(f"these definitions go in a circle: {' -> '.join([*circle, *circle[:1]])}")
            self._open.append(key)
            try:
                self._values[key] = compute()
            except RecursionError:
                raise InputError(f"the definition of {self._open[0]} is nested past Python's recursion limit") from None
            self._open.pop()
        return self._values[key]

    def _define(self, name: str, item: Any) -> Any:
        match item:
            case Domain():
                return self._input(name, item, START)
            case EachRound():
                return self._input(name, item.domain, ROUND)
            case Fixed():
                return self._fixed(name, item)
            case Region():
                return self._region(name, item.domain)
            case Over():
                return self.over_rounds(item.reduction, self._numbers(name, item.term), so_far=item.so_far)
            case Previous():
                return self._previous(name, item)
            case State():
                first = self._trace(name, partial(steps.plain, as_state), self._numbers(name, item.init))
                return self._recurrence(name, first, lambda: self._numbers(name, item.update))
            case Play():
                return self._prediction(name, self._state(name))
            case TheLearner():
                return self._arguments(self._maker(name, item))
            case StateBefore():
                return self._state(item.play)
            case NextPlay():
                return self._prediction(item.play, self._next_state(item.play), later=1)
            case OfPlay():
                return self._next_state(item.play)
            case Formula() if item.expr.is_Symbol:
                return self.value(item.expr.name)
            case Formula():
                return Value(formulas.evaluate(item, self))
            case Size():
                raise InputError(f"the size {name} has no value")
        return self._function(name, item)

    def _function(self, name: str, function: Callable[..., Any]) -> Any:
        definitions, arguments = self.claim.definitions, self._arguments(function)
        wanted = parameters(function, definitions)
        learners = {key: value for key, value in wanted.items() if isinstance(definitions.get(value), TheLearner)}
        uses = [*arguments, *(inner for key in learners for inner in arguments[key])]
        prepare = partial(steps.of_function, function, self.claim.learner if learners else None, learners)
        return self._trace(f"the function for {name}", prepare, arguments, uses=uses)

    def _numbers(self, name: str, rule: Any) -> Any:
        value = self._define(name, rule)
        return Value(array(self.tape.constant(value))) if isinstance(value, int) else value

    def _arguments(self, function: Any) -> dict[str, Any]:
        wanted = parameters(function, {*self.claim.definitions, "t"}) if callable(function) else {}
        return {parameter: self.value(name) for parameter, name in wanted.items()}

    def _trace(self, what: str, prepare: Callable[..., Any], *arguments: Any, uses: Iterable[str] = ()) -> Any:
        from .functions import trace  # a claim made only of formulas never loads JAX

        try:
            return trace(self.tape, what, prepare, *arguments)
        except Untraceable as error:
            if "T" in uses and "T" not in self.sizes:
                raise NeedsFixedHorizon(error) from None
            raise

    def _comparison(self, name: str, relation: Relation) -> Comparison:
        ordered = relation.ascending()
        small, large = formulas.evaluate(ordered.lhs, self), formulas.evaluate(ordered.rhs, self)
        if small.ndim and large.ndim and small.shape != large.shape:
            raise Untraceable(f"the sides of '{relation}' have the shapes {small.shape} and {large.shape}")
        sides = (ordered.lhs.expr, small), (ordered.rhs.expr, large)
        plain = ordered.sign in ("==", "!=") or any(expr.func.__name__ == "entrywise" for expr, _ in sides)
        if not plain and small.ndim + large.ndim and all(formulas.is_square(x) or expr == 0 for expr, x in sides):
            raise InputError(
                f"'{relation}' is ambiguous for square matrices. For the Loewner order compare x'Ax on a vector x "
                "that the adversary picks; otherwise wrap a side in entrywise(...)"
            )
        if not (small.size and large.size):  # as the differences of a single entry
            if relation is self.claim.statement:  # which would pass on nothing, so these sizes have no instance
                self.hypotheses.append(Comparison("the statement has an entry", self.tape.one, "<=", 0))
            return Comparison(name, self.tape.zero, "<=", 1)
        return self._staged(Comparison(name, small, ordered.sign, large), str(relation))

    def _staged(self, comparison: Comparison, text: str) -> Comparison:
        if comparison.stage == ROUND | END:
            raise InputError(f"'{text}' mixes values of one round with values known only after the last")
        return comparison

    # The adversary's choices

    def shape(self, axes: Iterable[int | str]) -> tuple[int, ...]:
        if "T" in axes and "T" not in self.sizes:
            raise NeedsFixedHorizon("T is a shape")
        return tuple(self.sizes[axis] if isinstance(axis, str) else axis for axis in axes)

    def _limits(self, name: str, domain: Domain) -> dict[str, Node]:
        limits = {key: formulas.evaluate(limit, self) for key, limit in domain.limits.items()}
        if any(limit.ndim or stage_of(limit) for limit in limits.values()):
            raise InputError(f"the domain of {name} must be fixed by numbers known before the first round")
        return {key: limit.item() for key, limit in limits.items()}

    def _input(self, name: str, domain: Domain, stage: int) -> Value:
        limits = self._limits(name, domain)
        self.inputs[name] = Input(name, domain, self.tape.inputs(self.shape(domain.shape), stage), limits)
        return Value(self.inputs[name].nodes, np.dtype(int if isinstance(domain, Integers) else float))

    def _fixed(self, name: str, item: Fixed) -> Value:
        value, shape = self._numbers(name, item.value).nodes, self.shape(item.domain.shape)
        if value.ndim and value.shape != shape:
            raise InputError(f"{name} has the shape {shape}, and was set to a value of shape {value.shape}")
        point = Input(name, item.domain, np.broadcast_to(value, shape), self._limits(name, item.domain))
        self.hypotheses += [self._staged(fact, fact.name) for fact in point.membership()]
        return Value(point.nodes, np.dtype(int if isinstance(item.domain, Integers) else float))

    def _region(self, name: str, domain: Domain) -> Any:
        from regretcheck.algorithms import sets

        ends = {"lower": self.tape.constant(-math.inf), "upper": self.tape.constant(math.inf)}
        limits = {key: Value(array(node)) for key, node in (ends | self._limits(name, domain)).items()}
        if isinstance(domain, Simplex):
            return sets.Simplex()
        return sets.Ball(limits["radius"]) if isinstance(domain, Ball) else sets.Box(**limits)

    # Recurrences

    def over_rounds(self, reduction: str, term: Any, *, so_far: bool = False) -> Any:
        if not isinstance(term, Value | np.ndarray):
            import jax

            return jax.tree.map(lambda x: self.over_rounds(reduction, x, so_far=so_far), term)
        if isinstance(term, Value):
            return Value(self.over_rounds(reduction, term.nodes, so_far=so_far))
        if not stage_of(term) and "T" not in self.claim.reached():
            raise InputError(f"a {reduction} of a number runs over the rounds, and this claim has none")
        if stage_of(term) & END:
            raise InputError(f"a {reduction} over the rounds needs a term that is known in each round")
        running = np.frompyfunc(lambda x: self._running(reduction, x), 1, 1)(term)
        return array(running if so_far else each("last", running))

    def _running(self, reduction: str, term: Node) -> Node:
        if reduction == "last":
            return term
        if (reduction, term) not in self._values:
            before = self.tape.input(ROUND)
            before.nonnegative = reduction == "sum" and term.nonnegative  # by induction
            if reduction == "first":
                after = select(each("eq", self.t, 1), term, before)
            else:
                after = each("add" if reduction == "sum" else reduction, before, term)
            self.states[before] = self.tape.constant({"max": -math.inf, "min": math.inf}.get(reduction, 0)), after
            self._values[reduction, term] = after
        return self._values[reduction, term]

    def _previous(self, name: str, item: Previous) -> Value:
        now = self._numbers(name, item.term)
        first = now if item.first is None else self._numbers(name, item.first)
        if not isinstance(now, Value) or stage_of(now.nodes) & END or first.nodes.shape not in ((), now.nodes.shape):
            raise InputError(f"{name} needs an array that is known in each round, and a first value of its shape")
        held = self.tape.inputs(now.nodes.shape, ROUND)
        self.states.update((state, (self.tape.zero, x)) for state, x in zip(held.flat, now.nodes.flat, strict=True))
        return Value(array(select(each("eq", self.t, 1), first.nodes, held)), np.result_type(now.dtype, first.dtype))

    def _recurrence(self, what: str, first: Any, update: Callable[[], Any]) -> Any:
        """A state. Its update is traced later, because the update may depend on the state."""
        import jax

        from .functions import check_same_layout

        state = jax.tree.map(lambda x: Value(self.tape.inputs(x.nodes.shape, ROUND), x.dtype), first)

        def close() -> None:
            pairs = check_same_layout(what, state, update())
            for start, (before, after) in zip(jax.tree.leaves(first), pairs, strict=True):
                if stage_of(start.nodes) or stage_of(after.nodes) & END:
                    raise InputError(f"the state of {what} depends on a value that is not known yet")
                self.states.update(
                    zip(before.nodes.flat, zip(start.nodes.flat, after.nodes.flat, strict=True), strict=True)
                )

        self._updates.append(close)
        return state

    # Learners

    def _play(self, name: str) -> Play:
        play = self.claim.definitions[name]
        if not isinstance(play, Play):
            raise InputError(f"{name} is not a learner's Play")
        return play

    def _maker(self, name: str, item: OfLearner) -> Any:
        maker = self.claim.learner_of(item)
        if maker is None:
            raise InputError(f"{name} needs a learner, but the claim has no learner")
        if isinstance(item, TheLearner) and isinstance(maker, BlackBox):
            raise Untraceable(
                f"the claim runs {name} on many histories from copies of its state, and a black box shows no state. "
                "Write it as a Learner"
            )
        return maker

    def _with_learner(self, name: str, method: str, use: Callable[..., Any], *arguments: Any) -> Any:
        maker = self._maker(name, self._play(name))
        named = self._arguments(maker)
        prepare = partial(steps.of_learner, maker, use)
        return self._trace(f"the learner's {method}", prepare, named, *arguments, uses=named)

    def _state(self, name: str) -> Any:
        def define() -> Any:
            first = self._with_learner(name, "init", lambda learner: as_state(learner.init()))
            return self._recurrence("the learner", first, lambda: self._next_state(name))

        return self._once((name, "state"), define)

    def _prediction(self, name: str, state: Any, later: int = 0) -> Any:
        play = self._play(name)
        seen = [self._numbers(name, x) for x in play.sees]
        result = self._with_learner(name, "predict", Learner.play, Value(array(self.t + later)), state, *seen)
        if play.shape is not None:
            found = result.nodes.shape if isinstance(result, Value) else f"a {type(result).__name__}"
            if found != (expected := self.shape(play.shape)):
                raise Untraceable(f"the learner's prediction has the wrong shape: {found}, not {expected}")
        return result

    def _next_state(self, name: str) -> Any:
        def define() -> Any:
            play = self._play(name)
            data = [self._numbers(name, x) for x in (*play.sees, *play.learns)]
            return self._with_learner(name, "update", Learner.learn, self.value("t"), self._state(name), *data)

        return self._once((name, "next"), define)
