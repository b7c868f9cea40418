"""Primitives that only move entries about. An index that is not a constant selects among its cases."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from jax import lax

from regretcheck.verification.graph.nodes import Nodes, Special, Tape, Untraceable, array, each, select

from .constants import constants


def choose(index: Nodes, cases: Sequence[Nodes], first: int = 0) -> Nodes:
    """cases[index - first], with an index past either end taken as that end."""
    result = cases[-1]
    for k in reversed(range(len(cases) - 1)):
        result = select(each("le", index, first + k), cases[k], result)
    return result


def _broadcast(x: np.ndarray, shape: tuple[int, ...], broadcast_dimensions: Sequence[int], **_: Any) -> Nodes:
    sizes = dict(zip(broadcast_dimensions, x.shape, strict=True))
    return x.transpose(np.argsort(broadcast_dimensions)).reshape([sizes.get(k, 1) for k in range(len(shape))])


def _slice(x: np.ndarray, start_indices: Any, limit_indices: Any, strides: Any) -> Nodes:
    return x[tuple(map(slice, start_indices, limit_indices, strides or [1] * x.ndim))]


def _dynamic_slice(x: np.ndarray, *starts: np.ndarray, slice_sizes: Sequence[int]) -> Nodes:
    for axis, (start, size) in enumerate(zip(starts, slice_sizes, strict=True)):
        x = choose(start, [x.take(range(k, k + size), axis) for k in range(x.shape[axis] - size + 1)])
    return x


def _numbered(x: np.ndarray) -> np.ndarray:
    return np.arange(x.size).reshape(x.shape)


def _written(x: np.ndarray, places: Nodes, updates: np.ndarray, op: str | None) -> np.ndarray:
    """x with each update put at its place, a flat position. A place of -1 is dropped."""
    flat = x.flatten()
    for place, update in zip(array(places).flat, updates.flat, strict=True):
        new = update if op is None else each(op, flat, update)
        flat = select(each("eq", place, np.arange(x.size)), new, flat)
    return flat.reshape(x.shape)


def _dynamic_update(tape: Tape, _: Any, x: np.ndarray, update: np.ndarray, *starts: np.ndarray) -> Nodes:
    places = _dynamic_slice(constants(tape, _numbered(x)), *starts, slice_sizes=update.shape)
    return _written(x, places, update, None)


def _pad(tape: Tape, _: Any, x: np.ndarray, fill: np.ndarray, padding_config: Any) -> Nodes:
    return np.append(x, fill)[np.asarray(lax.pad(_numbered(x), -1, padding_config))]


def _taken(x: np.ndarray, indices: np.ndarray, fill: Nodes, numbers: Any, sizes: Any, mode: Any) -> Nodes:
    """A gather. JAX itself says where each entry comes from, by gathering the entries' positions."""

    def at(where: np.ndarray) -> np.ndarray:
        places = lax.gather(_numbered(x), where, numbers, sizes, mode=mode, fill_value=-1)
        return array(np.append(x, fill)[np.asarray(places)])

    if all(index.exact is not None for index in indices.flat):
        return at(np.array([int(index.exact) for index in indices.flat], dtype=int).reshape(indices.shape))

    def cases(fixed: tuple[int, ...]) -> Nodes:
        if len(fixed) == indices.shape[-1]:
            return at(np.broadcast_to(np.array(fixed), indices.shape))
        index = np.expand_dims(indices[..., len(fixed)], numbers.offset_dims)
        extent = x.shape[numbers.start_index_map[len(fixed)]]
        return choose(index, [cases((*fixed, k)) for k in range(-1, extent + 1)], first=-1)

    return cases(())


def _gather(tape: Tape, equation: Any, x: np.ndarray, indices: np.ndarray, **params: Any) -> Nodes:
    given = params["fill_value"]
    fill = (
        tape.constant(Special.UNDEFINED)
        if given is None
        else constants(tape, np.array(given, equation.outvars[0].aval.dtype))
    )
    return _taken(x, indices, fill, params["dimension_numbers"], params["slice_sizes"], params["mode"])


def _scatter(op: str | None) -> Callable[..., Nodes]:
    def rule(tape: Tape, _: Any, x: np.ndarray, indices: np.ndarray, updates: np.ndarray, **params: Any) -> Nodes:
        if op is None and params["update_jaxpr"] is not None:
            raise Untraceable("x.at[i].apply(f) has no rigorous rule; write x.at[i].set(f(x[i]))")
        # An update goes where the matching gather would read from.
        numbers = params["dimension_numbers"]
        matching = lax.GatherDimensionNumbers(*numbers)
        windows = iter(updates.shape[k] for k in numbers.update_window_dims)
        flat = (*numbers.inserted_window_dims, *numbers.operand_batching_dims)
        sizes = tuple(1 if k in flat else next(windows) for k in range(x.ndim))
        mode = "clip" if params["mode"] == lax.GatherScatterMode.CLIP else "fill"
        places = _taken(constants(tape, _numbered(x)), indices, tape.constant(-1), matching, sizes, mode)
        return _written(x, np.broadcast_to(places, updates.shape), updates, op)

    return rule


def _iota(tape: Tape, _: Any, shape: tuple[int, ...], dimension: int, **__: Any) -> Nodes:
    return constants(tape, np.indices(shape, sparse=True)[dimension])


LAYOUTS: dict[str, Callable[..., Nodes]] = {
    "broadcast_in_dim": _broadcast,
    "reshape": lambda x, new_sizes, dimensions, **_: (x.transpose(dimensions) if dimensions else x).reshape(new_sizes),
    "squeeze": lambda x, dimensions: x.squeeze(tuple(dimensions)),
    "transpose": lambda x, permutation: x.transpose(permutation),
    "rev": lambda x, dimensions: np.flip(x, tuple(dimensions)),
    "concatenate": lambda *xs, dimension: np.concatenate(xs, dimension),
    "stack": lambda *xs, axis: np.stack(xs, axis),
    "unstack": lambda x, axis: list(np.moveaxis(x, axis, 0)),
    "split": lambda x, sizes, axis: np.split(x, list(itertools.accumulate(sizes))[:-1], axis),
    "tile": lambda x, reps: np.tile(x, reps),
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
}
RULES: dict[str, Callable[..., Nodes]] = {
    "iota": _iota,
    "pad": _pad,
    "gather": _gather,
    "dynamic_update_slice": _dynamic_update,
    "scatter": _scatter(None),
    **{f"scatter-{op}": _scatter(op) for op in ("add", "sub", "mul", "min", "max")},
}
