"""A closed-form statement as a claim, with each free name a real variable."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import sympy
from sympy.core.alphabets import greeks
from sympy.core.function import AppliedUndef

from regretcheck.bounds.claim import Claim, Origin
from regretcheck.bounds.domains import Reals
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula, Relation, formula, relations
from regretcheck.bounds.parser import EULER, Parser, renamed

TYPED = Origin("")  # of a claim that its own text states in full
_OVER_ROUNDS = {"last", "sum", "max", "min", "sum_t", "max_t", "min_t"}
_ONE_WORD = {*greeks, "lam", "eps", "lr"}
_PREFIXES = ("ln", "log", "sqrt", "sin", "cos", "tan")


def formula_claim(statement: Any, assume: Sequence[Any] | Any = ()) -> Claim:
    return _claim(*_on_reals(statement, assume))


def link_claims(statement: Any, assume: Sequence[Any] | Any = ()) -> list[Claim]:
    """A claim for each link of a chain."""
    links, *hypotheses = _on_reals(statement, assume)
    return [_claim((link,), *hypotheses) for link in links]


def _on_reals(statement: Any, assume: Sequence[Any] | Any) -> list[tuple[Relation, ...]]:
    """`T` and `t` belong to the rounds in a claim, so as variables they are stored as `T_` and `t_`."""
    chains = [relations(one) for one in (statement, *(assume if isinstance(assume, list | tuple) else [assume]))]
    taken = {name for chain in chains for link in chain for name in link.names}
    sides = [side for chain in chains for link in chain for side in (link.lhs, link.rhs)]
    for side in sides:
        _refuse_slips(side, taken)
    stored = {"e": "exp(1)"} | {
        name: next(n for k in range(1, len(taken) + 2) if (n := name + "_" * k) not in taken) for name in "Tt"
    }

    def real(side: Formula) -> Formula:
        if calls := _OVER_ROUNDS & {call.func.__name__ for call in side.expr.atoms(AppliedUndef)}:
            raise InputError(f"in '{side}': {min(calls)} of one argument runs over rounds, and a formula has none")
        return Formula(side.text, formula(renamed(side.text, stored)).expr)

    return [tuple(Relation(real(r.lhs), r.sign, real(r.rhs)) for r in chain) for chain in chains]


def _claim(goal: tuple[Relation, ...], *hypotheses: tuple[Relation, ...]) -> Claim:
    names = sorted({name for chain in (goal, *hypotheses) for link in chain for name in link.names})
    claim = Claim(goal, where=dict.fromkeys(names, Reals()), assume=hypotheses, id="formula")
    return claim.found_at(TYPED)


def _refuse_slips(side: Formula, taken: Collection[str]) -> None:
    """Any name is a variable here, so a slip that a claim would call an unknown name changes the meaning."""
    parser = Parser(side.text)
    for token, following in pairwise(parser.tokens):
        stem = re.split(r"[_0-9]", token.text)[0]
        if token.text not in taken or token.kind != "name":
            continue
        if "_" in token.text[:-1] and (twin := token.text.replace("_", "")) in taken:
            parser.refuse(f"{token.text} and {twin} may be one variable; spell them alike, or further apart", token)
        if token.text == "e":
            powers = [power for power in side.expr.atoms(sympy.Pow) if power.base == sympy.Symbol("e")]
            if following.text != "^" or not all(power.exp.free_symbols for power in powers):
                parser.refuse(f"e may be a variable, which needs another letter. {EULER}", token)
        elif len(stem) > 1 and stem.lower() not in _ONE_WORD:
            if following.kind in ("name", "number") or following.text == "(" or stem.startswith(_PREFIXES):
                parser.refuse(f"{token.text} may be a function or a product; write it with brackets or a *", token)
            if len(stem) < 4 and any(letter in taken for letter in stem):
                parser.refuse(f"{token.text} may be a product; write {'*'.join(stem)}, or use another name", token)


def in_full(claim: Claim) -> dict[str, Any] | None:
    """All that is needed to state a formula's claim again, changes included. None for any other claim."""
    if claim.origin != TYPED or any(not isinstance(claim.definitions[name], Reals) for name in claim.reached()):
        return None
    return {"statement": str(claim), "assume": [claim.hypothesis(name) for name in claim.hypotheses]}


def from_full(stated: dict[str, Any]) -> Claim:
    return formula_claim(stated["statement"], stated["assume"])
