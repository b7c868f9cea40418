"""Whether the lines of a proof add up to its theorem, and what is missing if they do not.

The lines are taken as true here. They may be multiplied, added, summed over the rounds and telescoped, and the domains
and plain signs may be used. The learner's update and the library may not.
"""

from contextlib import suppress
from typing import NamedTuple

import sympy

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.formula import Relation as Stated
from regretcheck.verification.budget import Budget, Exhausted
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Total
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import NOW, Atom, Expr, substituted, total
from regretcheck.verification.prover.kernel.logic import Theorem
from regretcheck.verification.prover.kernel.statements import KNOWN, READINGS, UNROLLED, Relation

from .driver import Attempt
from .facts import Fact
from .hints import AGAINST, THEOREM
from .shapes import HORIZON, cancelling

_SYMPY = {"inv": lambda x: 1 / x, "abs": sympy.Abs, "max": sympy.Max, "min": sympy.Min}


class _Missing(NamedTuple):
    small: sympy.Expr
    sign: str
    large: sympy.Expr

    def __str__(self) -> str:
        return f"{self.small} {self.sign} {self.large}".replace("**", "^")


def add_up(claim: Claim, work: Budget, seed: int) -> Total:
    found: list[Total] = []
    reason = "the effort ran out"
    for reading in READINGS:
        try:
            if reading != UNROLLED or not found:
                found.append(_added_up(Attempt(claim.replace(potential=None, invariant=()), reading, work, seed)))
        except (GiveUp, Untraceable) as error:
            reason = str(error) if reading == KNOWN else reason
        except Exhausted, RecursionError:
            break
        if found and found[-1].follows:
            return found[-1]
    return found[0] if found else Total(None, reason)


def _added_up(attempt: Attempt) -> Total:
    known, lines, unplaced = attempt.known, {}, []
    for k in range(len(attempt.statement.hypotheses)):
        known.learn(attempt.book.apply("hypothesis", k))
    known.lines_only = True
    known.forget()
    for name in attempt.claim.steps:
        try:
            parts = attempt.lines(f"step {name}")
            if not all(map(known.plausible, parts)):  # a lemma whose names mean something else here
                raise GiveUp
        except GiveUp:
            unplaced.append(name)
            continue
        lines[name] = parts
    before = known.copy()
    for name, parts in lines.items():
        against = (
            attempt.lines(key) if attempt.hints.has(key := f"step {name}{AGAINST}") and attempt.hints.chooses else []
        )
        for line in (*parts, *filter(known.plausible, against)):
            fact = Fact(Theorem(line)).named(f"step {name}")
            fact.stands = True
            known.learn(fact)
    if all(attempt.book.stands(attempt.settled(known, goal, THEOREM)) for goal in attempt.statement.goals):
        return Total(True)
    attempt.known = before
    missing = _missing(attempt, list(lines))
    if cited := [name for name in unplaced if _may_supply(attempt.claim.steps[name], missing)]:
        return Total(None, f"{', '.join(cited)} could not be read on this run", str(missing))
    return Total(False, "", str(missing))


def _may_supply(line: Stated | Claim, missing: _Missing) -> bool:
    """A general lemma may apply anywhere. A claim on another run bears only on what it names."""
    if not isinstance(line, Claim) or "T" not in line.reached():
        return True
    return not {str(x) for side in (missing.small, missing.large) for x in side.free_symbols}.isdisjoint(
        line.statement.names
    )


class _Line(NamedTuple):
    """A relation, and each of its sides both as its author wrote it and as it is read. The smaller side is negated."""

    relation: Relation
    sides: dict[sympy.Expr, Expr]

    @property
    def words(self) -> sympy.Expr:
        return sympy.Add(*self.sides)


def _read(attempt: Attempt, name: str, line: Stated | Claim) -> _Line:
    """Summed over the rounds, if it is on each round and the theorem is not."""
    hints, stated = attempt.hints, (line.statement if isinstance(line, Claim) else line).ascending()
    words = [stated.rhs.expr, stated.lhs.expr]
    if hints.has(name + AGAINST) and hints.chooses:
        same = {x: sympy.Symbol("regret_u") for side in words for x in side.free_symbols if str(x) == "regret"}
        name, words = name + AGAINST, [side.xreplace(same) for side in words]
    term, sign = attempt.lines(name)[0]
    small = substituted(hints.values(f"{name} small")[0], {}, attempt.choice)
    if NOW in term.free and NOW not in attempt.statement.goals[0].term.free:
        term, small = total(NOW, term, HORIZON), total(NOW, small, HORIZON)
        words = [sympy.Function("sum")(side) if side != 0 else side for side in words]
    term, small = attempt.known.simplified(term), attempt.known.simplified(small)
    return _Line(Relation(term, sign), {words[0].doit(): term + small, -words[1].doit(): -small})


def _missing(attempt: Attempt, names: list[str]) -> _Missing:
    """The theorem less multiples of the lines, each chosen to cancel a part of it and to leave something true."""
    known, claim = attempt.known, attempt.claim
    theorem = _read(attempt, THEOREM, claim.statement)

    def less(terms: tuple[sympy.Expr, ...], multiplier: Expr, line: _Line) -> tuple[sympy.Expr, ...]:
        taken = sympy.Integer(0)
        for words, meaning in line.sides.items():
            # A side of the theorem may be this one under another name, as the regret is a sum of inner products.
            gaps = {own: same - multiplier * meaning for own, same in theorem.sides.items() if own in terms}
            named = (own for own, gap in gaps.items() if known.plausible(Relation(gap, "==")))
            taken += next(named, _written(multiplier) * words)
        return _terms(sympy.Add(*terms) - taken)

    left, terms, unused = theorem.relation, _terms(theorem.words), set(names)
    for name in (name for name in names[::-1] * 2 if name in unused):
        with suppress(GiveUp):
            line, options = _read(attempt, f"step {name}", claim.steps[name]), []
            # Of an identity of plain algebra only the words are left, so one of its sides is to cancel.
            cancels = line.relation.term if line.relation.term != 0 else [*line.sides.values()][-1]
            for multiplier in map(known.simplified, cancelling(left.term, cancels)):
                rest = Relation(known.simplified(left.term - multiplier * line.relation.term), left.sign)
                new = less(terms, multiplier, line)
                is_allowed = line.relation.sign == "==" or (left.sign != "==" and known.evident(multiplier))
                if is_allowed and known.plausible(rest) and len(new) <= len(terms) + 1 and not set(terms) <= set(new):
                    options.append((rest, new))
            if options:
                left, terms = min(options, key=lambda option: sympy.count_ops(option[1]))
                unused.remove(name)
    small = -sympy.Add(*(term for term in terms if term.could_extract_minus_sign()))
    return _Missing(small, left.sign.replace(">", "<"), sympy.Add(*terms) + small)


def _terms(expr: sympy.Expr) -> tuple[sympy.Expr, ...]:
    """With the products outside any function multiplied out."""
    return sympy.Add.make_args(sympy.Add(*(sympy.expand_mul(term, deep=False) for term in sympy.Add.make_args(expr))))


def _written(expr: Expr) -> sympy.Expr:
    def atom(x: Atom) -> sympy.Expr:
        if x.kind != "function":
            return sympy.Symbol("t" if x is NOW else x.name)
        return (_SYMPY.get(x.name) or getattr(sympy, x.name, None) or sympy.Function(x.name))(*map(_written, x.args))

    products = (sympy.Mul(*(atom(x) ** k for x, k in row)) * sympy.Rational(str(c)) for row, c in expr.ordered)
    return sympy.Add(*products)
