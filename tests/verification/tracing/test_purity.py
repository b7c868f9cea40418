"""Python state and randomness in traced code are named, and harmless habits are left alone."""

import functools
import itertools
import logging
import os
import random
import time
from collections import Counter, deque
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from regretcheck import Box, Claim, EachRound, Interval, Learner, OnlineLinear, evaluate, from_optax

CALLS = 0
SHARED = np.random.default_rng(0)


def verdict(learner):
    claim = Claim("regret <= 10*T", setting=OnlineLinear(Box(-1, 1), Box(-1, 1)), learner=learner)
    return evaluate(claim, {"g": [[1], [-1]], "start": [0]})


def stepping(make_rate):
    """Descent whose rate comes from a Python function. A late change is one that no second trace would show."""

    def learner(domain, start):
        rate = make_rate()
        return Learner(lambda: start, lambda w, g: domain.project(w - (1.0 if rate() < 1000 else 0.5) * g))

    return learner


def nonlocal_count():
    n = 0

    def rate():
        nonlocal n
        n += 1
        return n

    return rate


def global_count():
    global CALLS
    CALLS += 1
    return CALLS


class Schedule:
    __slots__ = ("steps",)
    everywhere = 0

    def __init__(self):
        self.steps = 0

    def own(self):
        self.steps += 1
        return self.steps

    def shared(self):
        Schedule.everywhere += 1
        return Schedule.everywhere


def changing(state, change):
    def rate():
        change(state)
        return 0

    return rate


def counting():
    yield from range(10**6)


STATEFUL = {
    "'n'": nonlocal_count,
    "'CALLS'": lambda: global_count,
    "slots": lambda: Schedule().own,
    "'everywhere'": lambda: Schedule().shared,
    "'k'": lambda: changing(SimpleNamespace(k=0), lambda s: setattr(s, "k", s.k + 1)),
    "list": lambda: changing([], lambda s: s.append(0)),
    "deque": lambda: changing(deque(), lambda s: s.append(0)),
    "dict": lambda: changing(Counter(), lambda s: s.update("a")),
    "array": lambda: changing(np.zeros((3, 3))[:, 1], lambda s: np.add(s, 1, out=s)),
    "count": lambda: itertools.count().__next__,
    "iterator": lambda: functools.partial(next, iter([0] * 100)),
    "generator": lambda: functools.partial(next, counting()),
    "default": lambda: lambda seen=[]: seen.append(0) or 0,
    "own generator": lambda: np.random.default_rng(0).random,
    "Python's generator": lambda: random.Random(0).random,
}
RANDOM = {
    "'SHARED'": lambda: lambda: SHARED.random(),
    "RandomState": lambda: np.random.RandomState().rand,
    "numpy.random": lambda: np.random.rand,
    "from random": lambda: random.random,
    "no seed": lambda: lambda: np.random.default_rng().random(),
    "has no seed": lambda: lambda: random.Random().random(),
    "that has no seed": lambda: lambda: os.urandom(1)[0],
    "from numpy.random": lambda: functools.partial(float, np.random.randint(2)),  # drawn once for a whole run
}


@pytest.mark.parametrize("name", STATEFUL)
def test_state_is_named(name):
    result = verdict(stepping(STATEFUL[name]))
    assert result.verdict == "undecided" and "changes Python state" in result.reason
    assert name in result.reason or not name.startswith("'")


@pytest.mark.parametrize("name", RANDOM)
def test_randomness_is_named(name):
    result = verdict(stepping(RANDOM[name]))
    assert result.verdict == "undecided" and "random numbers" in result.reason and name in result.reason


def test_a_shared_generator_that_is_drawn_from_once_for_each_run():
    result = verdict(stepping(lambda: functools.partial(float, SHARED.integers(2))))
    assert result.verdict == "undecided" and "random numbers" in result.reason


def test_the_clock():
    result = verdict(lambda start: Learner(lambda: start, lambda w, g: w * (time.perf_counter_ns() * 1e-30)))
    assert result.verdict == "undecided" and "differs from call to call" in result.reason


def test_a_flag_for_the_first_round():
    def learner(start):
        first = [True]

        def update(w, g):
            rate, first[0] = 0.0 if first[0] else 0.5, False
            return rate * g

        return Learner(lambda: start, update)

    assert verdict(learner).verdict == "undecided"


def test_a_traced_value_that_is_kept_outside_the_state():
    def learner(start):
        memory = {"g": 0.0}

        def update(w, g):
            before, memory["g"] = memory["g"], g
            return (g + before) / 2

        return Learner(lambda: start, update)

    result = verdict(learner)
    assert result.verdict == "undecided" and "A trace would freeze it" in result.reason


def test_state_in_a_definition_and_in_an_optax_schedule():
    rate = nonlocal_count()
    claim = Claim("sum(y) <= T", where={"x": EachRound(Interval(0, 1)), "y": lambda x: x * rate()})
    assert "the function for y changes Python state in 'n'" in evaluate(claim, {"x": [1, 1]}).reason
    assert "Python state" in verdict(from_optax(lambda: optax.sgd(lambda _: 1 / rate()))).reason


def test_a_key_of_jax_is_named():
    key = jax.random.key(0)
    result = verdict(lambda start: Learner(lambda: start, lambda w, g: w * jax.random.uniform(key)))
    assert result.verdict == "undecided" and "random" in result.reason


@functools.cache
def cached_table(n):
    return np.full(n, 0.5)


def test_what_does_not_change_the_next_round_is_no_state(caplog):
    made, memo = [], {}
    caplog.set_level(logging.INFO)

    def learner(domain, start):
        made.append(0)
        table = np.random.default_rng(7).random(1)

        def update(w, g):
            print("tracing")
            logging.getLogger("mine").info("tracing")
            scratch = [memo.setdefault("rate", 0.25)]
            scratch.append(cached_table(1))
            return domain.project(w - scratch[0] * scratch[1] * jnp.tanh(table) * g)

        return Learner(lambda: start, update)

    assert verdict(learner).verdict == "survived"
    assert verdict(from_optax(lambda: optax.adam(optax.linear_schedule(0.1, 0.01, 5)))).verdict == "survived"
