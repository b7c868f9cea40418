"""Each move of the search on its own, and what the search does with its own state."""

import numpy as np
import pytest

from regretcheck import catalogue
from regretcheck.verification.budget import Budget
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.dice import Dice
from regretcheck.verification.search.jumps import JUMPS, Block
from regretcheck.verification.search.stretches import STRETCHES, resampled


def name(move):
    return move.__name__


@pytest.mark.parametrize("stretch", STRETCHES, ids=name)
def test_a_stretch_gives_the_length_that_is_asked_for(stretch):
    dice = Dice("0")
    for _ in range(1000):
        rows, T = dice.noise.uniform(-1, 1, (dice.randint(1, 40), 2)), dice.randint(1, 90)
        before, result = rows.copy(), stretch(dice, rows, T)
        assert result.shape == (T, 2) and np.isfinite(result).all() and (rows == before).all()


def test_resampling_keeps_the_phase_and_the_seam():
    rows = np.array([1, -1, 1, -1, 0, 0, 0, 0])
    assert resampled(rows, 16, period=2).tolist() == [1, -1] * 4 + [0] * 8


@pytest.mark.parametrize("jump", JUMPS, ids=name)
def test_a_jump_changes_its_own_columns(jump):
    dice, changed = Dice("0"), 0
    for _ in range(200):
        before = dice.noise.uniform(-1, 1, (dice.randint(1, 30), 3))
        rows = before.copy()
        jump(dice, Block(rows[:, :2], np.ones(2), *dice.span(len(rows))))
        assert (rows[:, 2] == before[:, 2]).all() and np.isfinite(rows).all()
        changed += (rows != before).any()
    assert changed > 50


def test_options_are_picked_by_their_weights():
    dice = Dice("0")
    picks = [dice.pick({"never": 0, "seldom": 1, "often": 3}) for _ in range(4000)]
    assert "never" not in picks and picks.count("seldom") == pytest.approx(1000, abs=100)


@pytest.mark.parametrize("keep", [False, True])
def test_the_adversary_drops_the_violations_that_were_cleared(keep):
    visits = Adversary(catalogue("ew-tuned").set(N=2), 0, Budget(1)).visits(keep_violations=keep)
    with np.errstate(all="ignore"):
        ladder, T = next((ladder, T) for ladder, T in visits if ladder.violations(T))
        next(visits)
    assert bool(ladder.violations(T)) == keep
