"""Hypothesis strategies for scripts: short programs that expand to sequences of any length and width."""

import hashlib
import json
import threading
from dataclasses import astuple, dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from regretcheck.verification.storage import cache_folder, cached

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

EDGES = (1.0, -1.0, 0.0, 1.0, -1.0, 0.5, -0.5, 1.0, -1.0, 0.25, -0.75, 0.02, -0.98, 0.98, -0.1, 0.75)
SCALES = (1.0, 1.0, 1.0, 1.0, 0.5, 0.1, 0.01, 1e-4)
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Block:
    """A few rounds, repeated for a share of the horizon, with the size scale * t^-decay."""

    pattern: tuple[tuple[float, ...], ...]
    share: int
    scale: float
    decay: float


@dataclass(frozen=True)
class Script:
    """Coordinates in [-1, 1] for any claim: vectors are cut or repeated to the width that it needs."""

    horizon: int
    extra_dimensions: int
    parameters: tuple[float, ...]
    blocks: tuple[Block, ...]

    def given(self, width: int) -> np.ndarray:
        return np.resize(self.parameters, width)

    def rows(self, T: int, width: int) -> np.ndarray:
        shares = np.cumsum([2.0**block.share for block in self.blocks])
        ends = np.ceil(shares / shares[-1] * T).astype(int).tolist()
        rows = np.empty((T, width))
        for block, first, last in zip(self.blocks, [0, *ends], ends, strict=False):
            pattern = np.array(block.pattern)[:, np.arange(width) % len(block.pattern[0])]
            steps = np.arange(last - first)
            rows[first:last] = pattern[steps % len(pattern)] * (block.scale * (steps[:, None] + 1.0) ** -block.decay)
        return rows


def scripts(max_horizon: int = 100) -> "SearchStrategy[Script]":
    """Scripts that shrink towards one round of one constant block."""
    from hypothesis import strategies as st

    def below(n: int) -> "SearchStrategy[int]":
        # Hypothesis mixes literals of the user's modules into its draws. None lies out here, so a seed is enough.
        far = 3**50
        return st.integers(far, far + n - 1).map(lambda k: k - far)

    def vector(code: int) -> tuple[float, ...]:
        """Many entries from one draw, since draws are what Hypothesis spends its time on."""
        return tuple(EDGES[(code * 2654435761 >> 4 * k) % 16] for k in range(7))

    def block(rounds: list[int], style: int) -> Block:
        decay = (0, 0, 0, 0, 0, 0.5, 1, 0)[style // 64]
        return Block(tuple(map(vector, rounds)), style % 8, SCALES[style // 8 % 8], decay)

    blocks = st.builds(block, st.lists(below(2**16), min_size=1, max_size=4), below(512))
    return st.builds(
        Script,
        below(max_horizon).map(lambda T: T + 1),
        below(8),
        below(2**16).map(vector),
        st.lists(blocks, min_size=1, max_size=3).map(tuple),
    )


@lru_cache(maxsize=16)
def drawn_scripts(seed: int, count: int) -> list[Script]:
    """So many scripts from Hypothesis. They suit every claim, so they are drawn once and kept."""
    recipe = f"{seed} {count} {version('hypothesis')}".encode() + Path(__file__).read_bytes()
    name = f"scripts-{hashlib.sha256(recipe).hexdigest()[:32]}.json"
    kept = json.loads(cached(name, lambda: json.dumps([astuple(script) for script in _draw(seed, count)]).encode()))
    return [Script(T, extra, given, tuple(Block(*b) for b in blocks)) for T, extra, given, blocks in kept]


def _draw(seed: int, count: int) -> list[Script]:
    import hypothesis
    from hypothesis import configuration

    drawn: list[Script] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=count,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        backend="hypothesis",
    )
    @hypothesis.given(scripts())
    def collect(script: Script) -> None:
        drawn.append(script)

    # Even with no database, Hypothesis writes a cache into its home, by default the working directory.
    with _LOCK:
        home = vars(configuration).get("__hypothesis_home_directory")
        configuration.set_hypothesis_home_dir(cache_folder() / "hypothesis")
        try:
            collect()
        finally:
            configuration.set_hypothesis_home_dir(home)
    return drawn
