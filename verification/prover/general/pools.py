"""Points for the unknowns of a lemma: those of real runs, and others made from them."""

from collections.abc import Iterable, Sequence

import numpy as np

from regretcheck.verification.prover.kernel.statements import Relation

from .abstraction import Abstraction
from .facts import Fact
from .floats import Floats
from .shapes import leaves
from .signs import Signs

REAL, MADE_UP = 192, 1536  # points of each kind


class Pool(Floats):
    """The real points come first, and among them those that have no accidental zero."""

    def __init__(self, known: Signs, general: Abstraction, *, made_up: bool = True) -> None:
        rng = np.random.default_rng(known.book.seed)
        mask, *columns = np.broadcast_arrays(known.mask, *map(known.samples, general.values.values()))
        real = np.array([column[mask] for column in columns]).reshape(len(columns), -1 if mask.any() and columns else 0)
        real = real[:, np.isfinite(real).all(0)]
        real = real[:, rng.permutation(real.shape[1])]
        real = real[:, np.argsort((real == 0).sum(0), kind="stable")]
        self.real = min(REAL, real.shape[1])
        points = real[:, np.linspace(0, real.shape[1] - 1, self.real).astype(int)]
        if made_up or not self.real:
            shape = len(columns), MADE_UP
            source = points if self.real else rng.normal(size=shape)
            mixed = source[np.arange(len(columns))[:, None], rng.integers(source.shape[1], size=shape)]
            base = source[:, rng.integers(source.shape[1], size=MADE_UP)]
            changed = rng.random(shape) < rng.uniform(0.1, 0.7, MADE_UP)
            spread = rng.choice([0.3, 1, 3], MADE_UP)
            factor = np.exp(spread * rng.normal(size=shape)) * rng.choice([1, -1, 0], shape, p=[0.85, 0.1, 0.05])
            points = np.concatenate([points, np.where(changed, mixed * factor, base)], axis=1)
        super().__init__(dict(zip(general.values, points, strict=True)), {}, points.shape[1], known.work)

    def meets(self, relations: Iterable[Relation]) -> np.ndarray:
        mask = np.ones(self.points, bool)
        for relation in relations:
            mask &= ~self.fails(relation)
        return mask


def on_numbers(known: Signs, goal: Relation, facts: Sequence[Fact]) -> Fact | None:
    """By one lemma, from as few of the facts as seem to be needed."""
    general = Abstraction([goal.term, *(fact.term for fact in facts)])
    wanted, relations = general.of(goal), {fact: general.of(fact.relation) for fact in facts}
    pool = Pool(known, general)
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
