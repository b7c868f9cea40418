"""Claims on a few kinds of input, and small random runs of them."""

import math
import random
from fractions import Fraction
from functools import cache, partial

import numpy as np
from brute_force import World

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Integers, PositiveDefinite, Reals, Simplex
from regretcheck.bounds.quantities import EachRound
from regretcheck.verification.prover.kernel.expressions import NOW, ONE, substituted
from regretcheck.verification.prover.kernel.reading import labelled
from regretcheck.verification.witness import Witness

NUMBERS = [-2, -1, 0, 0, Fraction(1, 2), 1, 3]
SETTING = dict(
    v=Reals("d"),
    x=Reals("K"),
    one=Reals(1),
    c=Reals(),
    p=Simplex("d"),
    M=Reals(("d", "d")),
    W=Reals(("K", "d")),
    A=PositiveDefinite("d"),
    k=Integers(0, "d - 1"),
    g=EachRound(Reals("d")),
    h=EachRound(Reals()),
)
SIZES = [{"d": 1, "K": 2, "T": 1}, {"d": 2, "K": 3, "T": 3}, {"d": 3, "K": 1, "T": 2}]


def drawn(rng, domain, shape, sizes):
    x = np.array([Fraction(rng.choice(NUMBERS)) for _ in range(math.prod(shape))], dtype=object).reshape(shape)
    match domain:
        case Simplex():
            x[rng.randrange(len(x))] = Fraction(1)
            return abs(x) / abs(x).sum()
        case PositiveDefinite():
            return x @ x.T + rng.choice([1, 1, -1]) * np.eye(len(x), dtype=int)
        case Integers():
            return np.array(Fraction(rng.randrange(sizes["d"])), dtype=object)
    return x


def entry_of(table, first, *indices):
    """`first` is 1 if the first index is a round. An axis of the fixed length 1 has no index."""
    return table[(*(int(i) - first * (n == 0) for n, i in enumerate(indices)), ...)].item()


def runs(statement, sizes, count):
    """Each as a witness, and as a world in which the states follow the statement's recurrences."""
    claim, rng = statement.claim, random.Random(0)
    for _ in range(count):
        shapes = claim.input_shapes(sizes)
        inputs = {name: drawn(rng, claim.definitions[name], shape, sizes) for name, shape in shapes.items()}
        world = World(sizes, {})
        for name, point in statement.reader.program.inputs.items():
            table = inputs[name].reshape(sizes["T"] if point.each_round else 1, -1)
            for n, (_, label) in enumerate(parts := labelled(name, point.nodes)):
                own = table[:, n].reshape(shapes[name][: point.each_round]) if len(parts) > 1 else inputs[name]
                world.names[label] = partial(entry_of, own, int(point.each_round))
        for (state, _, _), ends in zip(statement.reader.recurrences.values(), statement.recurrences, strict=True):
            world.names[state.atom.name] = cache(partial(state_in, world, state, *ends))
        yield Witness({name: sizes[name] for name in claim.size_ranges()}, inputs), world


def state_in(world, state, start, step, t, *indices):
    relation, time = (start, ONE) if t == 1 else (step, NOW.expr + 1)
    at = {NOW: t - 1} | {i.atom: n for i, n in zip(state.atom.args[1:], indices, strict=True)}
    return world(substituted(state, {NOW: time}) - relation.term, at)


def claim_of(statement, assume=(), **where):
    return Claim(statement, setting=SETTING, where=where, assume=assume)
