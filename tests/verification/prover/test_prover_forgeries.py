"""Proofs written to be wrong in one way each. `benchmarks/premises.py` deletes the kernel's checks against them."""

from dataclasses import replace

import pytest
from false_statements.blind import Blind, obligation

from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.prover.algebra import smt
from regretcheck.verification.prover.algebra.z3_client import Answer
from regretcheck.verification.prover.errors import Rejected
from regretcheck.verification.prover.kernel.scalars import check


def term(*monomials, over=(["1", []],)):
    return [list(monomials), list(over)]


def atom(i, power=1):
    return ["1", [[i, power]]]


ZERO, ONE, X, Y = term(), term(["1", []]), term(atom(0)), term(atom(1))
ANY, PLAIN, EXP = [-1, 0, 1], ["plain", [], []], ["exp", X, 0]
CUBIC = "x < x*x*x + 1; 0 <= x <= 1"
SIDES = "(declare-const g0 Real)(assert (< (+ 0.0 (* (/ 1.0 1.0) g0)) 0.0))"
NEGATIVE_X = SIDES + "(assert (distinct (+ 0.0 (* (/ 1.0 1.0))) 0.0))"


def proof(*steps, atoms=(), **fields):
    """For one leaf, by the last step. The atom 0 is x."""
    whole = {"atoms": [["x", None, 0], *atoms], "any_maximum": False, "answers": [], "steps": list(steps)}
    return whole | {"leaves": [len(steps) - 1]} | fields


def by(rule, *arguments, **fields):
    return proof([rule, list(arguments), []], **fields)


def checked(line, data, seconds=5):
    statement, *hypotheses = line.split("; ")
    return check(obligation(statement, hypotheses), data, Budget(seconds))


HALVES = [[0, ["1", "-1"]], None, None]
BETWEEN = [["a point between", None, 0]]
# The statement, the proof, and the reason that is given.
FORGERIES = [
    # The whole.
    *(("x >= 0", data, "malformed") for data in (None, [], "plain", {}, {"atoms": []})),
    ("x >= 0", proof(PLAIN, leaves=[]), "other cases"),
    ("x*x >= 0", proof(PLAIN), "other cases"),
    ("x*x >= 0", proof(PLAIN, leaves=[], answers=[[7, 0]]), "other cases"),
    ("abs(x) == x", proof(PLAIN, leaves=[], answers=[[0, 0]]), "not plain"),
    ("x >= 0", proof(PLAIN), "not plain"),
    ("x >= 0", proof(PLAIN, leaves=[1]), "malformed"),
    ("x >= 0", proof(["mirrored", [], [0]]), "a later one"),
    ("x >= 0", proof(["mirrored", [], [1]], ["mirrored", [], [0]]), "a later one"),
    ("x >= 0", proof(["mirrored", [], [-1]]), "negative"),
    ("x >= 0", by("mirrored"), "has 1 premises"),
    ("x >= 0", proof(PLAIN, ["mirrored", [], [0]]), "not plain"),
    ("x >= 0", by("assumed"), "malformed"),
    ("x >= 0", by("is_plain"), "malformed"),
    ("x == x_", proof(leaves=[]), "one name"),
    # One step for two goals, of which only the last is true.
    ("x >= 0", proof(PLAIN, ["cases", [X, [-1], [0, 1]], [0, 0]]), "not plain"),
    # Values.
    ("x >= 0", by("mirrored", 0), "malformed"),
    ("x >= 0", proof(["mirrored", {}, []]), "a list"),
    ("x >= 0", proof(PLAIN, any_maximum=0), "no bool"),
    ("x >= 0", by("enclosed", 64.0), "no int"),
    ("x >= 0", by("contradiction", -1), "negative"),
    ("x >= 0", by("meet", [[2]]), "a sign"),
    ("x >= 0", by("meet", [[True]]), "a sign"),
    ("x >= 0", by("square", 1, atoms=[EXP]), "a variable"),
    ("x >= 0", by("parts", Y), "unknown atom"),
    ("x >= 0", by("parts", term(atom(0, 10**6))), "too high"),
    ("x >= 0", by("parts", term(atom(0), over=[])), "division by 0"),
    *(("x >= 0", by("parts", term([text, []])), "malformed") for text in ("1/0", "0.5", "")),
    ("x >= 0", by("boxes", [], [[0, ["1", "200000"]]], []), "out of range"),
    # Atoms.
    ("x >= 0", proof(PLAIN, atoms=[["x", None, 0]]), "twice"),
    ("x >= 0", proof(PLAIN, atoms=[["x", None, 1]]), "an order"),
    ("x >= 0", proof(PLAIN, atoms=[["exp", X, 1]]), "an order"),
    ("x >= 0", proof(PLAIN, atoms=[["root", X, 0]]), "an order"),
    ("x >= 0", proof(PLAIN, atoms=[["gamma", X, 0]]), "no function"),
    ("x >= 0", proof(PLAIN, atoms=[["log", ZERO, 0]]), "no function"),
    ("x >= 0", proof(PLAIN, atoms=[["exp", Y, 0]]), "unknown atom"),
    ("x >= 0", proof(PLAIN, atoms=[["log", term(["1", []], over=[atom(0)]), 0]]), "of a polynomial"),
    # Rules.
    ("exp(x) >= 1", by("enclosed", 1), "precision"),
    ("x >= 0", by("z3", [], 0, "(assert false)"), "not that of the goal"),
    ("x >= 0", by("z3", [], 0, NEGATIVE_X), "does not confirm"),
    ("x >= 0", by("factor", ONE, 0, False), "no factor"),
    ("x >= 0", by("absolute", 1, 0, atoms=[["root", X, 1]]), "no absolute value"),
    ("x >= 0", by("changed", 0, 0, ONE, ONE, ANY), "not new"),
    ("1 <= 0", by("changed", 0, 0, ONE, ONE, ANY), "not new"),
    ("x >= 0", by("changed", 0, 1, X, X, ANY, atoms=[["u", None, 0]]), "depends on"),
    ("x >= 0; exp(x) <= 2", by("monotone", 0, ZERO, False, [0], None), "undefined on the way"),
    ("x >= 0; x*x*x + x <= 1", by("monotone", 0, Y, False, [0], None, atoms=BETWEEN), "not new"),
    (CUBIC, by("boxes", [], [[0, ["3", "0"]], None, None], []), "misses the box"),
    ("x >= 0", by("boxes", [], [None], [[0, 0, [1]]]), "malformed"),
    ("x >= y", by("boxes", [[ZERO, 0, ANY]], [None], []), "no such zero"),
    ("x >= 0", by("boxes", [[ZERO, 25, ANY]], [None], []), "no such zero"),
    ("x >= 0", by("boxes", [[X, 0, ANY]], [None], []), "not at a number"),
    (
        "x >= 0",
        by("boxes", [[term(["1", []], over=[atom(1)]), 0, ANY]], [None], [], atoms=[["log", ONE, 0]]),
        "not at a number",
    ),
]


@pytest.mark.parametrize(("line", "data", "reason"), FORGERIES)
def test_a_forgery_is_rejected(line, data, reason):
    with pytest.raises(Rejected, match=reason):
        checked(line, data)


def test_an_input_cannot_pass_for_a_maximum():
    false = obligation("max(x, 0) == y")
    false.names = {node: name.replace("y", "maximum 0") for node, name in false.names.items()}
    with pytest.raises(Rejected, match="name of a maximum"):
        check(false, proof(leaves=[], any_maximum=True), Budget(5))


def test_two_maxima_are_not_taken_for_one():
    with pytest.raises(Rejected, match="other cases"):
        checked("max(x, 0) == max(x, 1)", proof(leaves=[], any_maximum=True))


@pytest.mark.parametrize("answer", [None, Answer("unknown", 0, {}, 0), Answer("sat", 0, {}, 0)])
def test_only_unsat_confirms_a_query_now_or_later(answer, monkeypatch):
    monkeypatch.setattr(smt, "ask", lambda _: answer)
    for _ in range(2):
        with pytest.raises(Rejected, match="does not confirm"):
            checked("x >= 0", by("z3", [], 0, NEGATIVE_X), seconds=1000)


def test_a_proof_that_is_right_is_accepted_unless_the_work_runs_out():
    line, data = CUBIC, by("boxes", [], HALVES, [])
    assert checked(line, data) == 0
    with pytest.raises(Exhausted):
        checked(line, data, seconds=1e-6)


def test_a_choice_by_an_undefined_test_is_not_known_to_be_undefined():
    # In floats the test is true, so the choice is a number.
    assert not Blind("isnan(select(nan, x, x)) == 1", []).accepts("run")


def test_an_input_cannot_pass_for_a_value_of_lamberts_w():
    stated = obligation("lambertw(x*x) == y")
    names = {node: "W 0" if name == "y" else name for node, name in stated.names.items()}
    with pytest.raises(Rejected, match="has the name"):
        check(replace(stated, names=names), proof(PLAIN), Budget(1))
