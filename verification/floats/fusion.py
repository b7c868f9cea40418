"""Dense programs in floats. Entrywise operations and reductions of one shape are fused into a scalar kernel, which
runs over their entries. LAPACK and NumPy do the rest.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regretcheck.verification.graph.arrays import fold, reshape, swapped
from regretcheck.verification.graph.nodes import Node, Tape, needed, width
from regretcheck.verification.graph.ops import ENTRYWISE, IDENTITY, Op
from regretcheck.verification.graph.rewriting import Rewriter, rebuilt
from regretcheck.verification.graph.sizes import Shape
from regretcheck.verification.graph.work import work_of

from .instructions import LANES
from .kernel import Kernel, as_float

Call = Callable[[], None]
Groups = Sequence[Sequence[Node]]

# In nanoseconds for all lanes, roughly.
PER_CALL, PER_ROUTINE, PER_ENTRY_MOVED, PER_ROUTINE_OPERATION = 400, 25_000, 3, 0.4

_VIEWS: dict[Op, Callable[[Node, np.ndarray], np.ndarray]] = {
    Op.RESHAPE: lambda node, x: x.reshape(*node.shape, LANES),
    Op.BROADCAST: lambda node, x: np.broadcast_to(x, (*node.shape, LANES)),
    Op.TRANSPOSE: lambda node, x: x.transpose(*node.value[0], -1),
    Op.SLICE: lambda node, x: x[tuple(slice(*span) for span in node.value[0])],
}
_NUMBERS = (Op.CONST, Op.ROUNDED)


def kernel_for(inputs: Groups, outputs: Groups) -> "AnyKernel":
    dense = any(node.tape.dense for group in (*inputs, *outputs) for node in group[:1])
    return (ArrayKernel if dense else Kernel)(inputs, outputs)


def _prepared(node: Node, *args: Node) -> Node:
    """A product with a vector is better fused than copied out to BLAS, and LAPACK reads one triangle only."""
    if node.op in (Op.SOLVE, Op.LOGDET):
        return rebuilt(node, (args[0] + swapped(args[0])) * 0.5, *args[1:])
    if node.op is Op.MATMUL:
        A, B = args
        if A.shape[-1] == 1:
            return A * B
        if B.shape[-1] == 1:
            return reshape(fold(Op.ADD, A * swapped(B), -1), node.shape)
        if A.shape[-2] == 1:
            return reshape(fold(Op.ADD, swapped(A) * B, -2), node.shape)
    return rebuilt(node, *args)


def _loop_shape(node: Node) -> Shape | None:
    """What a fused kernel would run over to compute it."""
    return node.shape if node.op in ENTRYWISE else node.args[0].shape if node.op is Op.REDUCE else None


class ArrayKernel:
    """As `Kernel`, for dense nodes. Each array has a buffer of its own, so the calls are bound once."""

    def __init__(self, inputs: Groups, outputs: Groups) -> None:
        rewrite = Rewriter(_prepared)
        rewrite.done.update((node, node) for group in inputs for node in group)
        given = set(rewrite.done)
        self.inputs, self.outputs = inputs, [rewrite(group) for group in outputs]
        self.size, self.cost = 0, float(PER_CALL + PER_ENTRY_MOVED * sum(map(width, (*inputs, *outputs))))
        self._buffers: dict[Node, np.ndarray] = {}
        self._factors: dict[Node, np.ndarray] = {}
        self._calls: list[Call] = []
        results = [node for group in self.outputs for node in group]
        nodes = [node for node in needed(results, stop=given) if node not in given and node.op not in _NUMBERS]
        self._read = {arg for node in nodes for arg in node.args}
        varying = set(given)
        for node in nodes:
            if not varying.isdisjoint(node.args):
                varying.add(node)
        steps, self._stored = _scheduled(nodes, results, varying)
        for step in steps:
            calls, cost = self._whole(step[0]) if _loop_shape(step[0]) is None else self._fused(step)
            if step[0] in varying:
                self._calls, self.cost = self._calls + calls, self.cost + cost
            else:
                _run(calls)

    def _buffer(self, node: Node) -> np.ndarray:
        if node not in self._buffers:
            self._buffers[node] = np.zeros((*node.shape, LANES))
            if node.op in _NUMBERS:
                self._buffers[node].fill(as_float(node))
        return self._buffers[node]

    def _whole(self, node: Node) -> tuple[list[Call], float]:
        from . import routines  # SciPy is slow to import, and small programs never need it

        operands, calls = [self._buffer(arg) for arg in node.args], list[Call]()
        if node.op in _VIEWS:
            if np.may_share_memory(view := _VIEWS[node.op](node, operands[0]), operands[0]) or not node.size:
                self._buffers[node] = view
                return [], 0
            copy = partial(np.copyto, self._buffer(node).reshape(operands[0].shape), operands[0])
            return [copy], PER_CALL + PER_ENTRY_MOVED * node.size
        work = work_of(node)
        if node.op in (Op.SOLVE, Op.LOGDET):
            if (A := node.args[0]) in self._factors:
                work = 2 * A.size * node.shape[-1] if node.op is Op.SOLVE else 0
            else:
                self._factors[A] = np.zeros((LANES, *A.shape))
                calls.append(partial(routines.factorise, operands[0], self._factors[A]))
            operands[0] = self._factors[A]
        routine, result = partial(routines.ROUTINES[node.op], *node.value, *operands), self._buffer(node)
        moved = LANES * PER_ENTRY_MOVED * width([node, *node.args]) / 4
        return [*calls, lambda: np.copyto(result, routine())], PER_ROUTINE + moved + PER_ROUTINE_OPERATION * work

    def _fused(self, nodes: list[Node]) -> tuple[list[Call], float]:
        shape, tape = _loop_shape(nodes[0]) or (), Tape()
        scalars: dict[Node, Node] = {}
        inputs, outputs, calls = list[tuple[Node, np.ndarray]](), list[tuple[Node, np.ndarray]](), list[Call]()
        for node in nodes:
            for arg in (arg for arg in node.args if arg not in scalars):
                if arg.op in _NUMBERS:
                    scalars[arg] = tape.constant(as_float(arg))
                else:
                    scalars[arg] = tape.input()
                    inputs.append((scalars[arg], self._buffer(arg)))
            if node.op is Op.REDUCE:  # its buffer is read and written at every entry
                op, axes = node.value
                total, buffer = tape.input(), np.expand_dims(self._buffer(node), axes)
                calls.append(partial(buffer.fill, IDENTITY[op]))
                inputs.append((total, buffer))
                outputs.append((tape.new(op, (total, scalars[node.args[0]])), buffer))
                continue
            scalars[node] = tape.new(node.op, tuple(scalars[arg] for arg in node.args))
            if node in self._stored:
                outputs.append((scalars[node], self._buffer(node)))
        kernel = Kernel(*([[scalar] for scalar, _ in pairs] for pairs in (inputs, outputs)))
        calls += _over_entries(kernel, shape, [buffer for _, buffer in inputs + outputs])
        self.size += kernel.size
        return calls, PER_CALL * len(calls) + math.prod(shape) * (kernel.cost + len(inputs + outputs))

    def bind(self, *arrays: np.ndarray) -> Call:
        steps, groups = np.broadcast_shapes(*(x.shape[:2] for x in arrays))
        places = [
            [(node, _part(x, nodes[:k], node)) for k, node in enumerate(nodes)]
            for x, nodes in zip(arrays, (*self.inputs, *self.outputs), strict=True)
        ]
        loads = dict(pair for group in places[: len(self.inputs)] for pair in group)
        stores = [pair for group in places[len(self.inputs) :] for pair in group]
        # An accumulator to which nothing is added stays where it is.
        stores = [(node, x) for node, x in stores if node not in loads or not _same_place(x, loads[node])]
        wanted = self._read | {node for node, _ in stores}
        reads = [(self._buffer(node), x) for node, x in loads.items() if node in wanted]
        writes = [(self._buffer(node), x) for node, x in stores]

        def call() -> None:
            for step, group in np.ndindex(steps, groups):
                for buffer, x in reads:
                    buffer[...] = x[step % len(x), group % x.shape[1]]
                _run(self._calls)
                for buffer, x in writes:
                    x[step % len(x), group % x.shape[1]] = buffer

        return call


AnyKernel = Kernel | ArrayKernel


@np.errstate(all="ignore")
def _run(calls: list[Call]) -> None:
    for call in calls:
        call()


def _part(x: np.ndarray, before: Sequence[Node], node: Node) -> np.ndarray:
    start = width(before)
    return x[:, :, start : start + node.size].reshape(*x.shape[:2], *node.shape, LANES)


def _same_place(x: np.ndarray, y: np.ndarray) -> bool:
    return x.__array_interface__ == y.__array_interface__


def _scheduled(nodes: list[Node], results: list[Node], varying: set[Node]) -> tuple[list[list[Node]], set[Node]]:
    """Steps in order, each a node or a group to fuse, and the nodes that are read outside their step.

    A node is computed as late as it can be, which puts it beside what reads it.
    """
    lead: dict[Node, int] = defaultdict(int)  # how many steps before the last
    for node in reversed(nodes):
        for arg in node.args:
            fusible = arg.op in ENTRYWISE and arg.shape == _loop_shape(node) and (arg in varying) == (node in varying)
            lead[arg] = max(lead[arg], lead[node] + (not fusible))
    step_of = {x: (lead[x], x in varying, x if _loop_shape(x) is None else _loop_shape(x)) for x in nodes}
    steps = defaultdict(list)
    for node in sorted(nodes, key=lambda node: -lead[node]):
        steps[step_of[node]].append(node)
    stored = {arg for node in nodes for arg in node.args if step_of.get(arg) != step_of[node]}
    return list(steps.values()), stored | set(results)


def _over_entries(kernel: Kernel, shape: Shape, buffers: list[np.ndarray]) -> list[Call]:
    """The kernel loops over the two longest axes, and there is a call for each place on the others."""
    if 0 in shape:
        return []
    shape = (1, 1, *shape)
    inner = sorted(sorted(range(len(shape)), key=shape.__getitem__)[-2:])
    outer = [k for k in range(len(shape)) if k not in inner]
    arrays = [np.broadcast_to(x, (*shape, LANES)).transpose(*outer, *inner, -1)[..., None, :] for x in buffers]
    return [kernel.bind(*(x[place] for x in arrays)) for place in np.ndindex(*(shape[k] for k in outer))]
