"""The value of an expression by the definitions alone: loops over the indices, in exact fractions where possible."""

import math
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel import expressions, statements
from regretcheck.verification.prover.kernel.reading import DEFINITE, INVERSE, LOGDET

FUNCTIONS = {
    "inv": lambda x: 1 / x if x else 0,
    "sqrt": lambda x: math.sqrt(x) if x > 0 else 0,
    "log": lambda x: math.log(x) if x > 0 else 0,
    "lgamma": lambda x: math.lgamma(x) if x > 0 else 0,
    "positive": lambda x: int(x > 0),
    "zero": lambda x: int(x == 0),
    "max": max,
    "min": min,
    "abs": abs,
    **{name: getattr(math, name) for name in ("exp", "floor", "sin", "cos", "atan", "erf")},
}


def forget():
    """Empties the kernel's caches, which would hide from benchmarks/premises.py what it has changed."""
    for cached in (expressions._image, expressions._summed, statements.given_fact):
        cached.cache_clear()


def refusal(step, *args):
    """Why the kernel refuses it. A check that is missing must not pass for one because something fails later."""
    with pytest.raises(Exception) as caught:
        step(*args)
    assert caught.errisinstance(GiveUp)
    return str(caught.value)


def _symmetric(A):
    return (A + A.T).astype(float) / 2


OF_ARRAYS = {
    INVERSE: lambda A, i, j: np.linalg.pinv(_symmetric(A))[int(i), int(j)],
    LOGDET: lambda A: math.log(abs(np.linalg.det(_symmetric(A))) or 1),
    DEFINITE: lambda A: round(np.linalg.eigvalsh(_symmetric(A))[0], 9),
    "the largest finite entry": lambda x, infinite: max(np.array(x)[np.array(infinite) == 0], default=0),
}


class World:
    """`names` has a function of its arguments for each name."""

    def __init__(self, sizes, names):
        self.sizes, self.names = sizes, OF_ARRAYS | names

    def indices(self, sort):
        return range(1, self.sizes[sort] + 1) if sort == "T" else range(self.sizes.get(sort, sort))

    def places(self, variables, fixed=None):
        variables = sorted(variables, key=lambda i: i.digest) if isinstance(variables, frozenset) else variables
        rows = product(*(self.indices(i.sort) for i in variables))
        return [(fixed or {}) | dict(zip(variables, row, strict=True)) for row in rows]

    def __call__(self, expr, at=None):
        if expr.atom and expr.atom.kind == "array":
            entries = [self(expr.atom.args[0], place) for place in self.places(expr.atom.bound, at)]
            return np.array(entries).reshape([len(self.indices(i.sort)) for i in expr.atom.bound])
        known = {x: Fraction(self._atom(x, at or {})) for x in expr.atoms}
        terms = (math.prod((known[x] ** k for x, k in row), start=Fraction(str(c))) for row, c in expr.terms.items())
        return sum(terms, Fraction(0))

    def _atom(self, x, at):
        match x.kind:
            case "variable":
                return at[x]
            case "size":
                return self.sizes[x.name]
            case "function" | "value" | "symmetric":
                return (FUNCTIONS if x.kind == "function" else self.names)[x.name](*(self(y, at) for y in x.args))
        entries = [self(x.args[0], place) for place in self.places(x.bound, at)]
        if x.kind == "argmax":
            return self.indices(x.sort)[entries.index(max(entries))]
        entries = entries if x.kind == "sum" else entries[: max(0, math.floor(self(x.args[1], at)))]
        return max(entries, default=0) if x.kind == "peak" else sum(entries)

    def holds(self, relation):
        """At all values of its variables."""
        values = [self(relation.term, place) for place in self.places(relation.term.free)]
        return all({">=": x >= 0, ">": x > 0, "==": x == 0}[relation.sign] for x in values)
