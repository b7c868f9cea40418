"""Numbers that Python computed before tracing began.

A short decimal or a simple fraction is taken at its word. Any other float has an unknown history, and its digits
do not tell how many of them are right. So it gets a slack, which depends on its size alone: the share of it that
rounding may have made. No violation counts that moving the constants within their slack could explain.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from regretcheck.bounds.formula import simple_fraction
from regretcheck.verification.graph.nodes import Node, Tape, Untraceable, array

SHORT = 7  # digits. A computed float is so short by chance once in 10^9
MAX_RECIPROCAL = 10**5  # 1/n is simple up to here. Smaller powers of two are what cancellation leaves in float32
LEAST_SLACK = 1e-5  # a hundred roundings in float32, and a tenth of the 0.01% that must still refute
# What cancellation among numbers near 1 may leave behind.
FLOAT64_RESIDUE, FLOAT32_RESIDUE = 1e-13, 2e-7
MOST_SLACK_IF_LARGE = 0.1  # a large constant may be 1 over a residue, but one such as the largest float is not
TABLE_ROUNDINGS = 4  # in units of a table's own type, and on the scale of its largest entry
SHOWN = 3


def slack(x: float, residue: float) -> float:
    """The relative error of x if it, or its reciprocal, came from a cancellation. At 1, x may stand for 0."""
    return min(1.0, LEAST_SLACK + residue / abs(x) + min(residue * abs(x), MOST_SLACK_IF_LARGE))


def constants(tape: Tape, value: Any) -> np.ndarray:
    """A number or a table from Python code, as nodes."""
    if getattr(getattr(value, "dtype", np.dtype(float)), "kind", "?") not in "fiub":
        raise Untraceable(f"random or complex values, here of type {value.dtype}, have no rigorous rule")
    table = np.asarray(value)
    if table.dtype == np.float16:
        raise Untraceable("values of type float16 have no rigorous rule")
    if table.dtype.kind != "f":
        return array(np.frompyfunc(tape.constant, 1, 1)(table))
    largest = float(np.abs(table[np.isfinite(table)]).max(initial=0))
    table_error = TABLE_ROUNDINGS * float(np.finfo(table.dtype).eps) * largest

    def read(x: float) -> Node:
        exact = _as_written(x) if math.isfinite(x) else x
        if exact is not None:
            return tape.constant(exact)
        return tape.rounded(x, min(1.0, max(slack(x, FLOAT64_RESIDUE), table_error / abs(x))))

    return array(np.frompyfunc(read, 1, 1)(table))


def _as_written(x: float) -> Fraction | None:
    if (fraction := simple_fraction(x, SHORT)) is not None:
        return fraction
    if 1 / MAX_RECIPROCAL <= abs(x) < 1 and 1 / (n := round(1 / x)) == x:
        return Fraction(1, n)
    return None


def described(rounded: Sequence[Node]) -> str:
    values = [repr(x) for x in dict.fromkeys(node.value[0] for node in rounded)]
    listed = ", ".join(values[:SHOWN]) + (f" and {len(values) - SHOWN} more" if len(values) > SHOWN else "")
    return f"constants rounded before tracing, taken as right to 5 digits or fewer: {listed}"
