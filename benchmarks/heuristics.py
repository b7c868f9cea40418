"""Switch off each heuristic of the search, and print the table of docs/heuristics.md.

A run searches a false claim until it fails in floats. Its cost is the search's own count of work, so the table is the
same on any machine. A row gives the cost without the heuristic over the cost with all of them.
"""

import argparse
import fnmatch
import json
import math
import statistics
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from unittest.mock import patch

import jax.numpy as jnp
import numpy as np

from regretcheck import Box, Claim, EachRound, Experts, Interval, Learner, OnlineLinear, Previous, catalogue
from regretcheck.bounds.catalogue import claims
from regretcheck.verification.budget import SECOND, Budget
from regretcheck.verification.search import adversary, jumps, ladder, moves, schedule, starts, stretches, styles, visit
from regretcheck.verification.tracing.programs import Programs

LIMIT = 1.25  # seconds of work for one run: half of the default effort
MISSED = 2 * LIMIT  # the cost of a run that finds nothing
CONTROL = 4  # times as many seeds with all heuristics, since every row is divided by that


def constants(module, **values):
    return lambda: patch.multiple(module, **values)


def without(weights, *options):
    return lambda: patch.dict(weights, dict.fromkeys(options, 0))


def each_of(kind, weights):
    return {f"{kind}: {option.__name__.replace('_', ' ')}": without(weights, option) for option in weights}


SWITCHES = {
    **each_of("start", starts.SEQUENCES),
    **each_of("values", starts.VALUES),
    "values: far scales": constants(starts, SCALES=(1,)),
    "start: faint": constants(starts, FAINT=0),
    "start: scripted parameters": constants(starts, SCRIPTED_PARAMETERS=0),
    "start: reacting": constants(visit, REACTING_SHARES=0),
    "start: from neighbours": constants(visit, _from_neighbours=lambda *_: []),
    "start: best neighbour": constants(visit, BEST_NEIGHBOUR=0),
    "start: guests": constants(adversary, GUEST_COPIES=0),
    **each_of("stretch", stretches.STRETCHES),
    "stretch: seams": constants(stretches, AT_A_SEAM=0),
    "stretch: fading": constants(stretches, FADING=0),
    "stretch: ramping": constants(stretches, RAMPING=0),
    "stretch: between marks": constants(moves, KEEPING_MARKS=0),
    "stretch: parameters follow": constants(moves, FOLLOWING=0, FOLLOWING_WITHOUT_ROWS=0),
    "jumps: all": constants(visit, _evolved=lambda ladder, elite, *_: elite),
    **each_of("jump", jumps.JUMPS),
    "jump: rezoning": constants(moves, REZONING=0),
    **each_of("nudge", jumps.NUDGES),
    "climb: imitation": constants(styles, IMITATION=0),
    "climb: coupling": constants(styles, COUPLINGS=(0,)),
    "climb: newcomers": constants(visit, _newcomers=lambda families, elite, count: (elite * count)[:count]),
    "visit: distinct points": constants(ladder, DISTINCT=-1),
    "visit: rebalancing": constants(visit, ADAPTATION=0),
    "sweep: scaffolding": constants(schedule, _scaffolding=lambda _: set()),
    "sweep: reach": constants(schedule, REACH=1),
    "sweep: staleness": constants(schedule, STALE_DECAY=1),
    "sweep: weights": constants(schedule, ONLY_RUNG=1, ONLY_COVERED=1, SCAFFOLDING_POWER=0),
    "sweep: drawn horizons": constants(adversary.Adversary, _drawn_horizons=lambda *_: []),
    "sweep: leader": constants(adversary.Adversary, _followers_work=lambda _, work: work),
    "sweep: classes": constants(adversary, FAR_SIZES=()),
    "sweep: scouts": constants(adversary, FIRST_SCOUTING=math.inf),
}

# A claim, what is fixed, and a factor on the bound that makes it false but takes a few sweeps to show.
TUNED = {"d": 1, "eta": "D/sqrt(2)", "A0": 0}
TIGHT = [
    ("adagrad-regret", {}, "0.985"),
    ("adagrad-regret", {"T": 500}, "0.96"),
    ("adagrad-regret", {"T": 100, **TUNED}, "0.91"),
    ("adagrad-regret", {"T": 2000, **TUNED}, "0.96"),
    ("adagrad-norm-regret", {}, "0.955"),
    ("adagrad-norm-regret", {"T": 300, "d": 2}, "0.96"),
    ("adagrad-regret-simplex", {}, "0.96"),
    ("adagrad-sparse", {}, "0.865"),
    ("adahedge-regret", {}, "0.992"),
    ("adahedge-regret-horizon", {"T": 1000, "N": 2}, "0.81"),
    ("adahedge-regret-variance", {}, "0.83"),
    ("amsgrad-regret", {}, "0.9"),
    ("ew-anytime-tuned", {"T": 1000}, "0.945"),
    ("ew-tuned", {"T": 701, "N": 2}, "1.092"),
    ("ew-tuned-optimal", {}, "0.972"),
    ("ew-tuned-sharp", {"T": 100, "N": 5}, "0.9685"),
    ("ogd-anytime", {}, "0.92"),
    ("ogd-anytime", {"T": 200, "d": 2}, "0.935"),
    ("ogd-regret", {"T": 40}, "0.9999"),
    ("ons-regret", {}, "0.9997"),
]


def planted():
    """Faults of kinds that the catalogue lacks."""

    def prod(N, eta):
        return Learner(lambda: jnp.ones(N), lambda w, z: w * (1 - eta * z), lambda w: w / w.sum())

    turning = Learner(lambda: np.array([0.3]), lambda w, g: (w + 1 + jnp.sqrt(0.6)) % 2 - 1)
    line = OnlineLinear(Box(-1, 1, 1), Box(-1, 1, 1))
    return {
        "no gradient": Claim("sum([loss > 0]) <= T - 1", setting=line, learner=turning).set(T=300),
        "a wrong small term": Claim(
            "regret_u <= log(N)/eta + eta * sum(dot(u, z^2))",
            setting=Experts(Box(-1, 1)),
            learner=prod,
            where={"eta": Interval(0, "0.72", open="lower")},
        ),
        "a hair from an end": Claim("10^8 * h * exp(-10^8 * h) <= 0.36", where={"h": Interval(0, 1)}),
        "a hair from 0": Claim("10^10 * h^2 * exp(-10^10 * h^2) <= 0.36", where={"h": Interval(-1, 1)}),
        "1/T^2 from an end": Claim("T^2 * h * exp(-T^2 * h) <= 0.36", where={"h": Interval(0, 1), "T": 5000}),
        "a lost log N": catalogue("ew-tuned").bound("1.3*sqrt(T)"),
        "a well hidden log N": catalogue("ew-tuned").bound("3*sqrt(T)"),
        "a slow ramp": Claim(
            "max(a) - min(a) <= 0.9",
            assume="abs(a - before) <= 1/60",
            where={"a": EachRound(Interval(0, 1)), "before": Previous("a")},
        ),
    }


def tasks():
    """By group and name."""
    tight = {
        f"{id} at T = {fixed['T']}" if fixed else id: catalogue(id).set(**fixed).scale(factor)
        for id, fixed, factor in TIGHT
    }
    # A strict inequality may fail by a tie alone, which is no violation in floats.
    false = {
        id: claim
        for id, claim in claims().items()
        if claim.expected == "refuted" and claim.statement.ascending().sign != "<"
    }
    return {"tight": tight, "false": false, "planted": planted()}


class KeptPrograms(Programs):
    """One program for each choice of sizes, so that its kernels can be kept too."""

    def __call__(self, sizes):
        return self.fixed(sizes)


@contextmanager
def compiled_once():
    """Every run is still charged for compiling, but programs and kernels are made only for the first."""
    objective, programs = ladder.Objective, {}

    def programs_of(claim):
        if id(claim) not in programs:
            programs[id(claim)] = KeptPrograms(claim)
        return programs[id(claim)]

    objectives = cache(objective)
    kept = {name: cache(getattr(ladder, name)) for name in ("Ascent", "Reactive")}
    with (
        patch.object(adversary, "Programs", programs_of),
        patch.multiple(ladder, Objective=lambda program, on_sizes: objectives(program, tuple(on_sizes)), **kept),
    ):
        yield


def cost(claim, seed, off=()):
    """The seconds of work until the first violation."""
    with ExitStack() as stack, np.errstate(all="ignore"):
        for name in off:
            stack.enter_context(SWITCHES[name]())
        budget = Budget(LIMIT)
        for rungs, T in adversary.Adversary(claim, seed, budget).visits():
            if rungs.violations(T):
                return min(budget.spent / SECOND, MISSED)
    return MISSED


class Runs:
    """The cost of each run. With a log, a later call goes on where an earlier one stopped."""

    def __init__(self, log):
        lines = log.read_text().splitlines() if log and log.exists() else []
        self.log, self.known = log, {tuple(key): seconds for *key, seconds in map(json.loads, lines)}

    def cost(self, task, claim, seed, off):
        if (key := (" + ".join(off), task, seed)) not in self.known:
            self.known[key] = cost(claim, seed, off)
            if self.log:
                with self.log.open("a") as file:
                    print(json.dumps([*key, self.known[key]]), file=file)
        return self.known[key]


def logarithms(runs, groups, seeds, off=()):
    return {
        task: [math.log(runs.cost(task, claim, seed, off)) for seed in seeds]
        for group in groups.values()
        for task, claim in group.items()
    }


def missed(costs):
    return f"{statistics.mean(x >= math.log(MISSED) for runs in costs.values() for x in runs):.1%}"


def row(name, groups, costs, control):
    """Geometric means by group, with a standard error for the tight claims, and the task that suffers most."""
    changes = {task: statistics.mean(costs[task]) - statistics.mean(control[task]) for task in costs}
    means = [f"{math.exp(statistics.mean(changes[task] for task in group)):.2f}" for group in groups.values()]
    variances = [statistics.variance(x[task]) / len(x[task]) for x in (costs, control) for task in groups["tight"]]
    means[0] += f" ± {math.sqrt(sum(variances)) / len(groups['tight']):.0%}"
    worst = max(changes, key=changes.get)
    return f"| {name} | {' | '.join(means)} | {missed(costs)} | {math.exp(changes[worst]):.1f}: {worst} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("heuristics", nargs="*", default=["*"], help="globs of their names")
    parser.add_argument("--together", action="store_true", help="switch them all off at once")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--log", type=Path, help="a file that keeps the runs; delete it when the search changes")
    arguments = parser.parse_args()
    names = [name for name in SWITCHES if any(fnmatch.fnmatch(name, glob) for glob in arguments.heuristics)]
    if not names or arguments.seeds < 2:
        parser.error(f"it needs two seeds or more, and some of: {', '.join(SWITCHES)}")
    groups, runs = tasks(), Runs(arguments.log)
    seeds = range(arguments.first_seed, arguments.first_seed + CONTROL * arguments.seeds)
    with compiled_once():
        control = logarithms(runs, groups, seeds)
        print(f"| switched off | {' | '.join(groups)} | missed | worst task |\n" + "|---" * (len(groups) + 3) + "|")
        print(f"| nothing |{' 1 |' * len(groups)} {missed(control)} | |", flush=True)
        for off in [names] if arguments.together else [[name] for name in names]:
            costs = logarithms(runs, groups, seeds[: arguments.seeds], off)
            print(row(" + ".join(off), groups, costs, control), flush=True)


if __name__ == "__main__":
    main()
