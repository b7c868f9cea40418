"""Exact inputs in few words: "(0, 1), (1, 0) x 22, then (0, 1) x 56", or else a short table."""

import itertools
import math
from collections.abc import Mapping, Sequence
from decimal import ROUND_FLOOR, Context, Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.quantities import EachRound
from regretcheck.verification.numbers import number

if TYPE_CHECKING:
    from regretcheck.verification.certifier.enclosure import Enclosure
    from regretcheck.verification.witness import Witness

MAX_PERIOD, MAX_WORDS, MAX_ROWS, MAX_ENTRIES = 8, 90, 12, 12
LONG_SIZE = 10**9  # beyond this the zeros are hard to count
# For each meaning of a trajectory.
SIDES = {
    "round": "the sides in round t",
    "prefix": "the claim on the first t rounds, with T = t",
    "so far": "the sides over the first t rounds with T unchanged, so only the last round is claimed",
}

type Counts = Sequence[np.ndarray | None]


class Repeat(NamedTuple):
    rounds: list[Any]
    times: int


def floored(x: float, digits: int) -> str:
    cut = Context(digits, ROUND_FLOOR).create_decimal(Decimal(x)).normalize()
    return f"{cut:f}" if 1 <= abs(cut) < 10**digits else f"{cut:g}"


def plain(x: Enclosure | None) -> float | None:
    """The nearest float, if the enclosure is narrow enough to have one worth showing."""
    if x is None or 10**9 * x.radius > 1 + abs(x.midpoint):
        return None
    return near if math.isfinite(near := float(x)) else None


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)) for row in table]


def size(n: int) -> str:
    """A large round one as 1e15."""
    return str(n) if n < LONG_SIZE or n % (LONG_SIZE // 1000) else min(str(n), number(Fraction(n)), key=len)


def sizes(values: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {size(n)}" for name, n in values.items())


def counts(claim: Claim, witness: Witness, name: str) -> Counts:
    """For each axis of an input but that of the rounds, the counts of its classes, if it has any."""
    axes = claim.input_axes()[name][isinstance(claim.definitions[name], EachRound) :]
    return [witness.inputs[str(axis)] if axis in witness.classes else None for axis in axes]


def runs(x: np.ndarray, each: np.ndarray | None) -> list[tuple[Any, int]]:
    """The entries on the first axis, each with how often it repeats. Those of a short vector all stand alone."""
    if each is None and len(x) <= MAX_ENTRIES:
        return [(entry, 1) for entry in x]
    groups = [list(group) for _, group in itertools.groupby(range(len(x)), x.tolist().__getitem__)]
    return [(x[group[0]], len(group) if each is None else int(each[group].sum())) for group in groups]


def value(x: Any, classes: Counts = ()) -> str:
    if not np.ndim(x):
        return number(np.asarray(x, dtype=object).item())
    found = runs(np.asarray(x, dtype=object), classes[0] if classes else None)
    shown = [value(entry, classes[1:]) + f" x {size(n)}" * (n > 1) for entry, n in found[:MAX_ENTRIES]]
    shown += ["..."] * (len(found) > MAX_ENTRIES)
    return shown[0] if [n for _, n in found] == [1] else f"({', '.join(shown)})"


def repeats(rounds: Sequence[Any], most: int) -> list[Repeat] | None:
    """The sequence as repeated patterns, taking the longest each time, or None if it needs over `most`."""
    found: list[Repeat] = []
    at = written = 0
    while at < len(rounds):
        best = _longest_repeat(rounds, at)
        at, written = at + best.times * len(best.rounds), written + len(best.rounds)
        if written > most:
            return None
        if best.times == 1 and found and found[-1].times == 1:
            found[-1].rounds.extend(best.rounds)
        else:
            found.append(best)
    return found


def _longest_repeat(rounds: Sequence[Any], at: int) -> Repeat:
    best = Repeat([rounds[at]], 1)
    for period in range(1, MAX_PERIOD + 1):
        if best.times > 1 and period % len(best.rounds) == 0 and best.times * len(best.rounds) >= period:
            continue  # a multiple of the best period ends where that does
        later = range(at + period, len(rounds))
        end = next((k for k in later if rounds[k] != rounds[k - period]), len(rounds))
        if (times := (end - at) // period) > 1 and times * period > best.times * len(best.rounds):
            best = Repeat(list(rounds[at : at + period]), times)
    return best


def split(claim: Claim, witness: Witness) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """The inputs picked once, and those picked in each round."""
    inputs = {name: x for name, x in witness.inputs.items() if name not in witness.classes}
    each_round = {name: x for name, x in inputs.items() if isinstance(claim.definitions[name], EachRound)}
    return {name: x for name, x in inputs.items() if name not in each_round}, each_round


def in_words(x: np.ndarray, classes: Counts = ()) -> str | None:
    parts = repeats(x.reshape(len(x), -1).tolist(), 12)
    if parts is None:
        return None
    texts = [
        ", ".join(value(np.reshape(np.array(r, dtype=object), x.shape[1:]), classes) for r in part.rounds)
        for part in parts
    ]
    return ", then ".join(text + f" x {part.times}" * (part.times > 1) for text, part in zip(texts, parts, strict=True))


def inputs(claim: Claim, witness: Witness) -> str:
    given, each_round = split(claim, witness)
    classes = {name: counts(claim, witness, name) if witness.classes else () for name in given | each_round}
    lines = [", ".join(f"{name} = {value(x, classes[name])}" for name, x in given.items())] if given else []
    words = {name: in_words(x, classes[name]) for name, x in each_round.items()}
    if all(text is not None and len(text) <= MAX_WORDS for text in words.values()):
        return "\n".join([*lines, *(f"{name} = {text}" for name, text in words.items())])
    T = witness.rounds
    shown = range(T) if T <= MAX_ROWS else [*range(MAX_ROWS - 4), *range(T - 3, T)]
    table = [
        ["t", *each_round],
        *([str(t + 1), *(value(x[t], classes[name]) for name, x in each_round.items())] for t in shown),
    ]
    if T > MAX_ROWS:
        table.insert(-3, ["...", *[""] * len(each_round)])
    return "\n".join(lines + aligned(table))
