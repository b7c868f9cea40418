"""The step sizes of the climbs. No one size suits every claim, so each lane draws its own, and winners are imitated."""

from .ascent import Style
from .dice import Dice

IMITATION = 0.65  # the chance that a lane takes after a winner; the rest explore
RECENT = 5  # winners that are remembered, since the best step shrinks as the search closes in
MUTATION = 0.5  # the spread of the logarithm of an imitated step
LARGEST_RATE = 0.5  # a quarter of the range of a coordinate

COUPLINGS = (0, 0, 0.9, 0.9)  # half of the lanes step in differences of neighbouring rounds; see `ascent`
GIVEN_RATES, ROW_RATES = (0.001, 0.2), (0.003, 0.3)
COUPLED_ROW_RATES = (0.003, 0.03)  # such a step moves the sums of the rounds ten times as far


class Styles:
    def __init__(self, dice: Dice, has_rows: bool) -> None:
        self.dice, self.has_rows = dice, has_rows
        self.winners: list[Style] = []

    def drawn(self) -> Style:
        return self._imitated() if self.winners and self.dice.chance(IMITATION) else self._new()

    def _imitated(self) -> Style:
        given, row, coupling = self.dice.choice(self.winners[-RECENT:])
        given, row = (min(LARGEST_RATE, rate * self.dice.lognormvariate(0, MUTATION)) for rate in (given, row))
        return Style(given, row, coupling)

    def _new(self) -> Style:
        coupling = self.dice.choice(COUPLINGS)
        row = self.dice.log_uniform(*(COUPLED_ROW_RATES if coupling else ROW_RATES))
        given = self.dice.log_uniform(*GIVEN_RATES) if self.has_rows else row
        return Style(given, row, coupling)
