"""New points: from nothing, from points of other horizons and dimensions, and by jumps."""

import math
import random
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from . import starts
from .dice import Dice
from .jumps import JUMPS, NUDGES, Block, by_ends
from .scripts import Script
from .space import Point, Space
from .stretches import PERIODS, STRETCHES, by_zones, resampled

# A good parameter is often at a distance from its end that falls as a power of T.
FOLLOWING, FOLLOWING_WITHOUT_ROWS = 0.25, 0.8  # the chance that a stretch moves the parameters so
FOLLOWED_POWERS = (0.5, 1, 2)

NUDGING = 0.25  # the chance that a child has other parameters
ONLY_NUDGING = 0.6  # and then, that it has the same sequence
NUDGED_SHARES = (0, 0.3, 1)  # of the parameters, beside one that always is
MARKING = 0.3  # the chance of a block whose ends the parameters name, where some do name rounds
KEEPING_MARKS = 0.7  # the chance that a stretch keeps those rounds apart from the rest
REZONING = 0.23  # the chance that the zones of a sequence are resized, in place of a jump

FILLS = (None, 0, 0, 1, -1)  # for the entries that a larger dimension adds; None copies old ones


class Moves:
    def __init__(self, space: Space, scripts: Sequence[Script], seed: str) -> None:
        self.space, self.scripts, self.dice = space, scripts, Dice(seed)
        self._columns = [*(part.columns for part in space.of(each_round=True)), slice(None)]

    def fresh(self, T: int) -> Point:
        point = starts.fresh(self.dice, self.space, self.scripts, T)
        if self.space.marks and self.dice.chance(MARKING):
            return self._marked(point)
        return point

    def _marked(self, point: Point) -> Point:
        """One round in a block and its opposite elsewhere. The parameters that name a round go to the block's ends."""
        dice, marks, T = self.dice, self.space.marks, len(point.rows)
        inside = point.rows[dice.choice(self._named_rounds(point))]
        given, rows, (first, last) = point.given.copy(), np.tile(-inside, (T, 1)), dice.span(T)
        rows[first:last] = inside
        ends = np.resize(dice.sample((first + 0.5, last - 0.5), 2), len(marks))
        given[marks] = 2 * ends / T - 1
        return Point(given, rows)

    def _named_rounds(self, point: Point) -> list[int]:
        T = len(point.rows)
        return np.clip((point.given[self.space.marks] + 1) / 2 * T, 0, T - 1).astype(int).tolist()

    def _between_marks(self, point: Point, T: int) -> Point | None:
        """One zone between the rounds that parameters name takes all the change, and they go on naming those."""
        rows, named, added = point.rows, np.array(self._named_rounds(point)), T - len(point.rows)
        zones = [(first, last) for first, last in pairwise(sorted({0, *named, len(rows)})) if last - first + added > 0]
        if not zones:
            return None
        first, last = self.dice.choice(zones)
        zone = resampled(rows[first:last], last - first + added, self.dice.choice(PERIODS))
        given = point.given.copy()
        given[self.space.marks] = 2 * (named + added * (named >= last) + 0.5) / T - 1
        return Point(given, np.concatenate([rows[:first], zone, rows[last:]]))

    def stretched(self, point: Point, T: int) -> Point:
        """The point at another horizon, or with its zones resized at the same one."""
        dice, given, rows = self.dice, point.given, point.rows
        if len(rows) == T:
            return Point(given, by_zones(dice, rows, T))
        if self.space.marks and dice.chance(KEEPING_MARKS) and (longer := self._between_marks(point, T)):
            return longer
        if dice.chance(FOLLOWING if rows.size else FOLLOWING_WITHOUT_ROWS):
            given = by_ends(given, (len(rows) / T) ** dice.choice(FOLLOWED_POWERS))
        return Point(given, dice.pick(STRETCHES)(dice, rows, T) if rows.size else np.empty((T, 0)))

    def mutated(self, point: Point) -> Point:
        dice, given, rows = self.dice, point.given, point.rows
        if not rows.size:
            return Point(self._nudged(given), rows) if given.size else point
        if self.space.marks and dice.chance(MARKING):
            return self._marked(point)
        if given.size and dice.chance(NUDGING):
            given = self._nudged(given)
            if dice.chance(ONLY_NUDGING):
                return Point(given, rows)
        if len(rows) > 2 and dice.chance(REZONING):
            return Point(given, by_zones(dice, rows, len(rows)))
        return Point(given, self._jumped(rows))

    def repainted(self, point: Point) -> Point:
        """With one round changed wherever it occurs, which keeps a pattern."""
        dice, rows = self.dice, point.rows.copy()
        old = point.rows[dice.choice(dice.span(len(rows))) % len(rows)]
        chosen = dice.noise.random(len(old)) < dice.random()
        rows[(rows == old).all(axis=1)] = np.where(chosen, dice.pick(NUDGES)(dice, old, self.space.typical[1]), old)
        return Point(point.given, rows)

    def _nudged(self, given: np.ndarray) -> np.ndarray:
        dice = self.dice
        chosen = dice.noise.random(len(given)) < dice.choice(NUDGED_SHARES)
        chosen[dice.randrange(len(given))] = True
        return np.where(chosen, dice.pick(NUDGES)(dice, given, self.space.typical[0]), given)

    def _jumped(self, rows: np.ndarray) -> np.ndarray:
        dice, rows = self.dice, rows.copy()
        columns = dice.choice(self._columns)  # those of one input, or all
        dice.pick(JUMPS)(dice, Block(rows[:, columns], self.space.typical[1][columns], *dice.span(len(rows))))
        return rows

    def embedded(self, point: Point, source: Space) -> Point:
        """A point of other dimensions, with new entries copied from old ones or set to one value."""
        if source is self.space:  # only the sizes in classes differ
            return point
        given, rows = np.zeros(len(self.space.typical[0])), np.zeros((len(point.rows), self.space.width))
        theirs = {part.point.name: part for part in source.parts}
        fill, shuffle = self.dice.choice(FILLS), self.dice.getrandbits(32)
        for part in self.space.parts:
            target, x = (rows, point.rows) if part.point.each_round else (given, point.given)
            if part.point.name not in theirs:  # the counts of classes
                given[part.columns] = starts.values(self.dice, part.point.nodes.shape, np.ones(1))
                continue
            x, shape = theirs[part.point.name].cut(x), part.point.nodes.shape
            for axis, n in enumerate(shape, int(part.point.each_round)):
                old = x.shape[axis]
                order = random.Random(shuffle).sample(range(old), old)  # the same for every input
                x = x.take(np.resize(order, n), axis)
                if fill is not None:
                    np.moveaxis(x, axis, 0)[old:] = fill * part.chart.typical
            target[..., part.columns] = x.reshape(*target.shape[:-1], math.prod(shape))
        return Point(given, rows)
