"""optax, traced and certified from its own source. Run: regretcheck check examples/gate_optax.py"""

from functools import partial

import jax.numpy as jnp
import optax

from regretcheck import Interval, catalogue, conformance, from_optax
from regretcheck.algorithms import library_adam

_theorem = catalogue("adagrad-regret")

# With no epsilon, optax.adagrad is the theorem's learner at every initial accumulator.
adagrad = _theorem.replace(learner=from_optax(lambda eta, A0: optax.adagrad(eta, A0, eps=0)))

# Its defaults put 0.1 + 1e-7 under the root. The bound needs that offset, and is false without it.
defaults = from_optax(lambda eta: optax.adagrad(eta))
defaults_with_offset = _theorem.replace(learner=defaults, where={"A0": "0.1 + 1e-7"})
defaults_without_offset = _theorem.replace(learner=defaults, where={"A0": 0}, expected="refuted")


# Theorem 4.1 of the Adam paper has the step alpha/sqrt(t) and the momentum b1 lam^(t-1). optax.adam's
# momentum is constant, so the two are the same algorithm at b1 = 0. The bound fails there.
def decaying_adam(alpha, b1, b2):
    return optax.adam(lambda count: alpha / jnp.sqrt(count + 1.0), b1, b2, eps=0)


adam = catalogue("adam-regret").replace(learner=from_optax(decaying_adam), where={"b1": 0}, expected="refuted")

# optax.amsgrad takes the maximum after the bias correction.
amsgrad = conformance(
    from_optax(lambda eta, b1, b2, eps: optax.amsgrad(eta, b1, b2, eps)),
    "adagrad-regret",
    reference=partial(library_adam, maximum_of="corrected"),
    where={"b1": Interval(0, 1, open="upper"), "b2": Interval(0, 1, open="upper"), "eps": Interval(0, 1, open="lower")},
)
