"""Following a ratio that rises with a size, in large steps, to where it should cross 1."""

import math
from collections.abc import Iterator
from dataclasses import replace

from regretcheck.bounds.errors import MAX_DIMENSION, MAX_SIZE
from regretcheck.verification.budget import MILLISECOND, SECOND
from regretcheck.verification.certifier.cost import cost
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import MOST_DIGITS, Evidence, Trend
from regretcheck.verification.proposer import Doubted
from regretcheck.verification.search.adversary import FEWEST_IN_CLASSES, MAX_RUN, Adversary, Visits
from regretcheck.verification.search.ladder import Ladder, Rung, best_distinct
from regretcheck.verification.search.lifts import lifted
from regretcheck.verification.search.moves import FILLS
from regretcheck.verification.search.risers import HORIZONS, risers
from regretcheck.verification.search.sizes import MAX_SEARCHED_ROUNDS, round_size
from regretcheck.verification.search.space import Point
from regretcheck.verification.search.visit import glance, plainest_stretch, visit
from regretcheck.verification.shrinking.patterns import has_pattern, patterned, plainer, plainer_rounds

from .audit import Auditor
from .growth import FEWEST, FITTED, Growth
from .trends import LEAST_RISE, crossing, growth_of, trend

MOST_WORK = 20  # times the budget, for all leads together
RISE = 0.02  # of the ratio or of its distance from 1, whichever is less. A smaller gain is no lead
GLANCE_SHARE, VISIT_SHARE = 0.02, 0.04  # of the budget, at one size
# Times the budget, for a climb on the way and for one where a violation is expected. Beyond them, stretching must do.
DEAR_VISIT, DEAREST_VISIT = 0.25, 1.5
SHORTFALL = 0.1  # of the rise that the fit expects. A glance that loses more is followed by a climb

# Along the horizon.
FIRST_FITTED = 8  # rounds; shorter runs show no law yet
STEP, LEAST_STEP, BEYOND = 4, 1.5, 1.1  # factors: the usual step, the least, and on the expected crossing
LONGEST_IN_ARB = 60 * SECOND  # a violation that is longer could not be certified
TABULATED, ROW_IN_ARB = 2**14, 1.0  # rounds and seconds. A table goes so far, if no crossing is in reach
CLOSEST_IN_ARB = 200 * MILLISECOND
KEPT_BY_PATTERNS = 0.5  # of a long violation's margin
ROW_LOSS = 1e-6  # of a ratio, by simple fractions. More would blur the fit

# Along a dimension.
CLASS_SIZES = (10, 100, 10**3, 10**4, 10**6, 10**8, 10**10, 10**12, MAX_SIZE)
CLASS_ROW_IN_ARB = 150 * MILLISECOND  # there are nine of them
WIDER, LIFTED_ROUNDS = 3, (1, 2, 4)  # the factor on a dimension in a step, and the horizons that are lifted
COMMON_ROUNDS = 32  # which most dimensions of the plan reach
ROUNDS_PER_DIMENSION = 16  # a longer run gains by its length, which is for the lead along T to follow
LIFTS_VISITED = 2  # horizons, at each dimension

type Found = tuple[Ladder, Point]
type Table = dict[int, Found]  # the best at each value of a size


def rises(before: float, after: float) -> bool:
    """Of two merits."""
    return after - before > RISE * min(abs(1 + after), abs(after)) + LEAST_RISE


def _plain(ladder: Ladder, point: Point) -> Point:
    least = KEPT_BY_PATTERNS * point.merit
    point = plainer(ladder, point, least)
    other = None if has_pattern(point.rows) else patterned(ladder, len(point.rows), point)
    return other if other and other.merit > least else point


class Leads:
    """With `always`, every size is tabulated whatever the ratio does, and violations are kept."""

    def __init__(self, adversary: Adversary, *, always: bool = False) -> None:
        self.adversary, self.claim, self.budget, self.always = adversary, adversary.claim, adversary.budget, always
        self.tables: dict[str, Table] = {}
        self._has_work = self.budget.extra((1 + MOST_WORK) * self.budget.total)

    def among(self, sweeps: Visits, doubted: Doubted) -> Visits:
        """The usual visits, and then the leads. A budget on the clock has no time after, so there they come halfway."""
        for step in sweeps:
            yield step
            if self.budget.timed and self.budget.used > self.budget.total / 2:
                break
        if not doubted():
            yield from self._visits()
        yield from sweeps

    def _visits(self) -> Visits:
        if self.claim.statement.sign == "==":
            return
        dimensions = (step for name in self.adversary.dimensions() for step in self._along_dimension(name))
        for steps in (dimensions, self._along_horizons(), self._behind_the_worst_case()):
            for ladder, T in steps:
                yield ladder, T
                if not self.always:
                    ladder.drop_violations(T)

    def trends(self, auditor: Auditor) -> list[Trend]:
        """Without `always`, only those that head for a violation."""
        found = []
        for size, table in sorted(self.tables.items(), key=lambda item: item[0] != "T"):
            if self.always or (len(table) >= FEWEST and crossing(self._growth(size, table)) is not None):
                self.budget.report(f"certifying the worst cases along {size}")
                found.append(trend(self.claim, size, list(self._certified(auditor, table))))
        covered = [x if self._is_covered(x) else replace(x, digits=None) for x in found if x]
        return [x for x in covered if self.always or x.digits is not None]

    def _is_covered(self, x: Trend) -> bool:
        """Whether the claim says anything of the size at which it should fail."""
        if x.digits is None:
            return False
        return self.adversary.sizes.permits(
            x.table[-1].witness.sizes | {x.size: round(10 ** min(x.digits, MOST_DIGITS))}
        )

    def _certified(self, auditor: Auditor, table: Table) -> Iterator[Evidence]:
        for _, (ladder, point) in sorted(table.items()):
            cheap = cost(ladder.program, len(point.rows)) < ROW_IN_ARB * SECOND
            if cheap and (row := auditor.sharpest(ladder, point, ROW_IN_ARB, ROW_LOSS * abs(1 + point.merit))):
                yield row

    def _affordable(self) -> bool:
        return self._has_work() and not self.budget.out_of_time()

    def _growth(self, size: str, table: Table) -> Growth:
        ladder, point = table[max(table)]
        ratios = {n: 1 + found.merit for n, (_, found) in table.items() if n > 1}
        witness = ladder.witness(point._replace(rows=point.rows[:1]), None)  # for its parameters
        if witness is None:
            return Growth(ratios)
        witness.sizes["T"] = len(point.rows)
        return growth_of(self.claim, size, ratios, witness)

    # The horizon

    def _along_horizons(self) -> Visits:
        adversary = self.adversary
        ladder = adversary.ladders[0] if self.always else adversary.leader()
        if not self._has_free_horizon(ladder):
            return
        swept, table = set(ladder.rungs), self.tables.setdefault("T", self._rungs(ladder))
        yield from self._polished(ladder, sorted(table)[-FEWEST:] if self.always else [])
        while len(table) >= FEWEST and self._affordable() and (step := self._next_horizon(ladder, table)):
            T, expected = step
            is_telling = self._followed(ladder, table[max(table)][1], T, expected)
            yield ladder, T
            if not (is_telling and ladder.feasible(T)):
                break
            table[T] = ladder, ladder.rungs[T].points[0]
        yield from self._polished(ladder, sorted(table)[-2 : -FITTED - 1 : -1] if self.always else [])
        for T in table.keys() - swept:  # as the closest approach, a long run would take longer to certify than to find
            if self._longest(ladder, CLOSEST_IN_ARB) < T:
                ladder.rungs[T].points = []

    def _followed(self, ladder: Ladder, last: Point, T: int, expected: float) -> bool:
        """Search from the last worst case. It tells nothing if mere stretching has lost ground."""
        self.budget.report(f"following the ratio to T = {T}")
        plain = last if has_pattern(last.rows) else plainer_rounds(ladder, last, last.merit - ROW_LOSS)
        guests = [plain, *ladder.feasible(len(last.rows))]
        rung = glance(ladder, T, GLANCE_SHARE * self.budget.total, guests, self.budget.out_of_time)
        if expected > 0 >= rung.merit:
            # The bound on rounding grows as T^2. A run that does what the fit foretold is no noise, so Arb is asked.
            batch = ladder.batch([plainest_stretch(plain, T)])
            rung.points = best_distinct([*batch.points(batch.scores()), *rung.points])
        short = rung.merit < min(0, expected - SHORTFALL * (expected - last.merit)) or self.always
        dearest = DEAREST_VISIT if expected > 0 else DEAR_VISIT
        climbs = short and ladder.least_work(T) < dearest * self.budget.total
        if climbs:
            visit(ladder, T, VISIT_SHARE * self.budget.total, guests, self.budget.out_of_time)
        if rung.merit > 0 and not self.always:  # so that one run in Arb gives a witness that is fit to show
            rung.points[0] = _plain(ladder, rung.points[0])
        return climbs or self.always or rung.merit >= last.merit

    def _polished(self, ladder: Ladder, horizons: list[int]) -> Visits:
        """A row that lags behind its neighbours would bend the fit."""
        for T in horizons:
            if self._affordable() and ladder.least_work(T) < DEAR_VISIT * self.budget.total:
                rung = visit(ladder, T, VISIT_SHARE * self.budget.total, stop=self.budget.out_of_time)
                self.tables["T"][T] = ladder, rung.points[0]
                yield ladder, T

    def _rungs(self, ladder: Ladder) -> Table:
        """The powers of two. Those above the best have had the least work, and are left out."""
        horizons = [T for T in sorted(ladder.rungs) if T >= FIRST_FITTED and T.bit_count() == 1 and ladder.feasible(T)]
        horizons = self.adversary.allowed(ladder, horizons) if horizons else []
        top = max(horizons, key=lambda T: ladder.rungs[T].merit, default=0)
        return {T: (ladder, ladder.rungs[T].points[0]) for T in horizons if top >= T or self.always}

    def _next_horizon(self, ladder: Ladder, table: Table) -> tuple[int, float] | None:
        """And the merit that is expected there."""
        *_, before, last = sorted(table)
        if not (self.always or rises(table[before][1].merit, table[last][1].merit)):
            return None
        growth = self._growth("T", table)
        reach = self._reach(ladder)
        due = growth.crossing(fit := growth.named[0])
        if due <= math.log(reach) and not self.always:
            T = round_size(min(reach, STEP * last, max(LEAST_STEP * last, BEYOND * math.exp(due))))
        elif self.always or crossing(growth) is not None or (due < math.inf and len(table) < FITTED):
            T = min(STEP * last if len(table) >= FITTED else 2 * last, TABULATED)
            T = T if self._longest(ladder, ROW_IN_ARB * SECOND) >= T else 0
        else:
            return None
        if last >= T or not self.adversary.allowed(ladder, [T]):
            return None
        return T, growth.value(fit, math.log(T)) - 1

    def _behind_the_worst_case(self) -> Visits:
        adversary, ladder = self.adversary, self.adversary.ladders[0]
        if self.always or not self._has_free_horizon(ladder):
            return
        horizons = [T for T in HORIZONS if self._reach(ladder) >= T and T in adversary.allowed(ladder, [T])]
        for point in risers(ladder, horizons, GLANCE_SHARE * self.budget.total) if horizons else ():
            ladder.rungs.setdefault(T := len(point.rows), Rung())
            if point.merit > 0:
                ladder.adopt([_plain(ladder, point)])
            yield ladder, T  # even with no violation, since a run may have been undefined
            if not self._affordable():
                return

    def _has_free_horizon(self, ladder: Ladder) -> bool:
        sizes = self.adversary.sizes
        return "T" in sizes.ranges and "T" not in ladder.sizes and not sizes.only

    def _reach(self, ladder: Ladder) -> int:
        return min(MAX_SEARCHED_ROUNDS, MAX_RUN // max(1, ladder.space.width), self._longest(ladder, LONGEST_IN_ARB))

    def _longest(self, ladder: Ladder, work: float) -> int:
        """The horizon at which a run in Arb takes this much."""
        return int(work / max(1, cost(ladder.program, 2) - cost(ladder.program, 1)))

    # Dimensions

    def _along_dimension(self, name: str) -> Visits:
        adversary = self.adversary
        near, far = adversary.results(far=False), [x for x in adversary.results(far=True) if name in x[0].classes]
        if not near:
            return
        if far and (self.always or rises(near[0][1].merit, far[0][1].merit)):
            yield from self._on_classes(name, far)
        elif not near[0][0].classes:
            yield from self._written_out(name, near)

    def _on_classes(self, name: str, far: list[Found]) -> Visits:
        """At one horizon, from the largest size down."""
        cheap = [found for found in far if cost(found[0].program, len(found[1].rows)) < CLASS_ROW_IN_ARB]
        source, point = (cheap or far)[0]
        T, table = len(point.rows), self.tables.setdefault(name, {})
        for n in reversed(CLASS_SIZES):
            sizes = source.sizes | {name: n}
            if n >= FEWEST_IN_CLASSES and self.adversary.sizes.horizons(sizes, [T]) and self._affordable():
                if not self.adversary.sizes.permits(sizes):
                    continue
                self.budget.report(f"following the ratio to {name} = {n}")
                ladder = self.adversary.on_classes(sizes, list(source.classes))
                visit(ladder, T, GLANCE_SHARE * self.budget.total, [point] * FITTED, self.budget.out_of_time)
                yield ladder, T
                if ladder.feasible(T):
                    point = ladder.rungs[T].points[0]
                    table[n] = ladder, point

    def _written_out(self, name: str, near: list[Found]) -> Visits:
        """Lift the worst cases of the smallest dimensions, while that gains and is affordable."""
        if self.always:  # the smallest dimension must not stand out only because it went to longer horizons
            searched = [found for found in near if max(found[0].rungs) >= FIRST_FITTED] or near
            near = [found for found in searched if len(found[1].rows) <= COMMON_ROUNDS] or near
        table = {ladder.sizes[name]: (ladder, point) for ladder, point in reversed(near)}
        ladder, best = near[0]
        # Many a worst case needs a second dimension and no more, so the gain must come later than that.
        first_two = [table[n][1].merit for n in sorted(table)[:2]]
        if len(table) < 2 or not (self.always or rises(max(first_two), best.merit)):
            return
        self.tables[name] = table = {n: found for n, found in table.items() if n <= ladder.sizes[name] or self.always}
        while self._affordable() and (sizes := self._wider(name, table)):
            self.budget.report(f"following the ratio to {name} = {sizes[name]}")
            before = table[max(table)][1].merit
            try:
                wide = self.adversary.ladder(sizes)
            except Untraceable:  # it is too large
                return
            for T, guests in self._lifts(name, wide, table[max(table)]):
                glance(wide, T, GLANCE_SHARE * self.budget.total, guests, self.budget.out_of_time)
                yield wide, T
                if wide.least_work(T) < DEAREST_VISIT * self.budget.total:
                    visit(wide, T, VISIT_SHARE * self.budget.total, guests, self.budget.out_of_time)
                    yield wide, T
            found = [point for T in wide.rungs for point in wide.feasible(T)[:1]]
            if not found or not rises(before, (best := max(found, key=lambda point: point.merit)).merit):
                return
            table[sizes[name]] = wide, best

    def _wider(self, name: str, table: Table) -> dict[str, int] | None:
        adversary, (ladder, _) = self.adversary, table[max(table)]
        most = min(MAX_DIMENSION, WIDER * max(table))
        if len(table.keys() - {1}) >= FEWEST and not self.always:
            growth = self._growth(name, table)
            if all(growth.crossing(fit) == math.inf for fit in growth.plausible):
                return None
        sizes = adversary.sizes.farthest(adversary.ladders[0].sizes, name, most)
        if sizes is None or sizes[name] <= max(table):
            return None
        # A lift has as many rounds as dimensions, and a program may grow as the square of those.
        run = ladder.proposal_cost(sizes[name]) * (sizes[name] / ladder.sizes[name]) ** 2
        return sizes if run < VISIT_SHARE * self.budget.total else None

    def _lifts(self, name: str, wide: Ladder, best: Found) -> list[tuple[int, list[Point]]]:
        """By horizon, the most promising first. Among them is the best so far, filled up to the new dimension."""
        guests = [wide.moves.embedded(best[1], best[0].space) for _ in FILLS]
        for ladder, point in self.adversary.results(far=False):
            old, new = ladder.sizes[name], wide.sizes[name]
            others_alike = ladder.sizes | {name: new} == wide.sizes
            if others_alike and old <= min(2, new - 1) and len(point.rows) in LIFTED_ROUNDS:
                guests += lifted(point, ladder.space, wide.moves, old, new)
        longest = ROUNDS_PER_DIMENSION * wide.sizes[name]
        horizons = {len(guest.rows) for guest in guests if len(guest.rows) <= longest}
        scored = [
            (T, best_distinct(wide.scored([guest for guest in guests if len(guest.rows) == T])))
            for T in (self.adversary.allowed(wide, sorted(horizons)) if horizons else ())
            if T in horizons and wide.proposal_cost(T) < GLANCE_SHARE * self.budget.total
        ]
        return sorted((item for item in scored if item[1]), key=lambda item: -item[1][0].merit)[:LIFTS_VISITED]
