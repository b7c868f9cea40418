"""From a claim and its sizes to a program."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from types import MappingProxyType

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import MAX_DIMENSION, InputError
from regretcheck.verification.graph.classes import Asymmetric, OnClasses
from regretcheck.verification.graph.frozen import Graph
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.graph.program import Program
from regretcheck.verification.graph.sizes import Open
from regretcheck.verification.witness import Witness

from .tracer import NeedsFixedHorizon, Tracer

type Key = tuple[tuple[str, int], ...]


def tracer(claim: Claim, sizes: Mapping[str, int]) -> Tracer:
    """At these sizes. T may be among them, and is used only if the claim's code needs it."""
    try:
        return Tracer(claim, {name: n for name, n in sizes.items() if name != "T"})
    except NeedsFixedHorizon:
        return Tracer(claim, sizes)


def traced(claim: Claim, sizes: Mapping[str, int], *, dense: bool | None = None) -> Program:
    return Program(tracer(claim, sizes).graph(), dense=dense)


def traced_for(claim: Claim, witness: Witness) -> Program:
    if not witness.classes:
        return traced(claim, witness.sizes)
    try:
        return Programs(claim).fixed({name: n for name, n in witness.sizes.items() if name != "T"}, witness.classes)
    except NeedsFixedHorizon:
        return Programs(claim).fixed(witness.sizes, witness.classes)


def open_graph(claim: Claim, names: list[str]) -> Graph:
    """One graph for all values of these sizes. It is `Untraceable` if the code needs one as a Python number.

    A small size that has only one value keeps it, and so the code may need that one.
    """
    ranges = claim.size_ranges()
    kept = {
        name: size.least for name, size in ranges.items() if size.least == size.most and size.least <= MAX_DIMENSION
    }
    return Tracer(claim, {name: kept.get(name, Open(name)) for name in names}).graph()


class Programs:
    """A claim's programs at the sizes of a search.

    The first is traced at its own sizes, which is quicker and gives plainer errors. The others all come from one open
    graph, if the code allows that.
    """

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self._fixed: dict[tuple[Key, Key], Program] = {}
        self._open: dict[tuple[str, ...], Graph | Exception] = {}

    def __call__(self, sizes: Mapping[str, int]) -> Program:
        if self._fixed and (tuple(sizes.items()), ()) not in self._fixed:
            with suppress(Asymmetric, NeedsFixedHorizon):
                return Program(self.opened(sizes).at(sizes))
        return self.fixed(sizes)

    def fixed(self, sizes: Mapping[str, int], classes: Mapping[str, int] = MappingProxyType({})) -> Program:
        """Traced at just these sizes, as a replay would trace it. The certifier is given no other."""
        if (key := (tuple(sizes.items()), tuple(classes.items()))) not in self._fixed:
            if any(sizes[name] > MAX_DIMENSION for name in classes):
                self.opened(sizes)  # other code, such as np.ones(N), might fill the memory while it is traced
            graph = Tracer(self.claim, sizes).graph()
            self._fixed[key] = Program(OnClasses(graph, classes).graph() if classes else graph)
        return self._fixed[key]

    def opened(self, names: Iterable[str]) -> Graph:
        """The graph with these sizes open."""
        if (key := tuple(names)) not in self._open:
            try:
                self._open[key] = open_graph(self.claim, list(key))
            except (Untraceable, InputError, TypeError, ValueError) as error:  # JAX refuses with the last two
                self._open[key] = error
        if isinstance(found := self._open[key], NeedsFixedHorizon):
            raise found
        if isinstance(found, Exception):
            raise Asymmetric("its code needs a size as a Python number")
        return found
