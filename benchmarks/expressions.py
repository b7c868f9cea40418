"""The share of everyday expressions that the certifier evaluates, on the installed JAX. It lists the others."""

import sys
from collections import Counter
from pathlib import Path

import jax

TESTS = Path(__file__).parents[1] / "tests"
sys.path += [str(TESTS), str(TESTS / "verification" / "tracing")]

from everyday import EXPRESSIONS  # noqa: E402
from test_against_jax import outcome  # noqa: E402

from regretcheck.verification.floats import kernel  # noqa: E402

TARGET = 0.95


def main() -> int:
    kernel.MAX_COMPILED = 0  # an interpreter spares hundreds of compilations
    total, wrong = Counter(), []
    for text in EXPRESSIONS:
        certified, entries, faults = outcome(text)
        total, wrong = total + certified, wrong + faults
        if not certified["unrolled"] or not certified["dense"]:
            print(f"{'mostly undecided' if entries else 'refused':17}{text}")
    shares = {way: count / len(EXPRESSIONS) for way, count in total.items()}
    print(*wrong, f"JAX {jax.__version__}, {len(EXPRESSIONS)} expressions, {len(wrong)} wrong", sep="\n")
    print(", ".join(f"{way} {share:.1%}" for way, share in shares.items()))
    return int(bool(wrong) or min(shares["unrolled"], shares["dense"]) < TARGET)


if __name__ == "__main__":
    sys.exit(main())
