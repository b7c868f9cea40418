"""The coordinates that the search moves in, and the way from them to a program's inputs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np
from flint import ctx

from regretcheck.verification.certifier.arithmetic import Balls
from regretcheck.verification.certifier.enclosure import Enclosure
from regretcheck.verification.certifier.machine import Machine
from regretcheck.verification.graph.domains import Comparison, Input
from regretcheck.verification.graph.entrywise import all_listed, array, each, listed
from regretcheck.verification.graph.nodes import ROUND, START, Node, Nodes, Tape, needed
from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.graph.rewriting import Rewriter
from regretcheck.verification.graph.sizes import Shape
from regretcheck.verification.witness import Witness

from .charts import Chart, Whole, chart
from .equations import Equations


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
        return self.chart.typical == 1 and not (any(self.ends.values()) or self.point.domain.open_lower)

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
        self._owner = {node: name for name, x in program.inputs.items() for node in listed(x.nodes)}
        built_in = [self._narrow(hypothesis) for hypothesis in program.hypotheses]
        self.parts = [self._parts[name] for name in self._order()]
        self.equations = Equations(program, self._unknowns())
        # What a point may still break.
        self.hypotheses = [
            hypothesis
            for hypothesis, narrowed in zip(program.hypotheses, built_in, strict=True)
            if narrowed or not self.equations.solve(hypothesis)
        ]
        self.hypotheses += [*self.equations.conditions, *self._within_domains()]
        # A claim on every round has one more coordinate: the first round that the search looks at.
        widths = [int(program.goal.each_round), 0]
        for part in self.parts:
            first = widths[part.point.each_round]
            widths[part.point.each_round] += part.point.nodes.size
            part.columns = slice(first, first + part.point.nodes.size)
        self.given, self.row = self.coordinates(program.tape, False), self.coordinates(program.tape, True, ROUND)
        self.width = widths[1]  # of a row
        self.typical = [np.ones(width) for width in widths]
        for part in self.parts:
            self.typical[part.point.each_round][part.columns] = part.chart.typical

    @cached_property
    def marks(self) -> list[int]:
        """The columns of the parameters that name a round, such as the ends of an interval."""
        scalars = [part for part in self.of(each_round=False) if not part.point.nodes.shape]
        return [part.columns.start for part in scalars if self.program.T in needed(part.point.limits.values())]

    def numbers(self, rounds: int) -> int:
        """In one point."""
        return len(self.typical[0]) + rounds * self.width

    def of(self, each_round: bool) -> list[Part]:
        return [part for part in self.parts if part.point.each_round == each_round]

    def _order(self) -> list[str]:
        def sources(part: Part) -> list[str]:
            counts = [] if part.point.counts is None else listed(part.point.counts)
            return [self._owner[n] for n in needed([*part.limits.values(), *counts]) if n in self._owner]

        return list(TopologicalSorter({name: sources(part) for name, part in self._parts.items()}).static_order())

    def _unknowns(self) -> set[Node]:
        """The entries that an equation may be solved for: real numbers on which no domain depends."""
        real = [part for part in self.parts if part.point.domain.kind in ("box", "ball") and not part.whole]
        in_limits = needed(limit for part in self.parts for limit in part.limits.values())
        return set(all_listed(part.point.nodes for part in real)).difference(in_limits)

    def _narrow(self, hypothesis: Comparison) -> bool:
        """Build a hypothesis such as `eta <= 1/M` into eta's box, so that the search can sit on its edge."""
        for side, other, end in (
            (hypothesis.small, hypothesis.large, "upper"),
            (hypothesis.large, hypothesis.small, "lower"),
        ):
            absolute = end == "upper" and hypothesis.sign != "==" and all(node.op is Op.ABS for node in side)
            entries, limit = [node.args[0] for node in side] if absolute else side, other[0].core
            part = self._parts.get(self._owner.get(entries[0], ""))
            if part is None or part.point.domain.kind != "box" or hypothesis.sign == "!=":
                continue
            if entries != listed(part.point.nodes):
                continue
            if hypothesis.sign == "==" and other == [each(Op.FLOOR, x) for x in entries]:
                part.whole = True
                return True
            if {node.core for node in other} != {limit} or limit.stage or limit.shape:
                continue
            before = dict(part.limits), dict(part.ends)
            if hypothesis.sign == "==":
                part.limits, part.ends = {"lower": limit, "upper": limit}, {"lower": False, "upper": False}
            else:
                for key, new in ({"lower": -limit, "upper": limit} if absolute else {end: limit}).items():
                    old = part.limits.get(key, new)
                    part.limits[key] = each(Op.MAX if key == "lower" else Op.MIN, old, new)
                    stays = part.ends.get(key, False) and (
                        part.limits[key] is old or part.limits[key].op is not Op.CONST
                    )
                    part.ends[key] = hypothesis.sign == "<" or stays
            try:
                self._order()
                return True
            except CycleError:
                part.limits, part.ends = before
        return False

    def _within_domains(self) -> Iterator[Comparison]:
        """What the limits must satisfy for the charts to land in the domains, and what a solution must."""
        for part in self.parts:
            if not self.equations.solutions.keys().isdisjoint(listed(part.point.nodes)):
                yield from part.point.membership()
            if {"lower", "upper"} <= part.limits.keys():
                yield Comparison(part.point.name, part.limits["lower"], "<=", part.limits["upper"])
            if "radius" in part.limits:
                yield Comparison(part.point.name, 0, "<=", part.limits["radius"])

    def slots(self, each_round: bool) -> list[tuple[Chart, Shape]]:
        """The arrays that the coordinates fall into."""
        first_round = [(Chart(), ())] if self.program.goal.each_round and not each_round else []
        return [*first_round, *((part.chart, part.point.nodes.shape) for part in self.of(each_round))]

    def coordinates(self, tape: Tape, each_round: bool, stage: int = START) -> list[Nodes]:
        """New inputs, an array for each slot."""
        return [tape.inputs(shape, stage) for _, shape in self.slots(each_round)]

    def retract(self, coordinates: list[Nodes], each_round: bool) -> list[Node]:
        return all_listed(chart.retract(x) for (chart, _), x in zip(self.slots(each_round), coordinates, strict=True))

    def decoder(self) -> Rewriter:
        """Rewrites nodes of the program in terms of the coordinates."""
        rewrite, coordinates = Rewriter(), (iter(self.given[self.program.goal.each_round :]), iter(self.row))
        for part in self.parts:
            limits = dict(zip(part.limits, rewrite(part.limits.values()), strict=True))
            values = part.chart.decode(next(coordinates[part.point.each_round]), limits)
            if (counts := part.point.counts) is not None:
                decoded = rewrite(listed(counts))
                values = part.chart.shared(values, decoded[0] if self.program.tape.dense else array(decoded))
            rewrite.done.update(zip(listed(part.point.nodes), listed(values), strict=True))
        solutions, solved = self.equations.solutions, Rewriter()
        solved.done = {x: rewrite([solutions.get(x, x)])[0] for x in self._owner}
        return solved

    def witness(self, point: Point, grid: int | None) -> Witness | None:
        """Exact inputs near the point, or None if a domain has no finite limits there."""
        program = self.program
        sizes = program.sizes | ({"T": len(point.rows)} if program.graph.has_rounds else {})
        witness = Witness({name: sizes[name] for name in sorted(sizes, key=lambda name: name != "T")}, {})
        rows, which = _distinct(point.rows)
        for part in self.parts:
            limits = self._exact_limits(part, witness, grid)
            if limits is None:
                return None
            raw = rows if part.point.each_round else point.given
            x = array(part.chart.exact(part.cut(raw), limits, grid))
            if part.point.counts is not None:
                x = part.chart.shared(x, witness.inputs[self._owner[listed(part.point.counts)[0]]], grid)
            witness.inputs[part.point.name] = x[which] if part.point.each_round else x
        inputs = {name: witness.inputs[name] for name in program.graph.listing}
        return self.equations.applied(Witness(witness.sizes, inputs))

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


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that differ, and which of them each round has. A long sequence mostly repeats a few."""
    if not rows.size:
        return rows, np.arange(len(rows))
    as_bytes = np.ascontiguousarray(rows).view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, which = np.unique(as_bytes, return_index=True, return_inverse=True)
    return rows[firsts], which


def _ends(point: Input) -> dict[str, bool]:
    domain = point.domain
    is_open = {"lower": domain.open_lower, "upper": domain.open_upper}
    return {end: is_open[end] for end in point.limits} if domain.kind == "box" else {}
