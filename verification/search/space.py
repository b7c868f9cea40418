"""The coordinates that the search moves in, and the way from them to a program's inputs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple

import numpy as np
from flint import ctx

from regretcheck.bounds.domains import Box
from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.nodes import ROUND, START, Node, Special, array, each, needed
from regretcheck.verification.tracing.tracer import Program
from regretcheck.verification.tracing.values import Comparison, Input
from regretcheck.verification.witness import Witness

from .charts import Chart, Whole, chart


class Point(NamedTuple):
    """Coordinates in [-1, 1]: those picked once, and a row for each round."""

    given: np.ndarray
    rows: np.ndarray
    merit: float = -np.inf


@dataclass
class Part:
    """One input, and where its coordinates lie."""

    point: Input
    limits: dict[str, Node]
    ends: dict[str, bool]
    columns: slice = field(default_factory=lambda: slice(0))
    whole: bool = False  # by a hypothesis such as n == floor(n)

    @property
    def chart(self) -> Chart:
        plain = chart(self.point.domain, self.ends)
        return Whole(plain) if self.whole else plain

    @property
    def has_plain_corners(self) -> bool:
        """Whether the coordinates 1 and -1 stand for points of the edge, and not for 1e12 or 1e-12."""
        return self.chart.typical == 1 and not (
            any(self.ends.values()) or getattr(self.point.domain, "positive", False)
        )

    @property
    def unit(self) -> float:
        """The coordinate of a plain value: a corner, or else one of ordinary size."""
        return 1 if self.has_plain_corners else 0.5

    def cut(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates[..., self.columns].reshape(coordinates.shape[:-1] + self.point.nodes.shape)


class Space:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._parts = {name: Part(x, dict(x.limits), _ends(x)) for name, x in program.inputs.items()}
        self._owner = {node: name for name, x in program.inputs.items() for node in x.nodes.flat}
        for hypothesis in program.hypotheses:
            self._narrow(hypothesis)
        self.parts = [self._parts[name] for name in self._order()]
        # A claim on every round has one more coordinate: the first round that the search looks at.
        widths = [int(program.goal.each_round), 0]
        for part in self.parts:
            first = widths[part.point.each_round]
            widths[part.point.each_round] += part.point.nodes.size
            part.columns = slice(first, first + part.point.nodes.size)
        self.given, self.row = program.tape.inputs(widths[0]), program.tape.inputs(widths[1], ROUND)
        self.typical = [np.ones(width) for width in widths]
        for part in self.parts:
            self.typical[part.point.each_round][part.columns] = part.chart.typical

    def of(self, each_round: bool) -> list[Part]:
        return [part for part in self.parts if part.point.each_round == each_round]

    def _order(self) -> list[str]:
        def sources(part: Part) -> list[str]:
            return [self._owner[n] for n in needed(part.limits.values()) if n in self._owner]

        return list(TopologicalSorter({name: sources(part) for name, part in self._parts.items()}).static_order())

    def _narrow(self, hypothesis: Comparison) -> None:
        """Build a hypothesis such as `eta <= 1/M` into eta's box, so that the search can sit on its edge."""
        for side, other, end in (
            (hypothesis.small, hypothesis.large, "upper"),
            (hypothesis.large, hypothesis.small, "lower"),
        ):
            absolute = end == "upper" and hypothesis.sign != "==" and all(node.op == "abs" for node in side)
            entries, limit = [node.args[0] for node in side] if absolute else side, other[0]
            part = self._parts.get(self._owner.get(entries[0], ""))
            if part is None or not isinstance(part.point.domain, Box) or hypothesis.sign == "!=":
                continue
            if entries != list(part.point.nodes.flat):
                continue
            if hypothesis.sign == "==" and other == [each("floor", x) for x in entries]:
                part.whole = True
                return
            if set(other) != {limit} or limit.stage:
                continue
            before = dict(part.limits), dict(part.ends)
            if hypothesis.sign == "==":
                part.limits, part.ends = {"lower": limit, "upper": limit}, {"lower": False, "upper": False}
            else:
                for key, new in ({"lower": -limit, "upper": limit} if absolute else {end: limit}).items():
                    old = part.limits.get(key, new)
                    part.limits[key] = each("max" if key == "lower" else "min", old, new)
                    stays = part.ends.get(key, False) and (part.limits[key] is old or part.limits[key].op != "const")
                    part.ends[key] = hypothesis.sign == "<" or stays
            try:
                self._order()
                return
            except CycleError:
                part.limits, part.ends = before

    def nonempty(self) -> Iterator[Comparison]:
        """What the limits must satisfy for the charts to land in the domains."""
        for part in self.parts:
            if {"lower", "upper"} <= part.limits.keys():
                yield Comparison(part.point.name, part.limits["lower"], "<=", part.limits["upper"])
            if "radius" in part.limits:
                yield Comparison(part.point.name, 0, "<=", part.limits["radius"])

    def retract(self, coordinates: np.ndarray, each_round: bool) -> list[Node]:
        result = Chart().retract(coordinates)
        for part in self.of(each_round):
            result[part.columns] = array(part.chart.retract(part.cut(coordinates))).ravel()
        return list(result)

    def decoder(self, row: np.ndarray) -> "Rewriter":
        """Rewrites nodes of the program in terms of the coordinates."""
        rewrite = Rewriter()
        for part in self.parts:
            limits = dict(zip(part.limits, rewrite(part.limits.values()), strict=True))
            values = part.chart.decode(part.cut(row if part.point.each_round else self.given), limits)
            rewrite.done.update(zip(part.point.nodes.flat, array(values).flat, strict=True))
        return rewrite

    def witness(self, point: Point, grid: int | None, row_grid: int | None) -> Witness | None:
        """Exact inputs near the point, or None if a domain has no finite limits there."""
        program = self.program
        sizes = program.sizes | ({"T": len(point.rows)} if "T" in program.claim.reached() else {})
        witness = Witness({name: sizes[name] for name in sorted(sizes, key=lambda name: name != "T")}, {})
        for part in self.parts:
            limits = self._exact_limits(part, witness, grid)
            if limits is None:
                return None
            raw, fine = (point.rows, row_grid) if part.point.each_round else (point.given, grid)
            witness.inputs[part.point.name] = array(part.chart.exact(part.cut(raw), limits, fine))
        return Witness(
            witness.sizes, {name: witness.inputs[name] for name in program.claim.definitions if name in program.inputs}
        )

    def _exact_limits(self, part: Part, witness: Witness, grid: int | None) -> dict[str, Fraction] | None:
        """The limits, or rationals just inside them."""
        limits = {}
        with ctx.workprec(256):
            machine = Machine(self.program, part.limits.values(), Balls(256))
            assert next(machine.run(witness))[0] == START
            for key, node in part.limits.items():
                if isinstance(machine[node], Special) or (ball := Enclosure.of(machine[node])).exponent:
                    return None
                way = 1 if key == "lower" else -1
                end = ball.midpoint + way * ball.radius
                if ball.radius and end:
                    unit = Fraction(2) ** (end.numerator.bit_length() - end.denominator.bit_length()) / (
                        16 * grid if grid else 2**200
                    )
                    end = -way * unit * (-way * end // unit)
                limits[key] = end
        return limits


class Rewriter:
    def __init__(self) -> None:
        self.done: dict[Node, Node] = {}

    def __call__(self, nodes: Iterable[Any]) -> list[Node]:
        nodes = list(nodes)
        for node in needed(nodes, stop=self.done):
            if node not in self.done:
                self.done[node] = node.tape.apply(node.op, *(self.done[a] for a in node.args)) if node.args else node
        return [self.done[node] for node in nodes]


def _ends(point: Input) -> dict[str, bool]:
    domain = point.domain
    return {end: getattr(domain, f"open_{end}") for end in point.limits} if isinstance(domain, Box) else {}
