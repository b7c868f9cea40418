from fractions import Fraction

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from regretcheck import (
    Claim,
    EachRound,
    InputError,
    Interval,
    Positive,
    PositiveDefinite,
    Reals,
    Setting,
    catalogue,
    check,
    prove,
)
from regretcheck.bounds.formula import formula, relations

VALUES = dict(x=2, y=3, D=5, G=7, T=9, eta=Fraction(1, 4), N=11, E=13, I=17, beta=19, gamma=23, lambda_=29)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2^3^2", 512),
        ("2**3", 8),
        ("-x^2", -4),
        ("x^-1", Fraction(1, 2)),
        ("x² + y⁻¹", Fraction(13, 3)),
        ("0.1 + 1e-3", Fraction(101, 1000)),
        ("1/3", Fraction(1, 3)),
        ("x/y*D", Fraction(10, 3)),
        ("x/y/D", Fraction(2, 15)),
        ("x - y - D", -6),
        ("2 D G √T", 210),
        ("2D (x + 1)(y + 1)", 120),
        ("√T/2 − η", Fraction(5, 4)),
        ("|x - y| |D - G|", 2),
        ("x^2 y", 12),
        ("G^2/2 + x^3/6 + x^2/8 + D^2/(2 eta) + x^y/y", 79),
        ("T^(1/2) + T^{3/2} + (x^2)/3 + x^2 / 3 + x**2/3 + x^-y / 2", Fraction(545, 16)),
        ("√T+√T + √T √T + √T * ln(1) + √T + 1", 19),
        ("y!^2 + x*-y + x * - y + log_2(8)", 27),
        ("3 × x · y", 18),
        ("N + E + I + beta + gamma + lambda + λ", 141),
        ("ln(exp(x)) + log(1) + log2(8)", 5),
        ("T ln N - T*log(N)", 0),
        ("max(x, y, 1) + min(x, y) + binomial(D, x) + floor(G/x)", 18),
    ],
)
def test_formulas_as_people_type_them(text, expected):
    assert sympy.simplify(formula(text)(**VALUES)) == sympy.Rational(expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1/2 D", "may mean"),
        ("ln N/T", "where the argument of ln ends"),
        ("√2T", "where the argument"),
        ("x^2y", "may mean"),
        *((text, "may mean") for text in ("T^1/2", "T**1/2", "T^1 / 2", "T^-1/2", "T^2/3", "T ^ 3 / 2", "T^1/d")),
        *((text, "may mean") for text in ("T^1-beta", "T^-1/d", "E^-x^2/2", "E^-eta x", "E^-eta*x", "2^-x/2")),
        *((text, "where the argument") for text in ("√T ln N", "√log(N)/T", "√1/T", "1/√T+1", "ln T+1", "ln 1 + x")),
        ("x 2", "operator is missing"),
        ("sqr(T)", "Did you mean 'sqrt'"),
        ("gamma(x)", "unknown function"),
        ("(x + 1", r"expected '\)'"),
        ("x +", "found the end"),
        ("max(1,000)", "starts with 0"),
        ("ln(x, 2)", "takes 1 argument,"),
        ("log(x, 2, 3)", "takes 1 or 2 arguments"),
        ("kl(x)", "takes 2 arguments"),
        ("√erfc(x)/T", "where the argument"),
        ("__import__('os').system('true')", "unknown function"),
        ("x.real", "unexpected"),
        ("w* - w", "part of a name"),
        ("x_{t+1}", "a subscript is"),
        ("n!!", "unexpected '!'"),
        ("ln n!", "where the argument"),
        ("z[i]", "take no entries"),
        ("x < inf", "bound that is infinite"),
        ("x >= 0 OR y >= 0", "cannot hold 'OR'"),
        ("x and y > 0", "missing before this 'and'"),
        ("x > 0 and y", "missing after 'and'"),
        ("0 < x, y < 1", "join relations with 'and'"),
        ("9^9^9^9", "more than 4000 digits"),
        ("1e999999999", "more than 4000 digits"),
        ("(" * 500 + "x" + ")" * 500, "nested deeper"),
        ("x" + "+x" * 6000, "the limit is"),
    ],
    ids=lambda x: x[:20],
)
def test_unclear_formulas_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        formula(text)


def test_the_place_of_a_mistake_is_marked():
    with pytest.raises(InputError) as error:
        formula("x + * y")
    assert str(error.value).endswith("\n  x + * y\n      ^")


def test_chains_and_signs():
    assert [str(link) for link in relations("0 ≤ x < 1")] == ["0 <= x", "x < 1"]


def test_and_joins_hypotheses():
    claim = Claim("x*y >= 0", where={"x": Reals(), "y": Reals()}, assume={"signs": "0 <= x < 1 and y ≥ 0"})
    assert claim.hypothesis("signs") == "0 <= x < 1 and y >= 0"
    assert prove(claim).verdict == "proved" and prove("x*y >= 0", "x >= 0 and x + y >= 0").verdict == "refuted"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ln(x) <= x/e", "exp.1."),
        ("e^2 >= 1", "exp.1."),
        ("x^2 + y^2 >= 2xy", r"write x\*y"),
        ("x_1 == x₁", "may be one variable"),
        ("lnx <= x", "may be a function"),
        ("sec x >= 1", "may be a function"),
    ],
)
def test_a_slip_does_not_become_a_variable(text, cause):
    with pytest.raises(InputError, match=cause):
        prove(text)


def test_eulers_number_as_a_base_and_long_names():
    assert prove("e^x >= 1 + x").verdict == prove("loss^2 + eta_t^2 >= 2 eta_t loss").verdict == "proved"
    with pytest.raises(InputError, match="Euler"):
        Claim("x <= 1/2", where={"x": Interval(0, "1/e")})


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("sqrt(v) <= 1/2 + v/2", "proved"),
        ("v/(1 + v) <= 1/2", "refuted"),
        ("entrywise(v^2) >= 2*v - 1", "proved"),
        ("entrywise(A) >= 0", "refuted"),
    ],
)
def test_arrays_entry_by_entry(text, verdict):
    claim = Claim(text, setting=Setting(v=Positive("d"), A=PositiveDefinite()))
    assert check(claim, effort="quick").verdict == verdict


@pytest.mark.parametrize("text", ["A >= 0", "A <= A + A"])
def test_an_order_on_matrices_is_not_guessed(text):
    with pytest.raises(InputError, match="Loewner"):
        check(Claim(text, where={"A": PositiveDefinite()}))


def test_floats_and_sympy_objects():
    x = sympy.Symbol("x", positive=True)
    assert formula(0.1)() == sympy.Rational(1, 10) and formula(1 / 3)() == sympy.Rational(1, 3)
    assert formula(sympy.E * sympy.Max(x, 0.5) + sympy.gamma(x))(x=4) == 4 * sympy.E + 6
    with pytest.raises(InputError, match="exact value is unclear"):
        formula(2**0.5)


PIECES = [*"xy012.+-*/^()|,√²<=e_ ", "ln", "max", "sum", "||", "**", "η", "1e", "99", "\x00", "pi", "binomial"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        read = formula(text)
    except InputError as error:
        assert str(error)
    else:
        assert read.latex() and formula(read.text).expr == read.expr


def test_a_claim_prints_and_evaluates():
    claim = catalogue("ew-tuned")
    assert claim.latex() == r"\mathrm{regret} \le \sqrt{T \ln{\left(N \right)}}"
    assert claim.relation.rel_op == "<=" and claim.statement.rhs(T=4, N=2) == 2 * sympy.sqrt(sympy.log(2))
    assert claim(regret=2, T=12, N=2) and not claim(regret=3, T=12, N=2)
    assert sympy.diff(claim.relation.lhs, sympy.Symbol("regret")) == 1


def test_changes_give_copies_that_are_declared_true():
    claim = catalogue("ew-tuned")
    changed = claim.assume("T <= 11", "short").bound("T").scale("1/2").set(N=2)
    assert str(changed) == "regret <= 1/2 * T" and changed.expected == "holds"
    assert list(changed.hypotheses) == ["short"] and not changed.drop("short").hypotheses
    assert list(changed.hypotheses) == ["short"] and not claim.hypotheses and claim.expected == "refuted"
    assert str(Claim("1 + x >= x", where={"x": Reals()}).scale(2)) == "2 * (1 + x) >= x"


@pytest.mark.parametrize("text", ["sum(|g|) >= 0", "sum_t(g^2) >= 0", "sum(g) == 0", "sum_t(g) <= g"])
def test_unclear_use_of_arrays_or_rounds_is_refused(text):
    with pytest.raises(InputError, match=r"ambiguous|mixes"):
        check(Claim(text, where={"g": EachRound(Positive("d"))}))
