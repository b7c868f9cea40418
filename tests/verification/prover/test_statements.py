"""What a proof may assume of a claim and must show, against the certifier."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from brute_force import World, forget, refusal
from random_runs import SIZES, claim_of, runs

from regretcheck.algorithms import losses, sets
from regretcheck.bounds.domains import Integers, Interval, Positive, PositiveDefinite, Reals, Size
from regretcheck.bounds.quantities import Previous, State
from regretcheck.verification.certifier.certify import certify
from regretcheck.verification.graph.program import Program
from regretcheck.verification.prover.kernel.expressions import NOW, ONE, value
from regretcheck.verification.prover.kernel.statements import KNOWN, UNROLLED, WRITTEN_OUT, Statement
from regretcheck.verification.status import Status


@pytest.fixture(autouse=True)
def _no_caches():
    forget()


ROOTS = dict(s=State(0.0, lambda s, h: jnp.sqrt(s + h)))
CLAIMS = {
    "strict": claim_of("c < h", "c != 0"),
    "identity": claim_of("abs(c) == c", ["c < 1", "c == c^3"]),
    "open end": claim_of("c >= 1", c=Interval(0, 1, open="lower")),
    "few rounds": claim_of("sum(h) <= d", T=Size(2, 2), d=Size(1, 2), v=Reals("d"), assume="sum_i(v) <= 3"),
    "definite": claim_of("tr(A) <= 9"),
    "undefined side": claim_of("sqrt(c) <= 1/h"),
    "undefined hypothesis": claim_of("h <= 1", "sqrt(h) > 1"),
    "infinite above": claim_of("c < y", y=lambda p: -jnp.log(p)),
    "infinite below": claim_of("y <= c", y=lambda p: -jnp.log(p)),
    "infinitely small": claim_of("c <= y", y=lambda p: jnp.log(p)),
    "infinite equal": claim_of("c == y", y=lambda p: -jnp.log(p)),
    "infinite hypothesis": claim_of("c <= 0", "c < y", y=lambda p: -jnp.log(p)),
    "state": claim_of("y <= 1", s=State(1.0, lambda s, h: s * h + 1), y=lambda s, h: s * h + 1 - s),
    "undefined state": claim_of("0*s <= 1", **ROOTS),
    "undefined start": claim_of("0*s <= 1", s=State("sqrt(c)", "s + h")),
    "hypothesis on the run": claim_of("h <= 1", "s <= 1", **ROOTS),
    "previous": claim_of("before <= h", before=Previous("h", first="c")),
    "constant infinity": claim_of("c <= s", s=State(lambda p: -jnp.log(p), lambda s, g: s + g)),
    "infinite start": claim_of("-9 <= s", s=State(lambda p: -jnp.log(p).sum(), lambda h: h - 12)),
    "later infinity": claim_of("s <= 9", s=State(lambda p: 0 * p, lambda s, p: s - jnp.log(p))),
    "moving infinity": claim_of(
        "y <= 1", y=lambda s: 0 * s, s=State(lambda p: -jnp.log(p), lambda g: jnp.where(g > 0, jnp.inf, 0.0))
    ),
    "turning infinity": claim_of("-9 <= s", s=State(lambda p: -jnp.log(p), lambda s: -s)),
    "infinite total": claim_of("sum_t(y) <= 9", y=lambda p, h: h - jnp.log(p)),
}
FINITE = (
    "strict",
    "identity",
    "open end",
    "few rounds",
    "definite",
    "state",
    "previous",
    "infinite above",
    "constant infinity",
)


def compare(claim, reading, sizes, *, exactly):
    statement = Statement(claim, reading)
    program = Program(statement.tracer.graph().at(sizes), dense=False)
    in_range = all(sizes[name] in span for name, span in claim.size_ranges().items())
    for witness, world in runs(statement, sizes, 8):
        status = certify(program, witness, second_opinion=False).status if in_range else Status.INFEASIBLE
        given, hypotheses, defined, faults, goals = (
            all(map(world.holds, getattr(statement, part)))
            for part in ("given", "hypotheses", "defined", "goal_faults", "goals")
        )
        if status != Status.INFEASIBLE:
            assert given and (hypotheses or not defined)
        if given and hypotheses and defined and faults and goals and "hypothesis" not in str(status):
            assert status == Status.HOLDS or (status == Status.UNDEFINED and claim.hypotheses)
        if exactly:
            assert (given, given and goals and faults) == (status != Status.INFEASIBLE, status == Status.HOLDS)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_statement_assumes_no_more_and_asks_no_less_than_its_claim(name):
    for sizes in SIZES:
        compare(CLAIMS[name], WRITTEN_OUT, sizes, exactly=name in FINITE)


def test_a_statement_at_fixed_sizes_has_a_name_for_each_entry():
    claim = claim_of("s <= tr(A)*v", s=State(lambda v: v, "s + g"), d=Size(2, 2), T=Size(1, 2))
    for T in (2, 3):
        compare(claim, UNROLLED, {"d": 2, "T": T}, exactly=True)


def test_a_hypothesis_on_the_run_does_not_help_to_show_that_the_run_is_defined():
    statement = Statement(claim_of("h <= 1", ["s <= 1", "h >= 0"], **ROOTS), KNOWN)
    assert [one.term for one in statement.hypotheses] == [1 - value("state 1", NOW.expr)]
    assert value("h", NOW.expr) in [one.term for one in statement.given]
    assert len(statement.defined) == 1


@pytest.mark.parametrize(
    "domain", [Integers(1, "d - 1"), Integers(0, "d - 1", step=2), Integers(0, "d"), Integers(0, "T - 1"),
               Integers(0, "c - 1"), Integers(0, "abs(d) - 1"), Interval(0, "d - 1")], ids=str,
)  # fmt: skip
def test_only_the_indices_of_an_axis_have_its_sort(domain):
    (goal,) = Statement(claim_of("k >= 0", k=domain, c=Positive()), KNOWN).goals
    assert goal.term == value("k")


def test_a_semidefinite_matrix_is_not_taken_for_a_definite_one():
    statement = Statement(claim_of("tr(A) > 0", A=PositiveDefinite("d", semi=True)), KNOWN)
    assert all(map(World({"d": 2}, {"A": lambda i, j: 0}).holds, statement.given))


def test_open_sizes_are_not_unrolled():
    assert "not fixed" in refusal(Statement, claim_of("v <= 0", d=Size(1, 2)), UNROLLED)


def test_a_proof_may_speak_of_further_states():
    statement = Statement(claim_of("s >= 0", s=State(1.0, "2*s"), r=State(3.0, "r + s")), KNOWN, ["r"])
    assert [start.term for start, _ in statement.recurrences] == [value("state 1", ONE) - 1, value("state 2", ONE) - 3]


# Functions that are known by name


def names_in(y, reading=KNOWN):
    statement = Statement(claim_of("entrywise(y) <= 0", y=y), reading)
    relations = statement.goals + statement.goal_faults
    return {x.name for one in relations for x in one.term.all_atoms if "/" in str(x.name)}


def test_a_call_on_other_shapes_is_another_function():
    column = np.array([[0.0], [3.0]])
    assert sets.Simplex().project(column).sum() != sets.Simplex().project(column[:, 0]).sum()
    calls = [
        lambda v: sets.Simplex().project(v),
        lambda v: sets.Simplex().project(v[:, None]),
        lambda v, c: sets.Box(c, c).project(v),
        lambda v: sets.Box(v, v).project(v),
    ]
    names = [names_in(call) for call in calls]
    assert [len(own) for own in names] == [2] * len(calls)
    assert len(set().union(*names)) == 2 * len(calls)


class Shifted(sets.Box):
    pass


@pytest.mark.parametrize(
    "y",
    [
        lambda v, c: losses.Squared(v > 0, c)(v > 1),
        lambda v, c: sets.Box(None, c).project(v),
        lambda v, c: sets.Box(c).project(v),
        lambda v, c: Shifted(c, c).project(v),
        lambda M, c: jax.vmap(sets.Box(c, c).project)(M),
    ],
)
def test_a_call_that_the_library_does_not_cover_is_written_out(y):
    assert not names_in(y)


@pytest.mark.parametrize("y", [lambda v: sets.Ball().project(jnp.sqrt(v)), lambda p: sets.Ball().project(jnp.log(p))])
def test_a_call_has_the_faults_of_its_arguments(y):
    statement = Statement(claim_of("y <= 0", y=y), KNOWN)
    (name,) = (name for name in names_in(y) if name.endswith("defined"))
    world = World({"d": 2}, {"v": lambda i: -i, "p": lambda i: i, name: lambda *args: 1})
    assert not all(map(world.holds, statement.goal_faults))


def test_no_projection_on_a_ball_of_negative_radius_is_read():
    """At d = 1 it is a clipping, which gives -1 here. The formula for other sizes gives 1."""
    statement = Statement(claim_of("y >= 0", y=lambda v: sets.Ball(-1.0).project(v)), WRITTEN_OUT)
    assert not all(map(World({"d": 1}, {"v": lambda i: -1}).holds, statement.goal_faults))
