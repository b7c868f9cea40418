"""The repeats in a certificate's inputs."""

import json
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regretcheck import InputError
from regretcheck.data.arrays import as_lists, from_lists

PATTERNS = st.lists(st.tuples(st.lists(st.integers(-1, 1), min_size=1, max_size=4), st.integers(1, 12)), min_size=1)


@given(PATTERNS, st.sampled_from([(), (1,), (20,), (2, 10)]))
def test_what_is_written_is_read_back(patterns, shape):
    rounds = [np.full(shape, Fraction(x, 3)).tolist() for pattern, times in patterns for x in pattern * times]
    written = json.loads(json.dumps(as_lists(np.array(rounds, dtype=object))))
    assert from_lists({"z": written}, 10**6)["z"].tolist() == rounds


def test_a_million_rounds_are_one_line():
    rounds = np.array([Fraction(1, 2)] + [Fraction(0), Fraction(1)] * 500_000)
    assert as_lists(rounds) == ["1/2", {"repeat": ["0/1", "1/1"], "times": 500_000}]


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ({"repeat": [[{"repeat": ["1"], "times": 10**9}]], "times": 10**9}, "limit"),
        ({"repeat": [[]], "times": 10**12}, "limit"),
        ({"repeat": ["1"], "times": -1}, "a repeat is"),
        ({"repeat": "1", "times": 2}, "a repeat is"),
        ({"times": 2}, "a repeat is"),
    ],
)
def test_a_bad_repeat_is_refused_before_it_is_unfolded(item, cause):
    with pytest.raises(InputError, match=cause):
        from_lists({"z": [item]}, 10**6)
