import json

import pytest

from regretcheck import InputError, check, prove, tighten
from regretcheck.verification.budget import SECOND, Budget, Exhausted
from regretcheck.verification.status import Status, Verdict


def test_counting_goes_past_the_total_and_spending_does_not():
    budget = Budget(100)
    budget.count(101 * SECOND, runs=3)
    assert (budget.left, budget.runs) == (-SECOND, 3) and not budget.out_of_time()
    with pytest.raises(Exhausted):
        budget.spend(1)


def test_extra_work_is_counted_from_now_whatever_is_left():
    budget = Budget(1)
    budget.count(5 * SECOND)
    affordable = budget.extra(2 * SECOND)
    budget.count(SECOND)
    assert affordable()
    budget.count(SECOND)
    assert not affordable()


def test_a_portion_ends_its_block_and_leaves_the_rest():
    budget = Budget(100)
    with budget.portion(0.25):
        while True:
            budget.spend(SECOND)
    assert budget.left == 74 * SECOND
    with pytest.raises(Exhausted), budget.portion(0.5):
        budget.spend(75 * SECOND)


@pytest.mark.parametrize("call", [check, prove, tighten])
@pytest.mark.parametrize("seconds", [0, float("inf"), float("nan"), "1"])
def test_every_call_refuses_a_budget_that_is_no_length_of_time(call, seconds):
    with pytest.raises(InputError, match="a budget is a positive number"):
        call("x^2 >= 0" if call is prove else "ew-tuned", budget=seconds)


def test_verdicts_and_statuses_read_as_strings():
    words = [Verdict.REFUTED, Status.VIOLATED]
    assert words == ["refuted", "violated"] and json.dumps(words) == '["refuted", "violated"]'
    assert repr(words) == "['refuted', 'violated']" and f"{words[0]:>8}" == " refuted"
