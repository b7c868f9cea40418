"""What tracing yields: arrays of nodes, comparisons, and the adversary's inputs."""

from dataclasses import dataclass, field

import numpy as np

from regretcheck.bounds.domains import Ball, Box, Domain, Integers, PositiveDefinite, Simplex
from regretcheck.verification.graph.nodes import ROUND, Node, Nodes, array, each, fold, select


@dataclass(frozen=True)
class Value:
    """An array of nodes, and the type that JAX should take it for."""

    nodes: np.ndarray
    dtype: np.dtype = field(default=np.dtype(float))


class Comparison:
    """`small sign large` in every entry, and in every round if it varies. The sign is <, <=, == or !=."""

    def __init__(self, name: str, small: Nodes, sign: str, large: Nodes) -> None:
        sides = np.broadcast_arrays(array(small), array(large))
        tape = next(x.tape for side in sides for x in side.flat if isinstance(x, Node))
        self.name, self.sign, self.shape = name, sign, sides[0].shape
        self.small, self.large = ([x if isinstance(x, Node) else tape.constant(x) for x in s.flat] for s in sides)
        self.stage = int(np.bitwise_or.reduce([node.stage for node in self.small + self.large]))

    @property
    def each_round(self) -> bool:
        return bool(self.stage & ROUND)

    def truth(self) -> Node:
        op = {"<": "lt", "<=": "le"}.get(self.sign, "eq")
        entries = each(op, array(self.small), array(self.large))
        return fold("and", 1 - entries if self.sign == "!=" else entries)


@dataclass(frozen=True)
class Input:
    """A point of a domain, with the domain's ends or radius as nodes."""

    name: str
    domain: Domain
    nodes: np.ndarray
    limits: dict[str, Node]

    @property
    def each_round(self) -> bool:
        return bool(self.nodes.flat[0].stage & ROUND)

    def membership(self) -> list[Comparison]:
        """Exactly what it means for the point to lie in the domain."""
        x, domain, limits = self.nodes, self.domain, self.limits
        facts: list[tuple[Nodes, str, Nodes]] = []
        if "lower" in limits:
            facts.append((limits["lower"], "<" if isinstance(domain, Box) and domain.open_lower else "<=", x))
        if "upper" in limits:
            facts.append((x, "<" if isinstance(domain, Box) and domain.open_upper else "<=", limits["upper"]))
        if isinstance(domain, Integers):
            steps = (x - limits["lower"]) / limits["step"]
            facts += [(each("floor", steps), "==", steps), (each("floor", x), "==", x)]
        elif isinstance(domain, Ball):
            facts += [(0, "<=", limits["radius"]), (each("sqrt", fold("add", x * x, -1)), "<=", limits["radius"])]
        elif isinstance(domain, Simplex):
            facts += [(0, "<" if domain.positive else "<=", x), (fold("add", x, -1), "==", 1)]
        elif isinstance(domain, PositiveDefinite):
            facts += [(x, "==", x.T), *_definite(x, domain.semi)]
        return [Comparison(f"{self.name} in {domain}", *fact) for fact in facts]


def _definite(A: np.ndarray, semi: bool) -> list[tuple[Nodes, str, Nodes]]:
    """Elimination must meet only positive pivots; or, if `semi`, zero pivots in rows of zeros."""
    facts: list[tuple[Nodes, str, Nodes]] = []
    while len(A):
        pivot, row = A[0, 0], A[0, 1:]
        facts.append((0, "<=" if semi else "<", pivot))
        if semi and len(row):
            facts.append((select(each("eq", pivot, 0), row, 0), "==", 0))
        A = A[1:, 1:] - np.outer(row / select(each("eq", pivot, 0), 1, pivot), row)
    return facts
