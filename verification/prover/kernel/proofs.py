"""Checking a proof, which is plain data, against a claim as it is traced now."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, get_args, get_origin

from flint import fmpq

from regretcheck.bounds.claim import Claim
from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.prover.errors import GiveUp, Rejected, require
from regretcheck.verification.tracing.programs import traced

from . import scalars
from .expressions import ONE, Expr, added, atom, made
from .lemmas import FUNCTIONS, Lemma
from .logic import ON_THE_RUN, Logic, Theorem
from .rounds import Unrolled, every_choice
from .statements import Relation, Statement

AT_EACH_SIZE = "at each size"  # the reading of a claim that has only a few
SECONDS = 120  # of work for a check, unless the caller says otherwise
MAX_POWER, PER_STEP = 2048, 100 * MICROSECOND
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
# The types of each rule's arguments, which stand before that of its result.
RULES = {name: tuple(rule.__annotations__.values())[:-1] for name, rule in vars(Logic).items() if name[0] != "_"}


class Basis(NamedTuple):
    """What a proof rests on: facts of the library by their ids, and the number of steps that z3 vouched for."""

    facts: tuple[str, ...]
    z3_steps: int


def check(claim: Claim, proof: Mapping[str, Any], work: Budget, statement: Statement | None = None) -> Basis:
    """It raises `GiveUp` unless the proof stands. `statement` spares tracing the claim again."""
    try:
        if proof["reading"] == AT_EACH_SIZE:
            require(choices := every_choice(claim) or [], "the claim has more sizes than the proof")
            cases = zip(choices, proof["cases"], strict=True)
            return Basis((), sum(_at_one_size(claim, sizes, case, work) for sizes, case in cases))
        return _at_every_size(statement or Statement(claim, proof["reading"], proof["also"]), proof, work)
    except Untraceable as error:
        raise GiveUp(str(error)) from None
    except _MALFORMED as error:
        raise Rejected(f"the proof is malformed ({type(error).__name__})") from None


def _at_one_size(claim: Claim, sizes: dict[str, int], proof: Any, work: Budget) -> int:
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
        return x

    for row in proof["terms"]:
        work.spend(PER_STEP)
        terms.append(_term(row, terms))
    z3_steps = 0
    for row in proof["lemmas"]:
        *premises, conclusion = relations = decoded([*row["premises"], row["conclusion"]])
        require(_fits(relations, Sequence[Relation]), "a lemma is made of relations")
        lemmas.append(Lemma(tuple(premises), conclusion))
        z3_steps += scalars.check(lemmas[-1].obligation(), row["proof"], work)
    logic = Logic(statement)
    for row in proof["steps"]:
        work.spend(PER_STEP)
        rule, *args = decoded(row)
        require(rule in RULES, "a step names no rule")
        require(_all_fit(args, RULES[rule]), f"a step by the rule '{rule}' has the wrong arguments")
        theorems.append(getattr(logic, rule)(*args))

    for relations, allowed in ((statement.defined, set()), (statement.goal_faults + statement.goals, {ON_THE_RUN})):
        proved = [theorem.relation for theorem in theorems if theorem.assumed <= allowed]
        require(all(any(one.implies(goal) for one in proved) for goal in relations), "it proves something else")
    return Basis(tuple(dict.fromkeys(step[1] for step in proof["steps"] if step[0] == "library")), z3_steps)


def _fits(x: Any, kind: Any) -> bool:
    origin, inner = get_origin(kind), get_args(kind)
    if origin in (Sequence, tuple):
        return type(x) is list and _all_fit(x, inner if origin is tuple else inner * len(x))
    return type(x) in (inner or [kind])


def _all_fit(xs: list[Any], kinds: Sequence[Any]) -> bool:
    return len(xs) == len(kinds) and all(map(_fits, xs, kinds, strict=False))


def _term(row: Any, terms: Sequence[Expr]) -> Expr:
    """A polynomial in earlier terms, or an atom made of them."""
    if isinstance(row, list):
        parts = []
        for coefficient, *factors in row:
            parts.append(ONE * fmpq(coefficient))
            for k, power in factors:
                require(0 < power <= MAX_POWER, "a power is out of range")
                require(terms[k].atom, "only an atom has powers")
                parts[-1] *= terms[k] ** power
        return added(parts)
    kind, name, sort = row["kind"], row.get("name", ""), row.get("sort")
    args, bound = ([terms[k] for k in row.get(key, ())] for key in ("args", "bound"))
    require(sort is None or isinstance(sort, str) or (type(sort) is int and sort > 1), "a sort is empty")
    require(type(name) is (int if kind == "variable" else str), "a name is wrong")
    if kind in ("variable", "size"):
        require((sort is None) == (kind == "size"), "a variable has a sort, and a size has none")
        return atom(kind, name, sort=sort).expr
    indices = [x.atom for x in bound if x.atom and x.atom.kind == "variable"]
    require(len(set(indices)) == len(bound), "only distinct variables can be bound")
    require(_is_atom(kind, name, len(args), len(bound)), "no atom has these parts")
    return made(kind, name, args, indices, sort)


def _is_atom(kind: str, name: str, args: int, bound: int) -> bool:
    """With so many arguments and bound variables."""
    match kind, args, bound:
        case "function", _, 0:
            return name in FUNCTIONS and args == 1 + (name in ("max", "min"))
        case "sum" | "array", 1, _:
            return bound > 0
        case ("value" | "symmetric", _, 0) | ("argmax", 1, 1) | ("total" | "peak", 2, 1):
            return True
    return False
