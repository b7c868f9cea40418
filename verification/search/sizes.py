"""Which dimensions and horizons to search, given a claim's sizes and its hypotheses on them."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import MAX_DIMENSION, MAX_SIZE
from regretcheck.bounds.formula import Formula, Relation
from regretcheck.verification.floats.kernel import Kernel, as_float
from regretcheck.verification.graph.domains import Comparison, joined
from regretcheck.verification.graph.nodes import Node, Tape, Untraceable, needed
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.tracing import formulas

from .objective import packed

MAX_SEARCHED_ROUNDS = 10**6
LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, *(2**k for k in range(6, 19)))
GROWTH = (0, 1, 2, 4, 7, 11, 15, 31)  # added to each dimension's least value, in this order

# The sizes that are offered to the hypotheses: every small one, a sparse grid of larger ones, and those they mention.
USUAL_HORIZONS = {*range(1, 65), *np.geomspace(64, MAX_SEARCHED_ROUNDS, 100).astype(int).tolist()}
USUAL_GROWTHS = {*range(12), *GROWTH, 49, 63}
MAX_TABLE = 300_000  # combinations of sizes, which take about a tenth of a second to list
LOPSIDED_LEVEL = 2  # at this step of the plan, each of several sizes also grows alone
MAX_TRACED_RUNG = 14  # T = 1024, for code that is traced anew at each horizon
SMALL_LEVELS = 2  # up to this step of the plan, T = 6, such code is traced at every horizon


def round_size(n: float) -> int:
    """A size near n. A large one gets two digits: nobody wants more, and as a float in code it then counts as exact."""
    return int(n) if n < MAX_DIMENSION else int(float(f"{n:.1e}"))


class Sizes:
    def __init__(self, claim: Claim, only: Sequence[int] = (), largest: int = MAX_DIMENSION) -> None:
        """`only` has the horizons that count, if not all do. `largest` is the limit on a dimension."""
        self.claim, self.only, self.largest, self.ranges = claim, only, largest, claim.size_ranges()
        self.tape = Tape()
        self._nodes = {name: self.tape.input() for name in self.ranges}
        self.hypotheses = {
            name: facts
            for name, chain in (claim.hypotheses | claim.searched).items()
            if (facts := list(filter(None, map(self._comparison, chain))))
        }
        truths = [fact.truth() for facts in self.hypotheses.values() for fact in facts]
        self._kernel = Kernel([list(self._nodes.values())], [[joined(Op.AND, truths)]]) if truths else None
        numbers = [abs(as_float(node)) for node in needed(truths) if node.op is Op.CONST]
        self._mentioned = {round(x) + k for x in numbers if x <= MAX_SIZE for k in (-1, 0, 1)}

    def nodes(self, name: str) -> Node:
        if name in self._nodes:
            return self._nodes[name]
        if isinstance(item := self.claim.definitions.get(name), Formula):
            return formulas.evaluate(item, self)
        raise LookupError

    def over_rounds(self, reduction: str, term: Node) -> Node:
        raise LookupError

    def _comparison(self, relation: Relation) -> Comparison | None:
        """The relation, if it is about sizes alone."""
        ordered = relation.ascending()
        try:
            return Comparison(
                "", formulas.evaluate(ordered.lhs, self), ordered.sign, formulas.evaluate(ordered.rhs, self)
            )
        except LookupError, RecursionError:
            return None

    def _allowed(self, table: np.ndarray) -> np.ndarray:
        """Which rows of a table of sizes satisfy the hypotheses."""
        if self._kernel is None or not len(table):
            return np.ones(len(table), dtype=bool)
        sizes = packed([table])  # as the steps of one run
        verdicts = np.zeros((*sizes.shape[:2], 1, sizes.shape[3]))
        self._kernel.bind(sizes, verdicts)()
        return verdicts[:, 0, 0, 0] == 1

    def _candidates(self, name: str) -> list[int]:
        size = self.ranges[name]
        if name == "T":
            limit, usual = MAX_SEARCHED_ROUNDS, USUAL_HORIZONS
        else:
            limit, usual = self.largest, {size.least + k for k in USUAL_GROWTHS}
        options = (
            usual
            | self._mentioned
            | {size.least, size.most or 1}
            | {n for n in LADDER if name == "T" or n < MAX_DIMENSION}
        )
        return sorted(n for n in (set(self.only) if name == "T" and self.only else options) if n in size and n <= limit)

    def horizons(self, dimensions: Mapping[str, int], wanted: list[int] | None = None) -> list[int]:
        """Those of the wanted horizons, by default a fine grid, that are allowed at these dimensions."""
        if "T" in dimensions or "T" not in self.ranges:
            return [dimensions.get("T", 1)]
        options = self._candidates("T") if wanted is None else [T for T in wanted if T in self.ranges["T"]]
        options = [T for T in options if T in self.only] if self.only else options
        table = np.array([[{**dimensions, "T": T}[name] for name in self.ranges] for T in options])
        return [T for T, allowed in zip(options, self._allowed(table), strict=True) if allowed]

    def permits(self, sizes: Mapping[str, int]) -> bool:
        if any(n not in self.ranges[name] for name, n in sizes.items()):
            return False
        if sizes.keys() != self.ranges.keys():
            return bool(self.horizons(sizes))
        return bool(self._allowed(np.array([[sizes[name] for name in self.ranges]], dtype=float))[0])

    def farthest(self, sizes: Mapping[str, int], name: str, most: int) -> dict[str, int] | None:
        """These sizes with one as large as is allowed, up to a limit."""
        options = sorted({most, *(n for n in self._candidates(name) if sizes[name] < n < most)}, reverse=True)
        return next(filter(self.permits, ({**sizes, name: n} for n in options)), None)

    def dimensions(self, growths: Sequence[int] = GROWTH, *, with_horizon: bool = False) -> list[dict[str, int]]:
        """Allowed values for every size, from the smallest upwards. T is among them only if asked for."""
        options = [self._candidates(name) for name in self.ranges]
        while math.prod(map(len, options)) > MAX_TABLE:
            longest = max(options, key=len)
            dense = len(longest) // 4  # the smallest values all stay, and every other one of the rest
            longest[:] = longest[:dense] + longest[dense::2]
        table = np.array(list(itertools.product(*options)), dtype=int)
        table = table[self._allowed(table)]
        if not len(table):
            raise Untraceable(self._none_allowed())
        kept = [k for k, name in enumerate(self.ranges) if with_horizon or name != "T"]
        names, table = [list(self.ranges)[k] for k in kept], table[:, kept]
        least, plan = table.min(axis=0), []
        for level, growth in enumerate(growths):
            more_rounds = LADDER[min(2 * level, MAX_TRACED_RUNG)] - 1
            target = least + [more_rounds if name == "T" else growth for name in names]
            lopsided = [np.where(np.arange(len(names)) == k, target, least) for k in range(len(names))]
            steps = [*lopsided, target] if level == LOPSIDED_LEVEL or (with_horizon and level) else [target]
            if with_horizon and 0 < level <= SMALL_LEVELS:  # the horizons in between, at the smallest dimensions
                between = range(LADDER[2 * level - 2], more_rounds)
                steps = [*(least + [k * (name == "T") for name in names] for k in between), *steps]
            for wanted in steps:
                nearest = table[np.abs(np.log(table / wanted)).sum(axis=1).argmin()]
                plan.append(dict(zip(names, nearest.tolist(), strict=True)))
        return [sizes for k, sizes in enumerate(plan) if sizes not in plan[:k]]

    def _none_allowed(self) -> str:
        ranges = [f"{name} {size}" for name, size in self.ranges.items()]
        facts = ", ".join([*(repr(name) for name in self.hypotheses if name in self.claim.hypotheses), *ranges])
        limits = ", and at ".join([f"{MAX_SEARCHED_ROUNDS} rounds", *self.claim.search_limits()])
        return f"no instance met the hypotheses: no sizes satisfy {facts} (a search stops at {limits})"
