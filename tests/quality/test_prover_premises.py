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


@pytest.mark.parametrize(
    ("statement", "rule"),
    [
        *(("x + 1 > 0", rule) for rule in ("run", "plain", "enclosure", "series", "z3", "has", "boxes", "boxes_alone")),
        *(("x + 1 > 0", rule) for rule in ("monotone(x, 0)", "divided(x, 1, anchors=[0])", "concave(x)")),
        ("x*(y**2 + 1) >= 0", "factor(x, 1)"),
        ("x**2 + 1 > x", "square(x)"),
        ("x**3 + y**2 >= 0", "separated(x, anchors=[0])"),
        ("exp(x*log(x + 2)) >= 1", "logarithms"),
        ("exp(x + y) >= 1 + x + y", "fewer_variables"),
        ("exp(x**2) + x**2 >= 1", "unsquared"),
        ("exp(y) >= 0", "stretched"),
    ],
)
def test_each_rule_still_proves_a_true_statement_when_blind(statement, rule):
    assert Blind(statement, ["0 <= x <= 1"]).accepts(rule)
