"""Which horizons of a ladder a sweep visits, and how much of its work each gets."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from .ladder import NOISE, Rung
from .objective import INFEASIBLE
from .sizes import LADDER

CLOSEST_RUNGS = 1.4  # a horizon that is nearer to the next by ratio has nothing else to show

# While the ratio grows with the horizon, a violation may lie further up, so dearer rungs are climbed.
GROWING = 0.02  # of the distance to a violation, from one rung to the next
REACH = 8  # times the work of a visit

# A rung's work halves with each visit that gains nothing, but it is never given up.
STALE_DECAY, MOST_HALVINGS = 0.5, 4

# Few rungs share what a whole ladder would have had.
ONLY_RUNG, ONLY_COVERED = 8, 3
SCAFFOLDING_POWER = 0.3  # a rung that does not count gets less, the further it is below those that do


def rungs(allowed: Sequence[int], *, all_wanted: bool) -> list[int]:
    """Horizons that double up to the longest allowed. With `all_wanted`, every allowed one is among them."""
    shortest, longest = allowed[0], allowed[-1]
    if all_wanted:
        above = {*allowed, *(n for n in LADDER if shortest < n < longest / CLOSEST_RUNGS)}
    else:
        wanted = [n for n in LADDER if CLOSEST_RUNGS * shortest <= n <= longest]
        above = {next(T for T in allowed if n <= T) for n in wanted}
    if longest < LADDER[-1]:
        above.add(longest)
    return sorted({shortest, *_scaffolding(shortest), *above})


def _scaffolding(shortest: int) -> set[int]:
    """Halvings of the shortest horizon that counts. A pattern is found sooner on a short run, and then stretched."""
    return {max(1, round(shortest / 2**k)) for k in range(1, shortest.bit_length() + 1)}


def is_growing(merits: Sequence[float]) -> bool:
    """Whether the last of these rungs came clearly nearer to a violation than the one below it."""
    if len(merits) < 2 or merits[-1] <= INFEASIBLE:
        return False
    return merits[-1] - merits[-2] > GROWING * abs(merits[-1]) + NOISE


def freshness(rung: Rung | None) -> float:
    return STALE_DECAY ** min(rung.stale, MOST_HALVINGS) if rung else 1


@dataclass(frozen=True)
class Schedule:
    """One sweep of one ladder."""

    rungs: Sequence[int]
    drawn: Collection[int]  # horizons between the rungs, for this sweep alone
    covered: Collection[int]  # those of either that the claim covers
    target: int  # the horizon that the sweep must reach to be of use

    @property
    def horizons(self) -> list[int]:
        return sorted({*self.rungs, *self.drawn})

    def weight(self, T: int) -> float:
        if len(self.rungs) == 1:
            return ONLY_RUNG
        if T not in self.covered:
            return (T / self.target) ** SCAFFOLDING_POWER
        return ONLY_COVERED if len(self.covered) == 1 else 1
