"""Everyday expressions mean to the certifier and to the search what they mean to JAX, at their edges too.

The certifier may decline to give a value. It may never give another one, and it must give most.
"""

from collections import Counter
from fractions import Fraction

import jax
import numpy as np
import pytest
from everyday import EXPRESSIONS, NAMES
from flint import ctx

from regretcheck import Claim, Integers, Reals, check
from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.floats import kernel as native
from regretcheck.verification.graph.nodes import Special, Untraceable
from regretcheck.verification.search.objective import packed, unpacked
from regretcheck.verification.tracing.tracer import Program
from regretcheck.verification.witness import Witness

BATCHES = 8
# Few binary digits, so that floats see the same ties as the reals: zeros, equal entries, halves and powers of two.
POINTS = [
    ([0, 0, 0, 0], [0, 1, -1, 2], [[0, 0, 0], [0, 0, 0], [0, 0, 0]], [0, 0, 0]),
    ([1, 1, -1, -1], [1, -1, 0, 0], [[1, 0, 0], [0, 1, 0], [0, 0, 1]], [1, 1, 2]),
    ([2, 0.5, 8, 0.25], [2, 3, 0.5, -4], [[4, 2, 0], [2, 5, 1], [0, 1, 3]], [3, -1, 0]),
    ([-2.5, 1.5, 2.5, -0.5], [0.75, -2, 2.5, -3], [[1, 2, 0], [2, 1, 0], [0, 0, 1]], [4, -4, 2]),
    ([0, 3, 3, -6], [0, 0, 3, 4], [[1, 2, 4], [2, 4, 8], [1, 0, 1]], [-7, 10, 1]),
    ([-1.375, 0.8125, 4, 6], [1.625, 0.3125, -0.5, 1], [[0, 2, -1], [1.5, -3, 2], [4, 1, 0.5]], [2, 0, -2]),
]
POINTS = [
    dict(zip("xyAk", (*(np.array(v, float) for v in point[:3]), np.array(point[3])), strict=True)) for point in POINTS
]
WHERE = {"x": Reals(4), "y": Reals(4), "A": Reals((3, 3)), "k": Integers(-99, 99, 3)}


def judged(found, wanted):
    if found in (Special.UNKNOWN, Special.INDETERMINATE):
        return "declined"
    if isinstance(found, Special):
        same = np.isnan(wanted) if found is Special.UNDEFINED else wanted == found.value
        return "right" if same else "wrong"
    ball = Enclosure.of(found)
    if not abs(float(ball) - wanted) <= float(ball.radius) + 1e-9 * (1 + abs(float(ball))):
        return "wrong"
    return "right" if ball.radius < 1e-20 else "declined"


def compare(text, monkeypatch):
    """What came of each entry at each point, and the details of those that are wrong."""
    function = eval(f"lambda x, y, A, k: {text}", dict(NAMES))
    try:
        program = Program(Claim("sum_i(z) <= 0", where=WHERE | {"z": function}), {})
    except Untraceable as error:
        assert "no rigorous rule" in str(error), text
        return Counter(refused=1), []
    outputs = list(program.nodes("z").flat)
    monkeypatch.setattr(native, "MAX_COMPILED", 0)  # one interpreter serves all, and spares hundreds of compilations
    in_floats = np.zeros((1, 2, len(outputs) + 1, native.LANES))
    kernel = native.Kernel([list(program.nodes(name).flat) for name in WHERE], [[*outputs, program.tape.zero]])
    kernel.bind(*(packed(np.array([[p[name].ravel()] for p in POINTS], float)) for name in WHERE), in_floats)()
    seen, wrong = Counter(), []
    with jax.enable_x64(), ctx.workprec(200):
        compiled = jax.jit(function)
        for point, searched in zip(POINTS, unpacked(in_floats)[:, 0], strict=False):
            machine = Machine(program, outputs, Balls(200))
            list(machine.run(Witness({}, {name: np.frompyfunc(Fraction, 1, 1)(x) for name, x in point.items()})))
            expected = np.asarray(compiled(**point), float).ravel()
            for entry, (node, wanted) in enumerate(zip(outputs, expected, strict=True)):
                kind = judged(machine[node], wanted)
                if kind == "right" and not np.isclose(searched[entry], wanted, 1e-7, 1e-9, equal_nan=True):
                    kind = "wrong"
                seen[kind] += 1
                if kind == "wrong":
                    wrong.append(f"{text} at {point}[{entry}]: {machine[node]} and {searched[entry]}, not {wanted}")
    return seen, wrong


@pytest.mark.parametrize("batch", range(BATCHES))
def test_expressions_mean_what_jax_says(batch, monkeypatch):
    total, wrong = Counter(), []
    for text in EXPRESSIONS[batch::BATCHES]:
        seen, faults = compare(text, monkeypatch)
        total += seen
        wrong += faults
    print(dict(total))
    assert not wrong, "\n".join(wrong)
    assert total["right"] > 0.9 * total.total() and total["refused"] < 0.1 * len(EXPRESSIONS) / BATCHES


@pytest.mark.parametrize(
    ("text", "base"),
    [("jnp.log2(x)", 2), ("jnp.log10(x)", 10), ("jnp.log(x) / jnp.log(3)", 3), ("jnp.log2(jnp.exp2(jnp.log2(x)))", 2)],
)
@pytest.mark.parametrize("n", [-3, 0, 1, 3, 29])
def test_a_logarithm_of_a_whole_power_is_whole(text, base, n):
    """JAX's own floats miss some of these by a rounding, so the expected value is the exponent."""
    function = eval(f"lambda x: {text}", dict(NAMES))
    claim = Claim(f"floor(y) + ceil(y) == 2*({n})", where={"x": Reals(), "y": function})
    found = examine(claim, Witness({}, {"x": np.array(Fraction(base) ** n)})).finding
    assert found.status == "holds" and not found.margin.radius


@pytest.mark.parametrize(("text", "first"), [("log2(T)", 32), ("log10(T)", 1000), ("log(T)/log(3)", 243)])
def test_so_is_it_in_a_formula_and_in_the_search(text, first):
    exponent = {32: 5, 1000: 3, 243: 5}[first]
    result = check(Claim(f"floor({text}) < {exponent}", assume=f"T <= {first}"), effort="quick")
    assert result.verdict == "refuted" and result.sizes == {"T": first}
