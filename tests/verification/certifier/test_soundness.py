"""Random traced programs: at any precision, Arb's enclosure holds the true value.

Each program is a random graph of operations, and each operation is written twice: in jax.numpy, and directly
in Fractions and mpmath. Set SOUNDNESS_PROGRAMS to run more of them.
"""

import math
import os
import random
from collections import Counter
from fractions import Fraction
from functools import partial

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pytest
from flint import ctx
from jax import lax

from regretcheck import Claim, EachRound, Reals, State
from regretcheck.verification.certifier.arithmetic import UNKNOWN, Balls
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.nodes import ROUND
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.tracing import programs
from regretcheck.verification.witness import Witness

PROGRAMS, BATCHES = int(os.environ.get("SOUNDNESS_PROGRAMS", "200")), 4
mp = mpmath.MPContext()
mp.prec = 4000
NOISE = Fraction(1, 2**2500)  # far above the reference's own error, and far below what Arb is asked to resolve
TINY = Fraction(1, 10**40)
INPUTS = [0, 1, -1, 2, 3, Fraction(1, 2), Fraction(1, 3), Fraction(-9, 4), TINY, 1 + TINY]


class NoValue(Exception):
    """The true value is not a real number of moderate size."""


def real(function, *xs):
    y = function(*(mp.mpf(x.numerator) / x.denominator for x in xs))
    if y.imag or not mp.isfinite(y) or (y and abs(mp.mag(y)) > 1000):
        raise NoValue
    return Fraction(*map(int, mpmath.libmp.to_rational(y._mpf_)))


def settled(x):
    """Rounded to the reference's precision, and then to the tie that it stands for."""
    x = Fraction(x)
    if abs(x) > 2**300 or NOISE < abs(x) < Fraction(1, 2**600):
        raise NoValue
    if abs(x - round(x)) < NOISE:
        return Fraction(round(x))
    return x if x.denominator.bit_length() < 2 * mp.prec else real(mp.mpf, x)


def order(a, b):
    return 0 if abs(a - b) < NOISE else 1 if a > b else -1


def determinant(A):
    minors = ([row[:k] + row[k + 1 :] for row in A[1:]] for k in range(len(A)))
    return settled(sum((-1) ** k * A[0][k] * determinant(minor) for k, minor in enumerate(minors))) if A else 1


def cramer(A, b):
    return determinant([[y, *row[1:]] for y, row in zip(b, A, strict=True)]) / determinant(A)


def nearly_singular(a, b, c):
    return [[a, b, 1], [2 * a, 2 * b + c, 2], [1, a, c]]


def needs_pivoting(a, b, c):
    return [[0, 1, 0, c], [a - b, 0, 1, 0], [0, c, 1, 0], [0, 0, a, 1]]


def nearly_semidefinite(a, b, c):
    return [[a * a + c * c, a * b], [a * b, b * b + c * c]]


def looped(step, a):
    for k in range(3):
        a = settled(step(k, a))
    return a


def first_largest(*xs):
    return next(k for k, x in enumerate(xs) if order(x, max(xs)) == 0)


def pair(in_jax, in_mpmath):
    return in_jax, lambda a, b, c: real(in_mpmath, a)


def both(function):
    return function, function


def unary(function):
    return lambda a, b, c: function(a)


OPERATIONS = {
    "add": both(lambda a, b, c: a + b),
    "subtract": both(lambda a, b, c: a - b),
    "multiply": both(lambda a, b, c: a * b),
    "divide": both(lambda a, b, c: a / b),
    "cancel": both(lambda a, b, c: (a + b) - a),
    "powers": both(lambda a, b, c: a**3 - b**-2),
    "kink": both(lambda a, b, c: abs(a - b)),
    "decimal": (lambda a, b, c: 0.1 * a + 1 / 3, lambda a, b, c: a / 10 + Fraction(1, 3)),
    **{
        name: pair(unary(getattr(jnp, name)), getattr(mp, name))
        for name in ("sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh", "sinh", "atan", "asinh")
    },
    "erf": pair(lambda a, b, c: lax.erf(jnp.tanh(a)), lambda a: mp.erf(mp.tanh(a))),
    "sigmoid": pair(unary(jax.nn.sigmoid), mp.sigmoid),
    "softplus": pair(unary(jax.nn.softplus), lambda a: mp.log1p(mp.exp(a))),
    "cube root": pair(unary(jnp.cbrt), lambda a: mp.sign(a) * mp.cbrt(abs(a))),
    "power": (lambda a, b, c: abs(a) ** b, lambda a, b, c: real(mp.power, abs(a), b)),
    "norm": (lambda *x: jnp.linalg.norm(jnp.array(x)), lambda *x: real(lambda *y: mp.norm(y), *x)),
    # These give back their argument as a ball, which makes ties that no precision decides.
    "root squared": (lambda a, b, c: jnp.sign(a) * jnp.sqrt(abs(a)) ** 2, lambda a, b, c: a),
    "there and back": (lambda a, b, c: (a + jnp.sqrt(2.0)) - jnp.sqrt(2.0), lambda a, b, c: a),
    "less": (lambda a, b, c: jnp.where(a < b, c, a + 1), lambda a, b, c: c if order(a, b) < 0 else a + 1),
    "equal": (lambda a, b, c: jnp.where(a == b, c, 5.0), lambda a, b, c: 5 if order(a, b) else c),
    "logic": (
        lambda a, b, c: 1.0 * (((a <= b) | (b > c)) ^ (a != c)),
        lambda a, b, c: (order(a, b) <= 0 or order(b, c) > 0) != (order(a, c) != 0),
    ),
    "cond": (
        lambda a, b, c: lax.cond(a >= b, lambda: 1 - c, lambda: c / (b - a)),
        lambda a, b, c: 1 - c if order(a, b) >= 0 else c / (b - a),
    ),
    "sign": (lambda a, b, c: jnp.sign(a - b), lambda a, b, c: order(a, b)),
    "clip": (lambda a, b, c: jnp.clip(a, b, c), lambda a, b, c: min(max(a, b), c)),
    "floor": (lambda a, b, c: jnp.floor(a) + jnp.ceil(b), lambda a, b, c: math.floor(a) + math.ceil(b)),
    "round": (lambda a, b, c: jnp.round(a / 2), lambda a, b, c: round(a / 2)),
    "remainder": (lambda a, b, c: a % b, lambda a, b, c: a - b * math.floor(settled(a / b))),
    "median": (lambda *x: jnp.sort(jnp.array(x))[1], lambda *x: sorted(x)[1]),
    "leader": (
        lambda a, b, c: jnp.array([c, 7, a])[jnp.argmax(jnp.array([a, b, c]))],
        lambda a, b, c: [c, 7, a][first_largest(a, b, c)],
    ),
    "scatter": (
        lambda a, b, c: jnp.ones(3).at[jnp.argsort(jnp.array([a, b, c]))[0]].add(c) @ jnp.arange(3.0),
        lambda a, b, c: 3 + c * first_largest(-a, -b, -c),
    ),
    "solve": (
        lambda *x: jnp.linalg.solve(jnp.array(nearly_singular(*x)), jnp.array(x))[0],
        lambda *x: cramer(nearly_singular(*x), x),
    ),
    "determinant": (
        lambda *x: jnp.linalg.det(jnp.array(needs_pivoting(*x))),
        lambda *x: determinant(needs_pivoting(*x)),
    ),
    "cholesky": (
        lambda *x: jnp.linalg.cholesky(jnp.array(nearly_semidefinite(*x))).diagonal().prod(),
        lambda *x: real(lambda d: mp.sqrt(d) if d else mp.nan, determinant(nearly_semidefinite(*x))),
    ),
    "eigenvalue": (
        lambda a, b, c: jnp.linalg.eigvalsh(jnp.array([[a, c], [c, b]]))[0],
        lambda a, b, c: (a + b) / 2 - real(mp.hypot, (a - b) / 2, c),
    ),
    "loop": (
        lambda a, b, c: lax.fori_loop(0, 3, lambda k, y: jnp.where(y > b, y - c, y / 2 + k), a),
        lambda a, b, c: looped(lambda k, y: y - c if order(y, b) > 0 else y / 2 + k, a),
    ),
}
LEAVES = 5  # the state, the round's input, the round, and two fixed inputs


def random_graph(rng):
    """Each step names an operation and three earlier values. Few values and many uses make ties common."""
    return [
        (rng.choice(list(OPERATIONS)), [rng.choice([LEAVES + k - 1, rng.randrange(LEAVES + k)]) for _ in range(3)])
        for k in range(rng.randint(2, 7))
    ]


def in_jax(graph, s, g, t, x):
    values = [s, g, t, *x]
    for name, operands in graph:
        values.append(OPERATIONS[name][0](*(values[k] for k in operands)))
    return jnp.array(values[LEAVES:])


def directly(graph, *leaves):
    """Each step's true value, or None where it or one of its operands has none."""
    values = list(leaves)
    for name, operands in graph:
        arguments = [values[k] for k in operands]
        try:
            values.append(None if None in arguments else settled(OPERATIONS[name][1](*arguments)))
        except NoValue, ZeroDivisionError:
            values.append(None)
    return values[LEAVES:]


def compare(seed, seen):
    rng = random.Random(seed)
    graph, T = random_graph(rng), rng.randint(1, 4)
    where = {"x": Reals(2), "g": EachRound(Reals()), "y": partial(in_jax, graph), "s": State(1, lambda y: y[-1])}
    program = programs.traced(Claim("y <= s + g", where=where), {}, dense=False)
    for _ in range(3):
        pool = [*map(Fraction, rng.sample(INPUTS, 3)), Fraction(rng.randint(-300, 300), 97)]
        x, g = (np.array(rng.choices(pool, k=n), dtype=object) for n in (2, T))
        truths = [[Fraction(1)]]
        for t in range(1, T + 1):
            truths.append(directly(graph, truths[-1][-1], g[t - 1], Fraction(t), *x))
        for bits in (rng.randint(2, 8), rng.randint(9, 64), rng.randint(65, 400)):
            with ctx.workprec(bits):
                machine = Machine(program, program.operations, Balls(bits))
                for stage, t in machine.run(Witness({"T": T}, {"x": x, "g": g})):
                    for step, node, truth in (
                        zip(graph, program.goal.small, truths[t], strict=True) if stage == ROUND else ()
                    ):
                        kind = judged(machine[node], truth)
                        assert kind != "wrong", (seed, graph, step, x, g, t, bits, machine[node], float(truth))
                        seen[kind] += 1


def judged(found, truth):
    if truth is None or found is UNKNOWN:
        return "no value" if truth is None else "unknown"
    if isinstance(found, Special):
        return "wrong"
    ball = Enclosure.of(found)
    if ball.exponent:
        return "unknown"
    if abs(truth - ball.midpoint) > ball.radius + NOISE:
        return "wrong"
    return "sharp" if ball.radius < Fraction(1, 1000) else "wide"


@pytest.mark.parametrize("batch", range(BATCHES))
def test_enclosures_hold_the_true_value(batch):
    seen = Counter()
    for seed in range(batch, PROGRAMS, BATCHES):
        compare(seed, seen)
    print(dict(seen))
    # Giving up would be sound too, so most values must be known, and some only roughly.
    assert seen["sharp"] > seen.total() / 3 and seen["wide"] > seen.total() / 50
