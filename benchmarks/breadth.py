"""Time every way in, on small and large inputs, and print the table of docs/speed.md.

Each row is a new process, timed on the wall clock: first with an empty cache, then again.
"""

import argparse
import fnmatch
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

STEP = """
import time
from regretcheck import catalogue
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.budget import Budget

ladder = Adversary(catalogue("adagrad-regret"), 0, Budget.of()).ladders[0]
for T in (10, 10**3, 10**4, 10**5):
    points, started = [ladder.moves.fresh(T) for _ in range(8)], time.perf_counter()
    ladder.climbed(points, 10**7 // max(T, 10**3))
    if T > 10:  # that one paid for compiling
        print(f"T = {T}: {(time.perf_counter() - started) * T / 10**4:.2f} ms for a step of 8 runs")
"""
FILES = {
    "test_plain.py": "def test_nothing():\n    assert 1 + 1 == 2\n",
    "test_claims.py": "from regretcheck import catalogue\n\ntest_ogd = catalogue('ogd-regret')\n",
    "api.py": "from regretcheck import check\n\nassert check('ew-tuned')\n",
    "step.py": STEP,
}
COMMANDS = [
    "python -c 'import jax'",
    "python -c 'import jax, sympy'",
    "regretcheck --help",
    "regretcheck list",
    "regretcheck show adagrad-regret",
    "regretcheck check ew-tuned --csv witness.csv",
    "regretcheck check ogd-regret --assume 'T >= 10' --scale 0.99",
    "python api.py",
    "regretcheck replay {certificate}",
    "regretcheck check ridge-identity",
    "regretcheck check ew-tuned --steps",
    "regretcheck check ew-tuned --html report.html",
    "regretcheck tighten adagrad-regret",
    "regretcheck prove 'ln(cosh(x)) <= x^2/2'",
    "regretcheck prove 'x^(1/100) <= ln x' --assume 'x >= 10'",
    "pytest -q -p no:regretcheck test_plain.py",
    "pytest -q test_plain.py",
    "pytest -q test_claims.py",
    "regretcheck check adagrad-regret --set d=50",
    "regretcheck check ridge-identity --set d=50",
    "regretcheck check ew-tuned --set N=2 --set T=10^5",
    "regretcheck replay {certificate}",
    "regretcheck eval ew-tuned witness.csv",
    "regretcheck eval ew-tuned-2 100000.csv",
    "regretcheck eval ew-tuned-2 1000000.csv",
    "regretcheck check --jobs 2",
    "regretcheck check --jobs 1",
]


def timed(command, folder, cache):
    """The seconds, and the megabytes of the largest process."""
    certificate = max(Path(folder).glob("counterexamples/*"), key=os.path.getmtime, default="")
    program, *words = shlex.split(command.format(certificate=certificate))
    start = [sys.executable] if program == "python" else [sys.executable, "-m", program]
    started = time.perf_counter()
    process = subprocess.Popen(
        start + words, cwd=folder, env=os.environ | {"REGRETCHECK_CACHE": cache}, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in ((0,) if "--jobs" in words else (0, 1)):
        sys.exit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*", default=["*"], help="globs of the commands")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(text)
        for T in (10**5, 10**6):
            np.savetxt(Path(folder, f"{T}.csv"), np.random.default_rng(T).random((T, 2)), delimiter=",")
        print("| command | first run, s | second run, s | MB |\n|---|---|---|---|")
        for command in COMMANDS:
            if any(fnmatch.fnmatch(command, glob) for glob in arguments.commands):
                with tempfile.TemporaryDirectory() as cache:
                    first, memory = timed(command, folder, cache)
                    second = f"{timed(command, folder, cache)[0]:.2f}" if first < 15 else ""
                print(f"| `{command.format(certificate='FILE')}` | {first:.2f} | {second} | {memory:.0f} |", flush=True)
        print(flush=True)
        subprocess.run([sys.executable, "step.py"], cwd=folder, check=True)


if __name__ == "__main__":
    main()
