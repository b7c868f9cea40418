"""Checking a proof, which is plain data, against a claim as it is traced now."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from flint import fmpq

from regretcheck.bounds.claim import Claim
from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.prover.errors import Rejected, require
from regretcheck.verification.tracing.programs import traced

from . import scalars
from .expressions import ONE, Expr, added, atom, made
from .lemmas import Lemma
from .logic import ON_THE_RUN, Logic, Theorem
from .rounds import Unrolled, every_choice
from .statements import Relation, Statement

AT_EACH_SIZE = "at each size"  # the reading of a claim that has only a few
SECONDS = 120  # of work for a check, unless the caller says otherwise
MAX_POWER, PER_STEP = 2048, 100 * MICROSECOND
_MALFORMED = (ArithmeticError, AssertionError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


class Basis(NamedTuple):
    """What a proof rests on: facts of the library by their ids, and the number of steps that z3 vouched for."""

    facts: tuple[str, ...]
    z3_steps: int


def check(claim: Claim, proof: Mapping[str, Any], work: Budget, statement: Statement | None = None) -> Basis:
    """It raises `GiveUp` unless the proof stands. `statement` spares tracing the claim again."""
    try:
        if proof["reading"] == AT_EACH_SIZE:
            cases = zip(every_choice(claim) or [None], proof["cases"], strict=True)
            return Basis((), sum(_at_one_size(claim, sizes, case, work) for sizes, case in cases))
        return _at_every_size(statement or Statement(claim, proof["reading"], proof["also"]), proof, work)
    except _MALFORMED as error:
        raise Rejected(f"the proof is malformed ({type(error).__name__})") from None


def _at_one_size(claim: Claim, sizes: dict[str, int] | None, proof: Any, work: Budget) -> int:
    require(sizes is not None, "the claim has more sizes than the proof")
    assert sizes is not None
    return scalars.check(Unrolled(traced(claim, sizes, dense=False), sizes, work).obligation, proof, work)


def _at_every_size(statement: Statement, proof: Mapping[str, Any], work: Budget) -> Basis:
    terms: list[Expr] = []
    lemmas: list[Lemma] = []
    theorems: list[Theorem] = []

    def decoded(x: Any) -> Any:
        match x:
            case {"term": k, "sign": ">=" | ">" | "==" as sign}:
                return Relation(terms[k], sign)
            case {"term": k}:
                return terms[k]
            case {"step": k}:
                return theorems[k]
            case {"lemma": k}:
                return lemmas[k]
            case list():
                return [*map(decoded, x)]
        require(type(x) in (int, str), "an argument is of no known kind")
        return x

    for row in proof["terms"]:
        work.spend(PER_STEP)
        terms.append(_term(row, terms))
    z3_steps = 0
    for row in proof["lemmas"]:
        lemmas.append(Lemma(tuple(decoded(row["premises"])), decoded(row["conclusion"])))
        z3_steps += scalars.check(lemmas[-1].obligation(), row["proof"], work)
    logic = Logic(statement)
    for rule, *args in proof["steps"]:
        work.spend(PER_STEP)
        require(not rule.startswith("_"), "a step names no rule")
        theorems.append(getattr(logic, rule)(*decoded(args)))

    for relations, allowed in ((statement.defined, set()), (statement.goal_faults + statement.goals, {ON_THE_RUN})):
        proved = [theorem.relation for theorem in theorems if theorem.assumed <= allowed]
        require(all(any(one.implies(goal) for one in proved) for goal in relations), "it proves something else")
    return Basis(tuple(dict.fromkeys(step[1] for step in proof["steps"] if step[0] == "library")), z3_steps)


def _term(row: Any, terms: Sequence[Expr]) -> Expr:
    """A polynomial in earlier terms, or an atom made of them."""
    if isinstance(row, list):
        parts = []
        for coefficient, *factors in row:
            parts.append(ONE * fmpq(coefficient))
            for k, power in factors:
                require(0 < power <= MAX_POWER, "a power is out of range")
                parts[-1] *= terms[k] ** power
        return added(parts)
    kind, name, sort = row["kind"], row.get("name", ""), row.get("sort")
    args, bound = ([terms[k] for k in row.get(key, ())] for key in ("args", "bound"))
    require(sort is None or isinstance(sort, str) or (type(sort) is int and sort > 1), "a sort is empty")
    if kind in ("variable", "size"):
        require((sort is None) == (kind == "size") and type(name) is (str if sort is None else int), "a name is wrong")
        return atom(kind, name, sort=sort).expr
    indices = [x.atom for x in bound if x.atom and x.atom.kind == "variable"]
    require(len(set(indices)) == len(bound), "only distinct variables can be bound")
    require((len(args), len(bound)) == _ARITY.get(kind, (len(args), len(bound))), "an atom has other parts")
    require(kind in (*_ARITY, "value", "symmetric", "function", "sum", "array"), "an atom is of no known kind")
    return made(kind, name, args, indices, sort)


_ARITY = {"argmax": (1, 1), "total": (2, 1), "peak": (2, 1)}  # arguments and bound variables
