"""Expressions in floats, on many points at once. The points lie along the last axis, and each variable has its own."""

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import ROUNDS, Atom, Expr, Sort
from regretcheck.verification.prover.kernel.reading import DEFINITE, INVERSE, LOGDET
from regretcheck.verification.prover.kernel.statements import Relation

NOISE = 1e-10  # a sum this much smaller than its terms is taken for 0
TINY, FARTHEST = 1e-13, 60  # a value that may be noise whatever its terms; an exponent past which products underflow
PER_MONOMIAL, PER_ENTRY = 12 * MICROSECOND, 0.004 * MICROSECOND
CHUNK = 512  # points in one call of a compiled function, so that it is compiled once

FUNCTIONS: dict[str, Callable[..., np.ndarray]] = {
    "inv": lambda x: np.where(x == 0, 0, 1 / x),
    "exp": lambda x: np.where(np.abs(x) < FARTHEST, np.exp(x), np.nan),
    "sqrt": lambda x: np.sqrt(np.maximum(x, 0)),
    "log": lambda x: np.where(x <= 0, 0, np.log(x)),
    "lgamma": lambda x: np.where(x <= 0, 0, special.gammaln(x)),
    "positive": lambda x: np.sign(np.maximum(x, 0)),
    "zero": lambda x: 1 - np.abs(np.sign(x)),
    "max": np.maximum, "min": np.minimum, "abs": np.abs, "floor": np.floor,
    "sin": np.sin, "cos": np.cos, "atan": np.arctan, "erf": special.erf,
}  # fmt: skip
_OF_MATRICES: dict[str, Callable[..., np.ndarray]] = {
    INVERSE: lambda A: np.linalg.pinv(np.nan_to_num(A, posinf=0, neginf=0)),
    LOGDET: lambda A: np.linalg.slogdet(A).logabsdet,
    DEFINITE: lambda A: np.linalg.eigvalsh(np.nan_to_num(A, posinf=0, neginf=0))[..., 0],
}


@cache
def _compiled(name: str) -> Callable[..., Any]:
    import jax

    from regretcheck.algorithms.known import FUNCTIONS

    return jax.jit(jax.vmap(FUNCTIONS[name]))


def _called(name: str, args: list[np.ndarray]) -> np.ndarray:
    """On a row of points."""
    if name in _OF_MATRICES:
        return _OF_MATRICES[name](*args)
    if name == "the largest finite entry":
        return np.where(args[1] > 0, -np.inf, args[0]).reshape(len(args[0]), -1).max(1)
    if name.endswith(" is defined"):
        return np.ones(len(args[0]))
    import jax

    n = len(args[0])
    with jax.enable_x64():
        rows = (np.arange(start, start + CHUNK) % n for start in range(0, n, CHUNK))
        return np.concatenate([_compiled(name)(*(x[chunk] for x in args)) for chunk in rows])[:n]


class Floats:
    """`tables` has each name's values: an axis for each argument, and then one for the points."""

    def __init__(self, tables: dict[str, np.ndarray], sizes: Mapping[str, int], points: int, work: Budget) -> None:
        self.tables, self.sizes, self.points, self.work = tables, sizes, points, work
        self._axes: dict[Atom, int] = {}
        self._known: dict[Any, np.ndarray] = {}

    def forget(self) -> None:
        self._known.clear()

    def length(self, sort: Sort | None) -> int:
        return sort if isinstance(sort, int) else self.sizes[str(sort)]

    def axis(self, i: Atom) -> int:
        return self._axes.setdefault(i, -2 - len(self._axes))

    def __call__(self, expr: Expr) -> np.ndarray:
        if expr not in self._known:
            with np.errstate(all="ignore"):
                terms = [math.prod((self._atom(x) ** k for x, k in row), start=float(c)) for row, c in expr.ordered]
                result = np.atleast_1d(sum(terms, 0.0))
                if len(terms) > 1:
                    result = np.where(np.abs(result) < NOISE * sum(map(np.abs, terms)), 0.0, result)
            self.work.spend((len(terms) + 1) * (PER_MONOMIAL + PER_ENTRY * result.size))
            self._known[expr] = result
        return self._known[expr]

    def fails(self, relation: Relation) -> np.ndarray:
        """Where it is surely false. NaN says nothing."""
        x = self(relation.term)
        return x < -TINY if relation.sign == ">=" else x <= 0 if relation.sign == ">" else np.abs(x) > TINY

    def laid_out(self, expr: Expr, indices: list[Atom]) -> np.ndarray:
        """With an axis for each of these variables at the front, in their order."""
        x = np.broadcast_arrays(self(expr), np.empty(self.points), *(self._atom(i) for i in indices))[0]
        return np.moveaxis(x[..., None, :], [self.axis(i) - 1 for i in indices], range(len(indices)))

    def table(self, expr: Expr, indices: list[Atom]) -> np.ndarray:
        """Of an expression that has no other variables."""
        return self.laid_out(expr, indices).reshape(*(self.length(i.sort) for i in indices), self.points)

    def _atom(self, x: Atom) -> np.ndarray:
        if x not in self._known:
            self.work.spend(2 * PER_MONOMIAL)
            self._known[x] = self._computed(x)
        return self._known[x]

    def _computed(self, x: Atom) -> np.ndarray:
        match x.kind:
            case "variable":
                values = np.arange(self.length(x.sort)) + float(x.sort == ROUNDS)
                return values.reshape(-1, *[1] * (-1 - self.axis(x)))
            case "size":
                return np.array([float(self.sizes[x.name])])
            case "function":
                return FUNCTIONS[x.name](*map(self, x.args))
            case "value" | "symmetric" if x.name in self.tables:
                return self._picked(self.tables[x.name], x.args, np.arange(self.points))
            case "value" | "symmetric":
                return self._call(x)
            case "array":
                raise GiveUp("an array is no number")
        body, *_ = np.broadcast_arrays(self(x.args[0]), *map(self._atom, x.bound))
        along = tuple(map(self.axis, x.bound))
        if x.kind == "sum":
            result = body.sum(along, keepdims=True)
            return np.where(np.abs(result) < NOISE * np.abs(body).sum(along, keepdims=True), 0.0, result)
        if x.kind == "argmax":
            return body.argmax(along[0], keepdims=True) + float(x.sort == ROUNDS)
        return self._so_far(x, body, along[0])

    def _so_far(self, x: Atom, body: np.ndarray, axis: int) -> np.ndarray:
        last, result = self(x.args[1]), np.zeros(1)
        for s in range(self.length(ROUNDS)):
            term = np.take(body, [s], axis)
            after = result + term if x.kind == "total" else np.maximum(result, term) if s else term
            result = np.where(last > s, after, result)
        return result

    def _picked(self, table: np.ndarray, args: tuple[Expr, ...], point: np.ndarray) -> np.ndarray:
        indices = (
            np.nan_to_num(self(arg)).clip(0, n - 1).astype(int) for arg, n in zip(args, table.shape, strict=False)
        )
        return table[*indices, point]

    def _call(self, x: Atom) -> np.ndarray:
        """Its arrays and numbers come first, and then the indices into its result."""
        from regretcheck.algorithms.known import FUNCTIONS

        if x.name not in (*FUNCTIONS, *_OF_MATRICES, "the largest finite entry") and not x.name.endswith(" is defined"):
            raise GiveUp(f"{x.name} has no value")
        count = 1 if x.name == INVERSE else sum(arg.sort is None for arg in x.args)
        if (key := (x.name, x.args[:count])) not in self._known:
            outer = sorted(frozenset().union(*(arg.free for arg in key[1])), key=lambda i: i.digest)
            shape = np.broadcast_shapes((self.points,), *(self._atom(i).shape for i in outer))
            rows = [self._rows(arg, outer, shape) for arg in key[1]]
            self.work.spend(len(rows[0]) * 3 * MICROSECOND)
            self._known[key] = np.moveaxis(_called(x.name, rows), 0, -1)
            self._known[key, "points"] = np.arange(len(rows[0])).reshape(shape)
        return self._picked(self._known[key], x.args[count:], self._known[key, "points"])

    def _rows(self, arg: Expr, outer: list[Atom], shape: tuple[int, ...]) -> np.ndarray:
        """A row for each point and each value of the outer variables."""
        if not (arg.atom and arg.atom.kind == "array"):
            return np.broadcast_to(self(arg), np.broadcast_shapes(shape, self(arg).shape)).ravel()
        inner = [self.length(i.sort) for i in arg.atom.bound]
        entries = self.laid_out(arg.atom.args[0], list(arg.atom.bound)).reshape(math.prod(inner), -1)
        own = np.broadcast_shapes((self.points,), *(self._atom(i).shape for i in outer if i in arg.free))
        spread = np.broadcast_to(np.arange(math.prod(own)).reshape(own), shape).ravel()
        return entries.T[spread].reshape(-1, *inner)
