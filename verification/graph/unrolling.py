"""Each operation on arrays in scalar operations. A rule takes what is fixed, and then NumPy arrays of nodes."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import elimination, jacobi
from .entrywise import array, choose, each, select
from .nodes import Node, Nodes
from .numbers import Special
from .ops import IDENTITY, Op

# These never look at an entry, so they serve arrays of floats and of balls too.
MOVES: dict[Op, Callable[..., np.ndarray]] = {
    Op.RESHAPE: lambda shape, x: x.reshape(shape),
    Op.BROADCAST: lambda shape, x: np.broadcast_to(x, shape),
    Op.TRANSPOSE: lambda axes, x: x.transpose(axes),
    Op.SLICE: lambda spans, x: x[(*(slice(*span) for span in spans), ...)],
    Op.CONCAT: lambda axis, *xs: np.concatenate(xs, axis),
    Op.TABLE: lambda *xs: np.stack(xs),
}


def _pairwise(op: Op) -> np.ufunc:
    return np.frompyfunc(partial(each, op), 2, 1)


def _reduce(op: Op, axes: Sequence[int], x: np.ndarray) -> Nodes:
    if not x.size:
        return np.full(np.delete(x.shape, axes), IDENTITY[op])
    for axis in sorted(axes, reverse=True):
        x = array(_pairwise(op).reduce(x, axis=axis))
    return x


def _take(x: np.ndarray, *indices: np.ndarray) -> Nodes:
    def entry(*index: Node) -> Node:
        part: Any = x
        for i in index:
            part = choose(i, part) if i.exact is None else part[min(max(int(i.exact), 0), len(part) - 1)]
        return part

    return np.frompyfunc(entry, len(indices), 1)(*indices)


def _put(op: Op | None, x: np.ndarray, updates: np.ndarray, *indices: np.ndarray) -> Nodes:
    x = x.copy()
    for update, *index in np.broadcast(updates, *indices):
        # On each axis, the places that the index may name. An exact one names one place or none.
        places = [
            np.arange(n) if i.exact is None else np.arange(n)[max(int(i.exact), 0) : max(int(i.exact) + 1, 0)]
            for i, n in zip(index, x.shape, strict=True)
        ]
        block, hit = np.ix_(*places), update.tape.one
        for i, place in zip(index, block, strict=True):
            hit = each(Op.AND, hit, each(Op.EQ, i, place))
        x[block] = select(hit, update if op is None else each(op, x[block], update), x[block])
    return x


def _sorted(x: np.ndarray, *, with_order: bool) -> Nodes:
    """A stable sorting network. The entries go by min and max, which need no decision at a tie."""
    keys = np.moveaxis(x, -1, 0)
    order = np.broadcast_to(np.arange(len(keys)), x.shape).astype(object)
    # NaN is sorted as infinity, and put back afterwards.
    missing = _reduce(Op.ADD, [0], each(Op.ISNAN, keys))
    keys = select(each(Op.ISNAN, keys), math.inf, keys)
    for last in range(1, len(keys)):
        for k in range(last, 0, -1):
            if with_order:
                swap, first, second = each(Op.LT, keys[k], keys[k - 1]), order[..., k - 1], order[..., k]
                order[..., k - 1], order[..., k] = select(swap, second, first), select(swap, first, second)
            keys[k - 1], keys[k] = each(Op.MIN, keys[k - 1], keys[k]), each(Op.MAX, keys[k - 1], keys[k])
    if with_order:
        return select(each(Op.EQ, missing[..., None], 0), order, Special.INDETERMINATE)
    numbers = each(Op.LT, missing[..., None], np.arange(len(keys), 0, -1))
    return select(numbers, np.moveaxis(keys, 0, -1), Special.UNDEFINED)


def _argmax(x: np.ndarray) -> Nodes:
    best, where = x[..., 0], np.zeros(x.shape[:-1], dtype=int)
    for k in range(1, x.shape[-1]):
        where, best = select(each(Op.LT, best, x[..., k]), k, where), each(Op.MAX, best, x[..., k])
    return where


def _matmul(A: np.ndarray, B: np.ndarray) -> Nodes:
    return _reduce(Op.ADD, [A.ndim], A[..., :, None, :] * B.swapaxes(-1, -2)[..., None, :, :])


# A rule may give plain numbers. SOLVE and LOGDET are defined by other operations, in `arrays`.
UNROLLED: dict[Op, Callable[..., Nodes]] = MOVES | {
    Op.IOTA: np.arange,
    Op.TAKE: _take,
    Op.PUT: _put,
    Op.REDUCE: _reduce,
    Op.ACCUMULATE: lambda op, x: _pairwise(op).accumulate(x, axis=-1),
    Op.SORT: partial(_sorted, with_order=False),
    Op.ORDER: partial(_sorted, with_order=True),
    Op.ARGMAX: _argmax,
    Op.MATMUL: _matmul,
    Op.CHOLESKY: elimination.cholesky,
    Op.TRIANGULAR_SOLVE: elimination.triangular_solve,
    Op.ELIMINATE: elimination.eliminate,
    Op.LU: elimination.lu,
    Op.EIGENBASIS: jacobi.eigenbasis,
}
