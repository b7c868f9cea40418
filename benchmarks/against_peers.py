"""Time regretcheck beside CMA-ES, Hypothesis and PEPit, and print the table of docs/speed.md.

Every run has a process of its own on one core, and regretcheck starts with an empty cache. A peer's
time is when it came within TOLERANCE of its final result. regretcheck's is how long it takes to
trace, compile, find and certify inputs with that ratio. Both are CPU seconds after imports, and the
median over the seeds.
"""

import argparse
import fnmatch
import hashlib
import json
import multiprocessing
import os
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import peers
from tasks import TASKS

TOLERANCE, HARD = 1e-4, 2.0


def ours(task, seed, limit, ratio):
    with tempfile.TemporaryDirectory() as empty:
        os.environ["REGRETCHECK_CACHE"] = empty
        from regretcheck import catalogue, check

        claim = catalogue(task.claim).set(**task.fixed).scale(f"{ratio:.8f}")
        started = time.process_time()
        result = check(claim, seed=seed, budget=3 * limit, shrink=False)
        return time.process_time() - started if result.verdict == "refuted" else float("inf")


def alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peer_run(peer, task, seed, limit, folder):
    """The times and ratios of a peer's improvements. With a folder, an earlier run on this machine is used again."""
    name = hashlib.sha256(repr((peer.__name__, task, seed, limit)).encode()).hexdigest()[:16]
    if folder and (folder / name).exists():
        return json.loads((folder / name).read_text())
    run = [[float(x) for x in pair] for pair in alone(peer, task, seed, limit)]
    if folder:
        (folder / name).write_text(json.dumps(run))
    return run


def compared(task, seeds, limit, folder):
    """The best peer's name, result and time; the other peers' results; and our time."""
    entrants = {"CMA-ES": peers.cma_es, "Hypothesis": peers.hypothesis_target} | (
        {"PEPit": peers.pepit} if task.pepit else {}
    )
    results = {}
    for name, peer in entrants.items():
        runs = [peer_run(peer, task, seed, limit, folder) for seed in seeds]
        seconds = [next(t for t, ratio in run if ratio >= run[-1][1] - TOLERANCE) for run in runs]
        results[name] = statistics.median(run[-1][1] for run in runs), statistics.median(seconds)
    highest = max(ratio for ratio, _ in results.values())
    best = min((name for name in results if results[name][0] >= highest - TOLERANCE), key=lambda name: results[name][1])
    ratio, seconds = results.pop(best)
    others = ", ".join(f"{name} {r:.4f} in {t:.1f} s" for name, (r, t) in results.items())
    return (
        best,
        ratio,
        seconds,
        others,
        statistics.median(alone(ours, task, s, limit, ratio - TOLERANCE) for s in seeds),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=["*"], help="globs of the tasks' names")
    parser.add_argument("--limit", type=float, default=20, help="seconds for each peer and seed")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--core", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the peers' runs, which take nearly all the time")
    arguments = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {arguments.core})
    print("| task | best peer | its ratio | its seconds | ours | times sooner | other peers |\n" + "|---" * 7 + "|")
    gains = []
    for name, task in TASKS.items():
        if any(fnmatch.fnmatch(name, glob) for glob in arguments.tasks):
            peer, ratio, seconds, others, own = compared(task, range(arguments.seeds), arguments.limit, arguments.keep)
            print(
                f"| {name} | {peer} | {ratio:.4f} | {seconds:.2f} | {own:.2f} | {seconds / own:.1f} | {others} |",
                flush=True,
            )
            gains += [seconds / own] * (seconds > HARD)
    if gains:
        mean = statistics.geometric_mean(gains) if min(gains) else 0
        print(f"\n{len(gains)} tasks take the best peer over {HARD:g} s.")
        print(f"Times sooner on those: geometric mean {mean:.1f}, least {min(gains):.1f}.")


if __name__ == "__main__":
    main()
