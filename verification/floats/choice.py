"""The kernel that suits a tape."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from regretcheck.verification.graph.nodes import Node

from .kernel import Kernel


class AnyKernel(Protocol):
    size: int  # operations that had to be compiled
    cost: float  # nanoseconds for one step of all lanes

    def bind(self, *arrays: np.ndarray) -> Callable[[], None]: ...


def kernel_for(inputs: Sequence[Sequence[Node]], outputs: Sequence[Sequence[Node]]) -> AnyKernel:
    if not any(node.tape.dense for group in (*inputs, *outputs) for node in group[:1]):
        return Kernel(inputs, outputs)
    from .fusion import ArrayKernel  # SciPy is slow to import, and small programs never need it

    return ArrayKernel(inputs, outputs)
