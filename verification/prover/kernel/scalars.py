"""Checking the proof of an obligation. A proof is JSON data:

atoms        [kind or name, argument or null, q] for each atom, in order
any_maximum  whether the maxima in the goals are taken for any numbers
answers      [n, step] for each question of the cases that is answered yes, where n counts all their questions
leaves       a step for each goal that the cases leave
steps        [rule, arguments, a step for each premise], where a step is the index of an earlier entry
"""

from collections.abc import Iterable
from itertools import count
from typing import Any

from flint import ctx

from regretcheck.verification.budget import MICROSECOND, Budget
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.intervals import BITS
from regretcheck.verification.prover.errors import GiveUp, Rejected, require

from . import boxes, calculus, gamma, signs
from .cases import Obligation, starts
from .decoding import algebra_of, decoded
from .goals import Goal, Rule

_RULES: tuple[Rule, ...] = (
    signs.plain, signs.enclosed, signs.z3, signs.vacuous, signs.denied, signs.contradiction, signs.cases, signs.meet,
    signs.mirrored, signs.nonzero, signs.factor, signs.divided, signs.absolute, signs.square, signs.parts,
    signs.logarithms, signs.exponential, signs.cut, signs.changed, calculus.monotone, calculus.concave, calculus.limit,
    boxes.boxes, gamma.chord,
)  # fmt: skip
RULES = {rule.__name__: rule for rule in _RULES}
# The types of each rule's arguments, which stand between the goal and the result.
ARGUMENTS = {name: tuple(rule.__annotations__.values())[1:-1] for name, rule in RULES.items()}


def check(obligation: Obligation, proof: Any, work: Budget) -> int:
    """The number of steps that rest on z3. Raises `Rejected` unless the data proves the obligation."""
    try:
        with ctx.workprec(BITS):
            algebra = algebra_of(proof["atoms"], work)
            return check_steps(algebra, proof["steps"], _claims(algebra, obligation, proof))
    except Rejected:
        raise
    except (GiveUp, ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise Rejected(f"the proof is malformed: {error!r}") from error


def _claims(algebra: Algebra, obligation: Obligation, proof: Any) -> list[tuple[Goal, int]]:
    """Goals that together imply the obligation, each with the step that is said to prove it."""
    answers = dict(decoded(algebra, list[tuple[int, int]], proof["answers"]))
    claims, questions = [], count()

    def ask(goal: Goal) -> bool:
        step = answers.pop(next(questions), None)
        if step is not None:
            claims.append((goal, step))
        return step is not None

    cases = starts(algebra, obligation, ask, decoded(algebra, bool, proof["any_maximum"]))
    goals = [leaf.goal for case in cases for leaf in case.leaves()]
    leaves = decoded(algebra, list[int], proof["leaves"])
    require(len(leaves) == len(goals) and not answers, "the proof has other cases than the statement")
    return claims + list(zip(goals, leaves, strict=False))


def check_steps(algebra: Algebra, data: Any, claims: Iterable[tuple[Goal, int]]) -> int:
    steps = decoded(algebra, list[tuple[str, Any, list[int]]], data)
    pending, done, trusted = list(claims), set(), 0
    while pending:
        goal, n = pending.pop()
        algebra.work.spend(10 * MICROSECOND)
        if (goal.key, n) not in done:
            done.add((goal.key, n))
            name, arguments, below = steps[n]
            require(all(k < n for k in below), "a step rests on a later one")
            premises = list(RULES[name](goal, *decoded(algebra, tuple[ARGUMENTS[name]], arguments)))  # type: ignore[valid-type]
            require(len(below) == len(premises), f"a step by the rule '{name}' has {len(premises)} premises")
            pending += zip(premises, below, strict=False)
            trusted += name == "z3"
    return trusted
