"""Each Arb rule encloses mpmath's value at far higher precision, for any point of its operands' balls."""

from fractions import Fraction

import mpmath
import pytest
from flint import arb, ctx, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st

from regretcheck.verification.certifier.arithmetic import INDETERMINATE, UNDEFINED, UNKNOWN, Balls, Digits
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.graph.numbers import RATIONAL, Special, rational
from regretcheck.verification.graph.ops import FUNCTIONS, Op

mp = mpmath.MPContext()
mp.prec = 2000
INF, MINUS_INF = Special.INFINITY, Special.MINUS_INFINITY


def real(x):
    return mp.mpf(x.numerator) / x.denominator


def inexact(function):
    return lambda *xs: function(*map(real, xs))


UNARY = {op: inexact(getattr(mp, op)) for op in (*sorted(FUNCTIONS), Op.SQRT) if op is not Op.LGAMMA} | {
    "lgamma": inexact(mp.loggamma),
    "neg": lambda a: -a,
    "abs": abs,
    "square": lambda a: a**2,
    "floor": lambda a: Fraction(a // 1),
    "isnan": lambda a: Fraction(0),
}
BINARY = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "pow": lambda a, b: a**b if b.denominator == 1 else mp.power(real(a), real(b)),
    "max": max,
    "min": min,
    "lt": lambda a, b: Fraction(a < b),
    "le": lambda a, b: Fraction(a <= b),
    "eq": lambda a, b: Fraction(a == b),
}

numbers = st.one_of(
    st.sampled_from([0, 1, -1, 2, 3, -2, Fraction(1, 2), Fraction(1, 3), Fraction(1, 2**22)]).map(Fraction),
    st.fractions(-20, 20, max_denominator=10**9),
)
radii = st.sampled_from([None, None, 0, Fraction(1, 2**40), Fraction(1, 100), 1, 5])
operands = st.tuples(numbers, radii, st.sampled_from([-1, 0, Fraction(1, 3), 1]))
precisions = st.one_of(st.integers(2, 12), st.integers(13, 300))


def ball(point, radius, offset):
    """An exact rational, or a ball that holds the point, perhaps on its very edge."""
    if radius is None:
        return rational(point)
    return arb(rational(point + offset * radius)) + arb(0, arb(rational(radius)).upper())


def holds(result, truth):
    box = Enclosure.of(result)
    if isinstance(truth, Fraction):
        return abs(truth - box.midpoint) <= box.radius
    return abs(truth - real(box.midpoint)) <= real(box.radius) + abs(truth) * mp.mpf(2) ** -1900


def check(op, reference, bits, *args):
    with ctx.workprec(bits):
        result = Balls(bits).rule(Op(op))(*(ball(*arg) for arg in args))
    try:
        truth = reference(*(point for point, *_ in args))
        defined = isinstance(truth, Fraction) or (not truth.imag and mp.isfinite(truth))
    except ZeroDivisionError, ValueError:
        defined = False
    if not defined:
        assert isinstance(result, Special)
    elif result is not UNKNOWN:
        assert not isinstance(result, Special) and holds(result, truth)
    elif all(radius is None for _, radius, _ in args) and bits > 100:
        assert op is Op.LGAMMA and args[0][0] <= 0


def test_every_rule_has_a_reference():
    assert {*RATIONAL, *FUNCTIONS} - {"and", "mid"} <= UNARY.keys() | BINARY.keys()


@pytest.mark.parametrize("op", UNARY)
@settings(max_examples=120)
@given(operands, precisions)
def test_unary(op, a, bits):
    check(op, UNARY[op], bits, a)


@pytest.mark.parametrize("op", BINARY)
@settings(max_examples=200)
@given(operands, operands, precisions)
def test_binary(op, a, b, bits):
    check(op, BINARY[op], bits, a, b)


@given(operands, operands, operands, operands, precisions)
def test_branches_on_overlap_enclose_both_outcomes(a, b, c, d, bits):
    with ctx.workprec(bits):
        rule = Balls(bits).rule
        x, y, z, w = (ball(*arg) for arg in (a, b, c, d))
        result = rule(Op.SELECT)(rule(Op.AND)(rule(Op.LT)(x, y), rule(Op.LE)(z, w)), z, w)
    assert holds(result, c[0] if a[0] < b[0] and c[0] <= d[0] else d[0])


@given(operands, precisions)
def test_root_of_a_square_is_defined(a, bits):
    with ctx.workprec(bits):
        rule = Balls(bits).rule
        square = rule(Op.NONNEG)(rule(Op.SQUARE)(ball(*a)))
        assert holds(rule(Op.SQRT)(square), abs(a[0]))
        power = rule(Op.POW)(square, fmpq(3, 2))
        assert power is UNKNOWN or holds(power, abs(a[0]) ** 3)


@given(operands, operands, precisions)
def test_widening_a_midpoint(a, error, bits):
    with ctx.workprec(bits):
        rule = Balls(bits).rule
        centre = rule(Op.MID)(ball(*a))
        wide = rule(Op.WIDEN)(centre, ball(*error))
    assert not Enclosure.of(centre).radius
    assert all(holds(wide, Enclosure.of(centre).midpoint + way * error[0]) for way in (1, -1))


@pytest.mark.parametrize("arithmetic", [Balls, Digits])
@pytest.mark.parametrize(
    ("op", "args", "expected"),
    [
        ("div", (0, 0), UNDEFINED),
        ("div", (-2, 0), MINUS_INF),
        ("div", (3, INF), 0),
        ("log", (0,), MINUS_INF),
        ("log", (-1,), UNDEFINED),
        ("exp", (MINUS_INF,), 0),
        ("mul", (0, INF), UNDEFINED),
        ("sub", (INF, INF), UNDEFINED),
        ("min", (INF, 7), 7),
        ("max", (UNDEFINED, 7), UNDEFINED),
        ("lt", (UNDEFINED, 7), INDETERMINATE),
        ("isnan", (INDETERMINATE,), INDETERMINATE),
        ("add", (UNDEFINED, INDETERMINATE), INDETERMINATE),
        ("lt", (10**30, INF), 1),
        ("select", (UNDEFINED, 1, 2), INDETERMINATE),
        ("select", (0, UNDEFINED, 2), 2),
        ("and", (UNKNOWN, 0), 0),
        ("isnan", (UNKNOWN,), UNKNOWN),
    ],
)
def test_special_values(arithmetic, op, args, expected):
    result = arithmetic(128).rule(Op(op))(*(x if isinstance(x, Special) else fmpq(x) for x in args))
    assert result is expected if isinstance(expected, Special) else result == expected


@given(operands, precisions)
def test_printed_lower_bound_is_one(a, bits):
    with ctx.workprec(bits):
        assert Fraction(Enclosure.of(ball(*a)).lower()) <= a[0]
