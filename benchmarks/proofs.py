"""How much of the catalogue the prover settles, and that it proves no false mutant.

    python benchmarks/proofs.py            the true claims, at the allowance of `check`. It writes docs/proved.txt
    python benchmarks/proofs.py mutants    the mutants of those that are proved, with no search before the proof

A mutant is not first tried on the prover's random runs, so no counterexample spares it the attempt.
Each that is proved is then searched. The exit status is 1 if that refutes one, or if a tactic failed.
"""

import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from unittest import mock

from mutants import mutants

from regretcheck import catalogue, load
from regretcheck.bounds.library import LIBRARY
from regretcheck.verification.budget import Budget
from regretcheck.verification.deciding.judge import decide
from regretcheck.verification.deciding.proving import CHECK_WORK
from regretcheck.verification.prover import claims
from regretcheck.verification.prover.general.driver import Attempt
from regretcheck.verification.prover.general.readings import BROKEN

PROVED = Path(__file__).parents[1] / "docs" / "proved.txt"
JOBS = 2
LEAST_WORK, SPARE = 0.5, 1.5  # seconds for a mutant; or so many times what the proof of the true claim took


def attempt(claim, seconds):
    work = Budget(seconds)
    return claims.prove(claim, work, partly=False), work.spent / 1e9


def proved(id):
    started, claim = time.process_time(), catalogue(id)
    outcome, _ = attempt(claim, CHECK_WORK["default"])
    seconds = time.process_time() - started
    has_hints = claim.steps or claim.is_argued()
    bare = claim.replace(steps={}, potential=None, invariant=())
    unaided = attempt(bare, CHECK_WORK["default"])[0] if has_hints and outcome.verdict == "proved" else outcome
    return id, outcome.verdict == "proved", unaided.verdict == "proved", seconds, outcome.reason


def whole_catalogue():
    ids = [claim.id for claim in load() if claim.expected == "holds" and claim.id not in LIBRARY]
    with ProcessPoolExecutor(JOBS) as pool:
        rows = list(pool.map(proved, ids))
    for id, is_proved, is_unaided, seconds, reason in rows:
        print(f"{id:<36} {seconds:5.1f} s  {('unaided' if is_unaided else 'with hints') if is_proved else reason}")
    found = [row for row in rows if row[1]]
    PROVED.write_text("".join(f"{row[0]}\n" for row in found), "utf-8")
    times = sorted(row[3] for row in found)
    print(f"{len(found)} of {len(rows)} proved, {sum(row[2] for row in found)} unaided")
    print(f"median {times[len(times) // 2]:.1f} s, most {times[-1]:.1f} s of processor time")
    return any(BROKEN in row[4] for row in rows)


def blind():
    """The theorem itself is never tried on the samples, so a proof of it is always attempted."""
    return mock.patch.object(Attempt, "may_hold", lambda *_: True)


def of_mutants(id):
    claim, counts = catalogue(id), Counter()
    seconds = max(LEAST_WORK, SPARE * attempt(claim, CHECK_WORK["default"])[1])
    for name, (_, mutant) in mutants(claim).items():
        with blind() if claim.size_ranges() else nullcontext():
            outcome, _ = attempt(mutant, seconds)
        kind = "a tactic failed" if BROKEN in outcome.reason else "not proved"
        if outcome.verdict == "proved":
            is_false = decide(mutant, seed=0, effort="quick", shrink=False).verdict == "refuted"
            kind = "WRONG" if is_false else "proved"
        if kind != "not proved":
            print(f"{kind}: {name} {outcome.reason}", flush=True)
        counts[kind] += 1
    print(f"{id}: {dict(counts)}", flush=True)
    return counts


def all_mutants(ids):
    with ProcessPoolExecutor(JOBS) as pool:
        counts = sum(pool.map(of_mutants, ids or PROVED.read_text("utf-8").split()), Counter())
    print(dict(counts))
    return bool(counts["WRONG"] or counts["a tactic failed"])


if __name__ == "__main__":
    sys.exit(int(all_mutants(sys.argv[2:]) if sys.argv[1:2] == ["mutants"] else whole_catalogue()))
