"""`prove` can be stopped, by its allowance or by a signal, whatever z3 and FLINT are doing."""

import json
import math
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from flint import fmpq

from regretcheck.claims.typed import formula_claim
from regretcheck.verification import budget
from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.prover import claims
from regretcheck.verification.prover.algebra import smt, terms, z3_client
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.z3_client import Query, ask
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.tactics import solver


def query(text, wanted=(), processor=math.inf, wall=math.inf):
    return Query(-1, text, list(wanted), 0, processor, wall)  # 0 steps is no limit


PIGEONS = [f"p{k}" for k in range(25)]
ENDLESS = (
    "".join(f"(declare-const {p} Real)(assert (or {' '.join(f'(= {p} {k}.0)' for k in range(24))}))" for p in PIGEONS)
    + f"(assert (distinct {' '.join(PIGEONS)}))"
)
THIRD = query("(declare-const x Real)(assert (= (* 3.0 x) 1.0))", "x")


def server():
    assert ask(THIRD).values == {"x": "1/3"}
    return psutil.Process(z3_client._local.connection.process.pid)


@pytest.mark.parametrize("clock", ["processor", "wall"])
def test_a_query_that_does_not_end_is_stopped_and_the_next_is_answered(clock):
    first = server()
    assert ask(query(ENDLESS, **{clock: 0.05})) is None
    assert not first.is_running() and server() != first


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_z3_ends_the_command(number, cli, monkeypatch):
    def stalled(_):
        threading.Timer(0.1, os.kill, (os.getpid(), number)).start()
        return ask(query(ENDLESS))

    process = server()
    monkeypatch.setattr(smt, "ask", stalled)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
    try:
        assert cli("prove", "x^2 + 1 >= x").status == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert not process.is_running()


def test_z3_does_not_outlive_its_client():
    server()
    process = z3_client._local.connection.process
    process.stdin.write(json.dumps(query(ENDLESS)._asdict()) + "\n")
    process.stdin.close()
    assert process.wait() == 0


def test_a_server_that_died_while_idle_costs_no_answer():
    server().kill()
    z3_client._local.connection.process.wait()
    assert ask(THIRD).status == "sat"


def test_threads_get_their_own_answers():
    def solved(n):
        return ask(query(f"(declare-const x Real)(assert (= x {n}.0))", "x")).values["x"]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(solved, range(20))) == [str(n) for n in range(20)]


def test_a_model_gives_numbers_only():
    """z3 adds a function for division by 0, an algebraic number has no fraction, and Python reads no long integer."""
    declared = "".join(f"(declare-const {name} Real)" for name in "wxyz")
    facts = f"(assert (= (* x x) 2.0))(assert (= (/ x y) 5.0))(assert (= z 1{'0' * 5000}.0))"
    values = {name: fmpq(x) for name, x in ask(query(declared + facts, "wxyz")).values.items()}
    assert abs(values["x"] ** 2 - 2) < fmpq(1, 10**70) and values["z"] == 10**5000


def test_stalled_queries_use_up_the_allowance(monkeypatch):
    granted = []
    monkeypatch.setattr(smt, "ask", lambda query: granted.append(query.processor))
    assert claims.prove(formula_claim("x^2 + y^2 <= 1", "x^4 + y^4 == 1"), Budget(3)).verdict == "survived"
    assert granted and sum(granted) <= 3 + solver.LEAST_PATIENCE


def test_no_query_may_outlast_a_budget(monkeypatch):
    granted = []
    monkeypatch.setattr(smt, "ask", lambda query: granted.append(query.wall) or ask(query))
    assert claims.prove(formula_claim("x^2 + 1 >= x"), Budget(500, timed=True)).verdict == "proved"
    assert granted and max(granted) <= 500


def test_time_that_is_not_counted_still_ends_the_work(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(budget.time, "thread_time", lambda: now[0])
    allowance = Budget(12)
    now[0] = 10
    allowance.spend_elsewhere(budget.MILLISECOND, 8)
    with pytest.raises(Exhausted):
        allowance.spend_elsewhere(budget.MILLISECOND, 2)


def test_a_large_polynomial_is_not_factored():
    algebra = Algebra(Budget(10))
    x, y = algebra.variable("x"), algebra.variable("y")
    small, large = x**2 - y**2, x**720 - y**720
    assert len(small.factors[1]) == 2
    constant, factors = (large * x**2 * -3).factors
    assert (constant, dict(factors)) == (-3, {x: 2, large: 1})


@pytest.mark.parametrize(
    "grow", [lambda x, y: (x**500 + y) / (y**500 + x), lambda x, y: terms.multiplied(x + 10**1000, 1000)]
)
def test_a_costly_gcd_or_product_is_not_started(grow):
    algebra = Algebra(Budget(10))
    with pytest.raises(GiveUp, match="too large"):
        grow(algebra.variable("x"), algebra.variable("y"))
