"""Points for the unknowns of a lemma: those of real runs, and others made from them."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from regretcheck.verification.prover.kernel.expressions import Expr
from regretcheck.verification.prover.kernel.statements import Relation

from .abstraction import Abstraction
from .facts import Fact
from .floats import Floats
from .shapes import leaves, monomials
from .signs import Signs

REAL, MADE_UP = 192, 1024  # points of each kind
WIDE, NARROW = (0.3, 1, 3), (0.05, 0.3, 1)  # how far the logarithm of a value moves, at first and in a hunt
SIGNS = {1: 0.85, -1: 0.1, 0: 0.05}  # what else a value that moves is multiplied by, and how often
CHANGED = 0.1, 0.7  # the least and the largest share of a point's values that move
GENERATIONS, PARENTS = 3, 24


class Pool(Floats):
    """The real points come first, and among them those that have no accidental zero."""

    def __init__(self, known: Signs, general: Abstraction, *, made_up: bool = True) -> None:
        self.rng = np.random.default_rng(known.book.seed)
        mask, *columns = np.broadcast_arrays(known.mask, *map(known.samples, general.values.values()))
        real = np.array([column[mask] for column in columns]).reshape(len(columns), -1 if mask.any() and columns else 0)
        real = real[:, np.isfinite(real).all(0)]
        real = real[:, self.rng.permutation(real.shape[1])]
        real = real[:, np.argsort((real == 0).sum(0), kind="stable")]
        points = real[:, np.linspace(0, real.shape[1] - 1, min(REAL, real.shape[1])).astype(int)]
        if made_up or not points.size:
            source = points if points.size else self.rng.normal(size=(len(columns), REAL))
            points = np.concatenate([points, self._changed(source, WIDE)], axis=1)
        super().__init__(dict(zip(general.values, points, strict=True)), {}, points.shape[1], known.work)

    def _changed(self, source: np.ndarray, spreads: Sequence[float]) -> np.ndarray:
        """Points with some values taken from another point, scaled, or made 0."""
        rng, shape = self.rng, (len(source), MADE_UP)
        base = source[:, rng.integers(source.shape[1], size=MADE_UP)]
        mixed = source[np.arange(len(source))[:, None], rng.integers(source.shape[1], size=shape)]
        factor = np.exp(rng.choice(spreads, MADE_UP) * rng.normal(size=shape)) * rng.choice(
            list(SIGNS), shape, p=[*SIGNS.values()]
        )
        changed = rng.random(shape) < rng.uniform(*CHANGED, MADE_UP)
        return np.where(changed, np.where(rng.random(shape) < 1 / 2, mixed, base) * factor, base)

    def meets(self, relations: Iterable[Relation]) -> np.ndarray:
        mask = np.ones(self.points, bool)
        for relation in relations:
            mask &= ~self.fails(relation)
        return mask

    def hunt(self, premises: Sequence[Relation], bounds: Sequence[Expr]) -> None:
        """Add points that meet the premises, near those at which the largest of the bounds is least."""
        for _ in range(GENERATIONS if self.tables else 0):
            with np.errstate(all="ignore"):
                shares = [self(x) / sum(np.abs(self(m)) for m in monomials(x)) for x in bounds if x != 0]
                slack = np.where(
                    self.meets(premises), np.nan_to_num(reduce(np.maximum, shares, -np.inf), nan=np.inf), np.inf
                )
            if slack.min() < 0:
                return
            points = np.array(list(self.tables.values()))
            new = self._changed(points[:, np.argsort(slack)[:PARENTS]], NARROW)
            self.tables = dict(zip(self.tables, np.concatenate([points, new], axis=1), strict=True))
            self.points += MADE_UP
            self.forget()


def on_numbers(known: Signs, goal: Relation, facts: Sequence[Fact]) -> Fact | None:
    """By one lemma, from as few of the facts as seem to be needed."""
    general = Abstraction([goal.term, *(fact.term for fact in facts)])
    wanted, relations = general.of(goal), {fact: general.of(fact.relation) for fact in facts}
    pool = Pool(known, general)
    pool.hunt(list(relations.values()), [wanted.term] * (goal.sign != "=="))
    wrong = pool.fails(wanted) & np.ones(pool.points, bool)
    if (wrong & pool.meets(relations.values())).any():
        return None
    few, own = list(facts), leaves(goal.term)
    for fact in sorted(facts, key=lambda fact: -len(fact.term.all_atoms)):
        others = [other for other in few if other is not fact]
        is_plain = fact.term.atom is not None and own.keys() >= leaves(fact.term).keys()
        if not is_plain and not (wrong & pool.meets(relations[other] for other in others)).any():
            few = others
    linked = set(own).union(*(leaves(fact.term) for fact in few))
    signs = [fact for fact in facts if fact.term.atom and linked >= leaves(fact.term).keys()]
    inner = [fact for fact in facts if linked >= leaves(fact.term).keys()]
    for premises in dict.fromkeys(map(frozenset, ([*few, *signs], inner, facts))):
        chosen = [fact for fact in facts if fact in premises]
        found = known.by_algebra(goal, [fact for fact in chosen if known.book.stands(fact)])
        if known.book.stands(found):
            return found
    return None
