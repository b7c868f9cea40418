"""Exact numbers as short text."""

from decimal import Context
from fractions import Fraction


def number(x: Fraction) -> str:
    """The shorter of the fraction and its exact decimal. A long one is cut short, and marked with ~."""
    decimal = Context(8).divide(x.numerator, x.denominator).normalize()
    forms = [f"{decimal:g}".replace("e+", "e")]
    if max(abs(x.numerator), x.denominator) < 10**7:
        forms = [str(x), *(form for form in forms if Fraction(form) == x and len(form) + 1 < len(str(x)))]
        return forms[-1]
    return forms[0] if Fraction(forms[0]) == x else f"~{forms[0]}"
