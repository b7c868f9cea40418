"""Operations on whole arrays. A dense tape records each as one node, and an unrolled one carries it out."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .entrywise import array, each, listed
from .nodes import Node, Nodes, Tape
from .ops import LAYOUTS, Op
from .sizes import Shape, as_shape, as_size, common_shape
from .unrolling import UNROLLED


def made(tape: Tape, op: Op, operands: Sequence[Nodes], shape: Shape, fixed: tuple[Any, ...] = ()) -> Nodes:
    """The result of an operation of `ON_ARRAYS`, whose shape is known."""
    if 0 in shape:
        return tape.broadcast(tape.zero, shape) if tape.dense else np.empty(shape, dtype=object)
    if not tape.dense:
        if op in DEFINED:
            return DEFINED[op](*operands)
        result = UNROLLED[op](*fixed, *map(array, operands))
        return result[()] if op in LAYOUTS else np.frompyfunc(lambda x: _as_node(tape, x), 1, 1)(result)
    if op is Op.BROADCAST or (op in LAYOUTS and len(operands) == 1 and not operands[0].core.shape):
        return tape.broadcast(operands[0] if op is Op.BROADCAST else operands[0].core, shape)
    return tape.record(op, tuple(operands), shape, fixed)


def _as_node(tape: Tape, x: Any) -> Node:
    return x if type(x) is Node else tape.constant(x)


def tape_of(*operands: Nodes) -> Tape:
    return next(node.tape for x in operands for node in listed(x) if type(node) is Node)


def applied(op: Op, operands: Sequence[Nodes], shape: Iterable[Any], *fixed: Any) -> Nodes:
    plain = tuple(x.item() if isinstance(x, np.generic) else x for x in fixed)
    return made(tape_of(*operands), op, operands, as_shape(shape), plain)


# Moving entries


def reshape(x: Nodes, shape: Iterable[Any]) -> Nodes:
    shape = as_shape(shape)
    if type(x) is Node and x.op is Op.RESHAPE:
        x = x.args[0]
    return x if x.shape == shape else applied(Op.RESHAPE, [x], shape, shape)


def broadcast(x: Nodes, shape: Iterable[Any]) -> Nodes:
    shape = as_shape(shape)
    return x if x.shape == shape else applied(Op.BROADCAST, [x], shape, shape)


def transpose(x: Nodes, axes: Iterable[int]) -> Nodes:
    axes = tuple(map(int, axes))
    return x if list(axes) == sorted(axes) else applied(Op.TRANSPOSE, [x], (x.shape[k] for k in axes), axes)


def swapped(x: Nodes, first: int = -2, second: int = -1) -> Nodes:
    """With two axes exchanged. By default each matrix is transposed."""
    axes = list(range(x.ndim))
    axes[first], axes[second] = axes[second], axes[first]
    return transpose(x, axes)


def as_column(x: Nodes) -> Nodes:
    return reshape(x, (*x.shape, 1))


def as_row(x: Nodes) -> Nodes:
    return reshape(x, (*x.shape[:-1], 1, x.shape[-1]))


def sliced(x: Nodes, axis: int, start: Any, stop: Any, length: Any, step: Any = 1) -> Nodes:
    """x[start:stop:step] on one axis, which then has this length."""
    spans, shape = [(None, None, None)] * x.ndim, list(x.shape)
    spans[axis], shape[axis] = as_shape((start, stop, step)), as_size(length)
    return x if step == 1 and tuple(shape) == x.shape else applied(Op.SLICE, [x], shape, tuple(spans))


def flipped(x: Nodes, axis: int = -1) -> Nodes:
    return sliced(x, axis, None, None, x.shape[axis], step=-1)


def table(nodes: np.ndarray) -> Nodes:
    """An array of scalar nodes."""
    if len(set(nodes.flat)) == 1:
        return broadcast(nodes.flat[0], nodes.shape)
    return reshape(applied(Op.TABLE, listed(nodes), (nodes.size,)), nodes.shape)


# Indices


def iota(tape: Tape, shape: Sequence[Any], axis: int) -> Nodes:
    """Each place's index on one axis. It broadcasts to the shape."""
    n = as_size(shape[axis])
    along = [n if k == axis % len(shape) else 1 for k in range(len(shape))]
    return reshape(made(tape, Op.IOTA, [], (n,), (n,)), along)


def take(x: Nodes, *indices: Nodes) -> Nodes:
    return applied(Op.TAKE, [x, *indices], common_shape(index.shape for index in indices)) if indices else x


def put(x: Nodes, updates: Nodes, *indices: Nodes, combine: Op | None = None) -> Nodes:
    return applied(Op.PUT, [x, updates, *indices], x.shape, combine)


def places(x: Nodes, *last: Nodes) -> list[Nodes]:
    """Indices into x: these for its last axes, and on the axes before them each place's own."""
    shape = common_shape(index.shape for index in last)
    batch = x.shape[: x.ndim - len(last)]
    return [*(iota(tape_of(x), (*batch, *shape[len(batch) :]), k) for k in range(len(batch))), *last]


def diagonal(A: Nodes) -> Nodes:
    along = iota(tape_of(A), A.shape[:-1], -1)
    return take(A, *places(A, along, along))


def triangle(A: Nodes, op: Op = Op.LE) -> Nodes:
    """The truth of `column op row` at each place of a matrix. By default that is the lower triangle."""
    tape = tape_of(A)
    return each(op, iota(tape, A.shape[-2:], 1), iota(tape, A.shape[-2:], 0))


# Sums and products


def fold(op: Op, x: Nodes, axis: int | Iterable[int] | None = None) -> Nodes:
    """Reduced by a binary operation, on some axes or on all."""
    chosen = range(x.ndim) if axis is None else [axis] if isinstance(axis, int) else axis
    axes = tuple(sorted(int(k) % x.ndim for k in chosen))
    return applied(Op.REDUCE, [x], (n for k, n in enumerate(x.shape) if k not in axes), op, axes) if axes else x


def matmul(A: Nodes, B: Nodes) -> Nodes:
    return applied(Op.MATMUL, [A, B], (*A.shape[:-1], B.shape[-1]))


def triangular_solve(A: Nodes, B: Nodes, *, lower: bool, unit_diagonal: bool = False) -> Nodes:
    return applied(Op.TRIANGULAR_SOLVE, [A, B], B.shape, lower, unit_diagonal)


def _factor(A: Nodes) -> Nodes:
    return applied(Op.CHOLESKY, [(A + swapped(A)) / 2], A.shape)


def _solve(A: Nodes, B: Nodes) -> Nodes:
    L = _factor(A)
    return triangular_solve(swapped(L), triangular_solve(L, B, lower=True), lower=False)


# What an operation means in terms of others. An execution with no rule of its own for it uses this.
DEFINED: dict[Op, Callable[..., Nodes]] = {
    Op.SOLVE: _solve,
    Op.LOGDET: lambda A: 2 * fold(Op.ADD, each(Op.LOG, diagonal(_factor(A))), -1),
}
