"""Three readings of one Python expression: in mpmath, as the prover's terms, and as a traced graph.

`log`, `lgamma`, `root` and `power` take the absolute value first, as the prover's atoms do. `ln`, `sqrt` and `pow` are
those of floats. `D(f, x)` is a derivative, and `at(f, x, a)` a substitution.
"""

import ast
import operator
from fractions import Fraction

import mpmath
from flint import fmpq

from regretcheck.verification.graph.nodes import Tape
from regretcheck.verification.graph.ops import Op

SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
ALLOWED = {"<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}, "==": {0}, "!=": {-1, 1}}  # signs of left less right
OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}


def links(text):
    """Each comparison in a chain, as (left, sign, right)."""
    tree = ast.parse(text, mode="eval").body
    if not isinstance(tree, ast.Compare):
        return []
    sides = [tree.left, *tree.comparators]
    return [(sides[k], SIGNS[type(op)], sides[k + 1]) for k, op in enumerate(tree.ops)]


class Reading:
    def read(self, node):
        match node:
            case ast.Constant(value=int(n)):
                return self.number(n)
            case ast.Name(id=name):
                return self.variable(name)
            case ast.UnaryOp(op=ast.USub(), operand=inner):
                return -self.read(inner)
            case ast.BinOp(left=left, op=op, right=right):
                return self.operate(OPERATORS[type(op)], self.read(left), self.read(right))
            case ast.Call(func=ast.Name(id=name), args=args):
                return self.call(name, args)
        raise ValueError(f"cannot read {ast.unparse(node)}")

    def operate(self, name, a, b):
        return getattr(operator, name)(a, b)


class Numbers(Reading):
    """At one point, with infinities and NaN as in floats. It uses nothing of the prover."""

    mp = mpmath.MPContext()
    mp.dps = 120

    def __init__(self, point):
        self.values = {"inf": self.mp.inf, "nan": self.mp.nan, "pi": +self.mp.pi}
        self.values |= {name: self.read(ast.parse(x, mode="eval").body) for name, x in point.items()}

    def number(self, n):
        return self.mp.mpf(n)

    def variable(self, name):
        return self.values[name]

    def operate(self, name, a, b):
        try:
            return self._real(super().operate(name, a, b))
        except ZeroDivisionError:
            return self.mp.inf * (a if name == "truediv" else 1)

    def _real(self, x):
        return self.mp.nan if isinstance(x, self.mp.mpc) else self.mp.mpf(x)

    def call(self, name, args):
        mp = self.mp
        if name in ("D", "at"):

            def function(x):
                moved = Numbers({})
                moved.values = self.values | {args[1].id: x}
                return moved.read(args[0])

            return mp.diff(function, self.read(args[1])) if name == "D" else function(self.read(args[2]))
        x = [self.read(arg) for arg in args]
        if name not in ("isnan", "select", "both") and any(map(mp.isnan, x)):
            return mp.nan
        own = {
            "abs": abs, "max": max, "min": min, "lt": operator.lt, "le": operator.le, "eq": operator.eq,
            "log": lambda a: mp.log(abs(a)),
            "lgamma": lambda a: mp.loggamma(abs(a)) if a else mp.inf,
            "root": lambda a, q: abs(a) ** (1 / q),
            "power": lambda a, c: abs(a) ** c,
            "pow": lambda a, b: self.operate("pow", a, b),
            "select": lambda test, a, b: test if mp.isnan(test) else a if test else b,
            "both": lambda a, b: a * b if a and b else 0,
        }  # fmt: skip
        return self._real((own.get(name) or getattr(mp, name))(*x))

    def holds(self, text):
        """A side that is NaN, or infinity against itself, makes it fail."""
        gaps = [(self.read(left) - self.read(right), sign) for left, sign, right in links(text)]
        return all(not self.mp.isnan(gap) and self.mp.sign(gap) in ALLOWED[sign] for gap, sign in gaps)


class Terms(Reading):
    def __init__(self, algebra):
        self.algebra, self.number = algebra, algebra.number

    def variable(self, name):
        return self.algebra.pi() if name == "pi" else self.algebra.variable(name)

    def operate(self, name, a, b):
        return super().operate(name, a, int(b.exact.p) if name == "pow" else b)

    def call(self, name, args):
        algebra, (a, *rest) = self.algebra, map(self.read, args)
        match name:
            case "D":
                return algebra.derivative(a, rest[0].atoms[0])
            case "at":
                return algebra.substituted(a, rest[0].atoms[0], rest[1])
            case "abs":
                return algebra.power(a, fmpq(1))
            case "root":
                return algebra.power(a, 1 / rest[0].exact)
            case "power":
                return algebra.power(a, rest[0].exact)
        return algebra.call(name, a)


class Graph(Reading):
    def __init__(self):
        self.tape, self.inputs = Tape(), {}

    def number(self, n):
        return self.tape.constant(Fraction(n))

    def variable(self, name):
        if name in ("inf", "nan"):
            return self.tape.constant(float(name))
        if name not in self.inputs:
            self.inputs[name] = self.tape.input()
        return self.inputs[name]

    def call(self, name, args):
        """The operation as written, which the tape would otherwise simplify."""
        return self.tape.new(Op({"ln": "log", "both": "and"}.get(name, name)), tuple(map(self.read, args)))
