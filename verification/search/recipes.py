"""The Hypothesis strategy for scripts, as plain data. Run as a program, this file prints so many draws as JSON.

It imports nothing of ours, so that it starts quickly and can run isolated.
"""

import json
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Vector = tuple[float, ...]
BlockRecipe = tuple[tuple[Vector, ...], int, float, float]
Recipe = tuple[int, int, Vector, list[BlockRecipe]]  # the fields of `Script`, and in it those of `Block`

# Each table has the plainest entry first, which is what Hypothesis shrinks towards.
EDGES = (1.0, -1.0, 0.0, 1.0, -1.0, 0.5, -0.5, 1.0, -1.0, 0.25, -0.75, 0.02, -0.98, 0.98, -0.1, 0.75)
SCALES = (1.0, 1.0, 1.0, 1.0, 0.5, 0.1, 0.01, 1e-4)
DECAYS = (0, 0, 0, 0, 0, 0.5, 1, 0)  # those of the usual step sizes
SHARES = 8  # powers of 2, so one phase can be a hundred times as long as another
LONGEST_PATTERN, MOST_BLOCKS, MOST_EXTRA_DIMENSIONS = 4, 3, 7

# Draws are what Hypothesis spends its time on, so one draw gives a whole vector, by Knuth's multiplicative hash.
CODES, HASH, WIDTH = 2**16, 2654435761, 7
# Hypothesis mixes literals of the user's modules into its draws. None lies out here, so a seed is enough.
FAR = 3**50


def recipes(max_horizon: int = 100) -> "SearchStrategy[Recipe]":
    """They shrink towards one round of one constant block."""
    from hypothesis import strategies as st

    def below(n: int) -> "SearchStrategy[int]":
        return st.integers(FAR, FAR + n - 1).map(lambda k: k - FAR)

    patterns = st.lists(below(CODES), min_size=1, max_size=LONGEST_PATTERN)
    blocks = st.builds(_block, patterns, below(SHARES * len(SCALES) * len(DECAYS)))
    return st.tuples(
        below(max_horizon).map(lambda T: T + 1),
        below(MOST_EXTRA_DIMENSIONS + 1),
        below(CODES).map(_vector),
        st.lists(blocks, min_size=1, max_size=MOST_BLOCKS),
    )


def _vector(code: int) -> Vector:
    return tuple(EDGES[code * HASH // len(EDGES) ** k % len(EDGES)] for k in range(WIDTH))


def _block(codes: list[int], style: int) -> BlockRecipe:
    style, share = divmod(style, SHARES)
    decay, scale = divmod(style, len(SCALES))
    return tuple(map(_vector, codes)), share, SCALES[scale], DECAYS[decay]


def _drawn(seed: int, count: int) -> list[Recipe]:
    import hypothesis

    drawn: list[Recipe] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(recipes())
    def collect(recipe: Recipe) -> None:
        drawn.append(recipe)

    collect()
    return drawn


if __name__ == "__main__":
    seed, count, *folders = sys.argv[1:]
    sys.path += folders  # last, so that no file of the user's is taken for a module
    print(json.dumps(_drawn(int(seed), int(count))))
