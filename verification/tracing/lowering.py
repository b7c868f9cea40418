"""JAX's primitives, each written in scalar operations on the real numbers that it approximates."""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Literal

from regretcheck.algorithms import primitives, spectral
from regretcheck.verification import clock
from regretcheck.verification.graph.nodes import (
    FUNCTIONS,
    MAX_OPERATIONS,
    Node,
    Nodes,
    Special,
    Tape,
    Untraceable,
    array,
    each,
    fold,
    quotient,
    select,
    sign,
)

from . import indexing, linalg
from .constants import constants

LOG10_E = 0.4342944819032518  # JAX's log10 multiplies the natural logarithm by this


def lower(tape: Tape, closed: Any, arguments: Sequence[Nodes]) -> list[np.ndarray]:
    """Record a jaxpr, applied to arrays of nodes."""

    def read(variable: Any) -> np.ndarray:
        return constants(tape, variable.val) if isinstance(variable, Literal) else values[variable]

    jaxpr = getattr(closed, "jaxpr", closed)
    tables = [constants(tape, table) for table in getattr(closed, "consts", ())]
    values = dict(zip(jaxpr.constvars, tables, strict=True))
    values.update(zip(jaxpr.invars, map(array, arguments), strict=True))
    for equation in jaxpr.eqns:
        clock.tick()
        size = max((math.prod(v.aval.shape) for v in equation.outvars), default=0)
        if size > MAX_OPERATIONS:
            raise Untraceable(f"an array of {size} numbers is larger than the limit of {MAX_OPERATIONS}")
        if not size:  # there is nothing to compute, as for an empty array or a debug print
            values.update((v, np.empty(v.aval.shape, dtype=object)) for v in equation.outvars)
            continue
        results = _apply(tape, equation, [read(variable) for variable in equation.invars])
        results = results if equation.primitive.multiple_results else [results]
        for variable, result in zip(equation.outvars, results, strict=True):
            if equation.primitive.name == "dot_general" and variable.aval.dtype == bool:  # it adds by "or"
                result = each("min", result, 1)
            values[variable] = np.broadcast_to(array(result), variable.aval.shape)
    return [read(variable) for variable in jaxpr.outvars]


def _apply(tape: Tape, equation: Any, args: list[np.ndarray]) -> Any:
    name, params = equation.primitive.name, equation.params
    kinds = [getattr(v.aval.dtype, "kind", "?") for v in (*equation.invars, *equation.outvars)]
    if not set(kinds) <= set("fibu") and name not in CALLS:
        raise Untraceable(f"the operation '{name}' on random or complex values has no rigorous rule")
    if kinds[-1] == "u" and name not in _CANNOT_WRAP:
        raise Untraceable(f"the operation '{name}' may wrap around on unsigned values, and has no rigorous rule")
    if name == primitives.slope.name:
        raise Untraceable("the derivative of enclose has no rigorous rule: its bound is on the solution's value alone")
    if name in CALLS:
        return _call(tape, params, args)
    if name == "convert_element_type":
        return _converted(args[0], *kinds)
    if name == "div" and kinds[0] == "i":
        return _unless_zero(args[1], _truncated(args[0] / args[1]))
    if name == "rem" and kinds[0] == "i":
        return _unless_zero(args[1], _remainder(*args))
    if name in BITWISE and kinds[0] != "b":
        raise Untraceable(f"the bitwise operation '{name}' on integers has no rigorous rule")
    if name in ARITHMETIC:
        return ARITHMETIC[name](*args)
    if name in WITH_PARAMETERS:
        return WITH_PARAMETERS[name](*args, **params)
    if name in WITH_TAPE:
        return WITH_TAPE[name](tape, equation, *args, **params)
    raise Untraceable(f"the operation '{name}' has no rigorous rule{_REMEDIES.get(name, '')}")


def _call(tape: Tape, params: dict[str, Any], args: list[np.ndarray]) -> list[Nodes]:
    try:
        return lower(tape, params["jaxpr"] if "jaxpr" in params else params["call_jaxpr"], args)
    except Untraceable as error:  # the outermost call is the one that the user wrote
        if name := params.get("name"):
            error.args = (f"{str(error).partition(' (inside ')[0]} (inside {name})",)
        raise


def _truncated(x: Nodes) -> Nodes:
    return select(each("lt", x, 0), -each("floor", -x), each("floor", x))


def _unless_zero(divisor: Nodes, x: Nodes) -> Nodes:
    """What an integer division by 0 gives is left to the machine."""
    return select(each("eq", divisor, 0), Special.INDETERMINATE, x)


def _remainder(a: Nodes, b: Nodes) -> Nodes:
    times = _truncated(a / b)
    return select(each("eq", times, 0), a, a - b * times)  # b may be infinite


def _converted(x: Nodes, source: str, target: str) -> Nodes:
    if target == "b" and source != "b":
        return 1 - each("eq", x, 0)
    if (source, target) == ("f", "i"):
        return select(each("lt", abs(x), math.inf), _truncated(x), Special.INDETERMINATE)
    return x


def _equal(a: Node, b: Node) -> Node:
    """x == x and x == inf are how JAX asks what kind of float x is, so they have an answer for NaN."""
    if a is b:
        return 1 - each("isnan", a)
    if b.value in (Special.INFINITY, Special.MINUS_INFINITY):
        return select(each("isnan", a), 0, each("eq", a, b))
    return each("eq", a, b)


def _times(a: Node, b: Node) -> Node:
    if b.op == "rounded" and b.value[0] == LOG10_E:
        return _in_base(a, 10)
    return a * b


def _in_base(log: Node, base: int) -> Node:
    return quotient(log, log.tape.apply("log", base))


def _widen(x: np.ndarray, radius: np.ndarray, bound: str) -> Nodes:
    def enclosed(*pair: Node) -> Node:
        # Two numbers may differ though one guess and one error enclose both, so they share no node.
        node = pair[0].tape.new("widen", pair)
        node.tape.vouched[node] = bound
        return node

    return np.frompyfunc(enclosed, 2, 1)(x, radius)


def _played(tape: Tape, _: Any, x: np.ndarray, name: str) -> Nodes:
    tape.played.append((name, x))
    return x


def _or(a: Nodes, b: Nodes) -> Nodes:
    return 1 - each("and", 1 - a, 1 - b)


def _plain(op: str) -> Callable[..., Nodes]:
    return lambda *args: each(op, *args)


def _round(x: Nodes, rounding_method: int) -> Nodes:
    nearest = each("floor", abs(x) + 0.5)
    if rounding_method == 1:  # ties go to the even neighbour
        nearest = nearest - each("eq", nearest - abs(x), 0.5) * (nearest - 2 * each("floor", nearest / 2))
    return select(each("lt", x, 0), -nearest, nearest)


def _dot(tape: Tape, _: Any, a: np.ndarray, b: np.ndarray, dimension_numbers: Any, **__: Any) -> Nodes:
    if not a.size:
        return tape.zero
    (sum_a, sum_b), (batch_a, batch_b) = dimension_numbers

    def arranged(x: np.ndarray, batch: Sequence[int], summed: Sequence[int]) -> np.ndarray:
        free = [k for k in range(x.ndim) if k not in (*batch, *summed)]
        x = x.transpose(*batch, *free, *summed)
        return x.reshape(*x.shape[: x.ndim - len(summed)], -1)

    a, b, n = arranged(a, batch_a, sum_a), arranged(b, batch_b, sum_b), len(batch_a)
    wide_a = np.expand_dims(a, tuple(range(a.ndim - 1, a.ndim + b.ndim - n - 2)))
    wide_b = np.expand_dims(b, tuple(range(n, a.ndim - 1)))
    return fold("add", wide_a * wide_b, -1)


def _reduce(op: str, empty: float) -> Callable[..., Nodes]:
    def rule(tape: Tape, _: Any, x: np.ndarray, axes: tuple[int, ...], **__: Any) -> Nodes:
        return fold(op, x, axes) if x.size else tape.constant(empty)

    return rule


def _cumulative(op: str) -> Callable[..., Nodes]:
    def rule(x: np.ndarray, axis: int, reverse: bool) -> Nodes:
        flip = (lambda y: np.flip(y, axis)) if reverse else array
        return flip(np.frompyfunc(_plain(op), 2, 1).accumulate(flip(x), axis=axis))

    return rule


def _first_largest(x: np.ndarray, axes: tuple[int, ...], **_: Any) -> Nodes:
    x = np.moveaxis(x, axes[0], 0)
    best, where = x[0], x.flat[0].tape.zero
    for k in range(1, len(x)):
        where, best = select(each("lt", best, x[k]), k, where), each("max", best, x[k])
    return where


def _sort(*operands: np.ndarray, dimension: int, num_keys: int, **_: Any) -> list[np.ndarray]:
    """A stable sorting network. The key goes by min and max, which need no decision at a tie."""
    if num_keys != 1:
        raise Untraceable("sorting by several keys has no rigorous rule")
    key, *others = (np.moveaxis(x, dimension, 0).copy() for x in operands)
    # NaN goes last. It is sorted as infinity, and put back afterwards.
    missing = fold("add", each("isnan", key), 0)
    key = select(each("isnan", key), math.inf, key)
    for last in range(1, len(key)):
        for k in range(last, 0, -1):
            swap = each("lt", key[k], key[k - 1])
            key[k - 1], key[k] = each("min", key[k - 1], key[k]), each("max", key[k - 1], key[k])
            for x in others:
                x[k - 1], x[k] = select(swap, x[k], x[k - 1]), select(swap, x[k - 1], x[k])
    for k in range(len(key)):
        key[k] = select(each("lt", missing, len(key) - k), key[k], Special.UNDEFINED)
    others = [select(each("eq", missing, 0), x, Special.INDETERMINATE) for x in others]
    return [np.moveaxis(x, 0, dimension) for x in (key, *others)]


def _select_n(which: np.ndarray, *cases: np.ndarray) -> Nodes:
    return select(which, cases[1], cases[0]) if len(cases) == 2 else indexing.choose(which, cases)


def _cond(tape: Tape, _: Any, index: np.ndarray, *args: np.ndarray, branches: Any, **__: Any) -> list[Nodes]:
    if (known := index.item().exact) is not None:
        return lower(tape, branches[int(known)], args)
    outcomes = [lower(tape, branch, args) for branch in branches]
    return [indexing.choose(index, cases) for cases in zip(*outcomes, strict=True)]


def _platform(tape: Tape, _: Any, platforms: Sequence[Any]) -> Node:
    return tape.constant(next(k for k, names in enumerate(platforms) if names is None or "cpu" in names))


def _scan(tape: Tape, equation: Any, *args: np.ndarray, jaxpr: Any, length: int, reverse: bool, **_: Any) -> Any:
    """Unrolled. What is scanned over or stacked has one axis more outside the body than inside."""
    body = getattr(jaxpr, "jaxpr", jaxpr)
    scanned = sum(x.ndim > inner.aval.ndim for x, inner in zip(args, body.invars, strict=True))
    carried = sum(x.aval.ndim == y.aval.ndim for x, y in zip(equation.outvars, body.outvars, strict=True))
    split = len(args) - scanned
    fixed, carry = args[: split - carried], list(args[split - carried : split])
    stacks = [np.empty(y.aval.shape, dtype=object) for y in equation.outvars[carried:]]
    if length > 10**5:
        raise Untraceable(f"an inner loop of {length} steps is past the limit of 100000")
    for k in reversed(range(length)) if reverse else range(length):
        results = lower(tape, jaxpr, [*fixed, *carry, *(x[k] for x in args[split:])])
        carry = results[:carried]
        for stack, result in zip(stacks, results[carried:], strict=True):
            stack[k, ...] = result
    return [*carry, *stacks]


def _linear_solve(tape: Tape, _: Any, *args: np.ndarray, const_lengths: Any, jaxprs: Any) -> Any:
    first = const_lengths.matvec + const_lengths.vecmat
    return lower(tape, jaxprs.solve, [*args[first : first + const_lengths.solve], *args[sum(const_lengths) :]])


def _eigh(tape: Tape, _: Any, A: np.ndarray, subset_by_index: Any = None, **params: Any) -> list[np.ndarray]:
    """Like a pivot in `lu`, an eigenvector's sign is ours to choose: either gives a true decomposition."""
    if subset_by_index not in (None, (0, A.shape[-1])):
        raise Untraceable("a subset of the eigenvalues has no rigorous rule")
    read = np.tri(A.shape[-1], dtype=bool) == params["lower"]
    whole = jnp.vectorize(spectral.eigh, signature="(d,d)->(d),(d,d)")
    closed = jax.make_jaxpr(whole)(jax.ShapeDtypeStruct(A.shape, float))
    return lower(tape, closed, [np.where(read, A, A.swapaxes(-1, -2))])[::-1]


CALLS = ("jit", "pjit", "closed_call", "custom_jvp_call", "custom_vjp_call", "checkpoint", "remat2")
BITWISE = ("and", "or", "not", "xor", "reduce_and", "reduce_or")
_DIRECT = (*FUNCTIONS, "add", "sub", "neg", "abs", "square", "sqrt", "pow", "floor", "max", "min")
ARITHMETIC: dict[str, Callable[..., Nodes]] = {op: _plain(op) for op in (*_DIRECT, "lt", "le")} | {
    "add_any": _plain("add"),
    "mul": np.frompyfunc(_times, 2, 1),
    "div": np.frompyfunc(quotient, 2, 1),
    primitives.midpoint.name: _plain("mid"),
    "copy": array,
    "stop_gradient": array,
    "gt": lambda a, b: each("lt", b, a),
    "ge": lambda a, b: each("le", b, a),
    "eq": np.frompyfunc(_equal, 2, 1),
    "ne": np.frompyfunc(lambda a, b: 1 - _equal(a, b), 2, 1),
    "is_finite": lambda x: select(each("isnan", x), 0, each("lt", abs(x), math.inf)),
    "select_n": _select_n,
    "clamp": lambda low, x, high: each("min", each("max", x, low), high),
    "sign": sign,
    "ceil": lambda x: -each("floor", -x),
    "rem": _remainder,
    "rsqrt": lambda x: 1 / each("sqrt", x),
    "cbrt": lambda x: select(each("lt", x, 0), -1, 1) * each("pow", abs(x), Fraction(1, 3)),
    "exp2": lambda x: each("pow", 2, x),
    "log2": np.frompyfunc(lambda x: _in_base(each("log", x), 2), 1, 1),
    "one_minus_square": lambda x: 1 - x * x,
    **dict.fromkeys(("fma", "fmuladd"), lambda a, b, c: a * b + c),
    "polynomial": lambda x, *coefficients: reduce(lambda high, low: high * x + low, coefficients[::-1]),
    "logistic": lambda x: 1 / (1 + each("exp", -x)),
    "sinh": lambda x: (each("expm1", x) - each("expm1", -x)) / 2,
    "cosh": lambda x: (each("exp", x) + each("exp", -x)) / 2,
    "atanh": lambda x: (each("log1p", x) - each("log1p", -x)) / 2,
    "asinh": lambda x: select(each("lt", x, 0), -1, 1) * each("log", abs(x) + each("sqrt", 1 + x * x)),
    "tan": lambda x: each("sin", x) / each("cos", x),
    "erfc": lambda x: 1 - each("erf", x),
    "and": _plain("and"),
    "or": _or,
    "not": lambda a: 1 - a,
    "xor": lambda a, b: abs(a - b),
}
WITH_PARAMETERS: dict[str, Callable[..., Nodes]] = indexing.LAYOUTS | {
    "integer_pow": lambda x, y: each("pow", x, y),
    "round": _round,
    primitives.widen.name: _widen,
    "cumsum": _cumulative("add"),
    "cumprod": _cumulative("mul"),
    "cummax": _cumulative("max"),
    "cummin": _cumulative("min"),
    "argmax": _first_largest,
    "argmin": lambda x, **params: _first_largest(-x, **params),
    "sort": _sort,
    "cholesky": linalg.cholesky,
    "lu": linalg.lu,
    "triangular_solve": linalg.triangular_solve,
}
WITH_TAPE: dict[str, Callable[..., Nodes]] = indexing.RULES | {
    "reduce_sum": _reduce("add", 0),
    "reduce_prod": _reduce("mul", 1),
    "reduce_max": _reduce("max", -math.inf),
    "reduce_min": _reduce("min", math.inf),
    "reduce_and": _reduce("and", 1),
    "reduce_or": lambda tape, equation, x, **params: 1 - _reduce("and", 1)(tape, equation, 1 - x, **params),
    "dot_general": _dot,
    primitives.played.name: _played,
    "cond": _cond,
    "eigh": _eigh,
    "platform_index": _platform,
    "scan": _scan,
    "custom_linear_solve": _linear_solve,
}
_CANNOT_WRAP = {*CALLS, *indexing.LAYOUTS, "iota", "sort"}  # JAX numbers entries with unsigned integers
_REMEDIES = {"while": "; give the loop a fixed number of steps"}
