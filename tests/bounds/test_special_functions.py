"""The special functions of formulas, in Arb, mpmath and floats, against values from outside the code."""

from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from flint import ctx, fmpq
from scipy import special

from regretcheck import Box, Claim, InputError, Interval, Positive, Reals, Setting, Simplex, check, evaluate, prove
from regretcheck.bounds.formula import formula
from regretcheck.verification.certifier.arithmetic import UNDEFINED, Balls, Digits
from regretcheck.verification.floats.adjoint import pull_back
from regretcheck.verification.floats.kernel import LANES, Kernel
from regretcheck.verification.graph.entrywise import each
from regretcheck.verification.graph.nodes import Tape
from regretcheck.verification.graph.ops import Op

mp = mpmath.MPContext()
mp.dps = 60
THIRD = mp.mpf(1) / 3


def finding(text, where=None, **inputs):
    """What the certifier says of `text <= 100` on these inputs."""
    claim = Claim(f"{text} <= 100", where=where or dict.fromkeys(inputs, Reals()))
    return evaluate(claim, inputs).evidence.finding


@pytest.mark.parametrize(
    ("text", "x", "expected"),
    [
        ("erfc(x)", 20, mp.erfc(20)),
        ("erfc(x)", -1, 1 + mp.erf(1)),
        ("lambertw(x*exp(x))", "-9/10", -0.9),
        ("LambertW(x)", 10**40, mp.lambertw(10**40)),
        ("asin(x)", -1, -mp.pi / 2),
        ("arcsin(x)", "1/2", mp.pi / 6),
        ("acos(x)", -1, mp.pi),
        ("arccos(x)", 1, 0),
        ("acos(x)", "1/2", mp.pi / 3),
        ("arsinh(x)", -(10**9), mp.asinh(-(10**9))),
        ("acosh(x)", 1, 0),
        ("arcosh(x)", "5/4", mp.log(2)),
        ("artanh(x)", "3/5", mp.log(2)),
        ("floor(log(x, 3))", 243, 5),
        ("log(2, x)", "1/4", -0.5),
        ("entropy(x)", "1/3", mp.log(3) - 2 * THIRD * mp.log(2)),
        ("entropy(x) + entropy(1 - x) + kl(x, x) + kl(1 - x, 1 - x)", 0, 0),
        ("kl(x, 1/3)", 1, mp.log(3)),
        ("kl(1/3, x)", "2/3", THIRD * mp.log(2)),
        ("exp(-kl(1/2, x)) + exp(-kl(1/2, 1 - x))", 0, 0),
    ],
)
def test_values(text, x, expected):
    wanted = pytest.approx(float(expected), rel=1e-14, abs=0)
    assert float(finding(text, x=Fraction(x)).small) == wanted
    assert float(formula(text)(x=x)) == wanted


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("lambertw(x)", "-0.3678794412"),
        *((name, "1.01") for name in ("asin(x)", "acos(-x)", "entropy(x)", "kl(x, x)", "kl(1, x)", "kl(0, -x)")),
        *((name, 1) for name in ("atanh(x)", "atanh(-x)", "log(2, x)", "log(2, x - 1)")),
        ("acosh(x)", -(10**50)),
    ],
)
def test_outside_the_domain(text, x):
    assert finding(text, x=Fraction(x)).status == "undefined"


def test_laws_on_vectors():
    half, where = Fraction(1, 2), {"p": Reals("d"), "q": Reals("d")}
    both = finding("kl(p, q) + 10*entropy(p)", where, p=[half, half, 0], q=[half / 2, half / 2, 0])
    assert float(both.small) == pytest.approx(float(11 * mp.log(2)))
    assert float(finding("exp(-kl(p, q))", where, p=[half, half], q=[1, 0]).small) == 0
    for p, q in (([-1, 1], [-1, 1]), ([0, 1], [-1, 1]), ([-1, 1], [1, 1]), ([-1, 1], [0, 1])):
        assert finding("kl(p, q)", where, p=p, q=q).status == "undefined"


def test_the_search_sees_them():
    pinsker = Claim("sum_i(abs(p - q))^2/2 <= kl(p, q)", where={"p": Simplex(), "q": Simplex()})
    assert check(pinsker, effort="quick").verdict == "survived"
    assert check(pinsker.scale("0.9"), effort="quick").verdict == "refuted"
    tails = Claim("lambertw(x)*erfc(x) <= 0.2*erfc(x)*x", where={"x": Interval(7, 20)})
    assert check(tails, effort="quick").verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("kl(p, 1/2)", "equal shapes"), ("entropy(A)", "of a matrix"), ("sum_i(kl(p, p))", "each entry")],
)
def test_unclear_laws_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        check(Claim(f"{text} >= 0", setting=Setting(p=Simplex(), A=Box(0, 1, (2, 2)))))


def test_they_are_names_without_a_bracket():
    assert formula("entropy (1 + x) + kl*asin + 2 erfc + W")(entropy=2, x=3, kl=5, asin=7, erfc=11, W=1) == 66
    assert prove("kl^2 + entropy^2 >= 2*kl*entropy")
    assert float(finding("kl", {"kl": "kl(p, 1/2)", "p": Reals()}, p=1).small) == pytest.approx(float(mp.log(2)))
    with pytest.raises(InputError, match="both a function and a name"):
        check(Claim("entropy(1 - x) <= entropy", where={"entropy": Positive(), "x": Interval(0, 1)}))
    with pytest.raises(InputError, match="with no space"):
        Claim("erfc (x) <= 2", where={"x": Reals()})
    with pytest.raises(InputError, match="may be a function"):
        prove("asin x <= 2")


def test_sympy_and_latex():
    x = sympy.Symbol("x")
    for function in (sympy.erfc, sympy.LambertW, sympy.asin, sympy.acos, sympy.asinh, sympy.acosh, sympy.atanh):
        assert formula(function(x)).expr == function(x)
    assert formula("lambertw(x) + kl(p, q)").latex() == r"W\left(x\right) + \operatorname{kl}\left(p, q\right)"


def test_both_arithmetics_reach_far():
    far, near_edge = fmpq(10) ** 200, fmpq(-36787944117144232, 10**17)
    with ctx.workprec(2000):
        for op, x in ((Op.ERFC, far), (Op.ERFC, -far), (Op.LAMBERTW, far), (Op.LAMBERTW, near_edge)):
            ball, digits = (kind(2000).rule(op)(x) for kind in (Balls, Digits))
            assert abs(digits / digits.context.mpf(tuple(map(int, ball.mid().man_exp()))) - 1) < 1e-100
    assert Digits(128).rule(Op.LAMBERTW)(near_edge - fmpq(1, 10**17)) is UNDEFINED


@pytest.mark.parametrize(
    ("op", "value", "slope"),
    [
        (Op.ERFC, special.erfc, lambda x, y: -2 / np.sqrt(np.pi) * np.exp(-x * x)),
        (Op.LAMBERTW, lambda x: special.lambertw(x, tol=1e-15).real, lambda x, y: y / x / (1 + y)),
    ],
)
def test_floats_and_their_derivatives(op, value, slope):
    sizes = np.geomspace(1e-300, 1e300, 50 * LANES)
    xs = np.concatenate([sizes, -sizes[sizes < 0.3], np.linspace(-0.367, 25, 100 * LANES)]).reshape(-1, 1, 1, LANES)
    tape = Tape()
    x, values, slopes = tape.input(), np.zeros_like(xs), np.zeros_like(xs)
    ((derivative,),), _ = pull_back([each(op, x)], [tape.one], [[x]], tape.zero)
    Kernel([[x]], [[each(op, x)], [derivative]]).bind(xs, values, slopes)()
    with np.errstate(over="ignore"):
        np.testing.assert_allclose(values, value(xs), rtol=1e-12)
        np.testing.assert_allclose(slopes, slope(xs, value(xs)), rtol=1e-11)


def test_lambertw_in_floats_at_its_ends():
    xs = np.array([-np.inf, -1, -0.368, np.nan, -1 / np.e, 0, 1.7e308, np.inf]).reshape(1, 1, 1, LANES)
    x, found = Tape().input(), np.zeros_like(xs)
    Kernel([[x]], [[each(Op.LAMBERTW, x)]]).bind(xs, found)()
    np.testing.assert_allclose(found.ravel(), [*[np.nan] * 4, -1, 0, float(mp.lambertw(1.7e308)), np.inf])
