"""The functions that the kernels compute themselves agree with the C library, at their edges too."""

import numpy as np
import pytest

from regretcheck.verification.floats.kernel import LANES, SERIES, Kernel
from regretcheck.verification.graph.entrywise import each
from regretcheck.verification.graph.nodes import Tape

EDGES = [0, 1, 2, 0.5, 5e-324, 1e-310, 2.3e-308, 1e-17, 709.7, 709.8, 745, 745.2, 1e308, np.inf, np.nan, 1 - 2**-53]


@pytest.mark.parametrize("op", SERIES)
def test_values(op):
    random = np.random.default_rng(0)
    sizes = np.concatenate([EDGES, 10 ** random.uniform(-300, 300, 4000), 10 ** random.uniform(-3, 3, 40000)])
    xs = np.concatenate([sizes, -sizes]).reshape(-1, 1, 1, LANES)
    x, found = Tape().input(), np.zeros_like(xs)
    Kernel([[x]], [[each(op, x)]]).bind(xs, found)()
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(found, getattr(np, op)(xs), rtol=4 * 2.0**-52, atol=1e-323)
