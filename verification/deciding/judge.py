"""From the search's floats to a verdict. Every point that matters goes before the certifier."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.certifier.certify import OVERFLOW
from regretcheck.verification.certifier.cost import GLANCE, cost
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Evidence, Outcome, Searched, Verdict
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.caps import caps
from regretcheck.verification.search.effort import Effort
from regretcheck.verification.search.ladder import Ladder
from regretcheck.verification.search.sizes import LADDER
from regretcheck.verification.search.space import Point
from regretcheck.verification.search.ties import plain_points, ties
from regretcheck.verification.witness import Witness

from . import refute
from .audit import closeness, examined, near, seconded, sharpest, violated, within_reach
from .examine import examine

GAPS = ("undefined", "strayed")  # an instance with one of these keeps a claim from passing


@exclusively()
def decide(
    claim: Claim,
    *,
    seed: int = 0,
    effort: str = "default",
    budget: float | None = None,
    known: Iterable[Witness] = (),
    shrink: bool = True,
    progress: Callable[[float, str], None] | None = None,
) -> Outcome:
    started = time.monotonic()
    try:
        with np.errstate(all="ignore"):
            spent = Effort(effort, budget, progress)
            result = _still_refuted(claim, known) or _searched(claim, seed, spent, shrink)
    except Untraceable as error:
        result = Outcome(claim, "undecided", str(error))
    return replace(result, seconds=time.monotonic() - started)


def _searched(claim: Claim, seed: int, effort: Effort, shrink: bool) -> Outcome:
    if boxed_plays(claim):
        from regretcheck.verification.blackbox.gate import Gate

        return Gate(claim, seed, effort, shrink).decide()
    return Judge(Adversary(claim, seed, effort), shrink).decide()


def _still_refuted(claim: Claim, known: Iterable[Witness]) -> Outcome | None:
    for witness in known:
        with suppress(InputError):  # it may be of an earlier form of the claim
            if (evidence := examine(claim, witness)).finding.status == "violated":
                return Outcome(claim, "refuted", evidence=evidence)
    return None


class Judge:
    def __init__(self, adversary: Adversary, shrink: bool = True) -> None:
        self.adversary, self.claim, self.effort, self.shrink = adversary, adversary.claim, adversary.effort, shrink
        self.doubt: Evidence | None = None  # a suspicion that was neither confirmed nor cleared
        self.cleared: list[Evidence] = []  # the nearest of the suspicions that turned out to hold
        self.spent_on_nan = self.spent_on_strays = 0.0
        self.unaudited: set[str] = set()  # what floats suspected after the work for looking at it had run out

    def decide(self) -> Outcome:
        for ladder, T in self.adversary.visits():
            if refuted := self._audit_violations(ladder, T) or self.audit_gaps(ladder):
                return refuted
            if self.doubt and self.doubt.finding.status in GAPS and self.effort.work > 0.5:
                break
        return self._audit_ties() or self._unrefuted()

    def _audit_ties(self) -> Outcome | None:
        for ladder in [ladder for ladder in self.adversary.ladders[:4] if ladder.program.goal.sign == "<"]:
            for T in self.adversary.allowed(ladder, sorted(ladder.rungs))[:4]:
                for point, witness in ties(ladder, T) if cost(ladder.program, T) < 2e7 else ():
                    if refuted := self._refuted(ladder, point, examined(ladder, witness, seconds=0.01)):
                        return refuted
        return None

    def _audit_violations(self, ladder: Ladder, T: int) -> Outcome | None:
        rung = ladder.rungs[T]
        for point in [p for p in rung.points if p.merit > 0][:3]:
            if self.doubt and not within_reach(ladder, T, 20):
                break
            self.effort.report(f"certifying {T} rounds")
            found = near(ladder, point)
            if found and (refuted := self._refuted(ladder, point, found[-1])):
                return refuted
            if found and found[-1].finding.status == "unresolved":
                self.doubt = self.doubt or found[-1]
            self._note_gaps(found)
            held = [e for e in found if e.finding.status == "holds"]
            self.cleared = sorted([*self.cleared, *held], key=closeness)[-1:]
        # What Arb cleared must not steer the search.
        rung.points = [p for p in rung.points if p.merit <= 0]
        return None

    def _note_gaps(self, found: Iterable[Evidence | None]) -> None:
        self.doubt = self.doubt or next((e for e in found if e and e.finding.status in GAPS), None)

    def audit_gaps(self, ladder: Ladder) -> Outcome | None:
        """Look at the runs that had a play outside its domain or a NaN. Either may be the floats' own fault."""
        return self._audit_strays(ladder) or self._audit_undefined(ladder)

    def _tamest(self, ladder: Ladder, suspects: list[Point]) -> list[Point]:
        """Empty the list, and give two of its points that the claim covers."""
        covered = self.adversary.allowed(ladder, [len(p.rows) for p in suspects]) if suspects else []
        points = sorted((p for p in suspects if len(p.rows) in covered), key=lambda p: np.abs(p.given).sum())
        suspects.clear()
        return [] if self.doubt else points[:2]

    def _affords(self, spent: float, suspicion: str) -> bool:
        """Each kind of audit may take a tenth of the search's work."""
        if not (affordable := spent <= 1e9 * (0.02 + self.effort.work / 10)):
            self.unaudited.add(suspicion)
        return affordable

    def _audit_strays(self, ladder: Ladder) -> Outcome | None:
        for point in self._tamest(ladder, ladder.objective.strayed):
            if self.doubt or not self._affords(self.spent_on_strays, "a play outside its domain"):
                break
            self.spent_on_strays += cost(ladder.program, len(point.rows)) + 1e6
            if not (witness := ladder.space.witness(point, None, None)):
                continue
            found = examined(ladder, witness, seconds=0.3)
            if refuted := self._refuted(ladder, point, found):
                return refuted
            if found.finding.status in (*GAPS, "infeasible"):  # a simpler rounding may stray too, or be feasible
                tamed = point._replace(given=point.given.clip(-0.5, 0.5))  # which brings a far scale back to about 1
                self._note_gaps([*near(ladder, tamed), *near(ladder, point), found])
        return None

    def _audit_undefined(self, ladder: Ladder) -> Outcome | None:
        """A NaN in floats is overflow, which Arb does not have, or a real gap in the claim."""
        for point in self._tamest(ladder, ladder.undefined):
            if self.doubt or not self._affords(self.spent_on_nan, "a NaN"):
                break
            self.spent_on_nan += cost(ladder.program, len(point.rows)) + 1e6
            if not (witness := ladder.space.witness(point, None, None)):
                continue
            found = examined(ladder, witness, seconds=0.3)
            if _suspicious(found):  # it may only need more bits than a glance allows
                found = examined(ladder, witness)
                self.spent_on_nan += 10 * cost(ladder.program, len(point.rows))
            if refuted := self._refuted(ladder, point, found):
                return refuted
            if found.finding.status in GAPS:
                self._note_gaps([*near(ladder, point), found])
            elif _suspicious(found):
                self.doubt = found
        return None

    def _refuted(self, ladder: Ladder, point: Point, first: Evidence) -> Outcome | None:
        if not violated(first):
            return None
        self.effort.report("shrinking")
        final = refute.smallest(self.adversary, ladder, point, first) if self.shrink else seconded(ladder, first)
        if not violated(final):
            self.doubt = self.doubt or final
            return None
        outcome = self.outcome("refuted", evidence=final)
        if not self.shrink:
            return outcome
        widest = refute.widest(self.adversary, final)
        return replace(outcome, widest=widest, curve=self._curve([final, *filter(None, [widest])]))

    def _unrefuted(self) -> Outcome:
        self.effort.report("certifying the closest approach")
        results, seconds = self.adversary.results(), 1 + self.effort.total / 10
        longest = max((len(point.rows) for _, point in results), default=0)
        long = [pair for pair in results if len(pair[1].rows) > min(longest / 5, 200)]
        # Exact equalities hide violations too small for floats, so a few short runs are tried at every rounding.
        short = [pair for pair in results[:6] if cost(pair[0].program, len(pair[1].rows)) < 5e6][:4]
        seen: dict[int, Evidence | None] = {}
        for group in (*([pair] for pair in short), results, long):
            for ladder, point in islice((p for p in group if within_reach(p[0], len(p[1].rows), seconds)), 12):
                if id(point) not in seen:
                    cheap = any(point is other for _, other in short)
                    found = near(ladder, point, seconds) if cheap else [sharpest(ladder, point, seconds)]
                    for evidence in filter(None, found):
                        if refuted := self._refuted(ladder, point._replace(merit=0), evidence):
                            return refuted
                    self._note_gaps(found)
                    held = (e for e in found if e and e.finding.status == "holds")
                    seen[id(point)] = max(held, key=closeness, default=None)
                if seen[id(point)]:
                    break
        # Noise can crowd every other point out of the search, and is dropped once it is cleared.
        approaches = sorted(filter(None, seen.values()), key=lambda e: e.witness.rounds) or self.cleared
        if refuted := self._audit_overlaps(approaches):
            return refuted
        curve = self._curve(approaches)
        if self.doubt:
            return self.outcome("undecided", self.doubt.finding.explained(), evidence=self.doubt)
        if not approaches:
            return self.outcome("undecided", self.nothing_checked())
        closest, far = max(approaches, key=closeness), approaches[-1]
        longest_run = far if far.witness.rounds > closest.witness.rounds else None
        return replace(self.outcome("survived", evidence=closest), longest=longest_run, curve=curve)

    def _audit_overlaps(self, approaches: list[Evidence]) -> Outcome | None:
        """Sides may agree to 50 digits and still differ everywhere. Plain inputs show that with the fewest digits."""
        if not any(evidence.finding.overlaps for evidence in approaches):
            return None
        ladder, best = min(self.adversary.results(), key=lambda pair: len(pair[1].rows), default=(None, None))
        if not (ladder and best) or cost(ladder.program, len(best.rows)) > 1e9 * GLANCE:
            return None
        for point in [*plain_points(ladder, len(best.rows)), best._replace(merit=0)]:
            if witness := ladder.space.witness(point, 2, 2):
                found = examined(ladder, witness, GLANCE, closely=True)
                if refuted := self._refuted(ladder, point, found):
                    return refuted
        return None

    def _curve(self, known: list[Evidence]) -> tuple[tuple[int, float], ...]:
        """The certified ratios at hand, and those of the horizons that are cheap to certify."""
        if self.claim.statement.sign == "==" or "T" not in self.adversary.sizes.ranges:
            return ()
        best = self.adversary.best_by_horizon()
        cheap = [
            pair for T, pair in best.items() if T in LADDER and cost(pair[0].program, T) < 5e6 and pair[1].merit <= 0
        ]
        found = [*known, *filter(None, (sharpest(*pair, seconds=0.01, loss=1e-4) for pair in cheap))]
        held = [e for e in found if e.finding.ratio is not None and (e in known or not violated(e))]
        return tuple(dict(sorted((e.witness.rounds, e.finding.ratio or 0) for e in held)).items())

    def nothing_checked(self) -> str:
        ladder = self.adversary.ladders[0]
        T = self.adversary.allowed(ladder)[0]
        points = ladder.rungs[T].points or [ladder.moves.fresh(T)]
        for evidence in near(ladder, points[0], seconds=1)[-1:]:
            if evidence.finding.status == "holds":
                return "none of the instances that came closest could be certified"
            if evidence.finding.status != "infeasible":
                return f"no instance could be certified: {evidence.finding.reason}"
            return f"no instance met the hypotheses: the nearest breaks '{evidence.finding.reason}'"
        return "no instance met the hypotheses: a domain is empty or undefined"

    def outcome(self, verdict: Verdict, reason: str = "", evidence: Evidence | None = None) -> Outcome:
        sizes: dict[str, set[int]] = {}
        for ladder in self.adversary.ladders:
            for T in self.adversary.allowed(ladder, sorted(ladder.met)) if ladder.met else ():
                for name, n in ({"T": T} | ladder.program.sizes).items():
                    sizes.setdefault(name, set()).add(n)
        known = {name: sorted(values) for name, values in sizes.items() if name in self.adversary.sizes.ranges}
        limits = [*caps(self.claim, self.adversary.ladders[0].program, self.effort, known)]
        limits += [
            f"of the runs with {what} in floats, some were cleared in Arb and the rest not looked at"
            for what in sorted(self.unaudited)
        ]
        searched = Searched(self.effort.runs, known, self.adversary.seed, tuple(limits))
        return Outcome(self.claim, verdict, reason, evidence, searched=searched)


def _suspicious(found: Evidence) -> bool:
    """Unresolved, though no input is so far out that the run may be beyond Arb's range, as exp(exp(1e12)) is."""
    sizes = (abs(x) for values in found.witness.inputs.values() for x in values.flat if x)
    unresolved = found.finding.status == "unresolved" and found.finding.reason != OVERFLOW
    return unresolved and all(1e-2 < size < 1e2 for size in sizes)
