"""How far honest rounding could have moved each play.

A play's last digits are always forgiven. Beyond that it depends on the inputs: on cancellation,
ill-conditioned systems and ties. That part is measured, by running the reference learner with random
errors far larger than rounding in every input and operation, and the box itself on such inputs.
Balls would be rigorous, but they grow exponentially on most recursions.
"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction

import numpy as np
from flint import arb, ctx, fmpq

from regretcheck.verification.certifier.arithmetic import Balls, Number
from regretcheck.verification.certifier.certify import FIRST_BITS
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.nodes import ROUND, Untraceable
from regretcheck.verification.graph.numbers import ZERO, Special
from regretcheck.verification.graph.ops import INEXACT_IN_FLOATS, Op
from regretcheck.verification.witness import Witness

from .recorded import Recorded
from .running import Record, Run, as_float

NOISE, SAFETY = 32, 16  # in units of rounding; and the factor on the largest deviation seen
TRUSTED = 0.6  # the share of a type's digits that count. Equivalent formulas differ in how many they lose
SAMPLES = (1, 2, 4, 8, 24)  # a tie is then seen to fall both ways in all but one case in 16 million
UNBOUNDED = 1e300
_ROUNDED = INEXACT_IN_FLOATS | {Op.WIDEN}


class Noisy(Balls):
    """Points, not balls, with a random relative error in each operation, and the range of a float type."""

    def __init__(self, dtype: np.dtype, seed: int = 0) -> None:
        super().__init__(FIRST_BITS)
        limits = np.finfo(dtype)
        self.size, self.random = NOISE * float(limits.eps), random.Random(seed)
        self.smallest, self.largest = float(limits.tiny) * 2**10, float(limits.max) / 2**10

    def factor(self) -> float:
        return 1 + self.size * self.random.uniform(-1, 1)

    def rule(self, op: Op) -> Callable[..., Number]:
        exact = super().rule(op)

        def noisy(*operands: Number) -> Number:
            x = exact(*operands)
            # Real inputs are all perturbed, so a whole number here is a count or an index.
            if type(x) is Special or (type(x) is fmpq and x.q == 1) or op not in _ROUNDED:
                return x.mid() if type(x) is arb else x
            size = abs(as_float(x))
            if not size < self.largest:
                return Special.UNKNOWN
            cancelled = op in (Op.ADD, Op.SUB) and size < self.size * abs(as_float(operands[0]))
            if (cancelled or size < self.smallest) and self.random.random() < 0.5:
                return ZERO
            return (self.inexact(x) * self.factor()).mid()

        return noisy

    def perturbed(self, program: Recorded, witness: Witness) -> Witness:
        shaken = np.frompyfunc(lambda x: Fraction(x) * Fraction(self.factor()), 1, 1)
        real = [name for name, x in program.inputs.items() if x.domain.kind != "integers"]
        changed = {name: np.asarray(shaken(witness.inputs[name])) for name in real if name in witness.inputs}
        return Witness(witness.sizes, witness.inputs | changed)


def least_allowance(record: Record) -> np.ndarray:
    eps, T = float(np.finfo(record.dtype).eps), len(record.plays)
    largest = np.maximum.accumulate(np.abs(record.plays).reshape(T, -1).max(axis=1)).clip(record.scale)
    return (eps**TRUSTED + NOISE * eps * np.arange(1, T + 1)) * largest


def allowances(program: Recorded, witness: Witness, record: Record) -> Iterator[np.ndarray]:
    """Ever larger bounds for each round's play, each dearer than the one before. The last is the allowance."""
    yield (least := least_allowance(record))
    sources = [] if program.twin is None else [reference_spreads(program, witness, record)]
    # A theorem is not false because code is unstable, but unstable code does part from its reference.
    if not program.compares:
        sources.append(_own_spreads(program, witness, record))
    expected = None
    if len(sources) == 2 and not least.all():
        expected = np.abs(_centre(program, witness, record)[:, 0]).reshape(len(least), -1).max(axis=1)
    for spreads in zip(*sources, strict=True):
        allowance = least + SAFETY * np.stack(spreads).max(axis=0)[:, : 1 + program.looks_ahead].max(axis=1)
        if expected is not None:
            # Plays of exactly 0 in every run, where the reference plainly moves, owe nothing to rounding.
            allowance[np.maximum.accumulate(expected > allowance) & (least == 0) & (spreads[1].max(axis=1) == 0)] = 0
        yield allowance


def _centre(program: Recorded, witness: Witness, record: Record) -> np.ndarray:
    """The reference's plays without noise."""
    assert program.twin is not None
    return _trajectory(program.machine("twin", program.twin.flat), program.twin, program.filled(witness, record.plays))


def reference_spreads(program: Recorded, witness: Witness, record: Record) -> Iterator[np.ndarray]:
    twin, filled, noisy = program.twin, program.filled(witness, record.plays), Noisy(record.dtype)
    assert twin is not None
    centre = _centre(program, witness, record)
    machine = Machine(program, twin.flat, noisy)

    def deviation() -> np.ndarray:
        with ctx.workprec(FIRST_BITS):  # points lose no accuracy over the rounds, as balls do
            return _trajectory(machine, twin, noisy.perturbed(program, filled)) - centre

    return _spreads(noisy, deviation)


def _own_spreads(program: Recorded, witness: Witness, record: Record) -> Iterator[np.ndarray]:
    noisy = Noisy(record.dtype)

    def deviation() -> np.ndarray:
        if (again := Run(program, noisy.perturbed(program, witness)).watched()).hung:
            raise Untraceable(f"{again.fault}, on inputs just beside some that it had run on")
        moved = again.plays - record.plays
        if again.fault:  # it may only be refusing inputs just outside their domain
            moved[max(again.round - 1, 0) :] = np.nan if program.twin is None else 0
        return moved

    return _spreads(noisy, deviation)


def _spreads(noisy: Noisy, deviation: Callable[[], np.ndarray]) -> Iterator[np.ndarray]:
    """The largest deviation so far, of a round's play and of the next, among more and more noisy runs."""
    spread = np.zeros(2)
    for count in range(1, SAMPLES[-1] + 1):
        noisy.random.seed(count)
        sizes = np.nan_to_num(np.abs(deviation()), nan=UNBOUNDED).clip(0, UNBOUNDED)
        spread = np.maximum(spread, sizes.reshape(len(sizes), 2, -1).max(axis=2))
        if count in SAMPLES:
            yield np.maximum.accumulate(spread)


def _trajectory(machine: Machine, nodes: np.ndarray, witness: Witness) -> np.ndarray:
    flat, rows = list(nodes.flat), np.empty((witness.rounds, nodes.size))
    for stage, t in machine.run(witness):
        if stage == ROUND or (stage and not any(node.stage for node in flat)):
            rows[t - 1 if stage == ROUND else slice(None)] = [as_float(machine[node]) for node in flat]
    return rows.reshape(-1, *nodes.shape)
