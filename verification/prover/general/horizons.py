"""A goal after the last round, from a balance that starts at or above 0 and that no round lowers.

The balance is the goal as it stands between two rounds, less a potential.
"""

from collections.abc import Iterator
from typing import NamedTuple

from regretcheck.verification.prover.kernel.expressions import NOW, ONE, Atom, Expr
from regretcheck.verification.prover.kernel.statements import Relation

from .facts import Fact
from .potentials import between
from .shapes import AFTER, BEFORE, HORIZON, inv, part, rewritten
from .showing import Prover
from .totals import by_change


class Balance(NamedTuple):
    """It holds from the start of round `first` on."""

    relation: Relation
    potential: Expr
    first: int = 1

    @property
    def start(self) -> Relation:
        return self.relation.at(ONE * self.first)

    @property
    def change(self) -> Relation:
        term, sign = self.relation
        return Relation(self.relation.at(AFTER).term - term, "==" if sign == "==" else ">=")

    @property
    def end(self) -> Relation:
        return self.relation.at(HORIZON + 1)

    def during(self, known: Prover) -> Prover:
        return known if self.first == 1 else known.assuming(Relation(NOW.expr - self.first))

    def plausible(self, known: Prover) -> bool:
        mask = known.mask & known.samples.where([Relation(NOW.expr - self.first)])
        return known.plausible(self.start) and not (known.samples.fails(self.change) & mask).any()

    def proved(self, known: Prover) -> Fact | None:
        """At the end."""
        start = known.show(self.start)
        change = start and self.during(known).show(self.change)
        if not (start and change):
            return None
        each = by_change(known, self.relation, start.named("the start"), change.named("the step"), first=self.first)
        each.potential = self.potential
        return known.instance(each, {NOW: HORIZON})


def _counted(expr: Expr) -> Expr:
    """With the number of rounds played for the horizon, where that is not in the learner's run."""

    def change(x: Atom) -> Expr | None:
        return BEFORE if x.expr == HORIZON else None if x.kind == "function" else x.expr

    return rewritten(expr, change)


def balances(goal: Relation, potential: Expr, stated: Expr | None = None) -> Iterator[Balance]:
    """`stated` is the goal with the T of its statement, and no other, as the rounds played."""
    term, sign = goal
    readings = dict.fromkeys([between(term, rigid=True), between(term)])
    for moving in readings if stated is None else [between(stated), between(stated, rigid=True)]:
        counted = (moving if stated is not None else _counted(moving)) - potential
        yield Balance(Relation(counted, sign), potential)
        yield Balance(Relation(counted, sign), potential, first=2)
    for moving in readings:
        # What the bound leaves at the start is spent evenly over the rounds.
        whole = moving - potential
        changing = part(whole, lambda m: NOW in m.free)
        at_first = Relation(changing).at(ONE).term
        share = BEFORE * inv(HORIZON) * (whole - changing + at_first)
        if sign != ">":
            yield Balance(Relation(changing - at_first + share, sign), potential)


def by_potential(known: Prover, goal: Relation, potential: Expr) -> Fact | None:
    """The potential must end at or above 0."""
    ending = Relation(potential, "==" if goal.sign == "==" else ">=").at(HORIZON + 1)
    if not known.plausible(ending):
        return None
    whole, goal = goal.term, Relation(known.simplified(goal.term), goal.sign)
    tried = set()
    for balance in balances(goal, potential):
        if balance.plausible(known) and (key := known.simplified(balance.change.term)) not in tried:
            tried.add(key)
            left = known.show(Relation(goal.term - balance.end.term, ending.sign))
            if left and (found := balance.proved(known)):
                return known.restored(known.book.added(found, left.named("the end")), whole)
    return None
