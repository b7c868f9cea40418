"""Asking z3 whether polynomial facts can hold together.

z3 sees no division, since its own is total. Each atom is a real variable, tied to its argument by
true statements: all of them for roots, and some for the other functions. So "unsat" can be trusted.
"""

from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import combinations, permutations
from math import inf

from flint import arb, fmpq

from regretcheck.verification.budget import Budget
from regretcheck.verification.prover.errors import GiveUp

from .functions import MAX_ROOT, Algebra
from .intervals import OnBox
from .regions import NEGATIVE, NONNEGATIVE, NONPOSITIVE, NONZERO, NULL, POSITIVE, Fact, Region
from .terms import Term
from .z3_client import Answer, Query, ask

MAX_DEGREE, MAX_MONOMIALS = 40, 400
MAX_REMEMBERED = 50_000  # answers, of about 100 bytes each
CHECKING, NO_LIMIT = -2, 0  # the session in which proofs are checked, and its number of steps
MAX_SECONDS = 300  # for one query of a proof: ten times what the hardest search grants
_RELATIONS = {POSITIVE: ">", NONNEGATIVE: ">=", NULL: "=", NONZERO: "distinct", NEGATIVE: "<", NONPOSITIVE: "<="}
_unsatisfiable: set[bytes] = set()  # digests of queries, so that a proof just found is checked without a second run


class TooLarge(GiveUp):
    pass


def _number(c: fmpq) -> str:
    text = f"(/ {abs(c.p)}.0 {c.q}.0)"
    return f"(- {text})" if c < 0 else text


def _polynomial(p: Term) -> str:
    if p.size > MAX_MONOMIALS or p.num.total_degree() > MAX_DEGREE:
        raise TooLarge("a polynomial is too large for z3")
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


def _tails(algebra: Algebra, i: int, r: Term, atoms: Sequence[int]) -> Iterable[str]:
    """erf and atan are within 1/|r| of their limits. That of atan is twice atan(1), if the query has that."""
    kind, value = algebra.atoms[i].kind, algebra.terms[i]
    quarters = [algebra.terms[j] for j in atoms if algebra.atoms[j][:2] == ("atan", algebra.one)]
    for limit in [algebra.one] if kind == "erf" else [quarter * 2 for quarter in quarters if r.variables]:
        for way in (1, -1):
            yield _has(limit - value * way, POSITIVE)
            yield _has(r * way * (limit - value * way) - 1, NEGATIVE)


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
            yield from _tails(algebra, i, r, atoms) if level else ()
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


def query(region: Region, facts: Sequence[Fact], level: int) -> str:
    """If it is unsatisfiable, no point of the region is where the facts' terms are defined and have their signs.

    Level 1 adds the order of exponentials and their tangent at 0, and the tails of erf and atan. Level 2 adds all
    tangents.
    """
    atoms = sorted({i for fact in facts for i in fact.term.all_atoms})
    lines = [_has(*fact) for fact in facts] + [_has(fact.term.denominator, NONZERO) for fact in facts]
    lines += _axioms(region.algebra, atoms, region.enclosure, level)
    return "".join(f"(declare-const g{i} Real)" for i in atoms) + "".join(f"(assert {line})" for line in lines)


def answered(question: Query) -> Answer | None:
    answer = ask(question)
    if answer and answer.status == "unsat":
        if len(_unsatisfiable) >= MAX_REMEMBERED:
            _unsatisfiable.clear()
        _unsatisfiable.add(sha256(question.text.encode()).digest())
    return answer


def is_unsatisfiable(text: str, work: Budget) -> bool:
    if sha256(text.encode()).digest() in _unsatisfiable:
        return True
    seconds = min(MAX_SECONDS, work.seconds_left)
    answer = answered(Query(CHECKING, text, [], NO_LIMIT, seconds, seconds if work.timed else inf))
    work.spend_elsewhere(0, answer.seconds if answer else seconds)
    if answer is None:
        work.tick()  # if the time is up, that is no fault of the proof
    return answer is not None and answer.status == "unsat"
