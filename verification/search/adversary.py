"""The whole search: ladders at several dimensions, swept with doubling work where the ratio still grows."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.verification.graph.nodes import Untraceable, width
from regretcheck.verification.tracing.programs import Programs
from regretcheck.verification.tracing.tracer import NeedsFixedHorizon

from .effort import Effort
from .ladder import PER_COMPILED_OPERATION, Ladder
from .objective import INFEASIBLE
from .scripts import drawn_scripts
from .sizes import GROWTH, LADDER, Sizes
from .space import Point

FIRST_WORK = 3e6  # nanoseconds for each rung in the first sweep
MAX_RUN = 5_000_000  # inputs, at some 400 bytes each in a search; a state costs an eighth of that
SCRIPTS = 48
FEW_ROUNDS = 3
DWARFED = 4  # a term that is less than a quarter of the bound
TIGHT = 1e-3  # a ratio this near 1 has little left to gain


class Adversary:
    def __init__(self, claim: Claim, seed: int, effort: Effort, horizons: Sequence[int] = ()) -> None:
        """`horizons` are searched whatever that costs, and no others count."""
        self.claim, self.seed, self.effort = claim, seed, effort
        self.sizes = Sizes(claim, horizons)
        self.scripts = drawn_scripts(seed, SCRIPTS)
        growths = [*GROWTH[:3], 3 + self.scripts[-1].extra_dimensions, *GROWTH[3:]]
        self.programs = Programs(claim)
        self.ladders: list[Ladder] = []
        try:
            self.plan = self.sizes.dimensions(growths)
            self.ladder(self.plan[0])
        except NeedsFixedHorizon:
            self.plan = self.sizes.dimensions(GROWTH, with_horizon=True)
            self.ladder(self.plan[0])
        self.waiting = self.plan[1:]
        first = self.ladders[0]
        owed = self.allowed(first)[-1 if horizons else 0]
        if owed * (first.space.width + width(first.program.states) // 8) > MAX_RUN:
            raise Untraceable(f"a run of {owed} rounds holds more numbers than the limit of {MAX_RUN} for a search")

    def ladder(self, sizes: dict[str, int]) -> Ladder:
        for ladder in self.ladders:
            if ladder.program.sizes == sizes:
                return ladder
        program = self.programs(sizes)
        self.ladders.append(Ladder(program, self.scripts, self.seed, self.effort, self.sizes.hypotheses))
        return self.ladders[-1]

    def fewer_dimensions(self, ladder: Ladder) -> list[dict[str, int]]:
        """Allowed sizes below this ladder's, the smallest first."""
        sizes = ladder.program.sizes
        lower = [sizes | {name: n - k} for name, n in sizes.items() for k in (3, 2, 1) if n > k]
        options = [s for s in self.plan if sum(s.values()) < sum(sizes.values())] + [
            s for s in lower if self.sizes.permits(s)
        ]
        return sorted((s for k, s in enumerate(options) if s not in options[:k]), key=lambda s: sum(s.values()))

    def allowed(self, ladder: Ladder, horizons: list[int] | None = None) -> list[int]:
        return self.sizes.horizons(ladder.program.sizes, horizons)

    def results(self) -> list[tuple[Ladder, Point]]:
        """The best feasible point at each size that the claim covers, best first."""
        found = [
            (ladder, point)
            for ladder in self.ladders
            for T in self.allowed(ladder, sorted(ladder.rungs))
            for point in ladder.feasible(T)[:1]
        ]
        return sorted(found, key=lambda pair: -pair[1].merit)

    def best_by_horizon(self) -> dict[int, tuple[Ladder, Point]]:
        """At each horizon, the best point of any dimension. A larger one must be clearly better."""
        best: dict[int, tuple[Ladder, Point]] = {}
        for ladder, point in sorted(self.results(), key=lambda pair: pair[0].size):
            if (T := len(point.rows)) not in best or point.merit > best[T][1].merit + 1e-9:
                best[T] = ladder, point
        return dict(sorted(best.items()))

    def visits(self) -> Iterator[tuple[Ladder, int]]:
        """Search until the effort is spent, yielding after each visit to a size that the claim covers."""
        for sweep in itertools.count():
            work, before = FIRST_WORK * 2 ** min(sweep, 10), self.effort.work
            leader = max(self.ladders, key=self._promise)
            for ladder in list(self.ladders):
                yield from self._sweep(
                    ladder, work if ladder is leader else work / (2 + len(self.ladders)), leader, sweep
                )
            yield from self._scouted(leader, work, sweep) if sweep > 1 else ()
            for _ in range(min(sweep, 2)):
                if sizes := self._next_sizes():
                    yield from self._sweep(self.ladder(sizes), max(FIRST_WORK, work / 8), leader, sweep)
            if self.effort.left <= 0 or (self.effort.work == before and sweep >= 10):
                return

    def _scouted(self, ladder: Ladder, work: float, sweep: int) -> Iterator[tuple[Ladder, int]]:
        """Attack the terms that are dwarfed at the best point. Once the whole is tight, most is left to find there."""
        best = max((p for rung in ladder.rungs.values() for p in rung.points), key=lambda p: p.merit, default=None)
        if best is None:
            return
        scouts = [scout for scout in ladder.scouts if abs(scout.scored([best])[0].merit) >= DWARFED * abs(best.merit)]
        for scout in scouts:
            for _, T in self._sweep(scout, work * (2 if best.merit > -TIGHT else 0.25) / len(scouts), scout, sweep):
                if points := scout.feasible(T)[:2]:
                    ladder.adopt(points)
                    yield ladder, T
                    scout.rungs[T].points = [p for p in scout.rungs[T].points if p.merit <= 0]

    def _next_sizes(self) -> dict[str, int] | None:
        """The first sizes still waiting whose program should be affordable. The second is always tried."""
        first, last = self.ladders[0], max(self.ladders, key=lambda ladder: ladder.size)

        def volume(sizes: dict[str, int]) -> float:
            return float(np.prod(list(sizes.values()), dtype=float))

        for sizes in self.waiting if self.effort.left > 0 else ():
            size = 0.0
            if last is not first:
                known = volume(last.program.sizes) / volume(first.program.sizes)
                power = 0.5 + np.log(last.size / first.size) / np.log(max(known, 1.1))
                size = last.size * (volume(sizes) / volume(last.program.sizes)) ** power
            if size * PER_COMPILED_OPERATION < 0.25e9 * self.effort.left:
                self.waiting.remove(sizes)
                return sizes
        return None

    def _promise(self, ladder: Ladder) -> float:
        """The merit on the longer half of the ladder, with a small preference for small programs."""
        merits = [ladder.rungs[T].merit for T in self._rungs(ladder) if T in ladder.rungs]
        best = max(merits[len(merits) // 2 :] if self.allowed(ladder)[0] == 1 else merits[-2:], default=-np.inf)
        return best - (abs(best) * 0.1 + 1e-9) * np.log2(ladder.size / self.ladders[0].size)

    def _rungs(self, ladder: Ladder) -> list[int]:
        """Horizons that double up to the longest allowed. Below the shortest allowed they are scaffolding."""
        allowed = self.allowed(ladder)
        if "T" in ladder.program.sizes:
            return allowed
        shortest = allowed[0]
        below = {max(1, round(shortest / 2**k)) for k in range(1, 20)} - {shortest}
        above = {next(T for T in allowed if n <= T) for n in LADDER if 1.4 * shortest <= n <= allowed[-1]}
        if self.sizes.only:
            above = {*allowed, *(n for n in LADDER if shortest < n < allowed[-1] / 1.4)}
        return sorted({shortest, *below, *above} | ({allowed[-1]} if allowed[-1] < LADDER[-1] else set()))

    def _sweep(self, ladder: Ladder, work: float, leader: Ladder, sweep: int) -> Iterator[tuple[Ladder, int]]:
        rungs = self._rungs(ladder)
        drawn = [self.scripts[(2 * sweep + k) % len(self.scripts)].horizon for k in (0, 1)]
        extra = self.allowed(ladder, [drawn[0], drawn[1] % 12 + 1]) if sweep else []
        covered = set(self.allowed(ladder, rungs)) | set(extra)
        shortest, gained = (max if self.sizes.only else min)(covered), False
        merits: list[float] = []
        for T in sorted({*rungs, *extra}):
            # Whatever that costs, the first ladder reaches a horizon that counts, and one in which the state moves.
            owed = sweep == 0 and max(shortest, FEW_ROUNDS) >= T
            growing = (
                len(merits) > 1 and merits[-1] > INFEASIBLE and merits[-1] - merits[-2] > 0.02 * abs(merits[-1]) + 1e-9
            )
            reach = 8 if growing and (ladder is leader or shortest >= T) else 1
            least = ladder.least_work(T)
            if not owed and (
                self.effort.left <= 0 or least > min(reach * max(work, 2 * FIRST_WORK), 1e9 * self.effort.left)
            ):
                return
            rung = ladder.rungs.get(T)
            share = 1 if rung is None or (gained and growing) else 0.5 ** min(rung.stale, 4)
            share *= 8 if len(rungs) == 1 else 3 if covered == {T} else 1 if T in covered else (T / shortest) ** 0.3
            if not owed and rung and share * work < least / 2:
                merits += [rung.merit] * (T in rungs)
                continue
            self.effort.report(", ".join(f"{k} = {n}" for k, n in ({"T": T} | ladder.program.sizes).items()))
            amount = min(share * work, 1e9 * self.effort.left)
            rung = ladder.visit(T, amount, self.guests(ladder, T), self.effort.out_of_time)
            gained = not rung.stale
            merits += [rung.merit] * (T in rungs)
            if T in covered:
                yield ladder, T

    def guests(self, ladder: Ladder, T: int) -> list[Point]:
        """The best points of this horizon at the other dimensions."""
        others = [other for other in self.ladders if other.program is not ladder.program and not ladder.yardstick]
        best = [(other, point) for other in others for point in other.feasible(T)[:1]]
        return [ladder.moves.embedded(point, other.space) for other, point in best for _ in range(2)]
