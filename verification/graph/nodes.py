"""Scalar operations on real numbers, recorded as a graph.

Truth values are the numbers 0 and 1. Equal expressions are the same node, and operations on
exact constants are done at once. No rewrite here may change a value or where it is defined.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from fractions import Fraction
from typing import Any

import numpy as np
from flint import fmpq

# When a value is known: before the rounds, in each round, or after the last. A bit each.
START, ROUND, END = 0, 1, 2
MAX_OPERATIONS = 3_000_000
ZERO, ONE = fmpq(0), fmpq(1)

Nodes = Any  # a Node, or a NumPy array of them


class Untraceable(Exception):
    """The claim cannot be evaluated rigorously. The message names the cause."""


class Special(Enum):
    """Values that are not real numbers."""

    INFINITY = math.inf
    MINUS_INFINITY = -math.inf
    UNDEFINED = "undefined"  # as 0/0 is
    # Floats give something here and the reals do not, as for a comparison with NaN. It is as undefined as 0/0,
    # but code that asks whether it is NaN gets no answer.
    INDETERMINATE = "indeterminate"
    UNKNOWN = "unknown"  # at this precision


NO_VALUE = (Special.UNDEFINED, Special.INDETERMINATE)


def truth(fact: bool) -> fmpq:
    return ONE if fact else ZERO


# The operations that take rationals to rationals. `div` is not defined at 0.
RATIONAL: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "abs": abs,
    "square": lambda a: a * a,
    "floor": lambda a: fmpq(a.floor()),
    "max": max,
    "min": min,
    "lt": lambda a, b: truth(a < b),
    "le": lambda a, b: truth(a <= b),
    "eq": lambda a, b: truth(a == b),
    "and": operator.mul,
    "isnan": lambda a: ZERO,
    "mid": lambda a: a,
}
FUNCTIONS = ("exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "atan", "erf", "lgamma")
LEAVES = ("input", "const", "rounded")
_NEVER_NEGATIVE = {"abs", "square", "sqrt", "exp", "nonneg"}
_KEEPS_SIGN = {"add", "mul", "div", "min", "last"}


def rational(x: Any) -> fmpq:
    """flint rejects Fraction, so go by numerator and denominator."""
    if isinstance(x, fmpq):
        return x
    exact = x if isinstance(x, Fraction) else Fraction(x.item() if isinstance(x, np.generic) else x)
    return fmpq(exact.numerator, exact.denominator)


def _binary(op: str, swapped: bool = False) -> Callable[["Node", Any], Any]:
    def method(self: "Node", other: Any) -> Any:
        if isinstance(other, np.ndarray):
            return NotImplemented
        return self.tape.apply(op, other, self) if swapped else self.tape.apply(op, self, other)

    return method


class Node:
    """One value. Arithmetic on nodes, and on NumPy arrays of them, records more nodes."""

    __slots__ = ("args", "index", "nonnegative", "op", "stage", "tape", "value")

    def __init__(self, tape: "Tape", op: str, args: tuple["Node", ...], stage: int, value: Any = None) -> None:
        self.tape, self.op, self.args, self.stage, self.value = tape, op, args, stage, value
        self.nonnegative = False  # proved, wherever the value is defined
        self.index = tape.size
        tape.size += 1
        if tape.size > MAX_OPERATIONS:
            raise Untraceable(f"the program is larger than the limit of {MAX_OPERATIONS} scalar operations")

    __add__, __radd__ = _binary("add"), _binary("add", True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", True)
    __truediv__, __rtruediv__ = _binary("div"), _binary("div", True)
    __pow__, __rpow__ = _binary("pow"), _binary("pow", True)

    def __neg__(self) -> "Node":
        return self.tape.apply("neg", self)

    def __abs__(self) -> "Node":
        return self.tape.apply("abs", self)

    def __bool__(self) -> bool:
        raise TypeError("a traced value has no truth value; use select()")

    @property
    def exact(self) -> fmpq | None:
        """The value of a rational constant."""
        return self.value if self.op == "const" and type(self.value) is fmpq else None


class Tape:
    def __init__(self) -> None:
        self.size = 0
        self._nodes: dict[Any, Node] = {}
        self.vouched: dict[Node, str] = {}  # for an enclosure, whose error bound it rests on
        self.played: list[tuple[str, np.ndarray]] = []  # plays that were made inside a function, by learner
        self.zero, self.one = self.constant(ZERO), self.constant(ONE)

    def inputs(self, shape: int | tuple[int, ...] = (), stage: int = START) -> np.ndarray:
        fresh = [Node(self, "input", (), stage) for _ in range(int(np.prod(shape)))]
        return np.array(fresh, dtype=object).reshape(shape)

    def input(self, stage: int = START) -> Node:
        return Node(self, "input", (), stage)

    def constant(self, x: Any) -> Node:
        """An exact constant. A float means the very number that it holds."""
        if isinstance(x, float) and not math.isfinite(x):
            x = Special.UNDEFINED if math.isnan(x) else Special(x)
        value = x if isinstance(x, Special) else rational(x)
        key = value if isinstance(value, Special) else (int(value.p), int(value.q))
        if key not in self._nodes:
            node = self._nodes[key] = Node(self, "const", (), START, value)
            node.nonnegative = value is not Special.MINUS_INFINITY if isinstance(value, Special) else value >= 0
        return self._nodes[key]

    def rounded(self, x: float, slack: float) -> Node:
        """A constant that was rounded before we saw it, and may be off by this share of its size."""
        key = ("rounded", x, slack)
        if key not in self._nodes:
            self._nodes[key] = Node(self, "rounded", (), START, (x, slack))
            self._nodes[key].nonnegative = x > 0
        return self._nodes[key]

    def apply(self, op: str, *operands: Any) -> Node:
        args = tuple([x if type(x) is Node else self.constant(x) for x in operands])
        key = (op, *args)
        node = self._nodes.get(key)
        if node is None:
            node = self._simplified(op, args)
            node = self._nodes[key] = self.new(op, args) if node is None else node
        return node

    def new(self, op: str, args: tuple[Node, ...]) -> Node:
        """A node of its own, neither simplified nor shared."""
        stage, signs = START, True
        for arg in args:
            stage |= arg.stage
            signs = signs and arg.nonnegative
        if op in ("sqrt", "pow") and args[0].nonnegative and args[0].op not in ("nonneg", "const"):
            # An enclosure of a square can dip below 0, so pass on what is proved.
            args = (self.apply("nonneg", args[0]), *args[1:])
        node = Node(self, op, args, END if op == "last" else stage)
        node.nonnegative = (
            op in _NEVER_NEGATIVE
            or (signs and op in _KEEPS_SIGN)
            or (op == "max" and (args[0].nonnegative or args[1].nonnegative))
            or (op == "pow" and args[0].nonnegative)
            or (op == "select" and args[1].nonnegative and args[2].nonnegative)
        )
        return node

    def _simplified(self, op: str, args: tuple[Node, ...]) -> Node | None:
        a, b = args[0], args[-1]
        if a.op == "const" and b.op == "const" and op in RATIONAL:
            values = [arg.exact for arg in args]
            small = all(x is not None and x.height_bits() < 10_000 for x in values)
            if small and not (op == "div" and b is self.zero):
                return self.constant(RATIONAL[op](*values))
        if op == "select" and a.exact is not None:
            return b if a is self.zero else args[1]
        if op in ("add", "mul", "and"):
            unit = self.zero if op == "add" else self.one
            if a is unit or b is unit:
                return b if a is unit else a
        if (op == "sub" and b is self.zero) or (op == "div" and b is self.one):
            return a
        if op == "last" and a.stage == START:
            return a
        if op == "sqrt" and a.op == "square":
            return abs(a.args[0])
        if op == "log" and a.op == "exp":
            return a.args[0]
        if op == "pow" and b.exact is not None:
            return self._power(a, b.exact)
        return self._of_twins(op, a) if a is b and len(args) == 2 else None

    def _of_twins(self, op: str, a: Node) -> Node | None:
        """Two enclosures of one value would overlap, which decides nothing."""
        if op in ("lt", "le", "eq"):
            return self.apply("select", self.apply("isnan", a), Special.INDETERMINATE, truth(op != "lt"))
        return self.apply("square", a) if op == "mul" else a if op in ("max", "min") else None

    def _power(self, a: Node, n: fmpq) -> Node | None:
        if n == fmpq(1, 2):
            return self.apply("sqrt", a)
        if n.q != 1 or n == 0 or abs(n) > 1024:
            return None
        if n < 0:
            return self.one / a**-n
        return a if n == 1 else a * a ** (n - 1) if n.p % 2 else self.apply("square", a ** (n / 2))


def array(x: Nodes) -> np.ndarray:
    return np.asarray(x, dtype=object)


def each(op: str, *operands: Nodes) -> Nodes:
    """Apply an operation entry by entry, with broadcasting. Plain numbers may be among the operands."""
    tape = next((x.tape for x in operands if type(x) is Node), None)
    if tape is not None and not any(isinstance(x, np.ndarray) for x in operands):
        return tape.apply(op, *operands)
    return np.frompyfunc(lambda *xs: each(op, *xs), len(operands), 1)(*operands)


def select(condition: Nodes, if_true: Nodes, if_false: Nodes) -> Nodes:
    return each("select", condition, if_true, if_false)


def sign(x: Nodes) -> Nodes:
    return each("lt", 0, x) - each("lt", x, 0)


def quotient(a: Node, b: Node) -> Node:
    """a / b. Of two logarithms it keeps the arguments, so that log(8)/log(2) can be exactly 3."""
    power, base = _inside_log(a), _inside_log(b)
    return a / b if power is None or base is None else each("whole_log", a / b, power, base)


def _inside_log(x: Node) -> Node | None:
    guarded = x.op == "select" and x.args[2].value is Special.UNDEFINED  # as a formula's logarithm is
    x = x.args[1] if guarded else x
    return x.args[0] if x.op == "log" else None


def fold(op: str, x: Nodes, axis: int | tuple[int, ...] | None = None) -> Nodes:
    """Reduce an array with a binary operation."""
    x = array(x)
    axes = range(x.ndim) if axis is None else np.atleast_1d(axis)
    for one in sorted((int(k) % x.ndim for k in axes), reverse=True):
        x = array(np.frompyfunc(lambda a, b: each(op, a, b), 2, 1).reduce(x, axis=one))
    return x[()]


def needed(
    outputs: Iterable[Node], links: Mapping[Node, Iterable[Node]] | None = None, stop: Iterable[Node] = ()
) -> list[Node]:
    """All that the outputs depend on, operands first. `links` adds dependencies; `stop` nodes hide theirs."""
    hidden, pending = set(stop), list(outputs)
    seen: set[Node] = set()
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            if node not in hidden:
                pending += links.get(node, node.args) if links else node.args
    return sorted(seen, key=operator.attrgetter("index"))
