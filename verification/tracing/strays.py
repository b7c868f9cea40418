"""What it means for a learner's play to have left its domain."""

from typing import NamedTuple

from regretcheck.verification.graph.nodes import Node, fold

from .values import Input

# Of the domain's size. That is above what a float32 constant or an epsilon in a denominator explains.
TOLERANCE = 1e-6


class Stray(NamedTuple):
    """The play is outside its domain where `excess` is above 0."""

    play: Input
    excess: Node

    @classmethod
    def of(cls, play: Input) -> "Stray":
        gaps = [
            abs(small - large) if fact.sign == "==" else small - large
            for fact in play.membership()
            for small, large in zip(fact.small, fact.large, strict=True)
        ]
        limits = play.limits
        size = limits["upper"] - limits["lower"] if {"lower", "upper"} <= limits.keys() else limits.get("radius", 1)
        return cls(play, fold("max", gaps) - TOLERANCE * size)

    def __str__(self) -> str:
        return f"the learner's play {self.play.name} leaves its domain, {self.play.domain}"
