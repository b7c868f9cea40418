"""Scripts: short programs, drawn by Hypothesis, that expand to sequences of any length and width."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from regretcheck.verification.storage import cached

from . import recipes

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

SCRIPTS = 48  # for one seed; about as many as a first sweep uses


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


def _script(recipe: recipes.Recipe) -> Script:
    horizon, extra_dimensions, parameters, blocks = recipe
    return Script(horizon, extra_dimensions, parameters, tuple(Block(*block) for block in blocks))


def scripts(max_horizon: int) -> "SearchStrategy[Script]":
    return recipes.recipes(max_horizon).map(_script)


@lru_cache(maxsize=16)
def drawn_scripts(seed: int) -> list[Script]:
    """They suit every claim, so they are drawn once and kept."""
    source = f"{seed} {SCRIPTS} {version('hypothesis')}".encode() + Path(recipes.__file__).read_bytes()
    name = f"scripts-{hashlib.sha256(source).hexdigest()[:32]}.json"
    return list(map(_script, json.loads(cached(name, lambda: _draw(seed)))))


def _draw(seed: int) -> bytes:
    """In a process of its own, since Hypothesis's profile and folder are global, and belong to the user's tests."""
    command = [sys.executable, "-I", recipes.__file__, str(int(seed)), str(SCRIPTS), *map(str, sys.path)]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HYPOTHESIS_")}
    with tempfile.TemporaryDirectory() as folder:  # even with no database, Hypothesis writes a cache
        environment["HYPOTHESIS_STORAGE_DIRECTORY"] = folder
        ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, env=environment, check=False)
    if ran.returncode:
        raise RuntimeError(f"Hypothesis could not draw the search's scripts:\n{ran.stderr.decode(errors='replace')}")
    return ran.stdout
