"""How the kernel reads a proof for every size, which may have been written by hand."""

import pytest
from brute_force import forget

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Reals
from regretcheck.bounds.quantities import EachRound, State
from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel import proofs
from regretcheck.verification.prover.kernel.expressions import (
    value,
)
from regretcheck.verification.prover.kernel.lemmas import Lemma
from regretcheck.verification.prover.kernel.rounds import Unrolled, every_choice
from regretcheck.verification.prover.kernel.statements import KNOWN, Relation
from regretcheck.verification.prover.tactics.settling import settle
from regretcheck.verification.tracing.programs import traced


@pytest.fixture(autouse=True)
def _no_caches():
    forget()


def term(n, sign=None):
    return {"term": n} | ({"sign": sign} if sign else {})


def proof(steps=(), terms=(), lemmas=(), **fields):
    return {"reading": KNOWN, "also": [], "terms": [*terms], "lemmas": [*lemmas], "steps": [*steps]} | fields


def check(claim, data):
    return proofs.check(claim, data, Budget(proofs.SECONDS))


X, VARIABLE = {"kind": "value", "name": "x"}, {"kind": "variable", "name": 1, "sort": "d"}
FALSE = Claim("x >= 0", where={"x": Reals()})
MALFORMED = [
    (proof(), "something else"),
    (proof([["assumption", term(0, ">=")]], [X]), "something else"),
    (proof(reading="another"), "reading is unknown"),
    (proof(also=["nothing"]), "malformed"),
    (proof([["__init__", 0]]), "no rule"),
    (proof([["given"]]), "wrong arguments"),
    (proof([["given", True]]), "wrong arguments"),
    (proof([["assumption", term(0)]], [X]), "wrong arguments"),
    (proof([["assumption", term(0, "<")]], [X]), "wrong arguments"),
    (proof([["combined", "", ""]]), "wrong arguments"),
    (proof([["combined", [0], [0]]]), "wrong arguments"),
    (proof([["library", "cauchy-schwarz", [["d", 1.0]], [], [], 0]]), "wrong arguments"),
    (proof([["summed", {"step": 0}, term(0)]], [VARIABLE]), "malformed"),
    (proof(terms=[X], lemmas=[{"premises": [], "conclusion": term(0), "proof": {}}]), "made of relations"),
    (proof(terms=[X, [["1", [0, -1]]]]), "out of range"),
    (proof(terms=[X, [["1", [0, proofs.MAX_POWER + 1]]]]), "out of range"),
    (proof(terms=[X, [["2", [0, 1]], ["1"]], [["1", [1, 2]]]]), "only an atom"),
    (proof(terms=[VARIABLE | {"sort": 0}]), "sort is empty"),
    (proof(terms=[VARIABLE | {"sort": 2.5}]), "sort is empty"),
    (proof(terms=[VARIABLE | {"name": "i"}]), "name is wrong"),
    (proof(terms=[VARIABLE | {"sort": None}]), "has a sort"),
    (proof(terms=[{"kind": "size", "name": "d", "sort": "d"}]), "has a sort"),
    (proof(terms=[VARIABLE, {"kind": "sum", "args": [0], "bound": [0, 0]}]), "distinct variables"),
    (proof(terms=[X, {"kind": "sum", "args": [0], "bound": [0]}]), "distinct variables"),
    (proof(terms=[X, {"kind": "array", "args": [0]}]), "these parts"),
    (proof(terms=[X, {"kind": "function", "name": "exp", "args": [0, 0]}]), "these parts"),
    (proof(terms=[X, {"kind": "function", "name": "x", "args": [0]}]), "these parts"),
    (proof(terms=[VARIABLE, {"kind": "argmax", "args": [0, 0], "bound": [0]}]), "these parts"),
    (proof(terms=[VARIABLE, {"kind": "other", "args": [0], "bound": [0]}]), "these parts"),
    ({"reading": proofs.AT_EACH_SIZE, "cases": []}, "malformed"),
]


@pytest.mark.parametrize(("data", "why"), MALFORMED)
def test_a_proof_of_a_false_claim_is_rejected(data, why):
    with pytest.raises(GiveUp, match=why):
        check(FALSE, data)


def test_a_few_sizes_do_not_stand_for_all():
    with pytest.raises(GiveUp, match="more sizes"):
        check(Claim("x >= 0", where={"x": Reals("d")}), {"reading": proofs.AT_EACH_SIZE, "cases": []})


def test_a_size_with_no_bound_has_no_list_of_choices():
    assert every_choice(Claim("x >= 0", where={"x": Reals("d")})) is None


def test_rounds_are_not_unrolled_without_a_horizon():
    program = traced(Claim("a >= 0", where={"a": EachRound(Reals())}), {"T": 1}, dense=False)
    with pytest.raises(GiveUp, match="no horizon"):
        Unrolled(program, {}, Budget(1))


def test_code_that_needs_its_sizes_has_no_proof_for_all():
    with pytest.raises(GiveUp, match="integer"):
        check(Claim("n >= 0", where={"x": Reals("d"), "n": lambda x: len(x)}), proof())


def test_a_lemma_must_be_proved_and_what_it_rests_on_is_told():
    data = settle(Lemma((), Relation(value("x") ** 2)).obligation(), Budget(1), lambda _: True, hunting=False).proof
    terms = [X, [["1", [0, 2]]]]

    def by_lemma(n):
        return proof(
            [["arithmetic", {"lemma": 0}, [], []]],
            terms,
            [{"premises": [], "conclusion": term(n, ">="), "proof": data}],
        )

    assert check(FALSE.replace("x^2 >= 0"), by_lemma(1)) == ((), 0)
    with pytest.raises(GiveUp, match="other cases"):
        check(FALSE, by_lemma(0))


def test_a_hypothesis_on_the_run_serves_the_goal_and_not_the_run():
    """The second hypothesis says outright that the state is defined, which rules out nothing once it is not."""
    where = {"h": EachRound(Reals()), "s": State(1.0, lambda s: s * 2), "is_zero": lambda s: 1.0 * (s == 0)}
    claim = Claim("s >= 0", where=where, assume=["s >= 0", "is_zero == 0"])
    data = proof([["hypothesis", 0], ["hypothesis", 1], ["combined", [{"step": 1}], [term(0)]]], [[["-1"]]])
    assert check(claim, data).facts == ()
    with pytest.raises(GiveUp, match="something else"):
        check(claim.replace(where={"s": State(1.0, lambda s: 2 / s)}), data)


def test_a_goal_must_be_defined():
    claim = Claim("0*root + x >= 0", where={"x": Reals(), "root": lambda x: (-x) ** 0.5}, assume="x >= 0")
    assert check(claim.replace("x >= 0"), proof([["given", 0]])).facts == ()
    with pytest.raises(GiveUp, match="something else"):
        check(claim.replace("y >= 0", where={"y": lambda x, root: 0 * root + x}), proof([["given", 0]]))


def test_a_proof_names_the_facts_that_it_takes_as_given():
    claim = Claim("dot(a, b) <= norm(a)*norm(b)", where={"a": Reals("n"), "b": Reals("n")})
    terms = [VARIABLE | {"sort": "n"}, *({"kind": "value", "name": name, "args": [0]} for name in "ab")]
    terms += [{"kind": "array", "args": [n], "bound": [0]} for n in (1, 2)]
    steps = [["library", "cauchy-schwarz", [["d", "n"]], [["a", term(3)], ["b", term(4)]], [], n] for n in range(3)]
    assert check(claim, proof([["given", 0], *steps], terms)).facts == ("cauchy-schwarz",)
