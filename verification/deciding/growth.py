"""How a number grows with a size n: every law that fits its values at the largest sizes. All of this is an estimate.

Everything is a function of x = log n, since a slow law may reach 1 at a size that no float holds.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

FITTED, FEWEST = 6, 4  # sizes: the largest so many are fitted, and fewer show no law
AHEAD = np.geomspace(1, 1e5, 400)  # multiples of the last x, at which each fit is continued
# A fit is plausible unless its error is so many times the best, and above this share of the rise that it explains.
WORSE, ACCURACY = 3, 2e-3
FAR_WORSE = 12  # the same for a verdict, since a ratio that is only beginning to level off follows no law well
UNUSUAL = 2  # times its error counts against a law that is seldom met, when one is named
UNBOUNDED = 10  # times the last value, which a fit that levels off does not reach
FLAT = 0.05  # a smaller rise over the last half of the sizes is no growth. That of sqrt(log n) is 0.15
# In a bound f + c, the constant can hide for long that the ratio levels off. These are c over the last f.
HIDING_CONSTANTS = np.geomspace(0.01, 1e4, 25)

type Logarithm = Callable[[np.ndarray], np.ndarray]  # of a positive function, at each x


class Law(NamedTuple):
    """n^power (log n)^logs."""

    power: Fraction
    logs: Fraction

    def logarithm(self, x: np.ndarray) -> np.ndarray:
        return float(self.power) * x + float(self.logs) * np.log(x)

    def words(self, size: str) -> str:
        factors = ((size, size, self.power), (f"log {size}", f"(log {size})", self.logs))
        return " ".join(_raised(*factor) for factor in factors if factor[2])


def _raised(text: str, bracketed: str, exponent: Fraction) -> str:
    if exponent in (1, Fraction(1, 2)):
        return text if exponent == 1 else f"sqrt({text})"
    return f"{bracketed}^{exponent}" if exponent.denominator == 1 else f"{bracketed}^({exponent})"


def _laws(*pairs: str) -> list[Law]:
    return [Law(*map(Fraction, pair.split())) for pair in pairs]


USUAL = _laws("0 1", "1/2 0", "1 0")
GROWING = USUAL + _laws("0 1/2", "0 2", "1/4 0", "1/3 0", "1/2 1/2", "1/2 1", "2/3 0", "3/4 0", "1 1", "3/2 0", "2 0")
FADING = _laws("0 -1/2", "0 -1", "0 -2", "-1/4 0", "-1/3 0", "-1/2 0", "-1/2 1", "-1 0", "-1 1", "-2 0")


def is_flat(values: Sequence[float]) -> bool:
    """Of values at rising sizes."""
    fitted = values[-FITTED:]
    middle = fitted[(len(fitted) - 1) // 2]
    return fitted[-1] - middle < FLAT * abs(middle)


class Fit(NamedTuple):
    """(a + b law) / divisor. `ahead` has its values at AHEAD."""

    law: Law
    divisor: str  # "", "bound" for the bound's own formula, or "hiding" for the law plus a constant
    error: float
    ahead: np.ndarray

    @property
    def is_bounded(self) -> bool:
        return not self.ahead.max() > UNBOUNDED * abs(self.ahead[0])


class Growth:
    """`values` has the number at each size. If it is a ratio to a bound, `bound` is that bound's formula.

    Without one, the bound may grow as fast as anything, unless it is said to be `constant`.
    """

    def __init__(self, values: Mapping[int, float], bound: Logarithm | None = None, *, constant: bool = False) -> None:
        self.sizes = sorted(values)[-FITTED:]
        self.values = np.array([values[n] for n in self.sizes])
        self._x = np.log(np.array(self.sizes, dtype=float))
        self._everywhere = np.concatenate([self._x, self._x[-1] * AHEAD])
        with np.errstate(all="ignore"):
            fits = sorted(self._fits(bound, constant), key=lambda fit: fit.error)
        rise = np.ptp(self.values) / np.abs(self.values).max()
        self.plausible = [fit for fit in fits if fit.error <= WORSE * fits[0].error + ACCURACY * rise]
        self.conceivable = [fit for fit in fits if fit.error <= FAR_WORSE * fits[0].error + ACCURACY * rise]

    def _fits(self, bound: Logarithm | None, constant: bool) -> Iterator[Fit]:
        x, last = self._everywhere, len(self._x) - 1
        below = None if bound is None or constant else bound(x)
        for law in (*GROWING, *FADING):
            f = law.logarithm(x) - law.logarithm(x)[last]
            yield self._fit(law, "", f, 0 * x)
            if below is not None and law in GROWING:
                yield self._fit(law, "bound", f, below - below[last])
            elif not constant and law in GROWING:
                yield from (self._fit(law, "hiding", f, np.logaddexp(f, math.log(c))) for c in HIDING_CONSTANTS)

    def _fit(self, law: Law, divisor: str, f: np.ndarray, below: np.ndarray) -> Fit:
        """By least squares, of the errors relative to the values. `f` and `below` are logarithms."""
        count, scale = len(self._x), np.abs(self.values) + np.finfo(float).tiny
        terms = np.exp(np.minimum([-below, f - below], 600)).T  # a larger power would overflow
        weighted = terms[:count] / scale[:, None]
        coefficients = np.linalg.lstsq(weighted, self.values / scale)[0]
        error = math.sqrt(np.mean((weighted @ coefficients - self.values / scale) ** 2))
        return Fit(law, divisor, error, terms[count:] @ coefficients)

    def value(self, fit: Fit, x: float) -> float:
        return float(np.interp(x, self._x[-1] * AHEAD, fit.ahead))

    def crossing(self, fit: Fit, level: float = 1) -> float:
        """The x at which the fit passes the level, or infinity."""
        x, above = self._x[-1] * AHEAD, fit.ahead > level
        k = int(above.argmax())
        if not above[k]:
            return math.inf
        return float(np.interp(level, fit.ahead[k - 1 : k + 1], x[k - 1 : k + 1])) if k else float(x[0])

    @property
    def named(self) -> list[Fit]:
        """The plausible fits that can be put in words, with one for each law and the likeliest first."""
        plain = [fit for fit in self.plausible if fit.divisor != "hiding"] or self.plausible
        plain.sort(key=lambda fit: fit.error * (1 if fit.law in USUAL else UNUSUAL))
        alike = [fit for fit in plain if fit.divisor == plain[0].divisor]
        return list({fit.law: fit for fit in reversed(alike)}.values())[::-1]
