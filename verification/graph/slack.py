"""How far off a float may be that Python computed before tracing. Its digits do not tell, so only its size counts."""

LEAST_SLACK = 1e-5  # a hundred roundings in float32, and a tenth of the 0.01% that must still refute
# What cancellation among numbers near 1 may leave behind.
FLOAT64_RESIDUE, FLOAT32_RESIDUE = 1e-13, 2e-7
MOST_SLACK_IF_LARGE = 0.1  # a large constant may be 1 over a residue, but one such as the largest float is not


def slack(x: float, residue: float) -> float:
    """The relative error of x if it, or its reciprocal, came from a cancellation. At 1, x may stand for 0."""
    return min(1.0, LEAST_SLACK + residue / abs(x) + min(residue * abs(x), MOST_SLACK_IF_LARGE))
