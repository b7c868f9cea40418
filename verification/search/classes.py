"""One program on classes of coordinates for every value of their sizes, which it takes when it runs, as it takes T."""

from collections.abc import Mapping

from regretcheck.bounds.errors import MAX_SIZE
from regretcheck.verification.graph.classes import Asymmetric, OnClasses
from regretcheck.verification.graph.frozen import Graph, Operation
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.graph.program import Program
from regretcheck.verification.graph.sizes import value_of

CLASSES = 2  # one coordinate or a few against all the others, which is the shape of the usual lower bounds
APART = 1009  # between the lengths that stand in for two sizes, so that N + 1 is not taken for K


def on_classes(opened: Graph, sizes: Mapping[str, int], classes: Mapping[str, int]) -> Program:
    """Its `named` nodes are the sizes that are held in classes. It is `Untraceable` if the claim allows none."""
    collapsed = _OfAnySize(opened, sizes, classes)
    return Program(collapsed.graph(named=collapsed.totals))


class _OfAnySize(OnClasses):
    def __init__(self, opened: Graph, sizes: Mapping[str, int], classes: Mapping[str, int]) -> None:
        self.opened, self.sizes = opened, sizes
        # No true size is larger, so the last index of such an axis falls in the last class.
        lengths = {name: MAX_SIZE + APART * k for k, name in enumerate(classes, 1)}
        super().__init__(opened.at({**sizes, **lengths}), classes)

    def total(self, name: str, n: int) -> Node:
        return self.tape.input()

    def collapsed(self, position: int, operation: Operation) -> Node:
        if operation.op is not Op.SIZE:
            return super().collapsed(position, operation)
        try:
            value = value_of(self.opened.operations[position].value, {**self.sizes, **self.totals})  # type: ignore[dict-item]
        except TypeError:
            raise Asymmetric("it divides a size with a remainder, or compares it") from None
        return value if isinstance(value, Node) else self.tape.constant(value)
