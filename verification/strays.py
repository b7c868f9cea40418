"""Whether a traced learner keeps to the domain that its setting names."""

from itertools import islice

from flint import arb, ctx

from .certifier.arithmetic import Balls
from .certifier.certify import FIRST_BITS
from .certifier.machine import Machine
from .tracing.program import Program
from .tracing.tape import ROUND, Special
from .tracing.values import Input
from .witness import Witness

ROUNDS = 64
TOLERANCE = 1e-6  # far above what a rounded constant or an epsilon in a denominator explains


def stray(program: Program, witness: Witness) -> tuple[Input, int] | None:
    """A play that is certainly outside its domain early in this run, and the round."""
    facts = [
        (region, fact.sign, small, large)
        for region in program.regions()
        for fact in region.membership()
        for small, large in zip(fact.small, fact.large, strict=True)
    ]
    with ctx.workprec(FIRST_BITS):
        machine = Machine(program, [node for fact in facts for node in fact[2:]], Balls(FIRST_BITS))
        for stage, t in islice(machine.run(witness), ROUNDS + 1):
            for region, sign, *nodes in facts:
                if any(node.stage & ~stage & ROUND or type(machine[node]) is Special for node in nodes):
                    continue
                small, large = (arb(machine[node]) for node in nodes)
                if (abs(small - large) if sign == "==" else small - large) > TOLERANCE * (1 + abs(large)):
                    return region, max(t, 1)
    return None
