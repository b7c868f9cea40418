"""How far honest rounding could have moved each play.

Storing a play costs a few units of rounding in each round. Beyond that it depends on the inputs: on
cancellation, ill-conditioned systems and ties. That part is measured, by running the reference learner
with random errors far larger than rounding in every input and operation. With no reference, the box
itself is run on such inputs. Balls would be rigorous, but grow exponentially on most recursions.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from flint import arb, fmpq

from ...bounds.domains import Integers
from ..certifier.arithmetic import Balls, Number
from ..certifier.certify import FIRST_BITS
from ..certifier.machine import Machine
from ..tracing.tape import FUNCTIONS, ROUND, ZERO, Special
from ..witness import Witness
from .recorded import Recorded
from .running import Record, Run, as_float

NOISE, SAFETY = 32, 4  # in units of rounding; and the factor on the largest deviation seen
SAMPLES = (1, 2, 4, 8, 24)  # a tie is then seen to fall both ways in all but one case in 16 million
UNBOUNDED = 1e300
_ROUNDED = {"add", "sub", "mul", "div", "square", "sqrt", "pow", *FUNCTIONS}


class Noisy(Balls):
    """Points, not balls, with a random relative error in each operation, and the range of a float type."""

    def __init__(self, dtype: np.dtype) -> None:
        super().__init__(FIRST_BITS)
        limits = np.finfo(dtype)
        self.size, self.random = NOISE * float(limits.eps), random.Random()
        self.smallest, self.largest = float(limits.tiny) * 2**10, float(limits.max) / 2**10

    def factor(self) -> float:
        return 1 + self.size * self.random.uniform(-1, 1)

    def rule(self, op: str) -> Callable[..., Number]:
        exact = super().rule(op)

        def noisy(*operands: Number) -> Number:
            x = exact(*operands)
            # Real inputs are all perturbed, so a whole number here is a count or an index.
            if type(x) is Special or (type(x) is fmpq and x.q == 1) or op not in _ROUNDED:
                return x.mid() if type(x) is arb else x
            size = abs(as_float(x))
            if not size < self.largest:
                return Special.UNKNOWN
            cancelled = op in ("add", "sub") and size < self.size * abs(as_float(operands[0]))
            if (cancelled or size < self.smallest) and self.random.random() < 0.5:
                return ZERO
            return (self.inexact(x) * self.factor()).mid()

        return noisy

    def perturbed(self, program: Recorded, witness: Witness) -> Witness:
        shaken = np.frompyfunc(lambda x: Fraction(x) * Fraction(self.factor()), 1, 1)
        real = [name for name, x in program.inputs.items() if not isinstance(x.domain, Integers)]
        changed = {name: np.asarray(shaken(witness.inputs[name])) for name in real if name in witness.inputs}
        return Witness(witness.sizes, witness.inputs | changed)


def least_allowance(record: Record) -> np.ndarray:
    limits, T = np.finfo(record.dtype), len(record.plays)
    largest = np.maximum.accumulate(np.abs(record.plays).reshape(T, -1).max(axis=1)).clip(record.scale)
    return NOISE * float(limits.eps) * np.arange(1, T + 1) * largest + float(limits.tiny)


def allowances(program: Recorded, witness: Witness, record: Record) -> Iterator[np.ndarray]:
    """Ever larger bounds for each round's play, each dearer than the one before. The last is the allowance."""
    yield (least := least_allowance(record))
    parts = 1 + program.looks_ahead
    for spread in spreads(program, witness, record):
        yield least + SAFETY * spread[:, :parts].max(axis=1)


def spreads(program: Recorded, witness: Witness, record: Record) -> Iterator[np.ndarray]:
    """The largest deviation so far, of a round's play and of the next, among more and more noisy runs."""
    noisy, T = Noisy(record.dtype), witness.rounds
    if program.twin is None:
        centre = record.plays

        def sample() -> np.ndarray:
            again = Run(program, noisy.perturbed(program, witness)).watched()
            if again.fault:
                again.plays[max(again.round - 1, 0) :] = np.nan
            return again.plays
    else:
        twin, filled = program.twin, program.filled(witness, record.plays)
        centre = _trajectory(program.machine("twin", twin.flat), twin, filled)
        machine = Machine(program, twin.flat, noisy)

        def sample() -> np.ndarray:
            return _trajectory(machine, twin, noisy.perturbed(program, filled))

    spread = np.zeros((T, 2))
    for count in range(1, SAMPLES[-1] + 1):
        noisy.random.seed(count)
        deviation = np.nan_to_num(np.abs(sample() - centre), nan=UNBOUNDED).clip(0, UNBOUNDED)
        spread = np.maximum(spread, deviation.reshape(T, 2, -1).max(axis=2))
        if count in SAMPLES:
            yield np.maximum.accumulate(spread)


def _trajectory(machine: Machine, nodes: np.ndarray, witness: Witness) -> np.ndarray:
    flat, rows = list(nodes.flat), np.empty((witness.rounds, nodes.size))
    for stage, t in machine.run(witness):
        if stage == ROUND or (stage and not any(node.stage for node in flat)):
            rows[t - 1 if stage == ROUND else slice(None)] = [as_float(machine[node]) for node in flat]
    return rows.reshape(-1, *nodes.shape)
