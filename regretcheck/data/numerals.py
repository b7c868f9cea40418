"""Numbers in users' data, read exactly and written so that they read back exactly."""

import re
from decimal import Context, Decimal, Inexact
from fractions import Fraction
from functools import lru_cache

from regretcheck.bounds.errors import MAX_DIGITS

type Cell = Fraction | str  # text that is not a number stays text

_DECIMAL = re.compile(r"[+-]?(?:[0-9]{1,1000}(?:\.[0-9]{0,1000})?|\.[0-9]{1,1000})(?:e[+-]?0?[0-9]{1,3})?")
_FRACTION = re.compile(rf"[+-]?[0-9]{{1,{MAX_DIGITS}}}/[1-9][0-9]{{0,{MAX_DIGITS - 1}}}")
_SAVETXT = re.compile(r"-?[0-9]\.[0-9]{18}e[+-][0-9]{2,3}")
_TRUTH = {"true": Fraction(1), "false": Fraction(0)}
REMEMBERED = 2**16  # cells, so that one that repeats is one object


@lru_cache(REMEMBERED)
def exact(text: str) -> Cell:
    """The decimal, fraction, percentage or truth value that the text spells, or else the text."""
    word = text.strip().lower().replace("−", "-")
    # numpy.savetxt prints the float 0.1 as 1.000000000000000056e-01, where every other program prints 0.1.
    if _SAVETXT.fullmatch(word) and f"{float(word):.18e}" == word:
        word = repr(float(word))
    if _DECIMAL.fullmatch(word):
        return Fraction(*Decimal(word).as_integer_ratio())  # twice as fast as Fraction(word)
    if _FRACTION.fullmatch(word):
        return Fraction(word)
    if word.endswith("%") and _DECIMAL.fullmatch(share := word[:-1].rstrip()):
        return Fraction(share) / 100
    return _TRUTH.get(word, text.strip())


@lru_cache(REMEMBERED)
def written(x: Fraction) -> str:
    """A decimal where a short one is exact, since a spreadsheet takes 1/2 for a date. Otherwise p/q."""
    try:
        return f"{Context(60, Emin=-60, Emax=60, traps=[Inexact]).divide(x.numerator, x.denominator):f}"
    except Inexact:
        return str(x)
