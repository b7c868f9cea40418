"""Copying nodes, with others put in place of some."""

from collections.abc import Callable, Iterable

from .arrays import made
from .nodes import Node, needed
from .ops import ENTRYWISE


def rebuilt(node: Node, *args: Node) -> Node:
    """The same operation on other operands."""
    if node.op in ENTRYWISE:
        return node.tape.apply(node.op, *args)
    return made(node.tape, node.op, args, node.shape, node.value)


class Rewriter:
    """`done` has what stands for each node so far. `rule` makes a node's copy from those of its operands."""

    def __init__(self, rule: Callable[..., Node] = rebuilt) -> None:
        self.rule = rule
        self.done: dict[Node, Node] = {}

    def __call__(self, nodes: Iterable[Node]) -> list[Node]:
        nodes = list(nodes)
        for node in needed(nodes, stop=self.done):
            if node not in self.done:
                self.done[node] = self.rule(node, *(self.done[arg] for arg in node.args)) if node.args else node
        return [self.done[node] for node in nodes]
