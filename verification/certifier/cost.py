"""About how long a run in Arb takes. That sets how far the precision may rise, and decides nothing."""

from regretcheck.verification.graph.nodes import ROUND
from regretcheck.verification.tracing.tracer import Program

from .certify import FIRST_BITS, MAX_BITS

PER_OPERATION = 900  # nanoseconds in Arb at the first precision
GLANCE = 0.02  # seconds that sides which overlap are given to come apart


def cost(program: Program, rounds: int) -> float:
    """Nanoseconds for one run in Arb."""
    return PER_OPERATION * (100 + sum(rounds if node.stage == ROUND else 3 for node in program.operations))


def most_bits(program: Program, rounds: int, seconds: float) -> int:
    """The precision at which one run takes about so long. Cost is flat up to some 2000 bits."""
    return int(min(max(2000 * (seconds * 1e9 / cost(program, rounds)) ** 0.65, FIRST_BITS), MAX_BITS))
