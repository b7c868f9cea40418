"""Dense programs in floats. Entrywise operations and reductions of one shape are fused into a scalar kernel, which
runs over their entries. LAPACK and NumPy do the rest.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import accumulate
from typing import Any

import numpy as np

from regretcheck.verification.graph.arrays import fold, reshape, swapped
from regretcheck.verification.graph.nodes import Node, Tape, needed, width
from regretcheck.verification.graph.ops import IDENTITY, Op
from regretcheck.verification.graph.rewriting import Rewriter, rebuilt
from regretcheck.verification.graph.sizes import Shape
from regretcheck.verification.graph.work import work_of

from . import routines
from .instructions import LANES
from .kernel import Kernel, aligned_zeros, as_float
from .schedule import last_reads, loop_shape, scheduled

type Call = Callable[[], Any]
type Copies = list[tuple[np.ndarray, np.ndarray]]  # each a buffer, and the array that it is read from or written to
type Groups = Sequence[Sequence[Node]]

# In nanoseconds for all lanes, roughly.
PER_CALL, PER_ENTRY_MOVED = 400, 3
PER_ROUTINE, PER_ENTRY_REORDERED, PER_ROUTINE_OPERATION = 15_000, 4.0, 0.4

VIEWS: dict[Op, Callable[[Node, np.ndarray], np.ndarray]] = {
    Op.RESHAPE: lambda node, x: x.reshape(*node.shape, LANES),
    Op.BROADCAST: lambda node, x: np.broadcast_to(x, (*node.shape, LANES)),
    Op.TRANSPOSE: lambda node, x: x.transpose(*node.value[0], -1),
    Op.SLICE: lambda node, x: x[tuple(slice(*span) for span in node.value[0])],
}
HOT_ENTRIES = 32  # over fewer, a call costs more than its loop
_NUMBERS = (Op.CONST, Op.ROUNDED)


def _fusible(node: Node, *args: Node) -> Node:
    """A product with a vector is better fused than copied out to BLAS."""
    if node.op is Op.MATMUL:
        A, B = args
        if A.shape[-1] == 1:
            return A * B
        if B.shape[-1] == 1:
            return reshape(fold(Op.ADD, A * swapped(B), -1), node.shape)
        if A.shape[-2] == 1:
            return reshape(fold(Op.ADD, swapped(A) * B, -2), node.shape)
    return rebuilt(node, *args)


class ArrayKernel:
    """As `Kernel`, for dense nodes. Each array has its place in a buffer, so the calls are bound once."""

    def __init__(self, inputs: Groups, outputs: Groups) -> None:
        rewrite = Rewriter(_fusible)
        rewrite.done.update((node, node) for group in inputs for node in group)
        given = set(rewrite.done)
        self.inputs, self.outputs = inputs, [rewrite(group) for group in outputs]
        self.size, self.cost = 0, float(PER_CALL + PER_ENTRY_MOVED * sum(map(width, (*inputs, *outputs))))
        self._buffers: dict[Node, np.ndarray] = {}
        self._factors: dict[Node, Any] = {}
        self._calls: list[Call] = []
        results = [node for group in self.outputs for node in group]
        nodes = [node for node in needed(results, stop=given) if node not in given and node.op not in _NUMBERS]
        self._read = {arg for node in nodes for arg in node.args}
        varying = set(given)
        for node in nodes:
            if not varying.isdisjoint(node.args):
                varying.add(node)
        steps, self._stored = scheduled(nodes, results, varying)
        self._plan(steps, results, varying)

    def _plan(self, steps: list[list[Node]], results: list[Node], varying: set[Node]) -> None:
        """Bind each step's calls. Those that depend on no input are made at once."""
        spare: dict[Shape, list[np.ndarray]] = defaultdict(list)  # reusing buffers keeps them in the cache
        for step, finished in zip(steps, last_reads(steps, results), strict=True):
            for node in step:
                if node in varying and node in self._stored and node.op not in VIEWS and spare[node.shape]:
                    self._buffers[node] = spare[node.shape].pop()
            calls, cost = self._whole(step[0]) if loop_shape(step[0]) is None else self._fused(step)
            if step[0] in varying:
                self._calls, self.cost = self._calls + calls, self.cost + cost
            else:
                _run(calls)
            for node in finished:
                if node in varying and node in self._buffers:
                    spare[node.shape].append(self._buffers[node])

    def _buffer(self, node: Node) -> np.ndarray:
        if node not in self._buffers:
            self._buffers[node] = aligned_zeros(*node.shape)
            if node.op in _NUMBERS:
                self._buffers[node].fill(as_float(node))
        return self._buffers[node]

    def _whole(self, node: Node) -> tuple[list[Call], float]:
        operands, calls = [self._buffer(arg) for arg in node.args], list[Call]()
        if node.op in VIEWS:
            if np.may_share_memory(view := VIEWS[node.op](node, operands[0]), operands[0]) or not node.size:
                self._buffers[node] = view
                return [], 0
            copy = partial(np.copyto, self._buffer(node).reshape(operands[0].shape), operands[0])
            return [copy], PER_CALL + PER_ENTRY_MOVED * node.size
        result, cost = self._buffer(node), PER_ROUTINE + PER_ENTRY_REORDERED * width([node, *node.args])
        if node.op not in (Op.SOLVE, Op.LOGDET):
            routine = partial(routines.ROUTINES[node.op], *node.value, *operands)
            return [lambda: np.copyto(result, routine())], cost + PER_ROUTINE_OPERATION * work_of(node)
        if (A := node.args[0]) not in self._factors:
            self._factors[A] = routines.Factors(operands[0])
            calls.append(self._factors[A].factorise)
            cost += PER_ROUTINE + PER_ROUTINE_OPERATION * work_of(node)
        factors = self._factors[A]
        return calls + (factors.solve(operands[1], result) if node.op is Op.SOLVE else factors.logdet(result)), cost

    def _fused(self, nodes: list[Node]) -> tuple[list[Call], float]:
        shape, tape = loop_shape(nodes[0]) or (), Tape()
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
        kernel = Kernel(
            *([[scalar] for scalar, _ in pairs] for pairs in (inputs, outputs)), hot=math.prod(shape) >= HOT_ENTRIES
        )
        calls += _over_entries(kernel, shape, [buffer for _, buffer in inputs + outputs])
        self.size += kernel.size
        return calls, PER_CALL * len(calls) + math.prod(shape) * (kernel.cost + len(inputs + outputs)) / 2

    def bind(self, *arrays: np.ndarray) -> Call:
        steps, groups = np.broadcast_shapes(*(x.shape[:2] for x in arrays))
        places = [list(_parts(x, nodes)) for x, nodes in zip(arrays, (*self.inputs, *self.outputs), strict=True)]
        loads = dict(pair for group in places[: len(self.inputs)] for pair in group)
        stores = [pair for group in places[len(self.inputs) :] for pair in group]
        # An accumulator to which nothing is added stays where it is.
        stores = [(node, x) for node, x in stores if node not in loads or not _same_place(x, loads[node])]
        wanted = self._read | {node for node, _ in stores}
        reads = [(self._buffer(node), x) for node, x in loads.items() if node in wanted]
        writes = [(self._buffer(node), x) for node, x in stores]
        relays, later_reads, early_writes = _shortcuts(reads, writes)

        def call() -> None:
            with routines.one_thread():
                for group, step in np.ndindex(groups, steps):
                    for buffer, source in relays if step else ():
                        buffer[...] = source
                    for buffer, x in later_reads if step else reads:
                        buffer[...] = x[step % len(x), group % x.shape[1]]
                    _run(self._calls)
                    for buffer, x in early_writes if step < steps - 1 else writes:
                        x[step % len(x), group % x.shape[1]] = buffer

        return call


def _shortcuts(reads: Copies, writes: Copies) -> tuple[Copies, Copies, Copies]:
    """Between two steps: what goes from buffer to buffer, what must still be read, and what must still be written."""
    relays, later_reads, relayed = [], [], set()
    for buffer, x in reads:
        writer = next((k for k, (_, y) in enumerate(writes) if _same_place(x, y)), None)
        if len(x) > 1:
            later_reads.append((buffer, x))
        elif writer is None:  # it is the same in every step
            continue
        elif any(np.may_share_memory(writes[writer][0], other) for other, _ in reads):  # a relay might overwrite it
            later_reads.append((buffer, x))
        else:
            relays.append((buffer, writes[writer][0]))
            relayed.add(writer)
    return relays, later_reads, [pair for k, pair in enumerate(writes) if k not in relayed]


@np.errstate(all="ignore")
def _run(calls: list[Call]) -> None:
    for call in calls:
        call()


def _parts(x: np.ndarray, nodes: Sequence[Node]) -> Iterator[tuple[Node, np.ndarray]]:
    """Each node with its part of its group's array."""
    for node, end in zip(nodes, accumulate(node.size for node in nodes), strict=True):
        yield node, x[:, :, end - node.size : end].reshape(*x.shape[:2], *node.shape, LANES)


def _same_place(x: np.ndarray, y: np.ndarray) -> bool:
    return x.__array_interface__ == y.__array_interface__


def _over_entries(kernel: Kernel, shape: Shape, buffers: list[np.ndarray]) -> list[Call]:
    """The kernel loops over the two longest axes, and there is a call for each place on the others."""
    if 0 in shape:
        return []
    shape = (1, 1, *shape)
    inner = sorted(sorted(range(len(shape)), key=shape.__getitem__)[-2:])
    outer = [k for k in range(len(shape)) if k not in inner]
    arrays = [np.broadcast_to(x, (*shape, LANES)).transpose(*outer, *inner, -1)[..., None, :] for x in buffers]
    return [kernel.bind(*(x[place] for x in arrays)) for place in np.ndindex(*(shape[k] for k in outer))]
