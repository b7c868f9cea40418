"""A traced claim as plain data, whose sizes may still be open. An array is the position of its operation."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from flint import fmpq

from .domains import Comparison, Domain, Input
from .nodes import Node, needed
from .numbers import Special
from .ops import Op
from .sizes import Open, Shape, value_of

FINGERPRINT_SCHEME = "graph-1:"  # fingerprints of different schemes say nothing about each other


class Operation(NamedTuple):
    op: Op
    args: tuple[int, ...]
    shape: Shape
    stage: int
    value: Any  # what `Op` lists in brackets. A constant is written out


class Member(NamedTuple):
    """An array that lies in a domain."""

    name: str
    domain: Domain
    array: int
    limits: tuple[tuple[str, int], ...]
    counts: int | None = None


class Fact(NamedTuple):
    name: str
    small: int
    sign: str
    large: int


class Graph(NamedTuple):
    operations: tuple[Operation, ...]
    sizes: tuple[tuple[str, int], ...]  # those that are fixed. T is among them only if the code needs that
    T: int
    t: int
    inputs: tuple[Member, ...]  # as the statement reaches them, an order that suits the prover
    listing: tuple[str, ...]  # their names as the claim defines them, which is how a report lists them
    states: tuple[tuple[int, int, int], ...]  # each with its first value and its next
    hypotheses: tuple[Fact, ...]
    goal: Fact
    plays: tuple[int, ...]
    regions: tuple[Member, ...]  # the plays that should stay in a domain
    named: tuple[tuple[str, int], ...]
    has_rounds: bool
    flipped: bool  # whether the statement has its larger side on the left
    undefined_if: tuple[str, ...]  # what in the code, other than its arithmetic, may leave a value undefined

    def at(self, sizes: Mapping[str, int]) -> Graph:
        """With every open size given its value."""

        def fixed(x: Any) -> Any:
            return value_of(x, sizes) if isinstance(x, Open) else tuple(map(fixed, x)) if type(x) is tuple else x

        operations = (x._replace(shape=fixed(x.shape), value=fixed(x.value)) for x in self.operations)
        return self._replace(operations=tuple(operations), sizes=tuple(sizes.items()))

    def fingerprint(self) -> str:
        """It changes with what is computed, and not with names."""
        described = json.dumps([self.operations, self.states, self.goal[1:]])
        return FINGERPRINT_SCHEME + hashlib.sha256(described.encode()).hexdigest()[:32]

    def to_json(self) -> str:
        return json.dumps(_tagged(self))

    @classmethod
    def from_json(cls, text: str) -> Graph:
        return _untagged(json.loads(text))


_TYPES: dict[str, Callable[..., Any]] = {x.__name__: x for x in (Graph, Operation, Member, Fact, Domain, Op, Open)}


def _tagged(x: Any) -> Any:
    """JSON alone would forget the types."""
    fields = [_tagged(part) for part in x] if isinstance(x, tuple) else x
    return {type(x).__name__: fields if isinstance(x, tuple) else [x]} if type(x).__name__ in _TYPES else fields


def _untagged(x: Any) -> Any:
    if isinstance(x, dict):
        ((name, fields),) = x.items()
        return _TYPES[name](*map(_untagged, fields))
    return tuple(map(_untagged, x)) if isinstance(x, list) else x


def differ(fingerprint: str, other: str) -> bool:
    """Whether two fingerprints show that their graphs differ."""
    return fingerprint != other and fingerprint.startswith(FINGERPRINT_SCHEME) and other.startswith(FINGERPRINT_SCHEME)


def constant_of(text: str) -> fmpq | Special:
    return Special[text] if text in Special.__members__ else fmpq(text)


class Freezer:
    """Gives the nodes of a dense tape their positions, and collects the operations that they need."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self._positions: dict[Node, int] = {}

    def array(self, output: Node) -> int:
        for node in [] if output in self._positions else needed([output], stop=self._positions):
            if node not in self._positions:
                self._positions[node] = len(self.operations)
                value = node.value.name if isinstance(node.value, Special) else node.value
                args = tuple(self._positions[arg] for arg in node.args)
                written = str(value) if node.op is Op.CONST else value
                self.operations.append(Operation(node.op, args, node.shape, node.stage, written))
        return self._positions[output]

    def member(self, point: Input) -> Member:
        limits = tuple((name, self.array(limit)) for name, limit in point.limits.items())
        counts = None if point.counts is None else self.array(point.counts)
        return Member(point.name, point.domain, self.array(point.nodes), limits, counts)

    def fact(self, comparison: Comparison) -> Fact:
        ((small, large),) = comparison.pairs()
        return Fact(comparison.name, self.array(small), comparison.sign, self.array(large))
