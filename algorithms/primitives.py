"""Marks for the certifier, such as those of `approximately` and `enclose`. In floats each returns its first argument.

They are JAX primitives so that they keep their meaning under `vmap`, `grad` and `jit`.
"""

from typing import Any

from jax import Array
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir


def _marker(name: str) -> Primitive:
    primitive = Primitive(name)
    primitive.def_impl(lambda x, *_, **__: x)
    primitive.def_abstract_eval(lambda x, *_, **__: x)
    mlir.register_lowering(primitive, lambda context, x, *_, **__: [x])
    return primitive


midpoint = _marker("regretcheck_midpoint")  # some number near x
widen = _marker("regretcheck_widen")  # the true solution, within a radius of x. `bound` names who says so
slope = _marker("regretcheck_slope")  # the derivative of such a solution, of which the radius says nothing
played = _marker("regretcheck_played")  # a play of the learner that has this `name`


def _widen_batched(arguments: tuple[Array, Array], axes: tuple[int | None, ...], bound: str) -> tuple[Array, int]:
    pairs = list(zip(arguments, axes, strict=True))
    size = next(x.shape[axis] for x, axis in pairs if axis is not None)
    return widen.bind(*(batching.bdim_at_front(x, axis, size) for x, axis in pairs), bound=bound), 0


def _widen_derivative(arguments: tuple[Array, Array], tangents: tuple[Any, Any], bound: str) -> tuple[Array, Array]:
    # The solution moves with the radius too, even if the guess stands still.
    parts = [weight * tangent for weight, tangent in zip((1, 0), tangents, strict=True) if type(tangent) is not ad.Zero]
    return widen.bind(*arguments, bound=bound), slope.bind(sum(parts[1:], parts[0]))


for _unary in (midpoint, slope, played):
    batching.defvectorized(_unary)
ad.deflinear2(midpoint, lambda cotangent, _: [midpoint.bind(cotangent)])
ad.deflinear2(slope, lambda cotangent, _: [slope.bind(cotangent)])
ad.defjvp(played, lambda tangent, _, name: tangent)
batching.primitive_batchers[widen] = _widen_batched
ad.primitive_jvps[widen] = _widen_derivative
