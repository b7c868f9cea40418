"""What the worst ratio does along one size: a certified table, and where it is heading."""

import math
from collections.abc import Mapping
from typing import Any

import mpmath
import numpy as np
import sympy

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.formula import Formula
from regretcheck.bounds.quantities import Fixed
from regretcheck.verification.outcome import Evidence, Trend
from regretcheck.verification.status import Course
from regretcheck.verification.witness import Witness

from .growth import FEWEST, Growth, is_flat

# The ratio of a true bound may tend to 1, and a fit overshoots that. So it must pass 1 by this share of today's gap.
OVERSHOOT = 0.5
LEAST_OVERSHOOT = 0.005  # and by this much, since the last digits of a tight bound's table are the search's own noise
LEAST_RISE = 1e-5  # two searches for one and the same worst case may end so far apart
LAWS_NAMED = 3


def scalars(witness: Witness) -> dict[str, Any]:
    """Its sizes and parameters, as a formula takes them."""
    numbers = {name: x.item() for name, x in witness.inputs.items() if not x.shape}
    return {name: sympy.Rational(x) for name, x in (numbers | witness.sizes).items()}


def closed_form(claim: Claim, side: Formula, values: Mapping[str, Any]) -> sympy.Expr | None:
    """The side with these values put in for names, or None if it reads the run."""
    if side.expr.atoms(sympy.core.function.AppliedUndef):
        return None
    found = {}
    for symbol in side.expr.free_symbols:
        item = claim.definitions.get(symbol.name)
        rule = item.value if isinstance(item, Fixed) else item
        found[symbol] = closed_form(claim, rule, values) if isinstance(rule, Formula) else values.get(symbol.name)
    return None if any(x is None for x in found.values()) else side.expr.xreplace(found)


def growth_of(claim: Claim, size: str, ratios: Mapping[int, float], witness: Witness) -> Growth:
    """The bound is known at every size, if it is a formula in sizes and parameters. Those are the witness's."""
    n = sympy.Dummy()
    values = {name: sympy.Float(x) for name, x in scalars(witness).items()} | {size: n}
    if (bound := closed_form(claim, claim.statement.ascending().rhs, values)) is None:
        return Growth(ratios)
    if not bound.has(n):
        return Growth(ratios, constant=True)
    at = sympy.lambdify(n, bound, "mpmath")

    def logarithm(x: np.ndarray) -> np.ndarray:
        found = np.array([complex(mpmath.log(at(mpmath.exp(each)))) for each in x])
        if found.imag.any() or not np.isfinite(found).all():
            raise ArithmeticError("the bound is not positive")
        return found.real

    try:
        return Growth(ratios, logarithm)
    except ArithmeticError, ValueError, MemoryError:  # mpmath's ways of refusing a number
        return Growth(ratios)


def crossing(growth: Growth) -> float | None:
    """The logarithm of the size at which the ratio should pass 1, if every law that fits says that it will."""
    level = 1 + max(LEAST_OVERSHOOT, OVERSHOOT * abs(1 - growth.values[-1]))
    first, last = growth.values[[0, -1]]
    has_risen = last - first > LEAST_RISE * abs(last)
    if not has_risen or any(growth.crossing(fit, level) == math.inf for fit in growth.conceivable):
        return None
    return growth.crossing(growth.named[0])


def trend(claim: Claim, size: str, rows: list[Evidence]) -> Trend | None:
    """`rows` are the certified worst cases along the size."""
    ratios = {row.witness.sizes[size]: row.finding.ratio for row in rows if row.finding.ratio is not None}
    table = tuple(row for row in rows if row.finding.ratio is not None)
    fitted = {n: ratio for n, ratio in ratios.items() if n > 1 and ratio}
    if len(fitted) < FEWEST:
        return Trend(size, table, Course.UNCLEAR) if table else None
    growth = growth_of(claim, size, fitted, table[-1].witness)
    bounded = [fit for fit in growth.plausible if fit.is_bounded]
    if is_flat(growth.values.tolist()) or len(bounded) == len(growth.plausible):
        course = Course.LEVELS_OFF
    else:
        course = Course.UNCLEAR if bounded else Course.GROWS
    rising = [fit for fit in growth.named if not fit.is_bounded] if course != Course.LEVELS_OFF else []
    limit = max(*ratios.values(), min((fit.ahead.max() for fit in bounded), default=-math.inf))
    x = crossing(growth) if max(ratios.values()) <= 1 else None
    return Trend(
        size,
        table,
        course,
        subject=_smaller_side(claim) if rising and rising[0].divisor == "bound" else "",
        laws=tuple(fit.law.words(size) for fit in rising[:LAWS_NAMED]),
        limit=float(limit) if course == Course.LEVELS_OFF else None,
        digits=None if x is None else x / math.log(10),
    )


def _smaller_side(claim: Claim) -> str:
    side = claim.statement.ascending().lhs
    return side.text if side.expr.is_Symbol else "the smaller side"
