"""Points from nothing. `typical` holds, for each coordinate, the size at which its value is ordinary."""

from collections.abc import Callable, Sequence

import numpy as np

from .dice import Dice
from .scripts import Script
from .space import Point, Space


def corners(x: np.ndarray) -> np.ndarray:
    """Where the worst case of a convex loss lies."""
    return np.sign(x)


def thirds(x: np.ndarray) -> np.ndarray:
    """-1, 0 and 1, equally often. These make ties."""
    return np.round(1.5 * x).clip(-1, 1)


def anywhere(x: np.ndarray) -> np.ndarray:
    return x


VALUES: dict[Callable[[np.ndarray], np.ndarray], float] = {corners: 0.35, thirds: 0.2, anywhere: 0.45}
# Powers of the typical size. Half leave it; the rest go towards 0, or out to the far end of an unbounded domain.
SCALES = (1, 1, 1, 1, 1.5, 0.6, 0.3, 0)


def values(dice: Dice, shape: tuple[int, ...], typical: np.ndarray) -> np.ndarray:
    return dice.pick(VALUES)(dice.noise.uniform(-1, 1, shape)) * typical ** dice.choice(SCALES)


def repeated(dice: Dice, period: int, T: int, typical: np.ndarray) -> np.ndarray:
    """So many random rounds, over and over."""
    return values(dice, (period, len(typical)), typical).take(np.arange(T) % period, axis=0)


PERIODS = (1, 1, 2, 2, 3, 4, 5)  # the classical lower bounds hold still or alternate


def scripted(dice: Dice, space: Space, script: Script, T: int) -> np.ndarray:
    """A few phases, each with a pattern of its own."""
    return script.rows(T, space.width) * space.typical[1]


def independent(dice: Dice, space: Space, script: Script, T: int) -> np.ndarray:
    return values(dice, (T, space.width), space.typical[1])


def periodic(dice: Dice, space: Space, script: Script, T: int) -> np.ndarray:
    return repeated(dice, dice.choice(PERIODS), T, space.typical[1])


def switching(dice: Dice, space: Space, script: Script, T: int) -> np.ndarray:
    """One constant round but for a block of any length, which is often the opening or the ending."""
    usual, other = _opposed(dice, space)
    rows, (first, last) = np.tile(usual, (T, 1)), dice.span(T)
    rows[first:last] = other
    return rows


def square_wave(dice: Dice, space: Space, script: Script, T: int) -> np.ndarray:
    """Two constant rounds in turn, each held for long."""
    return _opposed(dice, space)[(np.arange(T) // dice.log_uniform(1, T)).astype(int) % 2]


def sliding(dice: Dice, space: Space, script: Script, T: int) -> np.ndarray:
    """From one round to another in equal steps, as a hypothesis on the change in each round may demand."""
    first, last = _opposed(dice, space)
    return np.linspace(first, last, T)


MIRRORED = 0.6  # the chance that the second of two rounds is the opposite of the first


def _opposed(dice: Dice, space: Space) -> np.ndarray:
    first, second = values(dice, (2, space.width), space.typical[1])
    return np.array([first, -first if dice.chance(MIRRORED) else second])


SEQUENCES = {scripted: 0.34, independent: 0.2, periodic: 0.3, switching: 0.07, square_wave: 0.05, sliding: 0.04}
FAINT, FAINTEST = 0.08, 0.003  # the chance that a sequence is pressed towards the lower end, where a loss is small
SCRIPTED_PARAMETERS = 0.15  # the chance that all parameters take a script's edge values
ORDINARY = 0.6  # of the typical size: a parameter within this is far from both ends


def fresh(dice: Dice, space: Space, scripts: Sequence[Script], T: int) -> Point:
    script, typical = dice.choice(scripts), space.typical[0]
    rows = dice.pick(SEQUENCES)(dice, space, script, T)
    if dice.chance(FAINT):
        rows = (rows + 1) * dice.log_uniform(FAINTEST, 1) - 1
    if dice.chance(SCRIPTED_PARAMETERS):
        return Point(script.given(len(typical)) * typical, rows)
    # With every parameter extreme, most runs are degenerate, so any share of them is ordinary.
    ordinary = dice.noise.uniform(-ORDINARY, ORDINARY, len(typical)) * typical
    extreme = dice.noise.random(len(typical)) < dice.random()
    return Point(np.where(extreme, values(dice, typical.shape, typical), ordinary), rows)
