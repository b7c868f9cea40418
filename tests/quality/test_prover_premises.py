"""Each premise of each rule stops a false statement. `benchmarks/premises.py` deletes each one to confirm that."""

import pytest
from false_statements import MODULES, rows
from false_statements.blind import Blind


@pytest.mark.parametrize("module", MODULES)
def test_the_statements_are_false(module):
    assert rows(module) and [str(row) for row in rows(module) if not row.is_false()] == []


@pytest.mark.parametrize("module", MODULES)
def test_no_rule_accepts_a_false_statement(module):
    assert rows(module) and [str(row) for row in rows(module) if row.accepted()] == []


TRUE = [
    *(("x + 1 > 0", rule) for rule in ("run", "search", "plain", "enclosure", "series", "z3", "cover")),
    ("exp(1) > 2", "enclosed(64)"),
    ("x**2 + x + 1 != 0", "denied"),
    ("x*y**2 >= 0", "cases(y, {0, 1}, {-1})"),
    ("x + 1 != 0", "meet([{1}])"),
    ("-x <= 0", "mirrored"),
    ("(x + 1)*(x + 2) != 0", "nonzero"),
    ("x*(y**2 + 1) >= 0", "factor(x)"),
    ("x*y**2 + x >= 0", "divided(x)"),
    ("abs(y) >= y", "absolute(abs(y))"),
    ("x**2 + 1 > x", "square(x)"),
    ("x**3 + y**2 >= 0", "parts(y**2)"),
    ("exp(x*log(x + 2)) >= 1", "logarithms(exp(x*log(x + 2)))"),
    ("exp(x + y) >= 1 + x + y", "changed(y, u, u - x, x + y, {-1, 0, 1})"),
    ("x**2 <= x", "cut(x**2 - x, {-1, 0}, [0, 1])"),
    ("log(x + 1) >= 0", "exponential"),
    ("1 - erf(x) > 0", "limit(x, 1, 0, True, 1)"),
    ("lgamma(x + 1) <= 0", "chord(1, x + 1, 1)"),
    ("x - x**2 >= 0", "concave(x, 0, 1)"),
    ("2*x - x**2 >= 0", "monotone(x, 0)"),
    ("x - sin(x) >= 0", "cover((0, 3, {0, 1}))"),
    ("x - x**2 >= 0", "boxes([], [(x, 1/2), None, None], [(1, x, [1, -1]), (2, x, [1])])"),
]


@pytest.mark.parametrize(("statement", "rule"), TRUE)
def test_each_rule_still_proves_a_true_statement_when_blind(statement, rule):
    assert Blind(statement, ["0 <= x <= 1"]).accepts(rule)


@pytest.mark.parametrize("rule", ["vacuous", "contradiction(0)"])
def test_anything_holds_where_the_facts_contradict_each_other(rule):
    assert Blind("z > 0", ["x**2 + y**2 <= 1", "x*y >= 1"]).accepts(rule)
