"""Operations entry by entry, on a node or on a NumPy array of them."""

import operator
from collections.abc import Iterable, Sequence
from functools import partial, reduce

import numpy as np

from .nodes import START, Node, Nodes
from .numbers import Special
from .ops import Op


def array(x: Nodes) -> np.ndarray:
    return np.asarray(x, dtype=object)


def listed(x: Nodes) -> list[Node]:
    """The nodes that an array is made of: one if it is dense, and one for each entry if it is unrolled."""
    return [x] if type(x) is Node else list(array(x).flat)


def all_listed(arrays: Iterable[Nodes]) -> list[Node]:
    return [node for x in arrays for node in listed(x)]


def stage_of(x: Nodes) -> int:
    return reduce(operator.or_, (node.stage for node in listed(x)), START)


def each(op: Op, *operands: Nodes) -> Nodes:
    """With broadcasting. Plain numbers may be among the operands."""
    if any(isinstance(x, np.ndarray) for x in operands):
        return np.frompyfunc(partial(_on_nodes, op), len(operands), 1)(*operands)
    return _on_nodes(op, *operands)


def _on_nodes(op: Op, *operands: Nodes) -> Node:
    for x in operands:
        if type(x) is Node:
            return x.tape.apply(op, *operands)
    raise TypeError(f"no operand of {op} is a node")


def select(condition: Nodes, if_true: Nodes, if_false: Nodes) -> Nodes:
    return each(Op.SELECT, condition, if_true, if_false)


def choose(index: Nodes, cases: Sequence[Nodes], first: int = 0) -> Nodes:
    """cases[index - first], with an index past either end taken as that end."""
    result = cases[-1]
    for k in reversed(range(len(cases) - 1)):
        result = select(each(Op.LE, index, first + k), cases[k], result)
    return result


def sign(x: Nodes) -> Nodes:
    return each(Op.LT, 0, x) - each(Op.LT, x, 0)


def quotient(a: Node, b: Node) -> Node:
    """a / b. Of two logarithms it keeps the arguments, so that log(8)/log(2) can be exactly 3."""
    power, base = _inside_log(a.core), _inside_log(b.core)
    return a / b if power is None or base is None else each(Op.WHOLE_LOG, a / b, power, base)


def _inside_log(x: Node) -> Node | None:
    guarded = x.op is Op.SELECT and x.args[2].value is Special.UNDEFINED  # as a formula's logarithm is
    x = x.args[1] if guarded else x
    return x.args[0] if x.op is Op.LOG else None
