"""`eval` and `replay` say how far they are, and give up. The clock here moves a second each time that it is read."""

import itertools
import time
from types import SimpleNamespace

import numpy as np
import pytest

from regretcheck import InputError, catalogue, check, commands, evaluate
from regretcheck.verification import budget

LOSSES = np.tile([[0, 1], [1, 0]], (100, 1))


@pytest.fixture
def hurried(monkeypatch):
    for module in (budget, commands):
        monkeypatch.setattr(
            module, "time", SimpleNamespace(monotonic=itertools.count().__next__, thread_time=time.thread_time)
        )


def test_eval_gives_up_after_a_minute_and_logs_its_progress(cli, hurried):
    np.save("losses.npy", LOSSES)
    ran = cli("eval", "ew-tuned-2", "losses.npy")
    assert ran.status == 3 and "gave up after 60 seconds" in ran.out and "ew-tuned-2: " in ran.err
    assert cli("eval", "ew-tuned-2", "losses.npy", "--budget", 10**6).status == 0


def test_progress_names_the_round_and_the_precision(hurried):
    seen = []
    evaluate("ew-tuned", LOSSES, budget=10**6, progress=lambda *now: seen.append(now))
    assert (0.5, "in round 100 at 256 bits") in seen and seen[-1][0] == 1


def test_a_replay_that_gives_up_does_not_call_the_certificate_wrong(cli, hurried):
    path = check(catalogue("ew-tuned").set(N=2), out=".").certificate
    assert cli("replay", path, "--budget", 5).status == 3
    assert cli("replay", path, "--budget", 10**6).status == 0


@pytest.mark.parametrize("budget", [0, -1, float("nan"), "1"])
def test_a_bad_budget(budget):
    with pytest.raises(InputError, match="budget"):
        evaluate("ew-tuned", LOSSES, budget=budget)
