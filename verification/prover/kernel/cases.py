"""Running a graph of scalar operations on symbols. A comparison that the facts leave open splits the case."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from flint import fmpq

from regretcheck.verification.budget import MICROSECOND
from regretcheck.verification.certifier.arithmetic import UNDEFINED, UNKNOWN, Balls
from regretcheck.verification.graph.nodes import Node
from regretcheck.verification.graph.numbers import NO_VALUE, Special
from regretcheck.verification.graph.ops import Op
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.regions import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    NULL,
    POSITIVE,
    Region,
    scaled,
)
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp, require

from .goals import Goal, empty

Value = Term | Special
SIGNS = {"<": POSITIVE, "<=": NONNEGATIVE, "==": NULL, "!=": NONZERO}  # of the larger side less the smaller
_COMPARISONS = {Op.LT: POSITIVE, Op.LE: NONNEGATIVE, Op.EQ: NULL}
_REFUSED = {
    Op.ROUNDED: "the code holds a constant that was rounded before tracing",
    Op.WIDEN: "the code solves an inner problem by enclosure",
}
_LIMITS = Balls(64)  # what an operation does with a value that is not finite is the certifier's to say


class Line(NamedTuple):
    """`small sign large`. A hypothesis that `excludes` rules out the points where it is undefined, too."""

    small: Node
    sign: str
    large: Node
    excludes: bool = False


@dataclass
class Obligation:
    """For all real values of the named inputs: where the hypotheses hold, the goals are defined and hold."""

    names: dict[Node, str]
    hypotheses: Sequence[Line]
    goals: Sequence[Line]
    choices: Mapping[Node, Sequence[fmpq]] = field(default_factory=dict)  # all the values of a discrete input


class Leaf(NamedTuple):
    """What is left of the kth goal in one case."""

    k: int
    region: Region
    gap: Term | None  # the larger side less the smaller, or None if that is no number
    goal: Goal


def starts(algebra: Algebra, obligation: Obligation, ask: Callable[[Goal], bool], any_maximum: bool) -> Iterator[Case]:
    """Cases that cover the hypotheses. The obligation follows from their leaves, and the goals that `ask` affirms.

    With `any_maximum`, a maximum in a goal is taken for any number, as log-sum-exp holds with any shift.
    """
    require(len(set(obligation.names.values())) == len(obligation.names), "two inputs have one name")
    for case in Case(ask, obligation, Region(algebra)).assuming(obligation.hypotheses):
        case.maxima = {} if any_maximum else None
        yield case


def _plainly_less(small: Value, large: Value) -> bool:
    """A real number is less than infinity."""
    below = small is Special.MINUS_INFINITY and isinstance(large, Term)
    return below or (large is Special.INFINITY and isinstance(small, Term))


def _plainly_false(small: Value, line: Line, large: Value) -> bool:
    """Of a hypothesis."""
    undefined = any(x in NO_VALUE for x in (small, large)) and UNKNOWN not in (small, large)
    return (undefined and line.excludes) or (line.sign != "!=" and _plainly_less(large, small))


class _Fork(Exception):
    def __init__(self, *parts: tuple[Term, frozenset[int]]) -> None:
        self.parts = parts


class Case:
    """The points at which some terms have given signs. Each value is exact at all of them, and `region` holds them."""

    def __init__(self, ask: Callable[[Goal], bool], obligation: Obligation, region: Region) -> None:
        self.ask, self.algebra, self.obligation, self.region = ask, region.algebra, obligation, region
        self.maxima: dict[Node, str] | None = None  # the names of those that are taken for any number
        self.roots: dict[Node, str] = {}  # the names of the variables that stand for Lambert's W
        self._signs: dict[Term, frozenset[int]] = {}
        self._values: dict[Node, Value] = {}

    def given(self, term: Term, signs: frozenset[int]) -> Case:
        case = Case(self.ask, self.obligation, self.region.given(term, signs))
        case.maxima, case.roots = self.maxima, self.roots
        case._signs = self._signs | {term: self._signs.get(term, ANY) & signs}
        case._values = dict(self._values) if len(case.region.solved) == len(self.region.solved) else {}
        return case

    def each[Result](self, compute: Callable[[Case], Result]) -> Iterator[tuple[Case, Result]]:
        """Cases that cover this one, with what `compute` gives in each."""
        pending = [self]
        while pending:
            if not (case := pending.pop()).region.void:
                try:
                    result = compute(case)
                except _Fork as fork:
                    pending += [case.given(*part) for part in reversed(fork.parts)]
                else:
                    yield case, result

    def assuming(self, lines: Sequence[Line]) -> Iterator[Case]:
        """Cases that cover the points where the hypotheses hold."""
        pending = [(self, tuple(lines))]
        while pending:
            start, rest = pending.pop()
            if not rest:
                yield start
                continue
            line, rest = rest[0], rest[1:]
            if line.small.op is Op.ABS and line.sign in ("<", "<="):  # two facts, and no cases
                inside = line.small.args[0]
                pending.append((start, (line._replace(small=inside), line._replace(small=-inside), *rest)))
                continue
            for case, (small, large) in start.each(lambda case, line=line: case.sides(line)):  # type: ignore[misc]
                if isinstance(small, Term) and isinstance(large, Term):
                    case = case.given(case.region.restricted(large - small), SIGNS[line.sign])
                elif _plainly_false(small, line, large):
                    continue
                pending += [] if case.region.void else [(case, rest)]

    def leaves(self) -> Iterator[Leaf]:
        for k, line in enumerate(self.obligation.goals):
            for case, (small, large) in self.each(lambda case, line=line: case.sides(line)):  # type: ignore[misc]
                region, signs = case.region, SIGNS[line.sign]
                if isinstance(small, Term) and isinstance(large, Term):
                    gap = region.restricted(large - small)
                    if not region.signs(gap) <= signs:
                        yield Leaf(k, region, gap, Goal(region, gap, signs))
                elif line.sign == "==" or not _plainly_less(small, large):
                    yield Leaf(k, region, None, empty(region))

    def sides(self, line: Line) -> tuple[Value, Value]:
        return self.value(line.small), self.value(line.large)

    # Decisions

    def _which(self, term: Term, *options: frozenset[int]) -> int:
        """The first of these sets, which cover all signs, that the term's sign is known to lie in."""
        term = self.region.restricted(term)
        known = self._signs.get(term, ANY) & scaled(self._signs.get(-term, ANY), -1)
        for test in (
            lambda signs: known <= signs,
            lambda signs: known & self.region.signs(term) <= signs,
            lambda signs: self.ask(Goal(self.region, term, signs | (ANY - known))),
        ):
            for k, signs in enumerate(options):
                if test(signs):
                    self._signs[term] = known & signs
                    return k
        raise _Fork(*((term, known & signs) for signs in options))

    def _has(self, term: Term, signs: frozenset[int]) -> bool:
        return self._which(term, signs, ANY - signs) == 0

    def _sign(self, term: Term) -> int:
        return 1 if self._has(term, POSITIVE) else -1 if self._has(term, NEGATIVE) else 0

    def _way(self, term: Term) -> int:
        """1 or -1, so that its product with the term is not negative."""
        return (1, -1)[self._which(term, NONNEGATIVE, ANY - POSITIVE)]

    # Values

    def value(self, node: Node) -> Value:
        if node not in self._values:
            self.algebra.work.spend(10 * MICROSECOND)
            value = self._compute(node)
            self._values[node] = value if isinstance(value, Special) else self._unsigned(value)
        return self._values[node]

    def _unsigned(self, term: Term) -> Term:
        """The term without absolute values."""
        while self.algebra.functions(term, "root"):
            term = self.algebra.simplified(term)
            found = next(((i, p) for i, p, q in self.algebra.functions(term, "root") if q == 1), None)
            if found is None:
                break
            term = self.algebra.substituted(term, found[0], found[1] * self._way(found[1]))
        return term

    def _compute(self, node: Node) -> Value:
        algebra, op = self.algebra, node.op
        if op in _REFUSED:
            raise GiveUp(_REFUSED[op])
        if op is Op.CONST:
            return node.value if isinstance(node.value, Special) else algebra.number(node.value)
        if op is Op.INPUT:
            x = self.region.restricted(algebra.variable(self.obligation.names[node]))
            if node in self.obligation.choices and x.exact is None:
                options = [x - n for n in self.obligation.choices[node]]
                if not any(self._signs.get(option) == NULL for option in options):
                    raise _Fork(*((option, NULL) for option in options))
            return x
        a = self.value(node.args[0])
        if op is Op.SELECT:
            if isinstance(a, Special):
                return Special.INDETERMINATE if a is UNDEFINED else a
            return self.value(node.args[1 if self._has(a, NONZERO) else 2])
        if op is Op.WHOLE_LOG or (op is Op.AND and a == 0):
            return a
        b = self.value(node.args[-1])
        if isinstance(a, Special) or isinstance(b, Special):
            return self._limit(op, *(a, b)[: len(node.args)])
        if op in _COMPARISONS:
            return algebra.number(int(self._has(b - a, _COMPARISONS[op])))
        match op:
            case Op.ADD:
                return a + b
            case Op.SUB:
                return a - b
            case Op.MUL | Op.AND | Op.SQUARE:
                return a * b
            case Op.DIV:
                return a / b if self._has(b, NONZERO) else self._limit(op, a, b)
            case Op.NEG:
                return -a
            case Op.ABS:
                return a * self._way(a)
            case Op.MAX if self.maxima is not None:
                name = self.maxima.setdefault(node, f"maximum {len(self.maxima)}")
                require(name not in self.obligation.names.values(), "an input has the name of a maximum")
                return self.region.restricted(algebra.variable(name))
            case Op.MAX | Op.MIN:
                return a if (self._way(a - b) > 0) == (op is Op.MAX) else b
            case Op.ISNAN:
                return algebra.zero
            case Op.NONNEG | Op.MID:  # any number near the argument may stand for its midpoint
                return a
            case Op.SQRT:
                return (
                    algebra.power(a, fmpq(1, 2)) if node.args[0].nonnegative or self._has(a, NONNEGATIVE) else UNDEFINED
                )
            case Op.POW:
                return self._power(a, b)
            case Op.LOG | Op.LOG1P:
                r = a if op is Op.LOG else a + 1
                return algebra.log(r) if self._has(r, POSITIVE) else self._limit(Op.LOG, r)
            case Op.EXPM1:
                return algebra.exp(a) - 1
            case Op.TANH:
                return algebra.one - (algebra.exp(a * 2) + 1) ** -1 * 2
            case Op.ERFC:
                return algebra.one - algebra.call("erf", a)
            case Op.LGAMMA:
                return algebra.call(op, a) if self._has(a, POSITIVE) else UNKNOWN
            case Op.LAMBERTW:
                return self._lambert(node, a) if self._has(a * algebra.exp(algebra.one) + 1, NONNEGATIVE) else UNDEFINED
            case Op.EXP | Op.SIN | Op.COS | Op.ATAN | Op.ERF | Op.FLOOR:
                return algebra.call(op, a)
        raise GiveUp(f"the prover has no rule for the operation '{op}'")

    def _lambert(self, node: Node, a: Term) -> Term:
        """A new variable, with the two facts that define it."""
        name = self.roots.setdefault(node, f"W {len(self.roots)}")
        require(name not in self.obligation.names.values(), "an input has the name of a value of W")
        w = self.region.restricted(self.algebra.variable(name))
        for term, signs in ((w + 1, NONNEGATIVE), (self.algebra.simplified(w * self.algebra.exp(w) - a), NULL)):
            if term != 0 and not self._signs.get(term, ANY) <= signs:
                raise _Fork((term, signs))
        return w

    def _power(self, a: Term, b: Term) -> Value:
        algebra, n = self.algebra, b.exact
        if n is not None and n.q == 1:
            return a ** int(n.p) if n >= 0 or self._has(a, NONZERO) else Special.INFINITY
        modest = n is not None and max(abs(n.p), n.q) <= 100
        if n is not None and modest and self._has(a, NONNEGATIVE if n > 0 else POSITIVE):
            return algebra.power(a, n)
        sign = self._sign(a)
        if sign == 0:
            return {1: algebra.zero, 0: algebra.one, -1: Special.INFINITY}[self._sign(b)]  # type: ignore[return-value]
        return algebra.exp(b * algebra.log(a)) if sign > 0 else UNKNOWN if n is None else UNDEFINED

    def _limit(self, op: Op, *args: Value) -> Value:
        """An operation at an infinite or undefined value, or at a pole. Finite operands count by their signs."""
        if op in (Op.MAX, Op.MIN) and not any(x in (*NO_VALUE, UNKNOWN) for x in args):
            loser = Special.MINUS_INFINITY if op is Op.MAX else Special.INFINITY
            return next((x for x in args if isinstance(x, Special) and x is not loser), args[args[0] is loser])
        poisoned = any(x in (*NO_VALUE, UNKNOWN) for x in args)
        signed = op is Op.AND or (op in (Op.MUL, Op.DIV, Op.LOG) and not poisoned)
        stand_ins: list[Any] = [x if isinstance(x, Special) else fmpq(self._sign(x) if signed else 0) for x in args]
        result = _LIMITS.rule(op)(*stand_ins)
        return result if isinstance(result, Special) else self.algebra.number(result)
