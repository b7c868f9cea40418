"""Shapes whose sizes may be open. An open size is the text of an expression, such as "d" or "2*N - 1"."""

import ast
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

type Shape = tuple[Any, ...]  # of integers and open sizes

_FUNCTIONS: dict[Any, Callable[..., int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Pow: operator.pow,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "max": max,
    "min": min,
}


class Open(str):
    """An open size, told by its type from the other texts in a graph."""


def as_size(n: Any) -> Any:
    """An integer, None or an open size, from whatever prints as one."""
    return n if n is None else int(n) if isinstance(n, int | np.integer) else Open(n)


def as_shape(sizes: Iterable[Any]) -> Shape:
    return tuple(map(as_size, sizes))


def value_of(size: Open, sizes: Mapping[str, int]) -> int:
    def walk(node: ast.expr) -> int:
        match node:
            case ast.Constant(value=int(n)):
                return n
            case ast.Name(id=name):
                return sizes[name]
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return -walk(inner)
            case ast.BinOp(left=left, op=op, right=right):
                return _FUNCTIONS[type(op)](walk(left), walk(right))
            case ast.Call(func=ast.Name(id=name), args=args):
                return _FUNCTIONS[name](*map(walk, args))
        raise ValueError(f"{size} is not a size")

    return sizes[size] if size in sizes else walk(ast.parse(size.replace("^", "**"), mode="eval").body)


def common_shape(shapes: Iterable[Shape]) -> Shape:
    """NumPy's broadcasting. An open size goes only with itself and with 1."""
    result: Shape = ()
    for shape in shapes:
        if shape and shape != result:
            first, second = ((1,) * (max(len(result), len(shape)) - len(x)) + x for x in (result, shape))
            pairs = list(zip(first, second, strict=True))
            if any(m != n and 1 not in (m, n) for m, n in pairs):
                raise ValueError(f"the shapes {result} and {shape} do not combine")
            result = tuple(n if m == 1 else m for m, n in pairs)
    return result
