"""A counterexample in simple fractions. This works on exact inputs, so it serves black boxes too."""

from collections.abc import Callable
from decimal import Context
from fractions import Fraction

import numpy as np

from regretcheck.verification.graph.entrywise import array
from regretcheck.verification.witness import Witness

# What a reader can check by hand.
DENOMINATORS = (1, 2, 3, 5, 10, 30, 100, 1000, 10**5)
DIGITS = (1, 2, 4)
ROUND_NUMBERS = (1, 2, 3, 10, 100, 1000)  # or their reciprocals


def simplest(witness: Witness, fails: Callable[[Witness], bool], tries: int) -> Witness:
    """Replace each distinct value, everywhere that it occurs in an input, by a simpler one that still fails."""
    for name in witness.inputs:
        for value in sorted(set(witness.inputs[name].flat), key=_height, reverse=True):
            for option in _simpler(value):
                if (tries := tries - 1) < 0:
                    return witness
                x = witness.inputs[name]
                trial = Witness(witness.sizes, witness.inputs | {name: np.where(x == value, array(option), x)})
                if fails(trial):
                    witness = trial
                    break
    return witness


def _height(x: Fraction) -> int:
    return abs(x.numerator) + x.denominator


def _simpler(x: Fraction) -> list[Fraction]:
    near = [x.limit_denominator(q) for q in DENOMINATORS]
    decimals = [Fraction(Context(digits).divide(x.numerator, x.denominator)) for digits in DIGITS]
    sign, power = 1 if x > 0 else -1, 1 if abs(x) > 1 else -1
    round_numbers = [sign * Fraction(n) ** power for n in ROUND_NUMBERS]
    options = {Fraction(0), *round_numbers, *near, *decimals}
    return sorted((y for y in options if _height(y) < _height(x)), key=_height)
