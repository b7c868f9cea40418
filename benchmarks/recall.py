"""How many false mutants of the catalogue's true claims the default effort refutes: the table of docs/sizes.md.

A mutant counts as false once any run has refuted it. So each one that the default effort leaves gets a longer search
with another seed. The claims fall into two halves by a hash of their ids, and only the first was looked at while the
search was developed.
"""

import argparse
import hashlib
import json
import random
import time
from collections import Counter
from pathlib import Path

from mutants import mutants

from regretcheck import InputError
from regretcheck.bounds.catalogue import claims
from regretcheck.verification.deciding.proving import search_then_prove

HALVES = ("development", "held-out")


def half_of(id):
    return HALVES[hashlib.sha256(id.encode()).digest()[0] % 2]


def verdict(claim, seed, budget):
    options = dict(effort="default", known=(), shrink=False, progress=None)
    try:
        return str(search_then_prove(claim, seed=seed, budget=budget, **options).verdict)
    except InputError:  # the change left no claim, as where the shapes no longer fit
        return "refused"


class Runs:
    """With a log, a later call goes on where an earlier one stopped, and every refutation in it counts."""

    def __init__(self, log):
        self.log, self.verdicts = log, {}
        for line in log.read_text().splitlines() if log and log.exists() else ():
            name, seed, budget, found, _ = json.loads(line)
            self.verdicts[name, seed, budget] = found

    def verdict(self, name, claim, seed, budget=None):
        if (name, seed, budget) not in self.verdicts:
            started = time.process_time()
            found = self.verdicts[name, seed, budget] = verdict(claim, seed, budget)
            if self.log:
                with self.log.open("a") as file:
                    print(json.dumps([name, seed, budget, found, round(time.process_time() - started, 1)]), file=file)
        return self.verdicts[name, seed, budget]

    def is_false(self, name):
        return any(found == "refuted" for (other, *_), found in self.verdicts.items() if other == name)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("half", choices=HALVES)
    parser.add_argument("--sample", type=int, help="so many mutants, drawn at random, and not all")
    parser.add_argument("--longer", type=float, default=25, help="seconds for the second search; 0 leaves it out")
    parser.add_argument("--log", type=Path, help="a file that keeps the runs; delete it when the search changes")
    arguments = parser.parse_args()
    true = [claim for id, claim in claims().items() if claim.expected == "holds" and half_of(id) == arguments.half]
    everything = [item for claim in true for item in mutants(claim).items()]
    random.Random(0).shuffle(everything)
    runs, tried, false, found, missed = Runs(arguments.log), Counter(), Counter(), Counter(), []
    for name, (kind, mutant) in everything[: arguments.sample]:
        first = runs.verdict(name, mutant, 0)
        if first in ("survived", "undecided") and arguments.longer:
            runs.verdict(name, mutant, 1, arguments.longer)
        for row in (kind, "all"):
            tried[row] += 1
            false[row] += runs.is_false(name)
            found[row] += first == "refuted"
        missed += [f"{name} ({first})"] if runs.is_false(name) and first != "refuted" else []
    print(f"{len(true)} claims have {len(everything)} mutants.\n")
    print("| change | mutants | false | found at default effort |\n|---|---|---|---|")
    for kind in sorted(tried, key=lambda kind: (kind == "all", kind)):
        print(f"| {kind} | {tried[kind]} | {false[kind]} | {found[kind]} |")
    print(f"\nRecall: {found['all'] / max(1, false['all']):.1%}. Missed:", *missed, sep="\n")


if __name__ == "__main__":
    main()
