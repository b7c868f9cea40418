"""Expressions as a reader would write them: x/x is 1, and exp(a)*exp(b) is exp(a + b). It proves nothing."""

from fractions import Fraction
from functools import lru_cache

from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ZERO,
    Atom,
    Expr,
    added,
    substituted,
    with_args,
)

from .shapes import BEFORE, exp, inv, is_a, multiplied, sqrt

KEPT = 4096  # results of each function
HALF = Fraction(1, 2)


@lru_cache(maxsize=KEPT)
def weight(expr: Expr) -> int:
    """About the number of symbols in it."""
    return sum(1 + sum(1 + sum(map(weight, x.args)) for x, _ in row) for row in expr.terms)


@lru_cache(maxsize=KEPT)
def tidied(expr: Expr) -> Expr:
    """A total up to round t has its last term apart, so that it cancels against the total before."""
    rebuilt = added(multiplied(_atom(x) ** k for x, k in row) * c for row, c in expr.ordered)
    return cancelled(rebuilt)


def cancelled(expr: Expr) -> Expr:
    return added(_monomial(row) * c for row, c in expr.ordered)


def _atom(x: Atom) -> Expr:
    if not x.args:
        return x.expr
    first, *rest = map(tidied, x.args)
    if x.kind == "total" and rest[0] in (NOW.expr, ONE):
        return tidied(
            with_args(x, [first, BEFORE if rest[0].atom else ZERO]) + substituted(first, {x.bound[0]: rest[0]})
        )
    if is_a(x, "inv") and len(first.terms) == 1:
        ((row, c),) = first.ordered
        return multiplied((y.args[0] if is_a(y, "inv") else inv(y.expr)) ** k for y, k in row) * (1 / c)
    if is_a(x, "log") and first.atom and is_a(first.atom, "exp"):
        return first.atom.args[0]
    if (is_a(x, "log") and first == 1) or (is_a(x, "sqrt") and first in (ZERO, ONE)):
        return ZERO if is_a(x, "log") else first
    return with_args(x, [first, *rest])


def _monomial(row: list[tuple[Atom, int]]) -> Expr:
    powers: dict[Expr, Fraction] = {}
    exponent = ZERO
    for x, k in row:
        base, power = (x.args[0], Fraction(-k)) if is_a(x, "inv") else (x.expr, Fraction(k))
        if base.atom and is_a(base.atom, "exp"):
            exponent += base.atom.args[0] * int(power)
            continue
        if base.atom and is_a(base.atom, "sqrt"):
            base, power = base.atom.args[0], power * HALF
        powers[base] = powers.get(base, 0) + power
    return multiplied(_power(*item) for item in powers.items()) * (ONE if exponent == 0 else exp(exponent))


def _power(base: Expr, power: Fraction) -> Expr:
    whole, half = divmod(abs(power), 1)
    parts = [base] * whole + [sqrt(base)] * bool(half)
    return multiplied(parts if power > 0 else map(inv, parts))
