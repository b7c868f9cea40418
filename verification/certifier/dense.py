"""What each operation means on whole arrays. That is its definition in scalar operations, or a quicker way to it."""

from collections.abc import Callable
from functools import cache, partial
from itertools import pairwise
from typing import Any

import numpy as np
from flint import fmpq

from regretcheck.verification import clock
from regretcheck.verification.graph.arrays import made
from regretcheck.verification.graph.nodes import START, Node, Tape
from regretcheck.verification.graph.numbers import ONE, Special
from regretcheck.verification.graph.ops import ENTRYWISE, Op
from regretcheck.verification.graph.unrolling import MOVES
from regretcheck.verification.graph.work import work_of

from . import matrices
from .arithmetic import UNKNOWN, Arithmetic, Balls, Number
from .blocks import Block, entries, value_of

LEAST_FOR_FLINT = 2000  # scalar operations. Below that the definition is quick enough, and keeps rationals exact
MOST_BY_DEFINITION = 1_000_000  # scalar operations, or some seconds. A longer operation is left unknown

type Rule = Callable[..., Any]


class _Eager(Tape):
    """A tape that records nothing. Each operation is carried out at once, and its node holds the value."""

    def __init__(self, arithmetic: Arithmetic) -> None:
        super().__init__()
        self._rule = cache(arithmetic.rule)

    def holding(self, value: Number) -> Node:
        self.length = 0
        return Node(self, Op.CONST, (), START, value)

    def apply(self, op: Op, *operands: Any) -> Node:
        return self.holding(self._rule(op)(*[(x if type(x) is Node else self.constant(x)).value for x in operands]))


def rule(node: Node, arithmetic: Arithmetic) -> Rule:
    """The function from the values of the node's operands to its own."""
    general, op, shapes = _general(node, arithmetic), node.op, [arg.shape for arg in node.args]
    if not isinstance(arithmetic, Balls) or {len(shape) for shape in shapes} != {2}:
        return general
    if op in (Op.MUL, Op.MATMUL) and shapes[0][1] == shapes[1][0] == 1:  # an outer product
        quick = partial(matrices.RULES[Op.MATMUL], arithmetic)
    elif op in (Op.ADD, Op.SUB) and shapes[0] == shapes[1]:
        quick = partial(matrices.RULES[op], arithmetic)
    elif op in matrices.RULES and op not in ENTRYWISE and (op is Op.MATMUL or work_of(node) >= LEAST_FOR_FLINT):
        quick = partial(matrices.RULES[op], arithmetic, *node.value)
    else:
        return general
    return lambda *values: general(*values) if (result := quick(*values)) is None else result


def _general(node: Node, arithmetic: Arithmetic) -> Rule:
    op = node.op
    if op is Op.LAST:
        return lambda value: value
    if op in ENTRYWISE:
        return _on_entries(np.frompyfunc(arithmetic.rule(op), len(node.args), 1))
    if op in MOVES:
        return _on_entries(partial(MOVES[op], *node.value))
    if op is Op.REDUCE and node.args[0].size:
        return _on_entries(partial(_reduced, np.frompyfunc(arithmetic.rule(node.value[0]), 2, 1), node.value[1]))
    defined = _on_entries(partial(_by_definition, node, _Eager(arithmetic)))
    if op in (Op.SORT, Op.ORDER) and node.ndim == 1 and isinstance(arithmetic, Balls):
        return partial(_sorted, defined, op, arithmetic)
    return partial(_taken, defined) if op is Op.TAKE else defined


def _on_entries(function: Rule) -> Rule:
    @np.errstate(all="ignore")  # NumPy would report the flags that a limit at infinity leaves behind
    def on_values(*values: Number | Block) -> Number | Block:
        clock.tick()
        return value_of(function(*map(entries, values)))

    return on_values


def _reduced(combine: np.ufunc, axes: tuple[int, ...], x: np.ndarray) -> Any:
    for axis in reversed(axes):
        x = combine.reduce(x, axis=axis)
    return x


def _taken(defined: Rule, x: Block, *indices: Number | Block) -> Number | Block:
    places = [entries(index) for index in indices]
    if any(type(k) is not fmpq for place in places for k in place.flat):
        return defined(x, *indices)
    inside = (np.array(np.clip(place, 0, n - 1), dtype=int) for place, n in zip(places, x.shape, strict=True))
    return value_of(x.entries[tuple(inside)])


def _sorted(defined: Rule, op: Op, balls: Balls, x: Block) -> Block:
    """By midpoints, if each entry is then certainly in its place."""
    numbers, below, up_to = list(x.entries), balls.rule(Op.LT), balls.rule(Op.LE)
    if Special in map(type, numbers):
        return defined(x)
    order = sorted(range(len(numbers)), key=lambda k: balls.inexact(numbers[k]).mid())
    if any((up_to if i < j else below)(numbers[i], numbers[j]) is not ONE for i, j in pairwise(order)):
        return defined(x)
    return value_of(x.entries[order] if op is Op.SORT else list(map(fmpq, order)))


def _by_definition(node: Node, tape: _Eager, *operands: np.ndarray) -> Any:
    spoilt = node.op in matrices.RULES and any(x is UNKNOWN for array in operands for x in array.flat)
    if (spoilt and work_of(node) >= LEAST_FOR_FLINT) or work_of(node) > max(MOST_BY_DEFINITION, 3 * node.size):
        return np.full(node.shape, UNKNOWN)
    held = [np.frompyfunc(tape.holding, 1, 1)(x) for x in operands]
    return np.frompyfunc(lambda result: result.value, 1, 1)(made(tape, node.op, held, node.shape, node.value))
