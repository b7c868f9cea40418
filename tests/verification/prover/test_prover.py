"""Formulas through `prove`: what is proved, what is refuted, and what is neither."""

import json
from fractions import Fraction

import pytest
import sympy

from regretcheck import InputError, replay
from regretcheck.calls.proving import prove
from regretcheck.claims.typed import formula_claim
from regretcheck.verification.budget import Budget
from regretcheck.verification.prover import claims
from regretcheck.verification.prover.tactics import settling
from regretcheck.verification.tracing.programs import traced


def stated(line):
    formula, *assumptions = line.split("; ")
    return formula, assumptions


TRUE = """
1 - 1/b <= ln b; b > 0
ln(1+x) >= x - x^2; x >= -1/2
ln(1+x) >= x - x^2; x >= -0.68
exp(-x) <= 1 - x + x^2/2; x >= 0
ln(cosh(x)) <= x^2/2
ln(cosh(x)) <= x^2/2 - x^4/12 + x^6/45
(b-a)/sqrt(b) <= 2*(sqrt(b) - sqrt(a)); 0 <= a <= b; b > 0
ln x <= x/exp(1); x > 0
exp(x^2 - 2) >= x^2 - 1
exp(x) > 1 + x; x != 0
exp(x) <= 1 + x + (exp(1) - 2)*x^2; x <= 1
exp(x) <= x + exp(x^2)
x^x >= exp(-1/exp(1)); x > 0
(1 + 1/x)^x <= exp(1); x > 0
ln(1 + 1/t) >= 1/(t + 1); t > 0
sqrt(T) <= T; T >= 1
x^10 <= exp(x); x >= 36
(1+x)*ln(1+x) - x >= x^2/(2 + 2x/3); x >= 0
x - ln(1+x) >= min(x^2, |x|)/4; x > -1
ln(1 + exp(x)) <= max(x, 0) + ln 2
ln(1 - p + p*exp(x)) <= p x + x^2/8; 0 <= p <= 1
p*ln(p/q) + (1-p)*ln((1-p)/(1-q)) >= 2*(p-q)^2; 0 < p < 1; 0 < q < 1
x y <= exp(x) + y*ln(y) - y; y > 0
exp(-eta*x) <= 1 - (1 - exp(-eta))*x; 0 <= x <= 1
(1+x)^r >= 1 + r x; x > -1; r >= 1
x/(y+z) + y/(x+z) + z/(x+y) >= 3/2; x > 0; y > 0; z > 0
exp(x) + exp(y) >= x y + 0.4; x^2 + y^2 <= 1
sin(x) >= 2x/pi; 0 <= x <= pi/2
x <= ln 2; exp(x) <= 2
ln(x y) == ln x + ln y; x > 0; y > 0
cosh(x)^2 - sinh(x)^2 == 1
atan(x) + atan(1/x) == pi/2; x > 0
sqrt(3 + 2*sqrt(2)) == 1 + sqrt(2)
exp(pi) > pi^exp(1)
""".strip().splitlines()

FALSE = """
ln(1+x) >= x - x^2; x >= -0.69
ln(cosh(x)) <= 0.499999 x^2
ln(cosh(x)) <= (1/2 - 1e-30) x^2
x^(1/100) <= ln x; x >= 10
ln x <= x/exp(1) - 1e-30; x > 0
(x^2 - 2)^2 >= 1e-30
x <= ln(2) - 1e-30; exp(x) <= 2
exp(x) + x^2 >= 0.82718402612753
exp(-1e12*(x - 0.3137)^2) <= 1/2
exp(-1e10*((x - 0.3137)^2 + (y + 2.7)^2)) <= 1/2
(x - sqrt(2))^2 + exp(y) - 3*(y - ln(3) + 1) >= 1e-30
exp(x) > 1 + x
sqrt(x^2) == x
exp(x)*exp(y) == exp(x + y) + 1e-60
ln(1 + t) <= t - t^2/2; t >= 0
1/x <= 1; x >= 0
1 <= 1 - 1e-100
Gamma(x)*exp(-x^2) <= 0; x >= 100
min(sqrt(x^2),min(floor(y),x))/(sin(y+2)+y/x) <= y/y; x*(x-1)*(x-2) >= 0; y > 0
""".strip().splitlines()


@pytest.mark.parametrize("line", TRUE)
def test_true_formulas_are_proved(line):
    result = prove(*stated(line))
    assert result.verdict == "proved" and result.proofs[0].startswith("for ")


@pytest.mark.parametrize("line", FALSE)
def test_false_formulas_get_certificates_that_stand_alone(line, tmp_path):
    result = prove(*stated(line), out=tmp_path)
    assert result.verdict == "refuted"
    assert replay(result.certificate).verdict == "refuted"


@pytest.mark.parametrize("line", ["erf(x) < 1; x >= 20", "Gamma(x) <= Gamma(x) + exp(-x); x >= 200"])
def test_a_point_where_the_sides_only_look_equal_refutes_nothing(line):
    assert claims.prove(formula_claim(*stated(line)), Budget(0.2)).verdict in ("proved", "survived")


def test_a_counterexample_far_out():
    assert prove("x^(1/100) <= ln x", "x >= 10").inputs["x"] > 10**280


@pytest.mark.parametrize(
    ("line", "where"),
    [
        ("x/x == 1", {"x": 0}),
        ("ln x <= x - 1; x >= 0", {"x": 0}),
        ("0*ln(|3x - 1|) <= 1", {"x": Fraction(1, 3)}),
        ("(x^2 - 1)/(x - 1) == x + 1", {"x": 1}),
    ],
)
def test_an_undefined_point_is_named(line, where):
    result = prove(*stated(line))
    assert (result.verdict, result.inputs) == ("undecided", where) and "undefined" in result.reason


def test_an_irrational_undefined_point_is_described():
    result = prove("1/(x^2 - 2)^2 >= 0")
    assert result.verdict == "undecided" and "x^2" in result.reason


def test_contradictory_assumptions_prove_nothing():
    result = prove("x <= 0", ["x > 1", "x < 0"], budget=2)
    assert result.verdict == "undecided" and "hypothes" in result.reason


def test_what_is_not_settled_is_searched():
    result = prove("Gamma(x)*Gamma(1 - x) >= pi", "0 < x < 1", budget=2)
    assert result.verdict == "survived" and "not proved" in result.reason and not result.proofs
    assert not result and not result.ok and not result.failed and "was not proved" in str(result)


def test_only_a_proof_exits_0(cli):
    ran = cli("prove", "log(log(x)) <= 10", "--assume", "x >= 3", "--budget", 1, "--json")
    assert (ran.status, ran.results[0]["verdict"]) == (3, "survived")


@pytest.mark.parametrize(("statement", "verdict"), [("x <= 1", "refuted (as"), ("x <= x + 1", "proved (but")])
def test_a_claim_declared_false_never_exits_0(statement, verdict, cli, write):
    claim = f"Claim({statement!r}, where={{'x': Reals()}}, expected='refuted')"
    write("known.py", f"from regretcheck import Claim, Reals\nclaim = {claim}")
    ran = cli("prove", "known.py::claim")
    assert ran.status == 1 and verdict in ran.out


@pytest.mark.parametrize(
    ("line", "end"),
    [
        ("tanh(x) == 1; x >= 100", 100),
        ("log(1 + exp(-x)) <= 0; x >= 1000", 1000),
        ("erf(x) >= 1; x > 50", 51),
        ("Gamma(x) + exp(-x) <= Gamma(x); x >= exp(7)", 1097),
    ],
)
def test_a_plain_point_reaches_the_certifier_however_close_the_sides(line, end, monkeypatch):
    monkeypatch.setattr(settling, "suspects", lambda *_: iter(()))
    work = Budget(1)
    obligation = claims.FixedSizes(traced(formula_claim(*stated(line)), {}, dense=False), {}, work).obligation
    assert settling.settle(obligation, work, lambda values: [*values.values()] == [end]).status == "violated"


def test_sympy_relations_are_accepted():
    x = sympy.Symbol("x")
    assert prove(sympy.log(x) <= x - 1, x > 0).verdict == "proved"


@pytest.mark.parametrize(
    "arguments",
    [dict(statement="sum(x) <= x"), dict(statement="x + 1"), dict(statement="x <= x", budget=0),
     dict(statement="x <= x", seed=0.5), dict(statement="x <= x", potential="x")],
)  # fmt: skip
def test_bad_input(arguments):
    with pytest.raises(InputError):
        prove(**arguments)


def test_the_command(cli):
    proved = cli("prove", "ln(1+x) >= x - x^2", "--assume", "-1/2 <= x", "--json")
    assert (proved.status, proved.results[0]["verdict"]) == (0, "proved")
    refuted = cli("prove", "ln(1+x) >= x - x^2", "--assume", "x >= a", "--assume", "a == -0.69", "--json")
    assert refuted.status == 1 and cli("replay", refuted.results[0]["certificate"]).status == 0
    assert cli("prove", "ln x <= x").status == 3
    assert cli("prove", "ln x <= ").status == 2


def test_a_changed_formula_is_replayed_as_changed(cli):
    ran = cli("prove", "x <= exp(x - 1)", "--scale", "0.99", "--json")
    assert ran.status == 1 and cli("replay", ran.results[0]["certificate"]).status == 0


@pytest.mark.parametrize(
    ("formula", "status"),
    [({"statement": "x <= 1", "assume": ["x <= 1"]}, 1), ({"statement": "x <= x", "assume": []}, 1),
     ({"statement": "x <= 1", "assume": [1]}, 2), ({"statement": "x <="}, 2), ("x <= 1", 2)],
)  # fmt: skip
def test_an_edited_certificate_does_not_verify(formula, status, cli, tmp_path):
    path = prove("x <= 1", out=tmp_path).certificate
    document = json.loads(path.read_text())
    document["claim"]["formula"] = formula
    path.write_text(json.dumps(document))
    assert cli("replay", path).status == status


@pytest.mark.parametrize(
    ("text", "verdict"),
    [("n! >= 2^(n - 1)/2", "proved"), ("(-1)^n <= 1", "survived"), ("n^2 + 30 > 11 n", "refuted")],
)
def test_a_variable_can_be_an_integer(text, verdict):
    assert prove(text, "n == floor(n) and 1 <= n <= 40", budget=1).verdict == verdict
