"""The kernel for every size: its normal forms and its rules."""

import random
from fractions import Fraction
from functools import cache

import pytest
from brute_force import FUNCTIONS, World, forget, refusal
from flint import fmpq

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Reals, Size
from regretcheck.bounds.library import LIBRARY
from regretcheck.bounds.quantities import EachRound, State
from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel import expressions, lemmas
from regretcheck.verification.prover.kernel.expressions import (
    NOW,
    ONE,
    ZERO,
    array,
    binder,
    function,
    size,
    substituted,
    summed,
    total,
    value,
    variable,
)
from regretcheck.verification.prover.kernel.lemmas import Lemma
from regretcheck.verification.prover.kernel.logic import ON_THE_RUN, Logic, Theorem, library_instance, meanings
from regretcheck.verification.prover.kernel.statements import KNOWN, Relation, Statement

I, J, K, S = variable("d", 1), variable("d", 2), variable(2, 1), variable("T", 1)
i, j, k, s, t, T = I.expr, J.expr, K.expr, S.expr, NOW.expr, size("T")
x, y = value("x"), value("y")


@pytest.fixture(autouse=True)
def _no_caches():
    forget()


def arbitrary(name, *args):
    return Fraction(random.Random(f"{name} {[Fraction(arg) for arg in args]}").randint(-3, 3))


def world(d=3, T=3):
    names = {name: cache(lambda *args, name=name: arbitrary(name, *args)) for name in "xyf"}
    return World({"d": d, "T": T}, names | {"S": lambda a, b: arbitrary("S", a + b, a * b), "n": lambda a: a * a % d})


def f(*args):
    return value("f", *args)


# Normal forms


def grown(rng, depth):
    """A random expression, and its value as a function of the world and the variables, written without the kernel."""
    a, b = rng.choice([I, J]), rng.choice([I, J, K, S, NOW])
    if not depth:
        return rng.choice(
            [
                (f(a.expr, b.expr), lambda w, at: w.names["f"](at[a], at[b])),
                (b.expr - 1, lambda w, at: at[b] - 1),
                (value("S", a.expr, b.expr, symmetric=True), lambda w, at: w.names["S"](at[a], at[b])),
                (function("zero", 2 * a.expr - 2 * b.expr), lambda w, at: int(at[a] == at[b])),
                (function("zero", a.expr + b.expr), lambda w, at: int(at[a] + at[b] == 0)),
                (function("zero", a.expr - value("n", i, sort="d")), lambda w, at: int(at[a] == w.names["n"](at[I]))),
                (function("positive", -b.expr) + function("positive", a.expr), lambda w, at: int(at[a] > 0)),
            ]
        )
    (p, P), (q, Q) = grown(rng, depth - 1), grown(rng, rng.randrange(depth))
    name, r = rng.choice(["inv", "positive", "zero", "abs"]), rng.choice([S, NOW])
    over = list(dict.fromkeys([a, b]))

    def along(w, at, *variables):
        return [P(w, place) for place in w.places(variables, at)]

    choices = [
        (lambda: p + 2 * q, lambda w, at: P(w, at) + 2 * Q(w, at)),
        (lambda: p * q, lambda w, at: P(w, at) * Q(w, at)),
        (lambda: p**2 * q, lambda w, at: P(w, at) ** 2 * Q(w, at)),
        (lambda: function(name, p), lambda w, at: FUNCTIONS[name](Fraction(P(w, at)))),
        (lambda: summed([a], p), lambda w, at: sum(along(w, at, a))),
        (lambda: summed(over, p), lambda w, at: sum(along(w, at, *over))),
        (lambda: total(r, p, s - 1), lambda w, at: sum(along(w, at, r)[: at[S] - 1])),
        (lambda: binder("peak", [r], p, t), lambda w, at: max(along(w, at, r)[: at[NOW]])),
        (lambda: binder("argmax", [a], p), lambda w, at: (row := along(w, at, a)).index(max(row))),
        (lambda: substituted(p, {I: j, J: i}), lambda w, at: P(w, at | {I: at[J], J: at[I]})),
        (lambda: substituted(p, {a: j, r: s}), lambda w, at: P(w, at | {a: at[J], r: at[S]})),
        (lambda: expressions.entry(array([a], p), j), lambda w, at: P(w, at | {a: at[J]})),
    ]
    make, meaning = rng.choice(choices)
    return make(), meaning


@pytest.mark.parametrize("seed", range(8))
def test_normal_forms_keep_values(seed):
    rng, w = random.Random(seed), world(T=2)
    places = w.places([I, J, K, S, NOW])
    for _ in range(40):
        expr, meaning = grown(rng, 3)
        for at in rng.sample(places, 2):
            assert w(expr, at) == meaning(w, at)


def test_an_array_that_is_put_for_a_name_keeps_its_variables():
    w, v = world(), lambda index: value("v", index)
    expr = summed([I], v(i) * f(i, j)) + v(j)
    found = substituted(expr, {}, {"v": array([J], f(j, i))})
    for at in w.places([I, J]):
        F = w.names["f"]
        assert w(found, at) == sum(F(n, at[I]) * F(n, at[J]) for n in range(3)) + F(at[J], at[I])


def test_equal_things_have_one_form():
    assert summed([I, J], f(i, j) * f(j)) == summed([J], summed([I], f(j, i) * f(i))) != summed([I, J], f(i, j) * f(i))
    assert summed([I], f(i) * function("zero", i - j) + x) == f(j) + x * size("d")
    assert summed([I], f(i) * function("zero", j - i) * summed([K], ONE)) == 2 * f(j)
    assert total(S, f(s), ZERO) == function("positive", -i) == function("inv", ZERO) == 0
    assert function("positive", x) ** 2 == function("positive", x)
    assert function("zero", -2 * x) == function("zero", x)
    assert value("S", i, j, symmetric=True) == value("S", j, i, symmetric=True)


def test_expressions_have_limits():
    many = [variable("d", n) for n in range(1, expressions.MAX_BOUND + 2)]
    with pytest.raises(GiveUp, match="too many indices"):
        summed(many, f(*(index.expr for index in many)))
    wide = expressions.added(value(str(n)) for n in range(150))
    with pytest.raises(GiveUp, match="too large"):
        wide * wide
    assert "only an array" in refusal(expressions.entry, summed([I], f(i)), j)


def test_a_name_of_the_claim_is_no_function_of_the_same_name():
    assert summed([I], value("zero", i - j)).atom.kind == "sum"
    assert value("positive") ** 2 != value("positive")
    assert substituted(function("exp", x) + size("x"), {}, {"exp": y, "x": y}) == function("exp", y) + size("x")


ATOMS = [(size("d"), 1), (x, 0), (t, 2), (k, 2), (value("n", j, sort="d"), 2), (binder("argmax", [I], f(i, j)), 3)]
ATOMS += [(total(S, f(s), last), count) for last, count in ((t, 1), (T, 1), (ONE, 1), (t + 1, 0), (i, 0))]
ATOMS += [(binder("peak", [S], f(s) - 4, last), count) for last, count in ((t, 1), (T, 2), (ONE, 1), (t - 1, 0))]


@pytest.mark.parametrize(("term", "count"), ATOMS)
def test_what_is_said_of_an_atom_holds(term, count):
    found = meanings(term.atom)
    assert len(found) == count
    assert all(world(d, T).holds(relation) for relation in found for d in (1, 3) for T in (1, 4))


@pytest.mark.parametrize("name", lemmas.FUNCTIONS)
def test_a_function_means_the_same_in_a_lemma(name):
    def evaluated(node):
        if node.op in (Op.INPUT, Op.CONST):
            return inputs.get(node, node.value)
        return Balls(64).rule(node.op)(*map(evaluated, node.args))

    args = [x, x * x - 1][: 1 + (name in ("max", "min"))]
    obligation = Lemma((), Relation(function(name, *args))).obligation()
    for n in (-2, 0, 3):
        inputs = dict.fromkeys(obligation.names, fmpq(n))
        true = FUNCTIONS[name](*[n, n * n - 1][: len(args)])
        assert float(evaluated(obligation.goals[0].large)) == pytest.approx(true)


# Rules

CLAIM = Claim(
    "h >= 0", where={"h": EachRound(Reals()), "s": State(1.0, "s + 1/h")}, assume=["h > 0", "s <= 2", "s >= h"]
)
STATEMENT = cache(lambda: Statement(CLAIM, KNOWN))


def fact(term, sign=">=", *assumed):
    return Theorem(Relation(term, sign), frozenset(Relation(one) for one in assumed))


def cauchy(logic, a, b, sorts=(("d", "d"),)):
    return logic.library("cauchy-schwarz", sorts, [("a", a), ("b", b)], [], 0)


def induction(logic, first=1, start=None, step=None, which=0):
    start, step = start or fact(f(ONE * first)), step or fact(f(t + 1), ">=", f(t), t - first)
    return logic.induction(first, [Relation(f(t))], [start], [step], which)


def by_cases(logic, term, first, second, sign=">"):
    return logic.cases(term, sign, Relation(y), [first, second])


def assuming(term, *relations):
    return Theorem(Relation(term), frozenset(relations))


vector, floor = array([I], f(i)), function("floor", x)
LEMMA = Lemma((Relation(x, ">"),), Relation(x * y * y))
SOUND = [
    (lambda L: L.instance(fact(f(i, t), ">", f(t)), i, j), fact(f(j, t), ">", f(t))),
    (lambda L: L.instance(fact(f(t), ">=", x), t, T), fact(f(T), ">=", x)),
    (lambda L: L.summed(fact(f(i), ">", x), i), fact(summed([I], f(i)), ">", x)),
    (lambda L: L.totalled(fact(f(t), ">", x), t, t - 1), fact(total(S, f(s), t - 1), ">=", x)),
    (lambda L: L.totalled(fact(f(t), "=="), t, T), fact(total(S, f(s), T), "==")),
    (lambda L: L.congruence(f(x), [fact(x - y, "==", x)]), fact(f(x) - f(y), "==", x)),
    (lambda L: L.whole(floor, 2), fact((floor - 2) * (floor - 3))),
    (lambda L: L.whole(i, 0), fact(i * i - i)),
    (lambda L: L.definition("u*", vector), fact(value("u*", i) - f(i), "==")),
    (lambda L: L.combined([fact(x, "==", x)], [y]), fact(x * y, "==", x)),
    (lambda L: L.combined([fact(x, ">"), fact(y)], [2 * ONE, ONE]), fact(2 * x + y, ">")),
    (lambda L: L.combined([fact(x, ">")], [fact(y, ">=", y)]), fact(x * y, ">=", y)),
    (lambda L: L.combined([fact(x), fact(y, ">")], [ONE, fact(x, "==")]), fact(x + x * y)),
    (lambda L: L.arithmetic(LEMMA, [("x", y), ("y", x)], [fact(y, ">", x)]), fact(y * x * x, ">=", x)),
    (lambda L: L.assumption(Relation(x)), fact(x, ">=", x)),
    (lambda L: by_cases(L, x, assuming(y, Relation(x, ">")), fact(y, ">", -x, y)), fact(y, ">=", y)),
    (
        lambda L: by_cases(L, x, fact(y, ">=", x), assuming(y, Relation(x, ">"))),
        assuming(y, Relation(x), Relation(x, ">")),
    ),
    (
        lambda L: by_cases(
            L, x, assuming(y, Relation(x, "==")), assuming(y, Relation(function("zero", x), "==")), "=="
        ),
        fact(y),
    ),
    (
        lambda L: L.library("logdet-identity", [("d", "d")], [("c", x)], [fact(x, ">", y)], 1).assumed,
        {Relation(y)},
    ),
    (lambda L: induction(L, which=1), fact(f(t))),
    (lambda L: induction(L, 2, fact(f(2 * ONE), ">=", x), fact(f(t + 1), ">=", y), -1), fact(f(t + 1), ">=", x, y)),
]


@pytest.mark.parametrize(("step", "theorem"), SOUND)
def test_a_rule_gives_its_theorem_with_all_that_was_assumed(step, theorem):
    assert step(Logic(STATEMENT())) == theorem


def test_an_invariant_that_starts_after_round_1_is_not_known_before_it():
    with pytest.raises(IndexError):
        induction(Logic(STATEMENT()), 2, which=1)


def twice(logic):
    logic.definition("u*", x)
    logic.definition("u*", y)


UNSOUND = [
    (lambda L: L.instance(fact(f(i)), i, k), "another sort"),
    (lambda L: L.instance(fact(f(i)), i, ONE), "another sort"),
    (lambda L: L.instance(fact(f(t)), t, t + 1), "another sort"),
    (lambda L: L.instance(fact(x), x, y), "only a variable"),
    (lambda L: L.instance(L.assumption(Relation(f(t))), t, s), "fixes the round"),
    (lambda L: L.summed(L.assumption(Relation(f(t))), t), "fixes the round"),
    (lambda L: L.totalled(L.assumption(Relation(f(t))), t, T), "fixes the round"),
    (lambda L: L.totalled(fact(size("d") - 1 - i), i, T), "over the rounds"),
    (lambda L: L.meaning(binder("peak", [I], -i, T), 1), "over the rounds"),
    (lambda L: L.meaning(-size("d"), 0), "no atom"),
    (lambda L: L.whole(x, 0), "no integer"),
    (lambda L: L.whole(value("floor"), 0), "no integer"),
    (lambda L: L.definition("h", x), "the claim's"),
    (lambda L: L.definition("u*", t), "no variables"),
    (lambda L: L.definition("u*", value("u*") + 1), "circle"),
    (twice, "two definitions"),
    (lambda L: L.congruence(f(x), [fact(x)]), "only equals"),
    (lambda L: L.combined([fact(x)], [y]), "no sign"),
    (lambda L: L.combined([fact(x, ">")], [ZERO]), "no sign"),
    (lambda L: L.arithmetic(LEMMA, [], []), "number of premises"),
    (lambda L: L.arithmetic(LEMMA, [], [fact(x)]), "a premise differs"),
    (lambda L: L.arithmetic(LEMMA, [], [fact(y, ">")]), "a premise differs"),
    (lambda L: by_cases(L, f(i), fact(y), fact(y)), "differ between the indices"),
    (lambda L: by_cases(L, x, fact(y), fact(x)), "a premise differs"),
    (
        lambda L: L.library("box-lower", [("d", "d")], [("v", vector), ("lower", vector), ("upper", vector)], [], 0),
        "shape",
    ),
    (lambda L: induction(L, 3), "starts before"),
    (lambda L: induction(L, start=fact(f(2 * ONE))), "a premise differs"),
    (lambda L: induction(L, step=fact(f(t))), "a premise differs"),
    (lambda L: induction(L, step=fact(f(t + 1), ">=", t - 2)), "fixes the round"),
    (lambda L: induction(L, start=fact(f(ONE), ">=", f(t))), "fixes the round"),
    (lambda L: cauchy(L, vector, array([K], f(k))), "another shape"),
    (lambda L: cauchy(L, vector, vector, [("d", 1)]), "another shape"),
    (lambda L: cauchy(L, vector, vector, []), "needs a sort"),
    (lambda L: cauchy(L, vector, vector, [("d", "T")]), "has the length"),
    (lambda L: L.library("cauchy-schwarz", [("d", "d")], [("a", vector)], [], 0), "needs a value"),
    (lambda L: L.library("logdet-identity", [("d", 0)], [("c", x)], [fact(x, ">")], 0), "has the length"),
    (lambda L: L.library("logdet-identity", [("d", "d")], [("c", x)], [fact(x)], 0), "a premise differs"),
    (lambda L: Lemma((), Relation(f(x))).obligation(), "numbers only"),
    (lambda L: Lemma((), Relation(size("d"))).obligation(), "numbers only"),
    (lambda L: Lemma((), Relation(value("n", sort="d"))).obligation(), "numbers only"),
]


@pytest.mark.parametrize(("step", "why"), UNSOUND)
def test_an_unsound_step_is_rejected(step, why):
    assert why in refusal(step, Logic(STATEMENT()))


def test_a_given_fact_needs_its_hypotheses_and_keeps_its_variables_apart():
    arrays = [("m", array([J], f(j, i))), ("x", vector), ("a", x), ("b", y)]
    premises, _ = library_instance("hoeffding-weighted", [("d", "d")], arrays)
    assert Relation(f(j, i)) in premises
    assert Relation(summed([J], f(j, i)), ">") in premises


def test_a_given_fact_needs_all_its_premises_to_be_defined():
    arrays = [("v", vector), ("u", vector), ("r", x)]
    premises, _ = library_instance("ball-angle", [("d", "d")], arrays)
    assert Relation(function("positive", -summed([I], f(i) ** 2)), "==") in premises


def test_a_given_fact_on_a_matrix_needs_it_symmetric_and_definite():
    arrays = [("A", array([I, J], f(i, j))), ("x", vector)]
    premises, _ = library_instance("inverse-positive", [("d", "d")], arrays)
    for A, fits in (([[2, 1], [1, 2]], True), ([[2, 1], [0, 2]], False), ([[1, 2], [2, 1]], False)):
        w = World({"d": 2}, {"f": lambda a, b, A=A: A[int(a)][int(b)]})
        assert all(map(w.holds, premises)) == fits


def test_a_given_fact_takes_numbers_for_the_axes_of_length_1():
    theorem = cauchy(Logic(STATEMENT()), x, y, [("d", 1)])
    assert theorem == fact(function("sqrt", x * x) * function("sqrt", y * y) - x * y)


def test_a_hypothesis_on_the_run_is_an_assumption_and_a_recurrence_is_none():
    logic, h = Logic(STATEMENT()), value("h", t)
    assert logic.given(1) == fact(h, ">")
    assert logic.hypothesis(0) == assuming(2 - value("state 1", t), ON_THE_RUN)
    assert logic.recurrence(0, 0) == fact(value("state 1", ONE) - 1, "==")


def test_the_library_has_no_rounds_and_no_limit_on_a_size():
    for claim in LIBRARY.values():
        assert "T" not in claim.size_ranges() and set(claim.size_ranges().values()) == {Size()}
