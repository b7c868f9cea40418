"""About how many scalar operations an operation stands for. That steers choices, and decides nothing."""

import math
from collections.abc import Callable, Sequence

from .frozen import Graph
from .jacobi import sweeps
from .nodes import Node
from .ops import LAYOUTS, LEAVES, Op
from .sizes import Shape

# A graph stays dense if it would unroll to more operations than this, and each of its own to this many on average.
MOST_UNROLLED, LEAST_PER_OPERATION = 4000, 12

# For each entry of the first operand, from the length n of its last axis and the length m of the result's.
_PER_ENTRY: dict[Op, Callable[[int, int], float]] = {
    Op.REDUCE: lambda n, m: 1,
    Op.ARGMAX: lambda n, m: 3,
    Op.SORT: lambda n, m: n,
    Op.ORDER: lambda n, m: 3 * n,
    Op.MATMUL: lambda n, m: 2 * m,
    Op.CHOLESKY: lambda n, m: n / 3 + 1,
    Op.TRIANGULAR_SOLVE: lambda n, m: m,
    Op.ELIMINATE: lambda n, m: 2 * n / 3,
    Op.LU: lambda n, m: 2 * n,
    Op.EIGENBASIS: lambda n, m: 6 * n * sweeps(n),
    Op.SOLVE: lambda n, m: n / 3 + 2 * m + 3,
    Op.LOGDET: lambda n, m: n / 3 + 3,
}


def scalar_operations(op: Op, operands: Sequence[Shape], shape: Shape) -> float:
    if op in LEAVES or op in LAYOUTS:
        return 0
    if op in _PER_ENTRY:
        return math.prod(operands[0]) * _PER_ENTRY[op](operands[0][-1], shape[-1] if shape else 1)
    return math.prod(shape)


def work_of(node: Node) -> float:
    return scalar_operations(node.op, [arg.shape for arg in node.args], node.shape)


def is_large(graph: Graph) -> bool:
    """Whether whole arrays serve it better than scalars do."""
    shapes = [x.shape for x in graph.operations]
    unrolled = sum(scalar_operations(x.op, [shapes[k] for k in x.args], x.shape) for x in graph.operations)
    return unrolled > max(MOST_UNROLLED, LEAST_PER_OPERATION * len(shapes))
