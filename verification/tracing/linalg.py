"""JAX's primitives for products and factorisations of matrices. Leading axes are batches."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from regretcheck.algorithms import primitives
from regretcheck.verification.graph import arrays
from regretcheck.verification.graph.arrays import applied, fold, reshape, sliced, swapped, transpose
from regretcheck.verification.graph.entrywise import each
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.ops import Op

from .dimensions import dimensions


def _dot(a: Node, b: Node, *, out: Sequence[Any], dimension_numbers: Any, equation: Any, **_: Any) -> Node:
    (summed_a, summed_b), (batch_a, batch_b) = dimension_numbers

    def as_matrices(x: Node, batch: Sequence[int], summed: Sequence[int]) -> Node:
        free, sizes = [k for k in range(x.ndim) if k not in (*batch, *summed)], dimensions(x.shape)
        rows, columns = (math.prod(sizes[k] for k in axes) for axes in (free, summed))
        return reshape(transpose(x, [*batch, *free, *summed]), (*out[: len(batch)], rows, columns))

    A, B = as_matrices(a, batch_a, summed_a), as_matrices(b, batch_b, summed_b)
    if not summed_a:  # an outer product
        product = A * swapped(B)
    elif len(out) == len(batch_a):  # of two vectors
        product = fold(Op.ADD, A * B, -1)
    else:
        product = arrays.matmul(A, swapped(B))
    product = reshape(product, out)
    return each(Op.MIN, product, 1) if equation.outvars[0].aval.dtype == bool else product  # it adds by "or"


def _lu(A: Node, *, equation: Any, **_: Any) -> list[Node]:
    """The factors in one matrix, the exchanges, and the order of the rows."""
    *batch, n = dimensions(A.shape)
    table, steps = applied(Op.LU, [A], (*batch, n + 2)), equation.outvars[1].aval.shape[-1]
    order, exchanges = (reshape(sliced(table, -1, n + k, n + k + 1, 1), batch) for k in (0, 1))
    return [sliced(table, -1, 0, n, n), sliced(exchanges, -1, 0, steps, steps), order]


def _triangular_solve(
    A: Node, B: Node, *, left_side: bool, lower: bool, transpose_a: bool, unit_diagonal: bool, **_: Any
) -> Node:
    # X A = B is A' X' = B'.
    if transpose_a == left_side:
        A, lower = swapped(A), not lower
    X = arrays.triangular_solve(A, B if left_side else swapped(B), lower=lower, unit_diagonal=unit_diagonal)
    return X if left_side else swapped(X)


def _as_it_is(op: Op) -> Callable[..., Node]:
    return lambda *operands, out, **_: applied(op, operands, out)


RULES: dict[str, Callable[..., Any]] = {
    "dot_general": _dot,
    "cholesky": _as_it_is(Op.CHOLESKY),
    "lu": _lu,
    "triangular_solve": _triangular_solve,
    primitives.solve.name: _as_it_is(Op.SOLVE),
    primitives.logdet.name: _as_it_is(Op.LOGDET),
    primitives.eigenbasis.name: _as_it_is(Op.EIGENBASIS),
}
