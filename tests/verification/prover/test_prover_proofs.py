"""Proofs that the tactics find: they are checked anywhere, and not once they are tampered with."""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from false_statements.blind import obligation

from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.errors import Rejected
from regretcheck.verification.prover.kernel.scalars import RULES, check
from regretcheck.verification.prover.tactics import settling, signs
from regretcheck.verification.prover.tactics.settling import settle

# A true statement, and a false one next to it.
NEIGHBOURS = {
    "exp(x) >= 1 + x + x*x/2; x >= 0": "exp(x) >= 1 + x + x*x/2; x >= -1",
    "exp(x) + x*x >= 4/5": "exp(x) + x*x >= 9/10",
    "ln(1 + x) >= x - x*x; x >= -17/25": "ln(1 + x) >= x - x*x; x >= -69/100",
    "exp(x*y) >= 1 + x*y + x*x*y*y/2; x*y >= 0": "exp(x*y) >= 1 + x*y + x*x*y*y; x*y >= 0",
    "atan(x*y) >= x*atan(y); 0 <= x <= 1; y >= 0": "atan(x*y) >= x*atan(y); 0 <= x <= 2; y >= 0",
    "exp(x) + exp(y) >= 2 + x + y + x*x/2; x >= 0": "exp(x) + exp(y) > 2 + x + y + x*x/2; x >= 0",
    "pow(x, x) >= exp(-1/exp(1)); x > 0": "pow(x, x) > exp(-1/exp(1)); x > 0",
    "1/(x*x + x + 1) > 0": "1/(x*x + x - 1) > 0",
    "sqrt(3 + 2*sqrt(2)) == 1 + sqrt(2)": "sqrt(3 + 2*sqrt(2)) == 1 - sqrt(2)",
    "x*x + y*y + z*z + w*w >= x*y + z*w": "x*x + y*y + z*z + w*w >= 3*x*y + z*w",
    "y >= 0; exp(x) + x*x <= 4/5": "y >= 0; exp(x) + x*x <= 9/10",
    "exp(x*x) >= 1 + x*x + x*x*x*x/2": "exp(x*x) >= 1 + x*x + x*x*x*x",
    "x + y != 0; x*x > y*y": "x + y != 0; x*x >= y*y",
    "exp(pow(2, -700)) > 1 + pow(2, -700)": "exp(pow(2, -700)) > 1 + pow(2, -699)",
    "(x*x + x + 1)*(y*y + y + 1) != 0": "(x*x + x + 1)*(y*y + y) != 0",
    "exp(max(x, y))/2 == exp(max(x, y) - ln(2))": "exp(max(x, y))/2 == exp(max(x, y) - ln(3))",
    "lgamma(x + 1) - lgamma(x + 1/2) <= ln(x + 1/2)/2; x >= 0": "lgamma(x + 1) - lgamma(x + 1/2) <= 0; x >= 0",
    "x <= y + ln(1 + y + sqrt(2*y)); x >= 0; x - ln(1 + x) <= y": "x <= y + ln(1 + y); x >= 0; x - ln(1 + x) <= y",
    "1 - erf(x) <= exp(-x*x); x >= 0": "1 - erf(x) <= exp(-2*x*x); x >= 0",
}


def stated(line):
    statement, *hypotheses = line.split("; ")
    return obligation(statement, hypotheses)


def settled(line, **options):
    return settle(stated(line), Budget(12), lambda _: True, **options)


@cache
def written(line):
    return json.dumps(settle(stated(line), Budget(12), lambda _: False, hunting=False).proof)


def accepts(line, proof):
    try:
        check(stated(line), proof, Budget(12))
    except Rejected:
        return False
    return True


def tampered(step):
    rule, arguments, below = step
    yield ["vacuous" if rule == "plain" else "plain", [], []]
    yield ["vacuous" if rule in ("mirrored", "nonzero") else "nonzero", arguments, below]
    for k in range(len(arguments)):
        yield [rule, [*arguments[:k], 0.5, *arguments[k + 1 :]], below]
    if below:
        yield [rule, arguments, below[:-1]]
    if rule == "z3":
        yield [rule, [*arguments[:-1], arguments[-1] + "(assert false)"], below]
    if rule == "boxes":
        yield [rule, [arguments[0], arguments[1][:-1], arguments[2]], below]


@pytest.mark.parametrize(("line", "false"), NEIGHBOURS.items())
def test_a_proof_serves_its_own_statement_only(line, false):
    proof = json.loads(written(line))
    assert accepts(line, proof) and not accepts(false, proof)


@pytest.mark.parametrize("line", NEIGHBOURS)
def test_a_tampered_step_is_rejected(line):
    proof = json.loads(written(line))
    steps = proof["steps"]
    last = {step[0]: n for n, step in enumerate(steps)}  # one step of each rule
    forged = [[*steps[:n], wrong, *steps[n + 1 :]] for n in last.values() for wrong in tampered(steps[n])]
    assert accepts(line, proof) and [one for one in forged if accepts(line, proof | {"steps": one})] == []


def test_these_proofs_use_every_rule():
    assert {step[0] for line in NEIGHBOURS for step in json.loads(written(line))["steps"]} == set(RULES)


REPLAY = """
import json, sys
from false_statements.blind import obligation
from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.kernel.scalars import check
print([check(obligation(line[0], line[1:]), proof, Budget(60)) for line, proof in json.load(sys.stdin)])
"""


def test_another_process_checks_them_and_asks_z3_again():
    proofs = {line: json.loads(written(line)) for line in NEIGHBOURS}
    path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
    ran = subprocess.run(
        [sys.executable, "-c", REPLAY],
        input=json.dumps([(line.split("; "), proof) for line, proof in proofs.items()]),
        env=os.environ | {"PYTHONHASHSEED": "1", "PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    trusted = json.loads(ran.stdout)
    assert trusted == [check(stated(line), proof, Budget(12)) for line, proof in proofs.items()] and any(trusted)


def test_a_tactic_that_cheats_proves_nothing(monkeypatch):
    monkeypatch.setattr(signs.Prover, "proves", lambda self, goal, _: self.record(goal, signs.PLAIN))
    monkeypatch.setattr(settling, "suspects", lambda *_: iter(()))
    result = settled("x >= 0", hunting=False)
    assert (result.status, result.proof) == ("unresolved", None) and "kernel rejects" in result.reason


def test_without_a_hunt_a_sample_still_refutes():
    assert settled("x >= 1; x >= 0", hunting=False).status == "violated"


def test_contradictory_hypotheses_are_noticed_only_in_a_hunt():
    line = "x >= 1; x*x + 1 <= x"
    results = [settled(line, hunting=hunting) for hunting in (True, False)]
    assert [result.status for result in results] == ["infeasible", "holds"]
    assert all(accepts(line, result.proof) for result in results)


def test_the_trusted_modules_import_no_tactic():
    prover = Path(settling.__file__).parents[1]
    lines = [
        line
        for part in ("algebra", "kernel")
        for path in (prover / part).glob("*.py")
        for line in path.read_text("utf-8").splitlines()
    ]
    assert lines and [line for line in lines if "import" in line and "tactics" in line] == []
