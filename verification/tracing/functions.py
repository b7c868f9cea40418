"""Tracing a user's `jax.numpy` function onto the tape, and saying plainly why when that fails."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ...bounds.errors import InputError, failure, users_line
from .lowering import lower
from .tape import Tape, Untraceable
from .values import Value

_PLAIN_PYTHON = (
    "it uses `if`, `max`, `float`, `math` or NumPy on a traced value. "
    "Write it with jax.numpy (jnp.where, jnp.maximum, jnp.sqrt)"
)
_CONCRETE = (
    jax.errors.ConcretizationTypeError,
    jax.errors.TracerArrayConversionError,
    jax.errors.TracerIntegerConversionError,
)


def trace(tape: Tape, what: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Apply a function to trees of `Value`s. Other leaves, such as sizes, are passed as they are."""
    leaves, structure = jax.tree.flatten(arguments)
    traced = [leaf for leaf in leaves if isinstance(leaf, Value)]

    def flat(*tracers: Any) -> Any:
        supply = iter(tracers)
        return function(*jax.tree.unflatten(structure, [next(supply) if isinstance(x, Value) else x for x in leaves]))

    with jax.enable_x64(), jax.disable_jit(False):  # without jit, `enclose` would leave no mark
        try:
            shapes = [jax.ShapeDtypeStruct(value.nodes.shape, value.dtype) for value in traced]
            closed, result = jax.make_jaxpr(flat, return_shape=True)(*shapes)
        except (Untraceable, InputError):
            raise
        except _CONCRETE as error:
            raise Untraceable(f"{what} cannot be traced{users_line(error)}: {_PLAIN_PYTHON}") from None
        except Exception as error:
            raise Untraceable(f"{what} {failure(error)}") from None
        try:
            outputs = iter(lower(tape, closed, [value.nodes for value in traced]))
        except Untraceable as error:
            raise Untraceable(f"in {what}, {error}") from None
    return jax.tree.map(lambda x: Value(next(outputs), np.dtype(float if x.dtype.kind == "f" else x.dtype)), result)


def check_same_layout(what: str, before: Any, after: Any) -> list[tuple[Value, Value]]:
    """The leaves of two states, paired."""
    old_tree: Any
    (old, old_tree), (new, new_tree) = jax.tree.flatten(before), jax.tree.flatten(after)
    if old_tree != new_tree:
        raise Untraceable(f"{what} changes the structure of its state, from {old_tree} to {new_tree}")
    for a, b in zip(old, new, strict=True):
        if a.nodes.shape != b.nodes.shape:
            raise Untraceable(f"{what} changes a shape in its state, from {a.nodes.shape} to {b.nodes.shape}")
        if not np.can_cast(b.dtype, a.dtype, "same_kind"):
            raise Untraceable(f"{what} turns a state of {a.dtype} into {b.dtype}; start from floats")
    return list(zip(old, new, strict=True))
