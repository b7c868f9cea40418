"""A formula's SymPy tree as scalar operations.

Formulas are stricter than floats: division by 0 and the logarithm of 0 are undefined, not infinite.
"""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Protocol

import numpy as np
import sympy
from flint import fmpq

from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula
from regretcheck.bounds.parser import INDICATORS
from regretcheck.verification.graph.nodes import (
    END,
    ROUND,
    START,
    Node,
    Nodes,
    Special,
    Tape,
    array,
    each,
    fold,
    quotient,
    select,
    sign,
)

OF_NOTHING = {"sum": 0, "max": -math.inf, "min": math.inf}


class Names(Protocol):
    tape: Tape

    def nodes(self, name: str) -> np.ndarray: ...

    def over_rounds(self, reduction: str, term: np.ndarray) -> np.ndarray: ...


def _where(defined: Nodes, x: Nodes) -> Nodes:
    return select(defined, x, Special.UNDEFINED)


def _quotient(a: Nodes, b: Nodes) -> Nodes:
    return select(each("eq", b, 0), Special.UNDEFINED, np.frompyfunc(quotient, 2, 1)(a, b))


def _log_gamma(x: Nodes) -> Nodes:
    return _where(each("lt", 0, x), each("lgamma", x))


def _power(base: Node, exponent: Node) -> Node:
    if exponent.exact is not None and exponent.exact >= 0:
        return base**exponent
    return select(each("and", each("eq", base, 0), each("lt", exponent, 0)), Special.UNDEFINED, base**exponent)


_ENTRYWISE: dict[str, Callable[..., Nodes]] = {
    "log": lambda x: _where(each("lt", 0, x), each("log", x)),
    "divide": lambda a, b: select(each("and", each("eq", a, 0), each("eq", b, 0)), 0, _quotient(a, b)),
    INDICATORS["<"]: lambda a, b: each("lt", a, b),
    INDICATORS[">"]: lambda a, b: each("lt", b, a),
    INDICATORS["<="]: lambda a, b: each("le", a, b),
    INDICATORS[">="]: lambda a, b: each("le", b, a),
    INDICATORS["=="]: lambda a, b: each("eq", a, b),
    INDICATORS["!="]: lambda a, b: 1 - each("eq", a, b),
    "Abs": abs,
    "sign": sign,
    "Max": lambda *xs: reduce(lambda a, b: each("max", a, b), xs),
    "Min": lambda *xs: reduce(lambda a, b: each("min", a, b), xs),
    "ceiling": lambda x: -each("floor", -x),
    "tan": lambda x: _quotient(each("sin", x), each("cos", x)),
    "sinh": lambda x: (each("expm1", x) - each("expm1", -x)) / 2,
    "cosh": lambda x: (each("exp", x) + each("exp", -x)) / 2,
    "loggamma": _log_gamma,
    "gamma": lambda x: each("exp", _log_gamma(x)),
    "factorial": lambda x: each("exp", _log_gamma(x + 1)),
    "binomial": lambda n, k: each("exp", _log_gamma(n + 1) - _log_gamma(k + 1) - _log_gamma(n - k + 1)),
}


def stage_of(x: Nodes) -> int:
    return reduce(operator.or_, (node.stage for node in array(x).flat), START)


def is_square(x: Nodes) -> bool:
    return np.ndim(x) == 2 and len(x) == len(x.T)


def evaluate(formula: Formula, names: Names) -> np.ndarray:
    return array(_Walk(formula, names).visit(formula.expr, inside=""))


class _Walk:
    def __init__(self, formula: Formula, names: Names) -> None:
        self.formula, self.names, self.tape = formula, names, names.tape

    def refuse(self, why: str) -> InputError:
        return InputError(f"in '{self.formula}': {why}")

    def visit(self, expr: sympy.Expr, inside: str) -> Nodes:
        """`inside` is the nearest function around, such as sum_i or tr, that takes a whole array."""
        if expr.is_Rational:
            return self.tape.constant(fmpq(expr.p, expr.q))
        if expr is sympy.pi:
            return 4 * each("atan", self.tape.one)
        if expr.is_Symbol:
            return self.names.nodes(expr.name)[()]
        name = expr.func.__name__
        if isinstance(expr, sympy.core.function.AppliedUndef) and name not in _ENTRYWISE:
            inside = inside if name == "last" or name.endswith("_t") else name
            return self.structural(name, [array(self.visit(x, inside)) for x in expr.args])
        parts = [x.base if expr.is_Mul and _is_inverse(x) else x for x in expr.args]
        args = [self.visit(part, inside) for part in parts]
        shapes = [np.shape(x) for x in args if np.shape(x)]
        if len(set(shapes)) > 1:
            raise self.refuse(f"arrays of the shapes {shapes[0]} and {shapes[-1]} do not combine")
        if not inside and _may_mean_norm_or_dot(expr, args):
            raise self.refuse("a product, power or |.| of arrays is ambiguous; use dot, norm, or entrywise(...)")
        if inside in ("", "tr", "dot") and _may_mean_matrix_function(expr, args):
            raise self.refuse(
                "a product, power or function of a square matrix is ambiguous; define it in code, or use entrywise(...)"
            )
        if expr.is_Add:
            return reduce(lambda a, b: a + b, args)
        if expr.is_Mul:
            product = self.tape.one
            for factor, x in zip(expr.args, args, strict=True):
                product = _quotient(product, x) if _is_inverse(factor) else product * x
            return product
        if expr.is_Pow:
            return np.frompyfunc(_power, 2, 1)(*args)
        return _ENTRYWISE[name](*args) if name in _ENTRYWISE else each(name, *args)

    def structural(self, name: str, args: list[np.ndarray]) -> Nodes:
        x = args[0]
        if name == "entrywise":
            return x[()]
        if name == "norm":
            if x.ndim > 1:
                raise self.refuse("the norm of a matrix is ambiguous; define it with a function")
            return each("sqrt", self.over_entries("sum", x * x))
        if name == "dot":
            if x.shape != args[1].shape:
                raise self.refuse(f"dot needs equal shapes, not {x.shape} and {args[1].shape}")
            return self.over_entries("sum", x * args[1])
        if name == "tr":
            if not is_square(x):
                raise self.refuse(f"tr needs a square matrix, not the shape {x.shape}")
            return self.over_entries("sum", x.diagonal())
        reduction, _, over = name.partition("_")
        if not over and reduction != "last":
            varies = bool(stage_of(x) & ROUND)
            if varies and x.ndim:
                raise self.refuse(
                    f"{name} of a per-round array is ambiguous; {name}_t is over rounds, {name}_i over entries"
                )
            over = "i" if x.ndim else "t"
        if over == "i":
            return self.over_entries(reduction, x)
        if stage_of(x) & END:
            raise self.refuse(f"{name} runs over the rounds, but its term is known only after the last")
        return self.names.over_rounds(reduction, x)[()]

    def over_entries(self, reduction: str, x: Nodes) -> Node:
        if not np.size(x):
            return self.tape.constant(OF_NOTHING[reduction])
        return fold("add" if reduction == "sum" else reduction, x)


def _may_mean_norm_or_dot(expr: sympy.Expr, args: list[Nodes]) -> bool:
    """As x*y, x^2 and |x| may. Quotients and roots can only go entry by entry."""
    if expr.is_Mul:
        return sum(np.ndim(x) > 0 and not _is_inverse(part) for part, x in zip(expr.args, args, strict=True)) > 1
    if expr.is_Pow and expr.exp in (-1, sympy.S.Half):
        return False
    return bool((expr.is_Pow or expr.func is sympy.Abs) and np.ndim(args[0]))


def _may_mean_matrix_function(expr: sympy.Expr, args: list[Nodes]) -> bool:
    """Whether the usual reading is not entry by entry, as in A*B, A^-1 and log(A)."""
    square = list(map(is_square, args))
    if expr.is_Mul:
        return sum(square) > 1 or any(s and _is_inverse(x) for s, x in zip(square, expr.args, strict=True))
    return any(square) and not expr.is_Add and expr.func.__name__ not in (*INDICATORS.values(), "Max", "Min")


def _is_inverse(expr: sympy.Expr) -> bool:
    return bool(expr.is_Pow and expr.exp == -1)
