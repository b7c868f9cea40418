"""What each entrywise operation gives on expressions, infinite values included."""

from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from regretcheck.verification.graph.numbers import Special
from regretcheck.verification.graph.ops import COMPARISONS, Op
from regretcheck.verification.prover.errors import GiveUp

from .expressions import ONE, ZERO, Expr, function, number

_TOTAL = {Op.ABS, Op.FLOOR, Op.SIN, Op.COS, Op.ATAN, Op.ERF, Op.MAX, Op.MIN}


class Entry(NamedTuple):
    """Where all `faults` are 0, the value is `way` times infinity if `infinite` is above 0, and otherwise `real`.

    Neither a fault nor `infinite` is ever negative.
    """

    real: Expr
    infinite: Expr = ZERO
    way: int = 0
    faults: frozenset[Expr] = frozenset()

    def mapped(self, change: Callable[[Expr], Expr]) -> Entry:
        return Entry(change(self.real), change(self.infinite), self.way, frozenset(map(change, self.faults)))


def finite(x: Entry) -> Entry:
    """The same, with a fault where it is infinite."""
    return Entry(x.real, faults=x.faults | {x.infinite}) if x.way else x


def special(x: Special) -> Entry:
    way = {Special.INFINITY: 1, Special.MINUS_INFINITY: -1}.get(x)
    return Entry(ZERO, ONE, way) if way else Entry(ZERO, faults=frozenset({ONE}))


def _zero(x: Expr) -> Expr:
    return function("zero", x)


def _not_positive(x: Expr) -> Expr:
    return 1 - function("positive", x)


def _negative(x: Expr) -> Expr:
    return function("positive", -x)


def _result(real: Expr, operands: Sequence[Entry], *faults: Expr, infinite: Expr = ZERO, way: int = 0) -> Entry:
    everything = frozenset(faults).union(*(x.faults for x in operands)) - {ZERO}
    return Entry(real, infinite, way if infinite != 0 else 0, everything)


def _has_mass(x: Expr, laws: Container[str]) -> bool:
    """Whether it is a product with an entry of one of the laws, or with a test of one. Either answer is sound."""
    factors = (y for factor in x.atoms for y in (factor.expr.all_atoms if factor.name == "zero" else [factor]))
    return len(x.terms) == 1 and any(y.name in laws for y in factors)


def applied(op: Op, operands: Sequence[Entry], laws: Container[str]) -> Entry:
    """The logarithm of an entry of one of the `laws` may be infinite, as may a quotient by it."""
    a, b = operands[0], operands[-1]
    is_mass = not b.way and _has_mass(b.real, laws)
    match op:
        case Op.NONNEG | Op.MID | Op.WHOLE_LOG:  # any number near the argument may stand for its midpoint
            return a
        case Op.SELECT:
            return _selected(finite(a), operands[1], b)
        case Op.ISNAN:
            return _result(ZERO, [a])
        case Op.NEG:
            return a._replace(real=-a.real, way=-a.way)
        case Op.SUB:
            return applied(Op.ADD, [a, applied(Op.NEG, [b], laws)], laws)
        case Op.ADD:
            b = finite(b) if a.way * b.way < 0 else b
            return _result(a.real + b.real, [a, b], infinite=a.infinite + b.infinite, way=a.way or b.way)
        case Op.MUL:
            a, b = (b, a) if b.way and not a.way else (a, finite(b))
            sign = -1 if b.real.exact is not None and b.real.exact < 0 else 1
            turned = a.infinite * _not_positive(b.real * sign)
            return _result(a.real * b.real, [a, b], turned, infinite=a.infinite, way=a.way * sign)
        case Op.DIV if is_mass:
            a, pole = finite(a), _zero(b.real)
            return _result(a.real * function("inv", b.real), [a, b], pole * _not_positive(a.real), infinite=pole, way=1)
        case Op.DIV:
            b = finite(b)
            return applied(Op.MUL, [a, _result(function("inv", b.real), [b], _zero(b.real))], laws)
        case Op.LOG if is_mass:
            return _result(function("log", a.real), [a], _negative(a.real), infinite=_zero(a.real), way=-1)
        case Op.LOG if a.way > 0:
            fault = _zero(a.infinite) * _not_positive(a.real)
            return _result(function("log", a.real), [a], fault, infinite=a.infinite, way=1)
        case Op.EXP if a.way < 0:
            return _result(_zero(a.infinite) * function("exp", a.real), [a])
        case _ if op in COMPARISONS and b.infinite == 1:  # as a test for finiteness does
            return _result(number(int(op is not Op.EQ and b.way > 0)), [finite(a), b])
    operands = [finite(x) for x in operands]
    real, *faults = _on_reals(op, *(x.real for x in operands))
    return _result(real, operands, *faults)


def _selected(condition: Entry, a: Entry, b: Entry) -> Entry:
    c = condition.real
    c = c if c * c == c else 1 - _zero(c)
    b = finite(b) if a.way * b.way < 0 else b
    faults = [c * fault for fault in a.faults] + [(1 - c) * fault for fault in b.faults]
    real = a.real if ONE in b.faults else b.real if ONE in a.faults else c * a.real + (1 - c) * b.real
    return _result(real, [condition], *faults, infinite=c * a.infinite + (1 - c) * b.infinite, way=a.way or b.way)


def _on_reals(op: Op, *args: Expr) -> tuple[Expr, ...]:
    """The value, and then the faults."""
    a, b = args[0], args[-1]
    match op:
        case _ if op in _TOTAL:
            return (function(str(op), *args),)
        case Op.SQUARE | Op.AND:
            return (a * b,)
        case Op.LT:
            return (function("positive", b - a),)
        case Op.LE:
            return (_not_positive(a - b),)
        case Op.EQ:
            return (_zero(a - b),)
        case Op.SQRT:
            return function("sqrt", a), _negative(a)
        case Op.EXP | Op.EXPM1:
            return (function("exp", a) - int(op is Op.EXPM1),)
        case Op.ERFC:
            return (1 - function("erf", a),)
        case Op.TANH:
            return (1 - 2 * function("inv", function("exp", 2 * a) + 1),)
        case Op.LOG | Op.LOG1P | Op.LGAMMA:
            inside = a + int(op is Op.LOG1P)
            return function("lgamma" if op is Op.LGAMMA else "log", inside), _not_positive(inside)
        case Op.POW:
            power = function("positive", a) * function("exp", b * function("log", a))
            return power, _negative(a), _zero(a) * _not_positive(b)
    raise GiveUp(f"the prover has no rule for the operation '{op}'")
