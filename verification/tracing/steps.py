"""A user's functions and learners, made ready for `functions.trace` to call."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from regretcheck.algorithms.learner import Learner
from regretcheck.bounds.errors import InputError

type Named = Mapping[str, Any]


def plain(function: Callable[..., Any], *arguments: Any) -> Callable[[], Any]:
    return partial(function, *arguments)


def of_learner(maker: Any, use: Callable[..., Any], named: Named, *arguments: Any) -> Callable[[], Any]:
    return partial(use, _made(maker, named), *arguments)


def of_function(function: Any, maker: Any, learners: Mapping[str, str], named: Named) -> Callable[[], Any]:
    """`learners` has the parameters that ask for the claim's learner, each with its name. They hold its arguments."""
    made = {parameter: _marked(_made(maker, named[parameter]), name) for parameter, name in learners.items()}
    return partial(function, **{**named, **made})


def _made(maker: Any, named: Named) -> Learner:
    learner = maker(**named) if callable(maker) else maker
    if not isinstance(learner, Learner):
        raise InputError(
            f"the learner's function must return a Learner, not {type(learner).__name__}. "
            "For other code use black_box, from_optax, from_torch, from_river or from_sklearn"
        )
    return learner


def _marked(learner: Learner, name: str) -> Learner:
    """The same learner, with a mark on its plays by which they are held to their domain."""
    import jax

    from regretcheck.algorithms.primitives import played

    def predict(state: Any, *seen: Any, t: Any = None) -> Any:
        return jax.tree.map(lambda x: played.bind(jax.numpy.asarray(x), name=name), learner.play(t, state, *seen))

    return replace(learner, predict=predict)
