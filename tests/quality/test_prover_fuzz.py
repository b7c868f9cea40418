"""Random formulas over the whole syntax, with each verdict of the prover checked in mpmath.

A longer run: `python tests/test_prover_fuzz.py 1000`.
"""

import operator
import random
import sys
from collections import Counter
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import mpmath

from regretcheck import InputError
from regretcheck.claims.typed import formula_claim
from regretcheck.verification.budget import Budget
from regretcheck.verification.prover import claims

mp = mpmath.MPContext()
mp.dps = 400
NOISE = mp.mpf(10) ** -100  # relative: a smaller gap is no evidence either way
LARGEST = 10**5  # argument of an exponential, past which mpmath may not return


class Undefined(Exception):
    pass


class Unsure(Exception):
    """mpmath cannot be trusted here."""


def real(x):
    x = Fraction(x)
    return mp.mpf(x.numerator) / x.denominator


def sign(x):
    if 0 < abs(x) < NOISE:
        raise Unsure
    return mp.sign(x)


def need(condition):
    if not condition:
        raise Undefined
    return 1


def modest(x):
    if abs(x) > LARGEST:
        raise Unsure
    return x


def floor(x):
    sign(modest(x) - mp.nint(x))
    return mp.floor(x)


def log(x):
    return need(sign(x) > 0) * mp.log(x)


def gamma(x):
    return need(sign(x) > 0) * mp.gamma(modest(x))


def divided(a, b):
    return need(sign(b)) * a / b


def power(a, b):
    if sign(a) > 0:
        modest(b * mp.log(a))
    else:
        need(sign(b) >= 0 if a == 0 else floor(b) == b)
    return a**b


def within_one(x):
    return need(sign(1 - abs(x)) >= 0)


def weighted_log(p, q):
    if sign(p) and not sign(q):
        raise Unsure  # infinite
    return p and p * mp.log(p / q)


def kl(p, q):
    return within_one(2 * p - 1) * within_one(2 * q - 1) * (weighted_log(p, q) + weighted_log(1 - p, 1 - q))


FUNCTIONS = {
    "sqrt({})": lambda x: need(sign(x) >= 0) * mp.sqrt(x),
    "exp({})": lambda x: mp.exp(modest(x)),
    "ln({})": log,
    "log2({})": lambda x: log(x) / mp.log(2),
    "log10({})": lambda x: log(x) / mp.log(10),
    "abs({})": abs,
    "sign({})": sign,
    "floor({})": floor,
    "ceil({})": lambda x: -floor(-x),
    "sin({})": lambda x: mp.sin(modest(x)),
    "cos({})": lambda x: mp.cos(modest(x)),
    "tan({})": lambda x: divided(mp.sin(modest(x)), mp.cos(x)),
    "atan({})": mp.atan,
    "sinh({})": lambda x: mp.sinh(modest(x)),
    "cosh({})": lambda x: mp.cosh(modest(x)),
    "tanh({})": lambda x: mp.tanh(modest(x)),
    "erf({})": lambda x: mp.erf(modest(x)),
    "erfc({})": lambda x: mp.erfc(modest(x)),
    "lambertw({})": lambda x: need(sign(x * mp.e + 1) >= 0) * mp.lambertw(x).real,
    "asin({})": lambda x: within_one(x) * mp.asin(x),
    "acos({})": lambda x: within_one(x) * mp.acos(x),
    "asinh({})": mp.asinh,
    "acosh({})": lambda x: need(sign(x - 1) >= 0) * mp.acosh(x),
    "atanh({})": lambda x: need(sign(1 - abs(x)) > 0) * mp.atanh(x),
    "entropy({})": lambda p: within_one(2 * p - 1) * -(weighted_log(p, 1) + weighted_log(1 - p, 1)),
    "Gamma({})": gamma,
    "loggamma({})": lambda x: mp.log(gamma(x)),
    "(-{})": operator.neg,
    "({}^2)": lambda x: x**2,
    "({}^3)": lambda x: x**3,
    "({}^(1/3))": lambda x: power(x, real("1/3")),
    "({}^(-3/2))": lambda x: power(x, real("-3/2")),
}
RARE_FUNCTIONS = {
    "factorial({})": lambda x: gamma(x + 1),
    "binomial({}, 2)": lambda x: gamma(x + 1) / gamma(x - 1) / 2,
    "({}^60)": lambda x: x**60,
    "({}^1000)": lambda x: x**1000,
    "({}^(1/97))": lambda x: power(x, real("1/97")),
}
OPERATORS = {
    "({} + {})": operator.add,
    "({} - {})": operator.sub,
    "({}*{})": operator.mul,
    "({}/{})": divided,
    "max({}, {})": max,
    "min({}, {})": min,
}
RARE_OPERATORS = {
    "({}^{})": power,
    "[{} > {}]": lambda a, b: real(int(sign(a - b) > 0)),
    "log({}, {})": lambda a, b: divided(log(a), log(b)),
    "kl({}, {})": kl,
    "divide({}, {})": lambda a, b: a if a == 0 == b else divided(a, b),
}
NUMBERS = ["1", "2", "3", "7", "1/2", "5/3"] * 4 + ["0", "1000", "1e-40", "1e300"]
SIGNS = {"<=": {-1, 0}, ">=": {0, 1}, "<": {-1}, ">": {1}, "==": {0}, "!=": {-1, 1}}
COORDINATES = [Fraction(k, 4) for k in range(-12, 13)] + [Fraction(x) for x in ("1/1000", "-1/1000", "7", "-40", "900")]


class Expression(NamedTuple):
    text: str
    at: Callable


def number(text):
    return Expression(f"({text})", lambda _: real(text))


def applied(form, function, *parts):
    return Expression(form.format(*(p.text for p in parts)), lambda point: function(*(p.at(point) for p in parts)))


def expression(rng, depth):
    if not depth or rng.random() < 0.1:
        name = rng.choice(["x"] * 8 + ["y"] * 4 + ["z", "pi"] + [""] * 5)
        leaf = Expression(name, lambda point: +mp.pi if name == "pi" else real(point[name]))
        return leaf if name else number(rng.choice(NUMBERS))
    (table,) = rng.choices([FUNCTIONS, RARE_FUNCTIONS, OPERATORS, RARE_OPERATORS], [9, 1, 9, 1])
    form = rng.choice(list(table))
    return applied(form, table[form], *(expression(rng, depth - 1) for _ in range(form.count("{}"))))


class Relation(NamedTuple):
    left: Expression
    sign: str
    right: Expression

    def __str__(self):
        return f"{self.left.text} {self.sign} {self.right.text}"

    def at(self, point):
        """True, False, "undefined" or "unsure"."""
        try:
            a, b = self.left.at(point), self.right.at(point)
        except (Undefined, Unsure) as error:
            return type(error).__name__.lower()
        if abs(a - b) > NOISE * (1 + abs(a) + abs(b)):
            return mp.sign(a - b) in SIGNS[self.sign]
        return "unsure"


def problem(seed):
    """A statement, its assumptions, and points that meet them. Most hold at the first few, to give the rules work."""
    rng = random.Random(seed)
    x, y = (Expression(name, lambda point, name=name: real(point[name])) for name in "xy")
    assumptions = [
        Relation(rng.choice([x, x, y, expression(rng, 2)]), rng.choice([*SIGNS, ">", ">="]), expression(rng, depth))
        for depth in rng.choices([0, 0, 0, 1], k=rng.randint(0, 3))
    ]
    points = [{name: rng.choice(COORDINATES) for name in "xyz"} for _ in range(60)]
    points = [point for point in points if all(line.at(point) is True for line in assumptions)]
    for _ in range(20):
        sides = expression(rng, rng.randint(2, 4)), expression(rng, rng.randint(0, 2))
        statement = Relation(sides[0], rng.choice(["<=", "<=", ">=", ">=", "<", ">", "=="]), sides[1])
        if all(statement.at(point) in (True, "unsure") for point in points[:6]):
            break
    return statement, assumptions, points


def verdict(seed, seconds):
    """The prover's, or what is wrong with it."""
    statement, assumptions, points = problem(seed)
    try:
        outcome = claims.prove(formula_claim(str(statement), list(map(str, assumptions))), Budget(seconds))
    except InputError:
        return "refused"
    wrong = False
    if outcome.verdict == "proved":
        wrong = any(statement.at(point) in (False, "undefined") for point in points)
    elif outcome.verdict == "refuted":
        wrong = statement.at(outcome.inputs) is True or any(line.at(outcome.inputs) is False for line in assumptions)
    return f"wrongly {outcome.verdict}: {'; '.join(map(str, [statement, *assumptions]))}" if wrong else outcome.verdict


def test_no_crash_and_no_verdict_that_mpmath_contradicts():
    counts = Counter(verdict(seed, 0.15) for seed in range(80))
    assert [found for found in counts if found.startswith("wrongly")] == []
    assert counts["proved"] >= 10 and counts["refuted"] >= 10


if __name__ == "__main__":
    print(Counter(verdict(seed, 1) for seed in range(int(sys.argv[1]))))
