"""JAX's primitives that move, pick, order or reduce entries. A rule is given the shape of its first result as `out`."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from jax import lax

from regretcheck.verification.graph import arrays
from regretcheck.verification.graph.arrays import applied, flipped, fold, iota, reshape, sliced, swapped, transpose
from regretcheck.verification.graph.entrywise import each, select
from regretcheck.verification.graph.nodes import Node, Tape, Untraceable
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.ops import Op

from .constants import constants
from .dimensions import dimensions

type Dimensions = Sequence[Any]

# Moving


def _broadcast(x: Node, *, out: Dimensions, broadcast_dimensions: Sequence[int], **_: Any) -> Node:
    sizes = dict(zip(broadcast_dimensions, x.shape, strict=True))
    return reshape(transpose(x, np.argsort(broadcast_dimensions)), (sizes.get(k, 1) for k in range(len(out))))


def _reshape(x: Node, *, out: Dimensions, dimensions: Sequence[int] | None, **_: Any) -> Node:
    return reshape(transpose(x, dimensions or ()), out)


def _slice(x: Node, *, out: Dimensions, start_indices: Any, limit_indices: Any, strides: Any, **_: Any) -> Node:
    for axis, step in enumerate(strides or [1] * x.ndim):
        x = sliced(x, axis, start_indices[axis], limit_indices[axis], out[axis], step)
    return x


def entry(x: Node, k: int, axis: int = 0) -> Node:
    """x[k], on one axis."""
    return reshape(sliced(x, axis, k, k + 1, 1), x.shape[:axis] + x.shape[axis + 1 :])


def stack(xs: Sequence[Node], axis: int = 0) -> Node:
    before, after = xs[0].shape[:axis], xs[0].shape[axis:]
    return applied(Op.CONCAT, [reshape(x, (*before, 1, *after)) for x in xs], (*before, len(xs), *after), axis)


def _split(x: Node, *, sizes: Dimensions, axis: int, **_: Any) -> list[Node]:
    starts = itertools.accumulate(sizes, initial=0)
    return [sliced(x, axis, start, start + size, size) for start, size in zip(starts, sizes, strict=False)]


def _tile(x: Node, *, out: Dimensions, reps: Dimensions, **_: Any) -> Node:
    spaced = reshape(x, (n for size in x.shape for n in (1, size)))
    return reshape(arrays.broadcast(spaced, (n for pair in zip(reps, x.shape, strict=True) for n in pair)), out)


def _pad(x: Node, fill: Node, *, out: Dimensions, padding_config: Any, tape: Tape, **_: Any) -> Node:
    places = [
        tape.size(low) + iota(tape, x.shape, axis) * tape.size(between + 1)
        for axis, (low, _, between) in enumerate(padding_config)
    ]
    return arrays.put(arrays.broadcast(fill, out), x, *places) if places else x


# Picking


def _within(index: Node, last: Any) -> Node:
    end = index.tape.size(last)
    return index.tape.zero if end.exact == 0 else each(Op.MIN, each(Op.MAX, index, 0), end)


def _clamped(start: Node, extent: Any, window: Any) -> Node:
    """JAX moves a window that juts out back inside. TAKE does that for a single entry itself, and PUT does not."""
    return start if window == 1 else _within(start, extent - window)


def _all_within(x: Node, places: Sequence[Node]) -> list[Node]:
    return [_within(place, extent - 1) for place, extent in zip(places, dimensions(x.shape), strict=True)]


def _window(x: Node, starts: Sequence[Node], shape: Dimensions) -> list[Node]:
    extents = dimensions(x.shape)
    return [_clamped(start, extents[k], shape[k]) + iota(x.tape, shape, k) for k, start in enumerate(starts)]


def _dynamic_update(x: Node, update: Node, *starts: Node, **_: Any) -> Node:
    return arrays.put(x, update, *_all_within(x, _window(x, starts, dimensions(update.shape)))) if starts else update


def _gathered(
    x: Node, indices: Node, numbers: lax.GatherDimensionNumbers, sizes: Dimensions, out: Dimensions
) -> tuple[list[Node], Node]:
    """Where a gather reads each entry, as an index on each axis of x, and whether its window lay inside x."""
    tape, extents = x.tape, dimensions(x.shape)
    batch_axes = [k for k in range(len(out)) if k not in numbers.offset_dims]
    places, inside = [tape.zero] * x.ndim, tape.one
    for j, axis in enumerate(numbers.start_index_map):
        start = entry(indices, j, indices.ndim - 1)
        start = reshape(start, (n if k in batch_axes else 1 for k, n in enumerate(out)))
        fits = each(Op.AND, each(Op.LE, 0, start), each(Op.LE, start, tape.size(extents[axis] - sizes[axis])))
        places[axis], inside = _clamped(start, extents[axis], sizes[axis]), each(Op.AND, inside, fits)
    for axis, k in zip(numbers.operand_batching_dims, numbers.start_indices_batching_dims, strict=True):
        places[axis] = iota(tape, out, batch_axes[k])
    windows = [k for k in range(x.ndim) if k not in (*numbers.collapsed_slice_dims, *numbers.operand_batching_dims)]
    for axis, k in zip(windows, numbers.offset_dims, strict=True):
        places[axis] = places[axis] + iota(tape, out, k)
    return places, inside


def _gather(x: Node, indices: Node, *, out: Dimensions, equation: Any, tape: Tape, **params: Any) -> Node:
    places, inside = _gathered(x, indices, params["dimension_numbers"], params["slice_sizes"], out)
    if params["mode"] != lax.GatherScatterMode.FILL_OR_DROP:
        return arrays.take(x, *places)
    given, dtype = params["fill_value"], equation.outvars[0].aval.dtype
    fill = Special.UNDEFINED if given is None else constants(tape, np.array(given, dtype))
    return select(inside, arrays.take(x, *places), fill)


def _scatter(op: Op | None, x: Node, indices: Node, updates: Node, **params: Any) -> Node:
    """An update goes where the matching gather would read from."""
    if op is None and params["update_jaxpr"] is not None:
        raise Untraceable("x.at[i].apply(f) has no rigorous rule; write x.at[i].set(f(x[i]))")
    numbers, shape = params["dimension_numbers"], dimensions(updates.shape)
    windows = iter(shape[k] for k in numbers.update_window_dims)
    flat = (*numbers.inserted_window_dims, *numbers.operand_batching_dims)
    sizes = [1 if k in flat else next(windows) for k in range(x.ndim)]
    places, inside = _gathered(x, indices, lax.GatherDimensionNumbers(*numbers), sizes, shape)
    if not places:
        return reshape(arrays.put(reshape(x, [1]), updates, x.tape.zero, combine=op), ())
    if params["mode"] == lax.GatherScatterMode.CLIP:
        places = _all_within(x, places)
    else:
        places[0] = select(inside, places[0], -1)
    return arrays.put(x, updates, *places, combine=op)


# Ordering and reducing


def _cumulative(op: Op, x: Node, *, axis: int, reverse: bool, **_: Any) -> Node:
    x = swapped(flipped(x, axis) if reverse else x, axis)
    x = swapped(applied(Op.ACCUMULATE, [x], x.shape, op), axis)
    return flipped(x, axis) if reverse else x


def _cumulative_log_sum_exp(x: Node, *, axis: int, reverse: bool, **_: Any) -> Node:
    return each(Op.LOG, _cumulative(Op.ADD, each(Op.EXP, x), axis=axis, reverse=reverse))


def _argmax(x: Node, *, out: Dimensions, axes: Sequence[int], **_: Any) -> Node:
    return applied(Op.ARGMAX, [transpose(x, [*(k for k in range(x.ndim) if k != axes[0]), axes[0]])], out)


def _sort(*operands: Node, dimension: int, num_keys: int, **_: Any) -> list[Node]:
    """A stable sort by each key, from the last to the first."""
    xs = [swapped(x, dimension) for x in operands]
    for key in reversed(range(num_keys)):
        order, values = (applied(op, [xs[key]], xs[key].shape) for op in (Op.ORDER, Op.SORT))
        xs = [values if k == key else arrays.take(x, *arrays.places(x, order)) for k, x in enumerate(xs)]
    return [swapped(x, dimension) for x in xs]


def _top_k(x: Node, *, k: Any, axis: int = -1, **_: Any) -> list[Node]:
    x = -swapped(x, axis)
    no_nan = arrays.as_column(fold(Op.AND, 1 - each(Op.ISNAN, x), -1))
    values, order = (sliced(applied(op, [x], x.shape), -1, 0, k, k) for op in (Op.SORT, Op.ORDER))
    return [swapped(select(no_nan, y, Special.INDETERMINATE), axis) for y in (-values, order)]


def _reduce(op: Op, x: Node, *, axes: Sequence[int], **_: Any) -> Node:
    return fold(op, x, axes)


_BY_NAME = {"sum": Op.ADD, "prod": Op.MUL, "max": Op.MAX, "min": Op.MIN}

LAYOUTS: dict[str, Callable[..., Any]] = {
    "broadcast_in_dim": _broadcast,
    "reshape": _reshape,
    "squeeze": lambda x, *, out, **_: reshape(x, out),
    "transpose": lambda x, *, permutation, **_: transpose(x, permutation),
    "rev": lambda x, *, dimensions, **_: reduce(flipped, dimensions, x),
    "concatenate": lambda *xs, out, dimension, **_: applied(Op.CONCAT, xs, out, dimension),
    "stack": lambda *xs, axis, **_: stack(xs, axis),
    "unstack": lambda x, *, axis, **_: [entry(x, k, axis) for k in range(x.shape[axis])],
    "split": _split,
    "tile": _tile,
    "slice": _slice,
    "pad": _pad,
    "dynamic_slice": lambda x, *starts, out, **_: arrays.take(x, *_window(x, starts, out)),
    "dynamic_update_slice": _dynamic_update,
    "gather": _gather,
    "sort": _sort,
    "iota": lambda *, out, dimension, tape, **_: iota(tape, out, dimension),
}
RULES: dict[str, Callable[..., Any]] = LAYOUTS | {
    "scatter": partial(_scatter, None),
    **{f"scatter-{op}": partial(_scatter, op) for op in (Op.ADD, Op.SUB, Op.MUL, Op.MIN, Op.MAX)},
    **{f"cum{name}": partial(_cumulative, op) for name, op in _BY_NAME.items()},
    **{f"reduce_{name}": partial(_reduce, op) for name, op in (_BY_NAME | {Op.AND: Op.AND}).items()},
    "reduce_or": lambda x, *, axes, **_: 1 - fold(Op.AND, 1 - x, axes),
    "cumlogsumexp": _cumulative_log_sum_exp,
    "argmax": _argmax,
    "argmin": lambda x, **params: _argmax(-x, **params),
    "top_k": _top_k,
}
