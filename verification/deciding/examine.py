"""One claim on inputs that come from outside, with no search."""

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Size
from regretcheck.bounds.errors import MAX_DIMENSION, MAX_ROUNDS, InputError
from regretcheck.verification.blackbox import boxed_plays
from regretcheck.verification.budget import SECOND
from regretcheck.verification.certifier.certify import Finding, certify
from regretcheck.verification.certifier.cost import GLANCE, cost, most_bits
from regretcheck.verification.certifier.machine import Watch
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.outcome import Evidence
from regretcheck.verification.status import Status
from regretcheck.verification.tracing.programs import traced
from regretcheck.verification.witness import Witness


@exclusively()
def examine(claim: Claim, witness: Witness, watch: Watch | None = None) -> Evidence:
    """What the certifier finds. Sizes or shapes that do not fit the claim are an `InputError`."""
    ranges = {name: size for name in claim.reached() if isinstance(size := claim.definitions[name], Size)}
    for name, size in ranges.items():
        n, limit = witness.sizes.get(name), MAX_ROUNDS if name == "T" else MAX_DIMENSION
        if type(n) is not int or not 1 <= n <= limit:
            raise InputError(f"the size {name} must be an integer from 1 to the limit of {limit}, not {n!r}")
        if n not in size:
            return Evidence(Witness({}, {}), Finding(Status.INFEASIBLE, 0, f"{name} {size}"), "")
    sizes = {name: witness.sizes[name] for name in sorted(ranges, key=lambda name: name != "T")}
    shapes = claim.input_shapes(sizes)
    for name, shape in shapes.items():
        if name not in witness.inputs:
            raise InputError(f"the input {name} is missing")
        if witness.inputs[name].shape != shape:
            raise InputError(
                f"the input {name} has the shape {witness.inputs[name].shape}, where the sizes call for {shape}"
            )
    witness = Witness(sizes, {name: witness.inputs[name] for name in shapes})
    if boxed_plays(claim):
        from regretcheck.verification.blackbox import trial

        return trial.examine(claim, witness)
    program = traced(claim, sizes)
    # A long run would be made twice for little gain, so ties get more precision only where that is cheap.
    tie_bits = most_bits(program, witness.rounds, GLANCE) if cost(program, witness.rounds) < GLANCE * SECOND else 0
    return Evidence(witness, certify(program, witness, watch=watch, tie_bits=tie_bits), program.fingerprint)
