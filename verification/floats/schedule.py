"""The order in which a dense program's nodes are computed, and which of them are fused."""

from collections import defaultdict

from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.ops import ENTRYWISE, Op
from regretcheck.verification.graph.sizes import Shape

VIEWS = frozenset({Op.RESHAPE, Op.BROADCAST, Op.TRANSPOSE, Op.SLICE})  # these may share their operand's memory


def loop_shape(node: Node) -> Shape | None:
    """What a fused kernel would run over to compute it."""
    return node.shape if node.op in ENTRYWISE else node.args[0].shape if node.op is Op.REDUCE else None


def scheduled(nodes: list[Node], results: list[Node], varying: set[Node]) -> tuple[list[list[Node]], set[Node]]:
    """Steps in order, each a node or a group to fuse, and the nodes that are read outside their step.

    A node is computed as late as it can be, which puts it beside what reads it.
    """
    lead: dict[Node, int] = defaultdict(int)  # how many steps before the last
    for node in reversed(nodes):
        for arg in node.args:
            fusible = arg.op in ENTRYWISE and arg.shape == loop_shape(node) and (arg in varying) == (node in varying)
            lead[arg] = max(lead[arg], lead[node] + (not fusible))
    step_of = {x: (lead[x], x in varying, x if loop_shape(x) is None else loop_shape(x)) for x in nodes}
    steps = defaultdict(list)
    for node in sorted(nodes, key=lambda node: -lead[node]):
        steps[step_of[node]].append(node)
    stored = {arg for node in nodes for arg in node.args if step_of.get(arg) != step_of[node]}
    return list(steps.values()), stored | set(results)


def last_reads(steps: list[list[Node]], results: list[Node]) -> list[list[Node]]:
    """For each step, the computed nodes that nothing reads after it, neither directly nor through a view."""
    last = dict.fromkeys(results, len(steps))
    for k, step in reversed(list(enumerate(steps))):
        for node in step:
            for arg in node.args:
                last[arg] = max(last.get(arg, k), last[node] if node.op in VIEWS else k)
    finished: list[list[Node]] = [[] for _ in range(len(steps) + 1)]
    for node in (node for step in steps for node in step if node.op not in VIEWS):
        finished[last[node]].append(node)
    return finished[:-1]
