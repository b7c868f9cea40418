"""A play outside its domain makes the claim undecided, in whichever round and by whichever way in."""

import jax.numpy as jnp
import numpy as np
import pytest

from regretcheck import (
    Ball,
    Box,
    Claim,
    Experts,
    Learner,
    OnlineLinear,
    Positive,
    black_box,
    catalogue,
    check,
    evaluate,
    prove,
    replay,
    tighten,
)
from regretcheck.testing import assert_holds


def strayed(result):
    return result.verdict == "undecided" and "leaves its domain" in result.reason


def loose(play, domain):
    """A bound that no play breaks, for a learner that plays a function of the round and its last gradient."""
    learner = Learner(init=lambda: jnp.zeros(2), update=lambda _, g: g, predict=play)
    return Claim("regret <= 100*T", setting=OnlineLinear(domain, Box(-1, 1, 2)), learner=learner)


RARELY = {
    "in round 300": lambda g, t: jnp.full(2, jnp.where(t == 300, 2.0, 0.0)),
    "after one small region": lambda g: jnp.where(jnp.abs(g - 0.4).max() < 0.03, 2.0, 0.0) * jnp.ones(2),
    "by a ten-thousandth": lambda g: jnp.array([1.0001, 0]) * g,
}


@pytest.mark.parametrize("name", RARELY)
@pytest.mark.parametrize("domain", [Box(-1, 1, 2), Ball(radius=1, shape=2)], ids=str)
def test_the_search_sees_every_round_of_every_run(name, domain):
    assert strayed(check(loose(RARELY[name], domain), effort="quick"))


def test_every_other_way_in():
    claim = loose(lambda g, t: jnp.full(2, jnp.where(t == 3, 2.0, 0.0)), Box(-1, 1, 2)).set(T=3)
    assert strayed(prove(claim)) and strayed(tighten(claim, effort="quick").overall)
    with pytest.raises(AssertionError, match="leaves its domain"):
        assert_holds(claim, effort="quick")
    late = loose(RARELY["in round 300"], Box(-1, 1, 2))
    assert strayed(result := evaluate(late, np.ones((400, 2)))) and "round 300" in result.reason
    assert evaluate(late, np.ones((299, 2))).verdict == "survived"


@pytest.mark.parametrize("weight", [0.0, 1.0])
def test_weights_that_are_no_probabilities_are_neither_proved_nor_refuted(weight):
    claim = Claim("regret <= 0", setting=Experts(), learner=Learner(lambda: jnp.full(2, weight), lambda w, z: w))
    claim = claim.set(N=2, T=2)
    assert strayed(check(claim, effort="quick")) and strayed(prove(claim)) and strayed(evaluate(claim, [[1, 1]] * 2))


def test_a_proof_by_a_potential_does_not_excuse_it():
    still = Learner(lambda: jnp.full(1, 2.0), lambda w, g: w)
    claim = Claim("total_loss <= 2*T", setting=OnlineLinear(Box(-1, 1, 1), Box(-1, 1, 1)), learner=still)
    assert strayed(prove(claim, potential="0", invariant="w == 2"))
    assert prove(claim.replace(unprojected=True), potential="0", invariant="w == 2").verdict == "proved"


def test_a_next_play_counts_too():
    claim = loose(lambda g: 2 * g, Box(-1, 1, 2)).replace("norm(w_next) <= 9").set(T=1)
    assert strayed(evaluate(claim, [[1, 1]]))


def test_a_run_that_breaks_a_hypothesis_does_not_count():
    claim = loose(lambda g: 2 * g, Box(-1, 1, 2)).assume("max_t(max_i(abs(g))) <= 1/2")
    assert check(claim, effort="quick").verdict == "survived"


def test_float32_and_an_epsilon_are_within_the_tolerance():
    def learner(N):
        return Learner(lambda: jnp.ones(N), lambda w, z: w, lambda w: w / (w.sum() + 1e-9) * np.float32(1 / 3) * 3)

    assert check(Claim("regret <= T", setting=Experts(), learner=learner), effort="quick").verdict == "survived"


class Unprojected:
    def __init__(self, start, eta):
        self.w, self.eta = start, eta

    def predict(self):
        return self.w

    def update(self, g):
        self.w = self.w - self.eta * g


@pytest.mark.parametrize(
    "learner", [lambda start, eta: Learner(lambda: start, lambda w, g: w - eta * g), black_box(Unprojected)]
)
def test_a_claim_can_say_that_its_learner_is_unprojected(learner, tmp_path):
    setting = OnlineLinear(Ball(diameter="D"), Ball(radius="G"))
    claim = Claim("regret <= D^2/(2 eta) + eta G^2 T/2", setting=setting, learner=learner, where={"eta": Positive()})
    assert "its domain, the ball" in check(claim, effort="quick").reason
    declared = claim.replace(unprojected=True)
    assert (result := check(declared, effort="quick")).ok and "unprojected" in str(result)
    assert replay(check(declared.scale("1/2"), out=tmp_path).certificate, declared).verdict == "refuted"


@pytest.mark.parametrize(
    ("id", "learner"),
    [
        ("exp3-regret", lambda K: Learner(lambda: jnp.zeros(K), lambda s, arm, loss: s)),
        ("bayes-batch", lambda K: Learner(lambda: jnp.ones(K), lambda s, laws, y: s)),
        ("universal-portfolio", lambda N: Learner(lambda: jnp.ones(N), lambda w, x: w)),
        ("aggregation-regret", lambda K: Learner(lambda: jnp.ones(K), lambda s, f, y: s)),
    ],
)
def test_the_catalogue_holds_a_replacement_learner_to_its_domain(id, learner):
    assert strayed(check(catalogue(id).replace(learner=learner, steps={}), effort="quick"))
