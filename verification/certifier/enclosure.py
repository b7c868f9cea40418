"""Exact intervals that outlive Arb's precision setting, and print only their certain digits."""

import math
from dataclasses import dataclass
from fractions import Fraction

from flint import arb, ctx, fmpq

from .arithmetic import Number

_FAR = 40_000  # bits of exponent, past which an end is not written out


@dataclass(frozen=True)
class Enclosure:
    """The ball of this midpoint and radius, both scaled by 2^exponent."""

    midpoint: Fraction
    radius: Fraction = Fraction(0)
    exponent: int = 0

    @classmethod
    def of(cls, x: Number) -> Enclosure:
        if type(x) is fmpq:
            return cls(Fraction(int(x.p), int(x.q)))
        (m, e), (r, f) = (map(int, part.man_exp()) for part in (x.mid(), x.rad()))
        top = max([k + n.bit_length() for n, k in ((m, e), (r, f)) if n], default=0)
        exponent = top if abs(top) > _FAR else 0
        if m and e + m.bit_length() < top - 2 * _FAR:  # a negligible midpoint joins the radius
            m, r = 0, 2 * r
        f = max(f, top - 4 * _FAR)
        midpoint, radius = (n * Fraction(2) ** (k - exponent) if n else Fraction(0) for n, k in ((m, e), (r, f)))
        return cls(midpoint, radius, exponent)

    def ball(self) -> arb:
        midpoint, radius = (arb(fmpq(x.numerator, x.denominator)) for x in (self.midpoint, self.radius))
        return (midpoint + arb(0, radius.upper())) * arb((1, self.exponent))

    def __float__(self) -> float:
        with ctx.workprec(64):
            return float(self.ball())

    def lower(self) -> float:
        """A float that is not above any point of the ball."""
        with ctx.workprec(128):
            ball = self.ball()
            x = min(float(ball.lower()), math.nextafter(math.inf, 0))
            while math.isfinite(x) and not ball >= x:
                x = math.nextafter(x, -math.inf)
        return x

    def text(self, digits: int = 10) -> str:
        if not (self.radius or self.exponent) and self.midpoint.denominator <= 1000 and abs(self.midpoint) < 10**digits:
            return str(self.midpoint)
        with ctx.workprec(4 * digits + 64):
            ball = self.ball()
            return ball.str(digits, radius=ball.rel_accuracy_bits() < 4)

    def __str__(self) -> str:
        return self.text()
