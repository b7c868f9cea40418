"""Asking z3 whether polynomial facts can hold together.

z3 sees no division, since its own is total. Each atom is a real variable, tied to its argument by
true statements: all of them for roots, and some for the other functions. So "unsat" can be trusted.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations, count, permutations
from typing import Any

from flint import arb, fmpq

from regretcheck.verification.budget import MICROSECOND, SECOND

from .functions import MAX_ROOT, Algebra
from .intervals import OnBox
from .regions import ANY, NEGATIVE, NONNEGATIVE, NONZERO, NULL, POSITIVE, Fact, Region
from .terms import Term
from .z3_client import Query, ask

MAX_DEGREE, MAX_MONOMIALS = 40, 400
PER_STEP = 0.6 * MICROSECOND  # for a unit of z3's resource count
FEWEST_STEPS = 1000  # enough to read a query
# z3 does not count all that it does. It is stopped once it has taken so many times as long as its steps should,
# and some seconds more, so that only a query that has stalled is ended by a clock.
PATIENCE, LEAST_PATIENCE = 4, 0.25
RESTART = 0.1  # seconds, for a new process after that
_SESSIONS = count()
_RELATIONS = {POSITIVE: ">", NONNEGATIVE: ">=", NULL: "=", NONZERO: "distinct", NEGATIVE: "<", ANY - POSITIVE: "<="}


class _TooLarge(Exception):
    pass


def _number(c: fmpq) -> str:
    text = f"(/ {abs(c.p)}.0 {c.q}.0)"
    return f"(- {text})" if c < 0 else text


def _polynomial(p: Term) -> str:
    if p.size > MAX_MONOMIALS or p.num.total_degree() > MAX_DEGREE:
        raise _TooLarge
    products = (f"(* {_number(c)}{''.join(f' g{i}' * k for i, k in powers.items())})" for c, powers in p.monomials)
    return f"(+ 0.0 {' '.join(products)})"


def _has(term: Term, signs: frozenset[int]) -> str:
    """For a term that is defined, so that its denominator is not 0."""
    above = _polynomial(term.numerator)
    if not term.den.is_one() and signs not in (NULL, NONZERO):
        evident = term.algebra.evident_sign(term.denominator)
        above = f"(* {above} {_number(fmpq(evident[0])) if evident else _polynomial(term.denominator)})"
    return f"({_RELATIONS[signs]} {above} 0.0)"


def _short(end: arb, way: int) -> fmpq | None:
    """A short rational at or past the end, in that direction."""
    if not abs(end) < 10**12:
        return None
    whole = (end * 2**40 * way).upper().ceil().unique_fmpz()
    return None if whole is None else fmpq(whole * way, 2**40)


def _axioms(algebra: Algebra, atoms: Sequence[int], on: OnBox, level: int) -> Iterable[str]:
    pairs = []  # (a, b) with b = exp(a)
    rising: dict[str, list[tuple[Term, Term]]] = {}
    for i in atoms:
        (kind, r, q), value = algebra.atoms[i], algebra.terms[i]
        if r is None:
            continue
        yield _has(r.denominator, NONZERO)
        if kind == "root":
            yield f"(and (>= g{i} 0.0) (= (= g{i} 0.0) {_has(r, NULL)}))"
            if q <= MAX_ROOT:
                ways = (1,) if on(r).lo >= 0 else (-1,) if on(r).hi <= 0 else (1, -1)
                yield f"(or false {' '.join(_has(value**q - r * way, NULL) for way in ways)})"
                continue
        for end, way in ((on.atom(i).lo, -1), (on.atom(i).hi, 1)):
            if (bound := _short(end, way)) is not None:
                yield f"({'<=' if way > 0 else '>='} g{i} {_number(bound)})"
        if kind == "exp":
            yield f"(> g{i} 0.0)"
            pairs.append((r, value))
        elif kind == "log":
            yield _has(r, NONZERO)
            if on(r).lo >= 0 or on(r).hi <= 0:
                pairs.append((value, r if on(r).lo >= 0 else -r))
        elif kind == "floor":
            yield f"(and {_has(r - value, NONNEGATIVE)} {_has(r - value - 1, NEGATIVE)})"
        elif kind in ("atan", "erf"):
            rising.setdefault(kind, [(algebra.zero, algebra.zero)]).append((r, value))
        elif kind == "cos":
            for j in atoms:
                if algebra.atoms[j][:2] == ("sin", r):
                    yield _has(value**2 + algebra.terms[j] ** 2 - 1, NULL)
    if not level:
        return
    origin = (algebra.zero, algebra.one)
    for graph in ([origin, *pairs], *rising.values()):
        for (a, b), (c, d) in combinations(graph, 2):
            for signs in (POSITIVE, NULL):
                yield f"(= {_has(a - c, signs)} {_has(b - d, signs)})"
    # exp lies above its tangents, and touches each once.
    for (a, b), (c, d) in permutations([origin, *pairs], 2):
        if level > 1 or origin in ((a, b), (c, d)):
            yield f"(or {_has(a - c, NULL)} {_has(b - d * (a - c + 1), POSITIVE)})"


class Solver:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra, self._session = algebra, next(_SESSIONS)

    def check(self, region: Region, facts: Sequence[Fact], level: int, steps: int) -> tuple[bool, Any]:
        """Whether no point of the region is where the facts' terms are defined and have their signs.

        If that is not shown, there may be a model: values of the variables, which are only a guess.
        Level 1 adds the order of exponentials and their tangent at 0, and level 2 all tangents.
        """
        algebra, work = self.algebra, self.algebra.work
        atoms = sorted({i for fact in facts for i in fact.term.all_atoms})
        try:
            lines = [_has(*fact) for fact in facts] + [_has(fact.term.denominator, NONZERO) for fact in facts]
            lines += _axioms(algebra, atoms, region.enclosure, level)
        except _TooLarge:
            return False, None
        text = "".join(f"(declare-const g{i} Real)" for i in atoms) + "".join(f"(assert {line})" for line in lines)
        variables = {f"g{i}": i for i in atoms if algebra.atoms[i].arg is None}
        left = work.limit - work.spent
        steps = int(min(steps, max(FEWEST_STEPS, left / PER_STEP)))
        patience = LEAST_PATIENCE + min(PATIENCE * PER_STEP * steps, left) / SECOND
        wall = work.seconds_left if work.timed else math.inf
        answer = ask(Query(self._session, text, list(variables), steps, patience, wall))
        if answer is None:  # charged in full, so that the count does not depend on when it was stopped
            work.spend_elsewhere((patience + RESTART) * SECOND, patience + RESTART)
            return False, None
        used = steps if answer.status == "unknown" else answer.steps
        work.spend_elsewhere((1500 + len(text) / 2) * MICROSECOND + PER_STEP * used, answer.seconds)
        if answer.status != "sat":
            return answer.status == "unsat", None
        return False, {variables[name]: fmpq(value) for name, value in answer.values.items()}
