"""From the search's floats to a verdict. Every point that matters goes before the certifier."""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..bounds.claim import Claim
from ..bounds.errors import InputError
from .certifier.certify import FIRST_BITS, MAX_BITS, certify
from .examine import examine
from .outcome import Evidence, Outcome, Searched, Verdict
from .search import shrink
from .search.adversary import Adversary
from .search.effort import Effort
from .search.ladder import Ladder
from .search.space import Point
from .tracing.program import Program
from .tracing.tape import ROUND, Untraceable
from .witness import Witness

PER_OPERATION = 900  # nanoseconds in Arb at the first precision


def decide(
    claim: Claim,
    *,
    seed: int = 0,
    effort: str = "default",
    budget: float | None = None,
    known: Iterable[Witness] = (),
    progress: Callable[[float, str], None] | None = None,
) -> Outcome:
    started = time.monotonic()
    try:
        with np.errstate(all="ignore"):
            spent = Effort(effort, budget, progress)
            result = _still_refuted(claim, known) or Judge(Adversary(claim, seed, spent)).decide()
    except Untraceable as error:
        result = Outcome(claim, "undecided", str(error))
    return replace(result, seconds=time.monotonic() - started)


def _still_refuted(claim: Claim, known: Iterable[Witness]) -> Outcome | None:
    for witness in known:
        with suppress(InputError):  # it may be of an earlier form of the claim
            if (evidence := examine(claim, witness)).finding.status == "violated":
                return Outcome(claim, "refuted", evidence=evidence)
    return None


def cost(program: Program, rounds: int) -> float:
    """Nanoseconds for one run in Arb."""
    return PER_OPERATION * (100 + sum(rounds if node.stage == ROUND else 3 for node in program.operations))


def most_bits(program: Program, rounds: int, seconds: float) -> int:
    """The precision at which one run takes about so long. Cost is flat up to some 2000 bits, then grows."""
    return int(np.clip(2000 * (seconds * 1e9 / cost(program, rounds)) ** 0.65, FIRST_BITS, MAX_BITS))


class Judge:
    def __init__(self, adversary: Adversary) -> None:
        self.adversary, self.claim, self.effort = adversary, adversary.claim, adversary.effort
        self.doubt: Evidence | None = None  # a suspicion that was neither confirmed nor cleared
        self.spent_on_nan = 0.0

    def decide(self) -> Outcome:
        for ladder, T in self.adversary.visits():
            if refuted := self._audit_violations(ladder, T) or self._audit_undefined(ladder):
                return refuted
            if self.doubt and self.doubt.finding.status == "undefined" and self.effort.work > 0.5:
                break
        return self._unrefuted()

    def examine(self, ladder: Ladder, witness: Witness, *, final: bool = False, seconds: float = 20) -> Evidence:
        program = ladder.program
        self.effort.spend(cost(program, witness.rounds))
        finding = certify(program, witness, most_bits(program, witness.rounds, seconds), second_opinion=final)
        return Evidence(witness, finding, program.fingerprint)

    def near(self, ladder: Ladder, point: Point, seconds: float = 20) -> list[Evidence]:
        """What the certifier finds at ever finer roundings of the point, up to the first violation."""
        found = []
        for witness in shrink.roundings(ladder, point, max(2, int(3e7 / cost(ladder.program, len(point.rows))))):
            found.append(self.examine(ladder, witness, seconds=seconds))
            if found[-1].finding.status == "violated":
                break
        return found

    def _audit_violations(self, ladder: Ladder, T: int) -> Outcome | None:
        rung = ladder.rungs[T]
        for point in [p for p in rung.points if p.merit > 0][:3]:
            self.effort.report(f"certifying {T} rounds")
            found = self.near(ladder, point)
            if found and (refuted := self._refuted(ladder, point, found[-1])):
                return refuted
            if found and found[-1].finding.status in ("unresolved", "undefined"):
                self.doubt = self.doubt or found[-1]
        # What Arb cleared must not steer the search.
        rung.points = [p for p in rung.points if p.merit <= 0]
        return None

    def _audit_undefined(self, ladder: Ladder) -> Outcome | None:
        """A NaN in floats is overflow, which Arb does not have, or a real gap in the claim."""
        points, ladder.undefined = ladder.undefined, []
        points = [p for p in points if self.adversary.allowed(ladder, [len(p.rows)])]
        for point in sorted(points, key=lambda p: np.abs(p.given).sum())[:2]:
            if self.doubt or self.spent_on_nan > 1e9 * (0.02 + self.effort.work / 10):
                break
            self.spent_on_nan += cost(ladder.program, len(point.rows)) + 1e6
            if not (witness := ladder.space.witness(point, None, None)):
                continue
            found = self.examine(ladder, witness, seconds=0.3)
            if refuted := self._refuted(ladder, point, found):
                return refuted
            if found.finding.status == "undefined":
                self.doubt = next(e for e in [*self.near(ladder, point), found] if e.finding.status == "undefined")
            elif found.finding.status == "unresolved" and _ordinary(witness):
                self.doubt = found
        return None

    def _refuted(self, ladder: Ladder, point: Point, first: Evidence) -> Outcome | None:
        if first.finding.status != "violated":
            return None
        self.effort.report("shrinking")
        chain = shrink.smaller(self.adversary, ladder, point) if point.merit > 0 else []
        for other, evidence in self._simplified(chain, ladder, first):
            final = self.examine(other, evidence.witness, final=True)
            if final.finding.status == "violated":
                return self._result("refuted", evidence=final, widest=self._widest(final))
            self.doubt = self.doubt or final
        return None

    def _simplified(
        self, chain: list[tuple[Ladder, Point]], ladder: Ladder, first: Evidence
    ) -> Iterable[tuple[Ladder, Evidence]]:
        """Counterexamples, the smallest first."""
        for other, point in chain[::-1][:3]:
            for candidate in (shrink.plainer(other, point), point):
                found = self.near(other, candidate)
                if found and found[-1].finding.status == "violated":
                    yield other, self._simplest(other, found[-1])
        yield ladder, self._simplest(ladder, first)
        yield ladder, first

    def _simplest(self, ladder: Ladder, evidence: Evidence) -> Evidence:
        def fails(witness: Witness) -> bool:
            return self.examine(ladder, witness, seconds=0.02).finding.status == "violated"

        tries = int(1.5e8 / cost(ladder.program, evidence.witness.rounds))
        return replace(evidence, witness=shrink.simplest(evidence.witness, fails, tries))

    def _widest(self, smallest: Evidence) -> Evidence | None:
        """The counterexample of the largest ratio among those at hand and at a few longer horizons."""
        if smallest.finding.ratio is None:
            return None
        for ladder, point in self.adversary.results()[:1]:
            for T in self.adversary.allowed(ladder, [len(point.rows) * 2**k for k in (1, 2, 3)]):
                if ladder.least_work(T) < shrink.SHRINK_WORK:
                    ladder.visit(T, shrink.SHRINK_WORK)
        for ladder, point in self.adversary.results()[:1]:
            if point.merit > 1.01 * (smallest.finding.ratio - 1) and cost(ladder.program, len(point.rows)) < 1e8:
                found = [
                    self.examine(ladder, w, final=True, seconds=0.5)
                    for w in shrink.roundings(ladder, point, 2, keep=0.99)
                ]
                wider = (
                    e
                    for e in found
                    if e.finding.status == "violated" and (e.finding.ratio or 0) > smallest.finding.ratio
                )
                return next(wider, None)
        return None

    def _unrefuted(self) -> Outcome:
        self.effort.report("certifying the closest approach")
        results = self.adversary.results()
        longest = max((len(point.rows) for _, point in results), default=0)
        long = [pair for pair in results if len(pair[1].rows) > min(longest / 5, 200)]
        # Exact equalities hide violations too small for floats, so look at a few of the best in Arb.
        short = [pair for pair in results[1:4] if cost(pair[0].program, len(pair[1].rows)) < 5e6]
        approaches: list[tuple[Point, Evidence]] = []
        for group in (results, long, *([pair] for pair in short)):
            for ladder, point in group[:8]:
                if approaches and point is approaches[0][0]:
                    break
                found = self.near(ladder, point, seconds=1 + self.effort.total / 10)
                if found and (refuted := self._refuted(ladder, point._replace(merit=0), found[-1])):
                    return refuted
                if held := [e for e in found if e.finding.status == "holds"]:
                    approaches.append((point, max(held, key=_closeness)))
                    break
        if self.doubt:
            return self._result("undecided", self.doubt.finding.explained(), evidence=self.doubt)
        if not approaches:
            return self._result("undecided", self._nothing_checked())
        closest = max((e for _, e in approaches), key=_closeness)
        far = max((e for _, e in approaches), key=lambda e: e.witness.rounds)
        return self._result(
            "survived", evidence=closest, longest=far if far.witness.rounds > closest.witness.rounds else None
        )

    def _nothing_checked(self) -> str:
        ladder = self.adversary.ladders[0]
        T = self.adversary.allowed(ladder)[0]
        points = ladder.rungs[T].points or [ladder.moves.fresh(T)]
        for evidence in self.near(ladder, points[0], seconds=1)[-1:]:
            if evidence.finding.status != "infeasible":
                return f"no instance could be certified: {evidence.finding.reason}"
            return f"no instance met the hypotheses: the nearest breaks '{evidence.finding.reason}'"
        return "no instance met the hypotheses: a domain is empty or undefined"

    def _result(self, verdict: Verdict, reason: str = "", **evidence: Evidence | None) -> Outcome:
        sizes: dict[str, set[int]] = {}
        for ladder in self.adversary.ladders:
            for T in self.adversary.allowed(ladder, sorted(ladder.rungs)):
                for name, n in ({"T": T} | ladder.program.sizes).items():
                    sizes.setdefault(name, set()).add(n)
        known = {name: sorted(values) for name, values in sizes.items() if name in self.adversary.sizes.ranges}
        searched = Searched(self.effort.runs, known, self.adversary.seed)
        return Outcome(self.claim, verdict, reason, searched=searched, **evidence)  # type: ignore[arg-type]


def _ordinary(witness: Witness) -> bool:
    """Whether no input is so far out that the run may be beyond Arb's range too, as exp(exp(1e12)) is."""
    return all(x == 0 or 1e-2 < abs(x) < 1e2 for values in witness.inputs.values() for x in values.flat)


def _closeness(evidence: Evidence) -> tuple[float, ...]:
    """Nearer to failing is larger. Near ties go to the first, which is the simplest."""
    finding = evidence.finding
    if finding.ratio is not None:
        return (round(finding.ratio - 1, 11) if not finding.equal else 0, finding.equal)
    if finding.margin is None or finding.large is None:
        return (-np.inf,)
    if finding.equal:
        return (0 if float(finding.large) else -1, True)
    return (float(finding.margin) / (abs(float(finding.large)) or 1), False)
