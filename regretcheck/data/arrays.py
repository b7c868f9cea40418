"""Exact arrays as JSON: nested lists of "p/q", in which {"repeat": [...], "times": n} stands for so many copies."""

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import numpy as np

from regretcheck.bounds.errors import MAX_DIGITS, InputError
from regretcheck.reports.patterns import Repeat, repeats

SHORT = 8  # entries, which are easier to read as they are
MOST_WRITTEN = 10_000  # entries between repeats. A sequence with more has no pattern worth looking for
_FRACTION = re.compile(rf"(-?[0-9]{{1,{MAX_DIGITS}}})(?:/([0-9]{{1,{MAX_DIGITS}}}))?")


def as_lists(x: np.ndarray) -> Any:
    return _folded(x.tolist())


def _folded(x: Any) -> Any:
    if not isinstance(x, list):
        return f"{x.numerator}/{x.denominator}"
    items: list[Any] = []
    for pattern, times in (repeats(x, MOST_WRITTEN) if len(x) > SHORT else None) or [Repeat(x, 1)]:
        once = list(map(_folded, pattern))
        items += once * times if times == 1 or times * len(once) <= SHORT else [{"repeat": once, "times": times}]
    return items


def from_lists(inputs: Mapping[str, Any], most: int) -> dict[str, np.ndarray]:
    return {name: _fractions(name, x) for name, x in unfolded(inputs, most).items()}


def unfolded(inputs: Mapping[str, Any], most: int) -> dict[str, Any]:
    """They are counted before they are unfolded, since a few lines may stand for any number of values."""
    if sum(map(_count, inputs.values())) > most:
        raise InputError(f"its inputs hold more than the limit of {most} values")
    return {name: _unfolded(x) for name, x in inputs.items()}


def _count(x: Any) -> int:
    if isinstance(x, dict):
        pattern, times = x.get("repeat"), x.get("times")
        is_count = isinstance(times, int | Fraction) and times is not True and times >= 1 and times == int(times)
        if x.keys() != {"repeat", "times"} or not isinstance(pattern, list) or not is_count:
            raise InputError('a repeat is {"repeat": a list, "times": an integer above 0}')
        return int(x["times"]) * _count(pattern)
    return max(1, sum(map(_count, x))) if isinstance(x, list) else 1


def _unfolded(x: Any) -> Any:
    if not isinstance(x, list):
        return x
    items: list[Any] = []
    for item in x:
        items += _unfolded(item["repeat"]) * int(item["times"]) if isinstance(item, dict) else [_unfolded(item)]
    return items


def _fractions(name: str, nested: Any) -> np.ndarray:
    known: dict[str, Fraction] = {}

    def exact(text: Any) -> Fraction:
        if not isinstance(text, str):
            raise InputError(f'the input {name} is not a rectangular array of "p/q" strings')
        if text not in known:
            match = _FRACTION.fullmatch(text)
            if not match or not int(match[2] or 1):
                raise InputError(f'the input {name} holds {text[:40]!r}, which is not a fraction "p/q"')
            known[text] = Fraction(int(match[1]), int(match[2] or 1))
        return known[text]

    return np.asarray(np.frompyfunc(exact, 1, 1)(np.array(nested, dtype=object)), dtype=object)
