"""The training loop in which `from_torch` runs an optimiser. Importing this imports torch."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch

from .signatures import signature_of

_FACTORIES = {torch.tensor, torch.as_tensor, torch.zeros, torch.ones, torch.full, torch.empty, torch.eye}


class _InFloat64(torch.overrides.TorchFunctionMode):
    """Makes in float64 what torch would make in its default type, such as ASGD's rate and NAdam's product.

    A mode holds in its own thread only, whereas `set_default_dtype` would reach all of the user's code.
    """

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        made = function(*args, **kwargs)
        if function not in _FACTORIES or made.dtype != torch.float32 or any(hasattr(x, "dtype") for x in args):
            return made
        # torch.optim names the default type for its scalars. For an array, a named type is its author's choice.
        chosen = made.ndim and kwargs.get("dtype")
        return made if chosen else function(*args, **kwargs | {"dtype": torch.float64})


class TorchLoop:
    """One parameter, whose loss in each round is its inner product with g. It plays the parameter as it trains."""

    def __init__(self, make: Callable[..., Any], start: np.ndarray, domain: Any) -> None:
        self.w, self.domain = torch.nn.Parameter(torch.tensor(start)), domain
        self.precision = _InFloat64 if start.dtype == np.float64 else nullcontext
        with self.precision():
            made = make(params=[self.w])
            # A wrapper such as Lookahead has an `optimizer` too, and steps it by itself.
            schedules = hasattr(made, "optimizer") and not hasattr(made, "zero_grad")
            self.optimiser: Any = made.optimizer if schedules else made
            self.scheduler: Any = made if schedules else None
            if hasattr(self.optimiser, "train"):  # a schedule-free optimiser steps only in this mode
                self.optimiser.train()
        self.takes_closure = "closure" in signature_of(self.optimiser.step).parameters

    def predict(self) -> np.ndarray:
        return self.w.detach().numpy().copy()

    def update(self, g: np.ndarray) -> None:
        def closure() -> torch.Tensor:
            # Afresh each time, since an optimiser may change the gradient in place.
            gradient = torch.tensor(g, dtype=self.w.dtype)
            loss = (gradient * self.w.detach()).sum()
            self.w.grad = _sparse(gradient) if isinstance(self.optimiser, torch.optim.SparseAdam) else gradient
            return loss

        loss = closure()
        with self.precision():
            self.optimiser.step(**{"closure": closure} if self.takes_closure else {})
            if isinstance(self.scheduler, torch.optim.lr_scheduler.ReduceLROnPlateau):
                self.scheduler.step(loss)
            elif self.scheduler is not None:
                self.scheduler.step()
        if self.domain is not None:
            with torch.no_grad():
                self.w.copy_(torch.as_tensor(self.domain.project(self.predict())))


def _sparse(gradient: torch.Tensor) -> torch.Tensor:
    """With every entry, zeros too, as from an embedding whose rows were all used."""
    return gradient.sparse_mask(torch.ones_like(gradient).to_sparse())
