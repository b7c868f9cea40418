"""The false claims say what their sources say: on known counterexamples both sides have the known values."""

from fractions import Fraction

import numpy as np
import optax
import pytest

from regretcheck import algorithms as al
from regretcheck import catalogue, check
from regretcheck.algorithms.greedy import follow_the_leader
from regretcheck.algorithms.moments import adam, amsgrad, rmsprop
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.witness import Witness

ROOTS = [f"{round(20 / t**0.5)}/20" for t in range(1, 32)]
ADAM = dict(start=[0], alpha=1, b1=0)
COUNTEREXAMPLES = [
    ("adam-lemma-10-3", dict(T=31), dict(G=1, g=ROOTS), 4.05205167602, 4.04103947024),
    ("adam-lemma-10-4", dict(T=31), dict(G=1, g=ROOTS, b1="1/1000", b2="1/10000"), 4.05284504278, 4.04164570193),
    (
        "adam-regret",
        dict(T=4),
        dict(ADAM, G=1, g=[[1], ["-1/10"], [1], [0]], b2="1/10000", lam="1/1000", u=["-7/4"]),
        3.12863272373,
        2.98267944671,
    ),
    (
        "rmsprop-regret",
        dict(T=66),
        dict(G=4, g=[[4], [-1], [-1]] * 22, start=[1], alpha="1/2", b2="1/17", lam="1/100"),
        91.6454828441,
        90.1423944239,
    ),
    ("elliptical-without-min", dict(T=1, d=1), dict(x=[[1]], lam="1/3"), 3, 2.77258872224),
    (
        "adagrad-euclidean-projection",
        dict(T=3, d=2),
        dict(G=1, g=[[1, "1/20"]] * 3, start=[1, 0], eta="7/10"),
        2.85,
        2.57209544924,
    ),
    (
        "ftl-linear",
        dict(T=10, d=1),
        dict(G=1, D=2, start=[0], g=[["-1/2"], *([(-1) ** t] for t in range(9))]),
        9.5,
        9.48683298051,
    ),
]


@pytest.mark.parametrize(
    ("id", "sizes", "inputs", "left", "right"), COUNTEREXAMPLES, ids=[c[0] for c in COUNTEREXAMPLES]
)
def test_known_counterexamples(id, sizes, inputs, left, right):
    exact = {name: np.vectorize(Fraction, [object])(np.array(x, dtype=object)) for name, x in inputs.items()}
    claim = catalogue(id)
    finding = examine(claim, Witness(sizes, exact)).finding
    assert finding.status == "violated"
    assert (float(finding.small), float(finding.large)) == pytest.approx((left, right), rel=1e-11)
    assert (claim.expected, catalogue(claim.repair).expected) == ("refuted", "holds")


def test_the_adam_lemma_with_unit_gradients_first_fails_where_the_harmonic_number_passes_4():
    result = check(catalogue("adam-lemma-10-3").set(G=1))
    assert (result.verdict, result.sizes) == ("refuted", {"T": 31})


@pytest.mark.parametrize("id", ["adam-regret", "rmsprop-regret"])
def test_the_adam_bound_fails_without_the_help_of_small_gradients(id):
    assert check(catalogue(id).set(G=1)).verdict == "refuted"


@pytest.mark.parametrize(("lam", "verdict"), [("0.397", "refuted"), ("0.399", "survived")])
def test_the_min_is_needed_only_below_the_root_of_u_equals_2_log_1_plus_u(lam, verdict):
    assert check(catalogue("elliptical-without-min").set(lam=lam), effort="quick").verdict == verdict


GRADIENTS = np.random.default_rng(0).normal(size=(12, 3))


def step(count):
    return 0.3 / (count + 1.0) ** 0.5


@pytest.mark.parametrize(
    ("learner", "peer"),
    [
        (adam(al.Box(), np.zeros(3), 0.3, 0.8, 0.9), optax.adam(step, 0.8, 0.9, eps=0)),
        (rmsprop(al.Box(), np.zeros(3), 0.3, 0.9), optax.rmsprop(step, 0.9, eps=0, bias_correction=True)),
        (
            amsgrad(al.Box(), np.zeros(3), 0.3, 0.8, 0.5),
            optax.amsgrad(step, 0.8, 0.5, eps=0, bias_correction_mu=False, bias_correction_nu=False),
        ),
    ],
    ids=["adam", "rmsprop", "amsgrad"],
)
def test_moment_methods_agree_with_optax(learner, peer):
    state, steps = peer.init(np.zeros(3)), [np.zeros(3)]
    for g in GRADIENTS[:-1]:
        update, state = peer.update(g, state)
        steps.append(update)
    np.testing.assert_allclose(al.run(learner, GRADIENTS).predictions, np.cumsum(steps, axis=0), atol=1e-5)


def test_adams_momentum_decays():
    # m_1 = 1/2 and m_2 = m_1/4 - 3/4, with vh = 1 throughout.
    final = al.run(adam(al.Box(), np.zeros(1), 1, 0.5, 0.9, lam=0.5), [[1], [-1]]).state.w
    np.testing.assert_allclose(final, -1 + (5 / 8) / (3 / 4) / 2**0.5, rtol=1e-14)


@pytest.mark.parametrize(
    ("domain", "leader"),
    [
        (al.Box(-1, 2), lambda S: np.where(S > 0, -1, 2)),
        (al.Ball(2), lambda S: -2 * S / np.linalg.norm(S)),
        (al.Simplex(), lambda S: np.eye(3)[S.argmin()]),
    ],
)
def test_follow_the_leader(domain, leader):
    start = np.ones(3) / 3
    expected = [start, *map(leader, GRADIENTS.cumsum(axis=0)[:-1])]
    np.testing.assert_allclose(al.run(follow_the_leader(domain, start), GRADIENTS).predictions, expected, atol=1e-14)
