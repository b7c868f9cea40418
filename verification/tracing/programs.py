"""From a claim and its sizes to a program."""

from collections.abc import Mapping
from functools import cached_property

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.verification.graph.frozen import Graph
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.graph.program import Program
from regretcheck.verification.graph.sizes import Open

from .tracer import NeedsFixedHorizon, Tracer


def tracer(claim: Claim, sizes: Mapping[str, int]) -> Tracer:
    """At these sizes. T may be among them, and is used only if the claim's code needs it."""
    try:
        return Tracer(claim, {name: n for name, n in sizes.items() if name != "T"})
    except NeedsFixedHorizon:
        return Tracer(claim, sizes)


def traced(claim: Claim, sizes: Mapping[str, int], *, dense: bool | None = None) -> Program:
    return Program(tracer(claim, sizes).graph(), dense=dense)


def open_graph(claim: Claim, names: list[str]) -> Graph:
    """One graph for all values of these sizes. It is `Untraceable` if the code needs one as a Python number."""
    return Tracer(claim, {name: Open(name) for name in names}).graph()


class Programs:
    """A claim's programs at the sizes of a search.

    The first is traced at its own sizes, which is quicker and gives plainer errors. The others all come from one open
    graph, if the code allows that.
    """

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self._fixed: dict[tuple[tuple[str, int], ...], Program] = {}

    def __call__(self, sizes: Mapping[str, int]) -> Program:
        if self._fixed and tuple(sizes.items()) not in self._fixed and self._open is not None:
            return Program(self._open.at(sizes))
        return self.fixed(sizes)

    def fixed(self, sizes: Mapping[str, int]) -> Program:
        """Traced at just these sizes, as a replay would trace it. The certifier is given no other."""
        if (key := tuple(sizes.items())) not in self._fixed:
            self._fixed[key] = Program(Tracer(self.claim, sizes).graph())
        return self._fixed[key]

    @cached_property
    def _open(self) -> Graph | None:
        try:
            return open_graph(self.claim, [name for name, _ in next(iter(self._fixed))])
        except (Untraceable, InputError, TypeError, ValueError):  # the last two are how JAX refuses an open size
            return None
