"""What a true claim could do without: how small each term of its bound may be, and which hypotheses it needs."""

from typing import NamedTuple

import numpy as np
import sympy

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import InputError
from regretcheck.bounds.formula import Formula, Relation, formula
from regretcheck.verification.budget import Budget, Progress
from regretcheck.verification.exclusive import exclusively
from regretcheck.verification.graph.nodes import Untraceable
from regretcheck.verification.outcome import Outcome
from regretcheck.verification.search.adversary import Adversary
from regretcheck.verification.search.scores import MAX_TERMS

from .judge import decide
from .survey import Survey

BEST_TRIED = 4  # points, of which the best that Arb bears out is taken
BRIEF = 0.5  # seconds for one run in Arb


class Term(NamedTuple):
    """With the other terms as they are, no smaller factor than `needed` on this one is true."""

    text: str
    needed: float | None


def terms(claim: Claim) -> list[Formula]:
    """The terms that the bound adds, with products multiplied out, if it has several."""
    parts = _parts(claim.statement.ascending().rhs.expr, MAX_TERMS)
    return [formula(x) for x in parts if not x.could_extract_minus_sign()] if len(parts) > 1 else []


def _parts(expr: sympy.Expr, most: int) -> list[sympy.Expr]:
    if expr.is_Add:
        found = [part for arg in expr.args for part in _parts(arg, most)]
    elif expr.is_Mul:
        found = [sympy.S.One]
        for arg in expr.args:
            found = [a * b for a in found for b in _parts(arg, most)][: most + 1]
    else:
        found = [expr]
    return found if len(found) <= most else [expr]


def hypotheses(claim: Claim) -> list[str]:
    """Those of the theorem itself, and not of this run's options."""
    added = {change[-1] for change in claim.changes if change[0] == "assume"}
    return [name for name in claim.hypotheses if name not in added]


@exclusively()
def least_factor(
    claim: Claim, term: Formula, seed: int, effort: str, budget: float | None, progress: Progress | None = None
) -> Term:
    stated = claim.statement.ascending()
    # The smaller side, less the other terms, is at most this one.
    alone = Relation(formula(f"({stated.lhs}) - ({stated.rhs}) + ({term})"), "<=", term)
    try:
        with np.errstate(all="ignore"):
            adversary = Adversary(claim.replace(alone, steps={}), seed, Budget.of(effort, budget, progress))
            auditor = Survey(adversary, follow=False).proposer.auditor
            best = [*adversary.results(far=False)[:BEST_TRIED], *adversary.results(far=True)[:1]]
            found = [auditor.sharpest(ladder, point, BRIEF) for ladder, point in best]
    except Untraceable, InputError:
        return Term(term.text, None)
    return Term(term.text, max((x.finding.ratio for x in found if x and x.finding.ratio is not None), default=None))


def without(
    claim: Claim, name: str, seed: int, effort: str, budget: float | None, progress: Progress | None = None
) -> Outcome:
    return decide(claim.drop(name), seed=seed, effort=effort, budget=budget, shrink=False, progress=progress)
