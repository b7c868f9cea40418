"""Time online ridge regression in many dimensions beside plain code that does the same, and print the tables.

    python benchmarks/matrices.py [eval] [step] [check]

eval   `evaluate` on clipped ridge, against a loop in Arb that solves one system in each round.
step   the search's gradient of the ridge identity, against `jax.jit` of the same gradient.
check  a whole `regretcheck check ridge-identity --set d=200`, with its memory.

Times are CPU seconds after imports, on one core. The exit status is 1 if a target is missed.
"""

import json
import os
import resource
import subprocess
import sys
import time

if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import numpy as np
from flint import arb, arb_mat, ctx

from regretcheck import catalogue, evaluate
from regretcheck.verification.floats.kernel import LANES
from regretcheck.verification.search.objective import Batch, Objective
from regretcheck.verification.search.space import Point
from regretcheck.verification.tracing.programs import traced

ROUNDS = {30: 2000, 100: 200, 200: 100}  # so that each loop in Arb takes some seconds
MOST_TIMES_ARB, MOST_MEMORY = 1.5, 2e9


def timed(function, *arguments, **named):
    started = time.process_time()
    result = function(*arguments, **named)
    return time.process_time() - started, result


def arb_loop(xs, ys):
    """The total loss of ridge regression with L_0 = I, clipped to [0, 1]."""
    d = xs.shape[1]
    L, s, total = arb_mat(np.eye(d).tolist()), arb_mat(d, 1), arb(0)
    with ctx.workprec(256):
        for row, y in zip(xs.tolist(), ys.tolist(), strict=True):
            x = arb_mat(d, 1, row)
            prediction = (x.transpose() * L.solve(s))[0, 0].max(0).min(1)
            total += (y - prediction) * (y - prediction)
            L, s = L + x * x.transpose(), s + x * y
    return total


def evaluation():
    print("| d | rounds | loop in Arb, s | evaluate, s | ratio |\n" + "|---" * 5 + "|")
    claim, ratios = catalogue("clipped-ridge-regret"), []
    for d, T in ROUNDS.items():
        random = np.random.default_rng(d)
        xs, ys = random.normal(size=(T, d)).round(4), random.random(T).round(4)
        plain, total = timed(arb_loop, xs, ys)
        ours, result = timed(evaluate, claim, {"x": xs, "y": ys}, given={"M": 1, "L0": np.eye(d)}, budget=600)
        least = np.linalg.lstsq(np.vstack([xs, np.eye(d)]), np.r_[ys, np.zeros(d)])[1].item()
        assert result.verdict == "survived" and np.isclose(result.rounds[-1]["lhs"], float(total) - least)
        ratios.append(ours / plain)
        print(f"| {d} | {T} | {plain:.1f} | {ours:.1f} | {ratios[-1]:.2f} |", flush=True)
    return max(ratios) <= MOST_TIMES_ARB


def identity_gap(L0, s, xs, ys):
    """The claim as the catalogue states it: the learner predicts from its state, and b comes from the data alone."""

    def one_round(state, row):
        (L, moment, gram), (x, y) = state, row
        p = x @ jnp.linalg.solve(L, moment)
        b = 1 + x @ jnp.linalg.solve(L0 + gram, x)
        return (L + jnp.outer(x, x), moment + y * x, gram + jnp.outer(x, x)), (y - p) ** 2 / b + s**2 * jnp.log(b)

    (_, moment, gram), terms = jax.lax.scan(one_round, (L0, jnp.zeros(len(L0)), 0 * L0), (xs, ys))
    L = L0 + gram
    log_det_ratio = jnp.linalg.slogdet(L)[1] - jnp.linalg.slogdet(L0)[1]
    return terms.sum() - (ys @ ys - moment @ jnp.linalg.solve(L, moment) + s**2 * log_det_ratio)


def best_of(function, repeats=5):
    return min(timed(function)[0] for _ in range(repeats))


def step():
    print("| d | rounds | jax.jit, ms for a run | ours, ms for a run | ratio |\n" + "|---" * 5 + "|")
    ratios = []
    for d in (50, 200):
        T, random = d + 1, np.random.default_rng(d)
        objective = Objective(traced(catalogue("ridge-identity"), {"d": d}))
        given, row = (len(typical) for typical in objective.space.typical)
        points = [Point(random.uniform(-0.3, 0.3, given), random.uniform(-0.3, 0.3, (T, row))) for _ in range(LANES)]
        gradient = Batch(objective, points).with_gradient()
        assert np.isfinite(gradient()).all()
        with jax.enable_x64():
            arguments = jnp.eye(d), 1.0, jnp.array(random.normal(size=(T, d))), jnp.array(random.normal(size=T))
            jitted = jax.jit(jax.value_and_grad(identity_gap, (0, 1, 2, 3)))
            theirs = best_of(lambda jitted=jitted, arguments=arguments: jax.block_until_ready(jitted(*arguments)))
        ours = best_of(gradient) / LANES
        ratios.append(ours / theirs)
        print(f"| {d} | {T} | {1e3 * theirs:.1f} | {1e3 * ours:.1f} | {ratios[-1]:.2f} |", flush=True)
    return max(ratios) <= 1


def check(d=200):
    command = [sys.executable, "-m", "regretcheck", "check", "ridge-identity", "--set", f"d={d}", "--json"]
    (result,) = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)["results"]
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    memory = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    longest = max(result["searched"]["sizes"]["T"])
    print(
        f"{result['verdict']} in {used.ru_utime + used.ru_stime:.0f} s and {memory / 1e6:.0f} MB, up to T = {longest}"
    )
    return result["verdict"] == "survived" and memory < MOST_MEMORY and longest > d


if __name__ == "__main__":
    parts = {"eval": evaluation, "step": step, "check": check}
    met = [parts[name]() for name in sys.argv[1:] or parts]
    sys.exit(not all(met))
