"""About how long a run in Arb takes. That sets how far the precision may rise, and decides nothing."""

from regretcheck.verification.graph.nodes import ROUND, Node
from regretcheck.verification.graph.program import Program
from regretcheck.verification.graph.work import work_of

from . import matrices
from .certify import FIRST_BITS, MAX_BITS

PER_OPERATION = 900  # nanoseconds in Arb at the first precision
PER_FLINT_OPERATION = 30  # the same inside a product or a factorisation of matrices
GLANCE = 0.02  # seconds that sides which overlap are given to come apart


def cost(program: Program, rounds: int) -> float:
    """Nanoseconds for one run in Arb."""
    return PER_OPERATION * 100 + sum(step_cost(x) * (rounds if x.stage == ROUND else 3) for x in program.operations)


def step_cost(node: Node) -> float:
    if node.op in matrices.RULES and node.args[0].ndim == 2:
        return PER_FLINT_OPERATION * work_of(node) + PER_OPERATION * node.args[0].size
    return PER_OPERATION * max(1, work_of(node))


def most_bits(program: Program, rounds: int, seconds: float) -> int:
    """The precision at which one run takes about so long. Cost is flat up to some 2000 bits."""
    return int(min(max(2000 * (seconds * 1e9 / cost(program, rounds)) ** 0.65, FIRST_BITS), MAX_BITS))
