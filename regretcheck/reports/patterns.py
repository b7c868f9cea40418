"""Exact inputs in few words: "(0, 1), (1, 0) x 22, then (0, 1) x 56", or else a short table."""

import math
from collections.abc import Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.quantities import EachRound
from regretcheck.verification.numbers import number

if TYPE_CHECKING:
    from regretcheck.verification.certifier.enclosure import Enclosure
    from regretcheck.verification.witness import Witness

MAX_PERIOD, MAX_WORDS, MAX_ROWS = 8, 90, 12
# For each meaning of a trajectory.
SIDES = {
    "round": "the sides in round t",
    "prefix": "the claim on the first t rounds, with T = t",
    "so far": "the sides over the first t rounds with T unchanged, so only the last round is claimed",
}


class Repeat(NamedTuple):
    rounds: Sequence[Any]
    times: int


def floored(x: float, digits: int) -> str:
    return f"{Context(digits, ROUND_FLOOR).create_decimal(Decimal(x)).normalize():g}"


def plain(x: "Enclosure | None") -> float | None:
    """The nearest float, if the enclosure is narrow enough to have one worth showing."""
    if x is None or 10**9 * x.radius > 1 + abs(x.midpoint):
        return None
    return near if math.isfinite(near := float(x)) else None


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)) for row in table]


def value(x: Any) -> str:
    if not np.ndim(x):
        return number(np.asarray(x, dtype=object).item())
    shown = [value(entry) for entry in x[:12]] + ["..."] * (len(x) > 12)
    return shown[0] if len(shown) == 1 else f"({', '.join(shown)})"


def repeats(rounds: Sequence[Any], most: int) -> list[Repeat] | None:
    """The sequence as repeated patterns, taking the longest each time, or None if it needs over `most`."""
    found: list[Repeat] = []
    at = 0
    while at < len(rounds):
        best = Repeat(rounds[at : at + 1], 1)
        for period in range(1, MAX_PERIOD + 1):
            pattern, times = rounds[at : at + period], 1
            while rounds[at + times * period : at + (times + 1) * period] == pattern and len(pattern) == period:
                times += 1
            if times > 1 and times * period > best.times * len(best.rounds):
                best = Repeat(pattern, times)
        at += best.times * len(best.rounds)
        if best.times == 1 and found and found[-1].times == 1:
            best = Repeat([*found.pop().rounds, *best.rounds], 1)
        found.append(best)
        if sum(len(part.rounds) for part in found) > most:
            return None
    return found


def split(claim: Claim, witness: "Witness") -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The inputs picked once, and those picked in each round."""
    each_round = {name: x for name, x in witness.inputs.items() if isinstance(claim.definitions[name], EachRound)}
    return {name: x for name, x in witness.inputs.items() if name not in each_round}, each_round


def in_words(x: np.ndarray) -> str | None:
    parts = repeats(x.reshape(len(x), -1).tolist(), 12)
    if parts is None:
        return None
    texts = [
        ", ".join(value(np.reshape(np.array(r, dtype=object), x.shape[1:])) for r in part.rounds) for part in parts
    ]
    return ", then ".join(text + f" x {part.times}" * (part.times > 1) for text, part in zip(texts, parts, strict=True))


def inputs(claim: Claim, witness: "Witness") -> str:
    given, each_round = split(claim, witness)
    lines = [", ".join(f"{name} = {value(x)}" for name, x in given.items())] if given else []
    words = {name: in_words(x) for name, x in each_round.items()}
    if all(text is not None and len(text) <= MAX_WORDS for text in words.values()):
        return "\n".join([*lines, *(f"{name} = {text}" for name, text in words.items())])
    T = witness.rounds
    shown = range(T) if T <= MAX_ROWS else [*range(MAX_ROWS - 4), *range(T - 3, T)]
    table = [["t", *each_round], *([str(t + 1), *(value(x[t]) for x in each_round.values())] for t in shown)]
    if T > MAX_ROWS:
        table.insert(-3, ["...", *[""] * len(each_round)])
    return "\n".join(lines + aligned(table))
