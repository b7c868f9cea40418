"""Changes that no gradient makes. A jump changes a block of rounds in place, and a nudge proposes other parameters."""

from typing import NamedTuple

import numpy as np

from .dice import Dice
from .starts import repeated, values
from .stretches import PERIODS, ramped


class Block(NamedTuple):
    """Some columns of a sequence, and the rounds in which to change them."""

    rows: np.ndarray
    typical: np.ndarray
    first: int
    last: int

    @property
    def entries(self) -> np.ndarray:
        return self.rows[self.first : self.last]


def flip(dice: Dice, block: Block) -> None:
    """From a corner to the opposite one, across the valley between them."""
    block.entries[:] *= -1


FAR_RESCALING, FAR_FACTORS, NEAR_SPREAD = 0.4, (0.01, 4), 0.1  # the chance of another scale; else a tenth or so


def rescale(dice: Dice, block: Block) -> None:
    """The same pattern, fainter or stronger."""
    block.entries[:] *= dice.log_uniform(*FAR_FACTORS) if dice.chance(FAR_RESCALING) else dice.gauss(1, NEAR_SPREAD)


def press(dice: Dice, block: Block) -> None:
    """The same towards the lower end, which is where losses in [0, 1] are faint."""
    block.entries[:] = (block.entries + 1) * dice.log_uniform(*FAR_FACTORS) - 1


def spread(dice: Dice, block: Block) -> None:
    """Continue the pattern from just before the block, just after it, or anywhere, in phase."""
    T = len(block.rows)
    period = min(T, dice.choice(PERIODS))
    source = dice.choice((block.first - period, block.last, dice.randint(0, T - period))) % (T - period + 1)
    block.entries[:] = block.rows[source + (np.arange(block.first, block.last) - source) % period]


TIDY_PERIODS = (1, 2, 2)


def tidy(dice: Dice, block: Block) -> None:
    """Two clean phases, which meet at an end of the block. Each repeats a little of itself, taken to the corners."""
    cut = block.first or block.last
    for phase in (block.rows[:cut], block.rows[cut:]):
        if period := min(len(phase), dice.choice(TIDY_PERIODS)):
            source = dice.randint(0, len(phase) - period)
            pattern = np.sign(phase[source : source + period]) * block.typical
            phase[:] = pattern[(np.arange(len(phase)) - source) % period]


def ramp(dice: Dice, block: Block) -> None:
    """Of all rounds, whatever the block."""
    block.rows[:] = ramped(dice, block.rows)


def snap(dice: Dice, block: Block) -> None:
    """To the nearest corner or 0, which a climb only approaches."""
    block.entries[:] = np.round(block.entries / block.typical) * block.typical


REFILL_PERIODS = (1, 1, 2, 2, 3)


def refill(dice: Dice, block: Block) -> None:
    """A new phase, with a short pattern of its own."""
    block.entries[:] = repeated(dice, dice.choice(REFILL_PERIODS), len(block.entries), block.typical)


JITTERS = (0.003, 0.7)  # from a climb's smallest step to a third of the range


def jitter(dice: Dice, block: Block) -> None:
    """Off a kink or a plateau."""
    block.entries[:] += dice.noise.normal(0, dice.log_uniform(*JITTERS), block.entries.shape)


JUMPS = {flip: 1, rescale: 1, press: 0.4, spread: 2, tidy: 1.5, ramp: 1, snap: 1, refill: 1, jitter: 1}


def redrawn(dice: Dice, given: np.ndarray, typical: np.ndarray) -> np.ndarray:
    return values(dice, given.shape, typical)


SHRINKING = (1e-3, 2)


def shrunk(dice: Dice, given: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Towards the middle, where an input without bounds is 0."""
    return given * dice.log_uniform(*SHRINKING)


NEAR_AN_END = 0.8  # the outer tenth of the range, on either side
CLOSING_IN = (0.2, 5)


def by_ends(given: np.ndarray, factor: float) -> np.ndarray:
    """With each distance to a near end scaled."""
    return np.where(np.abs(given) > NEAR_AN_END, np.sign(given) * (1 - (1 - np.abs(given)) * factor), given)


def closed_in(dice: Dice, given: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """What matters at a distance of 1/T^2 from an end, steps of a fixed size cannot find."""
    return by_ends(given, dice.log_uniform(*CLOSING_IN))


HAIRS = (1e-10, 0.1)


def by_a_hair(dice: Dice, given: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Very near an end, but not on it."""
    return np.sign(given) * (1 - dice.log_uniform(*HAIRS))


SHAKES = (1e-3, 0.5)


def shaken(dice: Dice, given: np.ndarray, typical: np.ndarray) -> np.ndarray:
    return given + dice.noise.normal(0, dice.log_uniform(*SHAKES), len(given))


NUDGES = {redrawn: 0.3, shrunk: 0.1, closed_in: 0.1, by_a_hair: 0.05, shaken: 0.45}
