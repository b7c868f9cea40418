"""Points aimed at the ways in which code goes wrong, for a search that has no gradient."""

import copy
from collections.abc import Callable, Iterator

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.verification.search.dice import Dice
from regretcheck.verification.search.space import Point, Space
from regretcheck.verification.search.starts import ORDINARY
from regretcheck.verification.witness import Witness

from .recorded import Recorded

type Answer = Callable[[np.ndarray], int]  # from a play to the index of the round whose inputs answer it


def retracted(space: Space, point: Point) -> Point:
    """The point with its coordinates in [-1, 1], and a ball's in the unit ball."""
    point = Point(point.given.clip(-1, 1), point.rows.clip(-1, 1))
    for part in space.parts:
        if part.chart.tied:
            raw = point.rows if part.point.each_round else point.given
            vectors = part.cut(raw)
            inside = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1)
            raw[..., part.columns] = inside.reshape(*raw.shape[:-1], -1)
    return point


FAINT, FAINTEST = 0.4, 1e-7  # the chance that an input is scaled down, and how far: to about the usual epsilon
AT_THE_END = 0.5  # the chance that a parameter is at its closed lower end, such as an offset of 0
ANYWHERE = 0.2  # the chance that it is of any scale


def lopsided(dice: Dice, space: Space, point: Point) -> Point:
    """Some inputs at 0 or far from the others' scale. Epsilons and thresholds show only there."""
    given, rows = point.given.copy(), point.rows.copy()
    for part in space.parts:
        draw = dice.random()
        if part.point.each_round:
            if draw < FAINT:
                rows[:, part.columns] *= dice.log_uniform(FAINTEST, 1)
        elif draw < AT_THE_END and not part.ends.get("lower", True):
            given[part.columns] = -1
        elif draw > 1 - ANYWHERE:
            given[part.columns] = dice.noise.uniform(-1, 1, given[part.columns].shape)
    return Point(given, rows)


TURN = 0.4  # of the rounds; the second phase must outlast the first to undo it
MOST_TURNS = 3


def long_turns(dice: Dice, space: Space, T: int) -> Iterator[Point]:
    """One corner for long, and then for longer with one input at its opposite.

    What the first phase has driven to 0 or to infinity in floats cannot come back in the second.
    """
    corner = np.resize([-1.0, 1.0], space.width) * space.typical[1]
    for part in space.of(each_round=True)[:MOST_TURNS]:
        rows = np.tile(corner, (T, 1))
        rows[int(TURN * T) :, part.columns] *= -1
        yield Point(dice.noise.uniform(-ORDINARY, ORDINARY, len(space.typical[0])) * space.typical[0], rows)


UNEVEN = 0.1  # of the first round; far above any rounding, and too little to spoil a worst case


def uneven(dice: Dice, point: Point) -> Point:
    """Worst cases often sit on ties, which rounding may break either way. An uneven first round breaks them."""
    rows = point.rows.copy()
    rows[0] = (1 - UNEVEN) * rows[0] + dice.noise.uniform(-UNEVEN, UNEVEN, rows.shape[1])
    return Point(point.given, rows)


OFFERED = 32  # corners to choose from, which is all of them in a few dimensions
WAYS = (1, 1, -1)  # mostly the corner that costs the play most
CENTRES = (None, None, 0, 0.5)  # from which a play is measured: its own mean, or the middle of a usual domain


def reacting(
    dice: Dice, program: Recorded, space: Space, point: Point, run: Callable[[Witness, Answer], None]
) -> Point:
    """After its first round, the point answers each play with the corner that is most aligned with it."""
    rows, width = point.rows.copy(), point.rows.shape[1]
    columns = np.concatenate([np.arange(width)[p.columns] for p in space.parts if p.point.name in program.answers])
    corners = dice.noise.permuted(np.resize([1.0, -1.0], (len(columns), len(rows) - 1)), axis=1).T
    rows[0, columns] = dice.noise.uniform(-1, 1, len(columns)) * space.typical[1][columns]
    rows[1:, columns] = corners * space.typical[1][columns]
    given, rows, _ = menu = retracted(space, Point(point.given, rows))
    offered, centre = dice.choice(WAYS) * rows[1 : 1 + OFFERED, columns], dice.choice(CENTRES)
    chosen: list[int] = []

    def answer(play: np.ndarray) -> int:
        own_centre = play.mean() if play.size > 1 else 0
        signal = np.resize(play - (own_centre if centre is None else centre), len(columns))
        chosen.append(1 + int((offered @ signal).argmax()) if chosen else 0)
        return chosen[-1]

    if witness := space.witness(menu, None):
        run(witness, answer)
    rows[: len(chosen), columns] = rows[chosen][:, columns]
    return Point(given, rows)


def with_the_reference(claim: Claim, program: Recorded) -> Claim | None:
    """The claim with the box's reference in its place, which can be attacked with gradients."""
    if program.box.reference is None or program.compares:
        return None
    play = copy.copy(program.play)
    play.learner = program.box.reference
    other = claim.replace(where={program.name: play})
    return other if other.reached() == claim.reached() else None  # or else the box has parameters of its own
