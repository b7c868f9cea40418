"""Functions that a proof knows by their properties, and not by their code. `bounds/library.py` has the properties."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from typing import Any, cast

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from . import primitives

FUNCTIONS: dict[str, Callable[..., Array]] = {}  # each on its arguments in a row, for trying a guess in floats


def known[Method: Callable[..., Array]](method: Method) -> Method:
    """For a method of a named tuple, whose result depends on the fields and the arguments alone."""

    @wraps(method)
    def marked(self: Any, *args: Any, **named: Any) -> Array:
        result = method(self, *args, **named)
        # A user's subclass may have changed what the method relies on.
        if type(self).__module__ != method.__module__ or not isinstance(result, jax.core.Tracer):
            return result
        _, *passed = signature(method).bind(self, *args, **named).args
        given = [x for x in passed if x is not None]
        if not all(map(_is_real, (*self, *given))):
            return result
        kind, fields, arrays = type(self), len(self), [jnp.asarray(x) * 1.0 for x in (*self, *given)]
        name = f"{method.__qualname__}/{len(given)} {''.join(map(_axes, arrays))}"
        FUNCTIONS[name] = lambda *row: method(kind(*row[:fields]), *row[fields:])
        return primitives.known.bind(result, *arrays, name=name)

    return cast(Method, marked)


def _is_real(x: Any) -> bool:
    """Truth values and unsigned integers have an arithmetic of their own."""
    return isinstance(x, int | float | np.generic | np.ndarray | Array) and jnp.result_type(x).kind in "fi"


def _axes(x: Array) -> str:
    """A proof sees no axis of length 1, yet the same code is another function on a column than on a vector."""
    return f"[{','.join('1' if isinstance(n, int) and n == 1 else ':' for n in x.shape)}]"
