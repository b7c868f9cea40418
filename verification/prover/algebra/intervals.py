"""Enclosures of terms in Arb: on boxes, whose ends may be infinite, and as Taylor series on balls."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from flint import arb, arb_series, ctx, fmpq

from regretcheck.verification.budget import MICROSECOND

from .functions import Algebra
from .terms import Term, multiplied

INF, ZERO, ONE, FAR = arb.pos_inf(), arb(0), arb(1), arb((1, 200))
MINUS_INF = -INF
BITS = 640  # of the enclosures, both when a proof is found and when it is checked


def _down(x: arb) -> arb:
    return x.lower() if x.is_finite() else MINUS_INF


def _up(x: arb) -> arb:
    return x.upper() if x.is_finite() else INF


class Interval:
    """The real numbers between two exact ends. An infinite end is never attained, so 0 * inf is 0."""

    __slots__ = ("hi", "lo")

    def __init__(self, lo: arb, hi: arb) -> None:
        self.lo, self.hi = lo, hi

    @classmethod
    def of(cls, x: Any) -> Interval:
        ball = arb(x)
        return cls(_down(ball), _up(ball))

    @property
    def bounded(self) -> bool:
        return bool(self.lo.is_finite() and self.hi.is_finite())

    @property
    def sign(self) -> int:
        """0 if it is not certain."""
        return 1 if self.lo > 0 else -1 if self.hi < 0 else 0

    @property
    def signs(self) -> frozenset[int]:
        return frozenset(s for s, out in ((-1, self.lo >= 0), (0, self.sign), (1, self.hi <= 0)) if not out)

    def ball(self) -> arb:
        return self.lo.union(self.hi)

    def __add__(self, other: Interval) -> Interval:
        return Interval(_down(self.lo + other.lo), _up(self.hi + other.hi))

    def __neg__(self) -> Interval:
        return Interval(_down(-self.hi), _up(-self.lo))

    def __mul__(self, other: Interval) -> Interval:
        if self.lo >= 0 and other.lo >= 0 and self.hi.is_finite() and other.hi.is_finite():
            return Interval(_down(self.lo * other.lo), _up(self.hi * other.hi))
        lows, highs = [], []
        for a in (self.lo, self.hi):
            for b in (other.lo, other.hi):
                if a.is_finite() and b.is_finite():
                    low, high = _down(a * b), _up(a * b)
                else:
                    low = high = ZERO if a.is_zero() or b.is_zero() else INF if (a > 0) == (b > 0) else MINUS_INF
                lows.append(low)
                highs.append(high)
        return Interval(min(lows), max(highs))  # the ends are exact, so they compare

    def __abs__(self) -> Interval:
        mirrored = -self
        return Interval(max(self.lo, mirrored.lo, ZERO), max(self.hi, mirrored.hi))

    def __pow__(self, n: int) -> Interval:
        if n < 0:
            return (self**-n).inverse()
        if n == 1:
            return self
        x = self if n % 2 else abs(self)
        return Interval(_down(multiplied(x.lo, n)), _up(multiplied(x.hi, n)))

    def inverse(self) -> Interval:
        """Of its numbers other than 0."""
        if self.lo >= 0:
            return Interval(max(_down(1 / self.hi), ZERO) if self.hi.is_finite() else ZERO, _up(1 / self.lo))
        return -(-self).inverse() if self.hi <= 0 else LINE

    def __repr__(self) -> str:
        return f"[{self.lo.str(6, radius=False)}, {self.hi.str(6, radius=False)}]"


LINE = Interval(MINUS_INF, INF)
Box = Mapping[int, Interval]
_RANGES = {"exp": (ZERO, INF), "root": (ZERO, INF), "erf": (-ONE, ONE), "sin": (-ONE, ONE), "cos": (-ONE, ONE)}
_GAMMA_TURNS, _LEAST_LOG_GAMMA = arb("1.46163 +/- 0.00001"), arb("-0.12149").lower()


def function(kind: str, q: int, x: arb) -> arb:
    """An atom on a ball. The result is not finite if the ball may leave the atom's domain."""
    if kind == "root":
        return abs(x) if q == 1 or x.is_zero() else abs(x).root(q)
    return getattr(abs(x) if kind in ("log", "lgamma") else x, kind)()


def _log_gamma(x: Interval) -> Interval:
    """It falls from infinity at 0 to its least value, and then rises."""
    ends = [Interval.of(end.lgamma()) if end > 0 and end.is_finite() else LINE for end in (x.lo, x.hi)]
    lo = ends[1].lo if x.hi < _GAMMA_TURNS else ends[0].lo if x.lo > _GAMMA_TURNS else MINUS_INF
    return Interval(max(lo, _LEAST_LOG_GAMMA), max(end.hi for end in ends))


def _image(kind: str, q: int, x: Interval) -> Interval:
    if kind == "lgamma":
        return _log_gamma(abs(x))
    least, most = _RANGES.get(kind, (MINUS_INF, INF))
    if kind in ("sin", "cos"):
        lo = hi = function(kind, q, x.ball()) if x.bounded else arb.nan()
    else:  # the others increase, with |x| for log and root
        x = abs(x) if kind in ("log", "root") else x
        ends = (min(x.lo, FAR), max(x.hi, -FAR)) if kind == "exp" else (x.lo, x.hi)
        lo, hi = (function(kind, q, end) if end.is_finite() or kind == "atan" else arb.nan() for end in ends)
    return Interval(max(_down(lo), least), min(_up(hi), most))


class OnBox:
    """Calling it encloses a term's values at those points of the box where the term is defined."""

    def __init__(self, algebra: Algebra, box: Box) -> None:
        self.algebra, self.box, self._atoms = algebra, box, dict(box)

    def atom(self, i: int) -> Interval:
        if i not in self._atoms:
            kind, arg, q = self.algebra.atoms[i]
            self._atoms[i] = LINE if arg is None else _image(kind, q, self(arg))
        return self._atoms[i]

    def __call__(self, term: Term) -> Interval:
        self.algebra.work.spend(12 * term.size * MICROSECOND)
        c, factors = term.factors
        product = Interval.of(c)
        for p, k in factors:
            product *= p.parts(self.atom, Interval.of, pow)[0] ** k
        return product

    def smooth(self, term: Term) -> bool:
        """Whether the term is defined and smooth on the whole box."""
        corners = (p for x in term.variables for p in self.algebra.corners(term, x))
        return all(self(p).sign for p in (*self.algebra.poles(term), *corners))


@contextmanager
def series_length(n: int) -> Iterator[None]:
    before, ctx.cap = ctx.cap, n
    try:
        yield
    finally:
        ctx.cap = before


class _Rough(Exception):
    pass


def taylor(term: Term, x: arb, n: int) -> list[arb] | None:
    """f^(k)/k! for k < n, enclosed over the ball x, for a term in one variable. None unless it is smooth there."""
    atoms: dict[int, Any] = {}

    def positive(s: Any) -> Any:
        if not (s[0] > 0 or s[0] < 0):
            raise _Rough
        return s if s[0] > 0 else -s

    def atom(i: int) -> Any:
        if i not in atoms:
            kind, arg, q = term.algebra.atoms[i]
            if arg is None:
                atoms[i] = arb_series([x, 1], prec=n)
            elif kind in ("log", "root"):
                atoms[i] = (positive(value(arg)).log() / q).exp() if q else positive(value(arg)).log()
            elif kind == "lgamma":
                atoms[i] = positive(value(arg)).lgamma()
            elif kind == "floor":
                raise _Rough
            else:
                atoms[i] = getattr(value(arg), kind)()
        return atoms[i]

    def number(c: fmpq) -> Any:
        return arb_series([arb(c)], prec=n)

    def value(r: Term) -> Any:
        r.algebra.work.spend((30 + n * r.size) * MICROSECOND)
        c, factors = r.factors
        product = number(c)
        for p, k in factors:
            s = multiplied(p.parts(atom, number)[0], abs(k))
            if k < 0:
                positive(s)
            product = product * s if k > 0 else product / s
        return product

    try:
        with series_length(n):
            series = value(term)
    except _Rough:
        return None
    coefficients = [series[k] for k in range(n)]
    return coefficients if series.prec >= n and all(c.is_finite() for c in coefficients) else None
