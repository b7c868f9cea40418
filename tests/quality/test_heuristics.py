"""The benchmark of the search's heuristics, whose switches must keep up with the search."""

import runpy
from pathlib import Path

import pytest

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "heuristics.py"))


@pytest.mark.parametrize("name", BENCHMARK["SWITCHES"])
def test_an_easy_fault_is_found_without_any_one_heuristic(name):
    claim = BENCHMARK["catalogue"]("ew-tuned").set(N=2)
    assert BENCHMARK["cost"](claim, 0, [name]) < BENCHMARK["LIMIT"]


def test_a_switch_changes_the_search_and_is_undone():
    claim, cost = BENCHMARK["planted"]()["no gradient"], BENCHMARK["cost"]
    with BENCHMARK["compiled_once"]():
        before, without, after = (cost(claim, 0, off) for off in ([], ["start: reacting"], []))
    assert before == after == cost(claim, 0) < without
