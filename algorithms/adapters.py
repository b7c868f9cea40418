"""Other libraries' optimisers and models as learners. No library is imported until its adapter is used.

Each adapter takes a function that makes the library's object. Its parameters are filled by name.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from .blackbox import BlackBox, black_box, called, check_maker, wanted
from .learner import Learner
from .signatures import signature_of


def _joined(wrap: Callable[..., Any], make: Callable[..., Any], given: str = "") -> Callable[..., Any]:
    """`wrap(make, ...)` as one function of the names that either asks for, but for the one that `wrap` gives."""
    check_maker(make)
    asked = partial(make, **{given: None}) if given else make

    def joined(**names: Any) -> Any:
        return called(wrap, names | {"make": lambda **own: called(make, names | own)})

    vars(joined)["__signature__"] = wanted(partial(wrap, make=None), asked)
    joined.__name__ = wrap.__name__.strip("_")
    return joined


def from_optax(make: Callable[..., Any]) -> Callable[..., Learner]:
    """An optax transformation that starts at `start` and is projected on `domain` after each step.

    It is no black box: it is traced, and certified from its own source.
    """

    def optax(make: Callable[[], Any], start: Any, domain: Any = None) -> Learner:
        optimiser = make()

        def update(state: tuple[Any, Any], g: Any) -> tuple[Any, Any]:
            w, inner = state
            step, inner = optimiser.update(g, inner, w)
            return w + step if domain is None else domain.project(w + step), inner

        return Learner(init=lambda: (start, optimiser.init(start)), predict=lambda state: state[0], update=update)

    return _joined(optax, make)


def from_torch(make: Callable[..., Any], *, dtype: Any = "float64", timeout: float = 10.0) -> BlackBox:
    """A `torch.optim` optimiser of `params`, which start at `start` and are projected on `domain` after each step.

    `make` may return a learning-rate scheduler instead, which is stepped after its optimiser. A closure, and a
    scheduler that watches the loss, get the round's linear loss.
    """
    import torch

    from .torch_loop import TorchLoop

    check_maker(make)
    if "params" not in signature_of(make).parameters:
        raise TypeError("the function needs a parameter `params`: lambda params, eta: torch.optim.SGD(params, lr=eta)")
    # The first optimiser loads much of torch, which must not count as the black box hanging.
    torch.optim.SGD([torch.zeros(1)])

    def torch_optim(make: Callable[..., Any], start: np.ndarray, domain: Any = None) -> Any:
        return TorchLoop(make, np.asarray(start, dtype=dtype or float), domain)

    box = black_box(_joined(torch_optim, make, given="params"), dtype=dtype, timeout=timeout)
    return replace(box, round_cost=100e3)


def from_river(
    make: Callable[..., Any], *, predict: Callable[[Any, dict[int, float]], Any] | None = None, timeout: float = 10.0
) -> BlackBox:
    """A river model, which sees features as {0: x[0], 1: x[1], ...}, or a river optimiser.

    A classifier's labels and predictions are -1 and 1. `predict(model, x)` replaces `predict_one`.
    """
    from river import base, optim, utils

    def named(x: np.ndarray) -> dict[Any, Any]:
        return dict(enumerate(x.tolist()))

    def as_optimiser(optimiser: Any, start: np.ndarray, domain: Any) -> Any:
        """As river's linear models do: one VectorDict is changed in place, and what `step` returns is not used."""
        weights = utils.VectorDict(named(np.ravel(start)))

        def play() -> np.ndarray:
            return np.reshape([weights[i] for i in range(np.size(start))], np.shape(start))

        def update(g: np.ndarray) -> None:
            optimiser.look_ahead(w=weights)
            optimiser.step(w=weights, g=utils.VectorDict(named(np.ravel(g))))
            if domain is not None:
                weights.update(named(np.ravel(domain.project(play()))))

        return SimpleNamespace(predict=play, update=update)

    def river(make: Callable[[], Any], start: Any = None, domain: Any = None) -> Any:
        model = make()
        if isinstance(model, optim.base.Optimizer):
            return as_optimiser(model, start, domain)
        labels = isinstance(model, base.Classifier)

        def predict_one(model: Any, x: dict[int, float]) -> Any:
            return (1 if model.predict_one(x) else -1) if labels else model.predict_one(x)

        return SimpleNamespace(
            predict=lambda x: (predict or predict_one)(model, named(x)),
            update=lambda x, y: model.learn_one(named(x), bool(y > 0) if labels else float(y)),
        )

    return black_box(_joined(river, make), dtype="float64", timeout=timeout)


def from_sklearn(
    make: Callable[..., Any],
    *,
    predict: Callable[[Any, np.ndarray], Any] | None = None,
    dtype: Any = "float64",
    timeout: float = 10.0,
) -> BlackBox:
    """A scikit-learn estimator, given one row at a time by `partial_fit`. Before the first it predicts 0.

    A classifier's labels are -1 and 1, and it plays its `decision_function`. `predict(estimator, x)`
    replaces that, also before the first row.
    """
    from sklearn.base import is_classifier

    def sklearn(make: Callable[[], Any]) -> Any:
        estimator, fitted = make(), False
        labels = {"classes": [-1, 1]} if is_classifier(estimator) else {}

        def play(x: np.ndarray) -> Any:
            if predict:
                return predict(estimator, x)
            return (estimator.decision_function if labels else estimator.predict)(x[None])[0] if fitted else 0

        def update(x: np.ndarray, y: Any) -> None:
            nonlocal fitted
            estimator.partial_fit(x[None], np.array([y]), **labels)
            fitted = True

        return SimpleNamespace(predict=play, update=update)

    return replace(black_box(_joined(sklearn, make), dtype=dtype, timeout=timeout), round_cost=500e3)
