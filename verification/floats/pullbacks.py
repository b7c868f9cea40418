"""Derivatives of the operations on whole arrays.

A rule takes the operation's value y, the derivative `bar` in y, what is fixed, and the operands. It gives the
derivative in each operand, or None where there is none.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from regretcheck.verification.graph.arrays import (
    applied,
    as_column,
    as_row,
    broadcast,
    flipped,
    fold,
    iota,
    matmul,
    places,
    put,
    reshape,
    sliced,
    swapped,
    take,
    transpose,
    triangle,
    triangular_solve,
)
from regretcheck.verification.graph.entrywise import each, select
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.sizes import Shape

type Parts = Sequence[Node | None]


def summed_to(shape: Shape, x: Node) -> Node:
    """The derivative in an array of this shape, from x, that in its broadcast."""
    if x.shape == shape:
        return x
    padded = (1,) * (x.ndim - len(shape)) + shape
    return reshape(fold(Op.ADD, x, [k for k, n in enumerate(padded) if n != x.shape[k]]), shape)


def _added_at(x: Node, bar: Node, *indices: Node) -> Node:
    return put(broadcast(x.tape.zero, x.shape), bar, *indices, combine=Op.ADD)


def _slice(y: Node, bar: Node, spans: Any, x: Node) -> Parts:
    ranges = (range(n)[slice(*span)] for n, span in zip(x.shape, spans, strict=True))
    return [_added_at(x, bar, *(r.start + r.step * iota(x.tape, y.shape, k) for k, r in enumerate(ranges)))]


def _concat(y: Node, bar: Node, axis: int, *xs: Node) -> Parts:
    ends = itertools.accumulate((x.shape[axis] for x in xs), initial=0)
    return [sliced(bar, axis, start, stop, stop - start) for start, stop in itertools.pairwise(ends)]


def _take(y: Node, bar: Node, x: Node, *indices: Node) -> Parts:
    inside = (each(Op.MIN, each(Op.MAX, index, 0), n - 1) for index, n in zip(indices, x.shape, strict=True))
    return [_added_at(x, bar, *inside), *[None] * len(indices)]


def _put(y: Node, bar: Node, op: Op | None, x: Node, updates: Node, *indices: Node) -> Parts:
    to_x, to_updates = bar, take(bar, *indices)
    for index, n in zip(indices, x.shape, strict=True):
        to_updates = select(each(Op.AND, each(Op.LE, 0, index), each(Op.LT, index, n)), to_updates, 0)
    if op is None:
        to_x = put(bar, x.tape.zero, *indices)
    elif op is Op.MUL:
        to_x, to_updates = put(bar, updates, *indices, combine=op), to_updates * take(y, *indices) / updates
    elif op in (Op.MAX, Op.MIN):
        to_x, to_updates = bar * each(Op.EQ, x, y), to_updates * each(Op.EQ, updates, take(y, *indices))
    return [to_x, -to_updates if op is Op.SUB else to_updates, *[None] * len(indices)]


def _reduce(y: Node, bar: Node, op: Op, axes: tuple[int, ...], x: Node) -> Parts:
    kept = [1 if k in axes else n for k, n in enumerate(x.shape)]
    y, bar = reshape(y, kept), reshape(bar, kept)
    if op in (Op.MAX, Op.MIN):  # entries that tie share it
        winners = each(Op.EQ, x, y)
        return [winners * (bar / reshape(fold(Op.ADD, winners, axes), kept))]
    return [{Op.ADD: broadcast(bar, x.shape), Op.MUL: bar * y / x}.get(op)]


def _accumulate(y: Node, bar: Node, op: Op, x: Node) -> Parts:
    if op in (Op.MAX, Op.MIN):
        records = each(Op.EQ, x, y) * iota(x.tape, x.shape, -1)
        return [_added_at(x, bar, *places(x, applied(Op.ACCUMULATE, [records], x.shape, Op.MAX)))]
    later = flipped(applied(Op.ACCUMULATE, [flipped(bar if op is Op.ADD else bar * y)], x.shape, Op.ADD))
    return [later if op is Op.ADD else later / x]


def _lower_half(A: Node) -> Node:
    return A * (triangle(A) - triangle(A, Op.EQ) / 2)


def _cholesky(L: Node, bar: Node, A: Node) -> Parts:
    P = _lower_half(matmul(swapped(L), bar * triangle(L)))
    for _ in range(2):
        P = swapped(triangular_solve(swapped(L), P, lower=False))
    return [_lower_half(P + swapped(P))]


def _triangular_solve(X: Node, bar: Node, lower: bool, unit_diagonal: bool, A: Node, B: Node) -> Parts:
    to_B = triangular_solve(swapped(A), bar, lower=not lower, unit_diagonal=unit_diagonal)
    read = triangle(A, Op.LT if unit_diagonal else Op.LE)
    return [-matmul(to_B, swapped(X)) * (read if lower else swapped(read)), to_B]


def _eliminate(table: Node, bar: Node, A: Node) -> Parts:
    """With A = L U, it is L^-T (the strict lower part of L' bar_L + the upper part of bar_U U') U^-T."""
    if A.shape[-2] != A.shape[-1]:
        return [None]
    below = triangle(A, Op.LT)
    L, U = select(below, table, triangle(A, Op.EQ)), select(below, 0, table)
    F = select(below, matmul(swapped(L), bar * below), matmul(select(below, 0, bar), swapped(U)))
    F = triangular_solve(swapped(L), F, lower=False)
    return [swapped(triangular_solve(U, swapped(F), lower=False))]


def _lu(y: Node, bar: Node, A: Node) -> Parts:
    n = A.shape[-1]
    (to_rows,) = _eliminate(sliced(y, -1, 0, n, n), sliced(bar, -1, 0, n, n), A)
    where = places(A, sliced(y, -1, n, n + 1, 1), iota(A.tape, A.shape, -1))
    return [None if to_rows is None else _added_at(A, to_rows, *where)]


def _eigenbasis(Q: Node, bar: Node, A: Node) -> Parts:
    values, turn = fold(Op.ADD, Q * matmul(A, Q), -2), matmul(swapped(Q), bar)
    inner = each(Op.FINITE, (turn - swapped(turn)) / (2 * (as_row(values) - as_column(values))))
    return [matmul(matmul(Q, inner), swapped(Q))]


def _solve(X: Node, bar: Node, A: Node, B: Node) -> Parts:
    to_B = applied(Op.SOLVE, [A, bar], bar.shape)
    return [matmul(to_B * -0.5, swapped(X)) + matmul(X, swapped(to_B * -0.5)), to_B]


def _logdet(y: Node, bar: Node, A: Node) -> Parts:
    return [applied(Op.SOLVE, [A, broadcast(triangle(A, Op.EQ), A.shape)], A.shape) * as_column(as_column(bar))]


# These round nothing and give no NaN of their own.
MOVING: dict[Op, Callable[..., Parts]] = {
    Op.RESHAPE: lambda y, bar, shape, x: [reshape(bar, x.shape)],
    Op.BROADCAST: lambda y, bar, shape, x: [bar],
    Op.TRANSPOSE: lambda y, bar, axes, x: [transpose(bar, np.argsort(axes))],
    Op.SLICE: _slice,
    Op.CONCAT: _concat,
    Op.TABLE: lambda y, bar, *xs: [
        None if x.op is Op.CONST else take(bar, y.tape.constant(k)) for k, x in enumerate(xs)
    ],
    Op.TAKE: _take,
    Op.SORT: lambda y, bar, x: [_added_at(x, bar, *places(x, applied(Op.ORDER, [x], x.shape)))],
}
COMPUTING: dict[Op, Callable[..., Parts]] = {
    Op.PUT: _put,
    Op.REDUCE: _reduce,
    Op.ACCUMULATE: _accumulate,
    Op.MATMUL: lambda y, bar, A, B: [matmul(bar, swapped(B)), matmul(swapped(A), bar)],
    Op.CHOLESKY: _cholesky,
    Op.TRIANGULAR_SOLVE: _triangular_solve,
    Op.ELIMINATE: _eliminate,
    Op.LU: _lu,
    Op.EIGENBASIS: _eigenbasis,
    Op.SOLVE: _solve,
    Op.LOGDET: _logdet,
}
