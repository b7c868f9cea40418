"""The learner protocol, and running a learner on plain arrays."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .signatures import signature_of


def _the_state(state: Any, *_: Any) -> Any:
    return state


@dataclass(frozen=True)
class Learner:
    """Three pure functions over explicit state, written in `jax.numpy`.

    `init()` gives the first state, `predict(state, *seen)` the play (by default the state itself),
    and `update(state, *seen, *learned)` the next state. Either of the last two also receives the
    round, counted from 1, if it has a last parameter named `t`.
    """

    init: Callable[[], Any]
    update: Callable[..., Any]
    predict: Callable[..., Any] = _the_state

    def play(self, t: Any, state: Any, *seen: Any) -> Any:
        """The prediction in round t."""
        return _call(self.predict, t, state, *seen)

    def learn(self, t: Any, state: Any, *data: Any) -> Any:
        """The state after round t."""
        return _call(self.update, t, state, *data)


def _call(function: Callable[..., Any], t: Any, *arguments: Any) -> Any:
    signature = signature_of(function)
    required = [p for p in signature.parameters.values() if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    named = {"t": t} if "t" in signature.parameters else {}
    given = (*arguments, t) if not named and len(required) == len(arguments) + 1 else arguments
    try:
        signature.bind(*given, **named)
    except TypeError:
        raise TypeError(
            f"it takes {signature}, but is given the state and {len(arguments) - 1} more: "
            "what the learner sees and, in update, what it then learns"
        ) from None
    return function(*given, **named)


def as_state(first: Any) -> Any:
    """A first state with its floats, and its plain Python numbers, in float64."""
    import jax

    def widened(x: Any) -> Any:
        x = jax.numpy.asarray(x)
        return x.astype(float) if x.weak_type or x.dtype.kind == "f" else x

    return jax.tree.map(widened, first)


class Run(NamedTuple):
    """One prediction per round, and the state after the last."""

    predictions: Any
    state: Any


def run(learner: Learner, *learned: Any, sees: Any = None) -> Run:
    """Run a learner in float64 on arrays with one row per round.

    `sees` is shown before each prediction (features, forecasts), `learned` after it (labels,
    gradients, losses).
    """
    import jax  # here, so that naming a Learner costs no import of JAX

    seen = () if sees is None else (sees,)
    columns = [np.asarray(column, dtype=float) for column in (*seen, *learned)]
    lengths = {len(column) if column.ndim else None for column in columns}
    if len(lengths) != 1 or None in lengths:
        shapes = [column.shape for column in columns]
        raise ValueError(f"run() needs arrays with one row per round, and got the shapes {shapes}")

    def one_round(state: Any, row: Any) -> tuple[Any, Any]:
        t, *data = row
        return learner.learn(t, state, *data), learner.play(t, state, *data[: len(seen)])

    with jax.enable_x64():
        first = as_state(learner.init())
        state, predictions = jax.lax.scan(one_round, first, (np.arange(1.0, len(columns[0]) + 1), *columns))
    return Run(*jax.tree.map(np.asarray, (predictions, state)))
