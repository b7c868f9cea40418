"""What recent versions of Python let users write: annotations that are never evaluated, and lazy imports."""

import subprocess
import sys

import pytest

from regretcheck import check, load

needs_lazy_imports = pytest.mark.skipif(sys.version_info < (3, 15), reason="`lazy import` came in Python 3.15")

ANNOTATED = """
from typing import TYPE_CHECKING
from regretcheck import Box, Claim, Learner, OnlineLinear

if TYPE_CHECKING:
    from jax import Array

def update(w: Array, g: Array) -> Array:
    return w

def idle(start: Array) -> Learner:
    return Learner(lambda: start, update)

def budget(T: Array) -> Array:
    return T / 2

setting = OnlineLinear(Box(-1, 1, 1), Box(-1, 1, 1))
linear = Claim("regret <= B", setting=setting, learner=idle, where={"B": budget})
"""
FALSE = 'from regretcheck import Claim, Interval\ntest_half = Claim("x <= 1/2", where={"x": Interval(0, 1)})'
DESCENT = """
from regretcheck import Box, Claim, Learner, OnlineLinear, check
lazy from steps import step

learner = lambda start: Learner(lambda: start, lambda w, g: step(w, g).clip(-1, 1))
claim = Claim("regret <= 4*T", setting=OnlineLinear(Box(-1, 1, 1), Box(-1, 1, 1)), learner=learner)
result = check(claim, effort="quick")
print(result.verdict, result.reason)
"""


def test_annotations_may_name_what_is_not_imported(write):
    (claim,) = load(write("annotated.py", ANNOTATED))
    assert check(claim, effort="quick").verdict == "refuted"


@needs_lazy_imports
def test_a_claim_behind_a_lazy_import_is_checked(cli, write):
    write("lazily_imported.py", FALSE)
    write("paper.py", "lazy from lazily_imported import test_half")
    assert [result["verdict"] for result in cli("check", "paper.py", "--json").results] == ["refuted"]


@needs_lazy_imports
def test_pytest_checks_it_too_and_leaves_other_modules_lazy(write):
    write("paper.py", FALSE)
    write("test_paper.py", "lazy from paper import test_half")
    folder = write("test_other.py", "lazy import not_installed\ndef test_nothing_is_imported(): pass").parent
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=folder, capture_output=True, text=True)
    assert "1 failed, 1 passed" in ran.stdout and "refuted" in ran.stdout


@needs_lazy_imports
@pytest.mark.parametrize(
    ("steps", "said"),
    [
        ("def step(w, g):\n    return w - g/10", "proved"),
        ("seen = []\ndef step(w, g):\n    seen.append(1)\n    return w - g/len(seen)", "'seen'"),
    ],
)
def test_state_is_followed_through_a_lazy_import(write, steps, said):
    write("steps.py", steps)
    script = write("descent.py", DESCENT)
    assert said in subprocess.run([sys.executable, script], capture_output=True, text=True).stdout
