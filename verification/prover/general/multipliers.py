"""Which facts cancel a goal's unknowns, and with what multipliers.

A linear programme picks the facts, at one value of the parameters. Their multipliers are then solved for exactly, as
rational functions.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.linalg import qr
from scipy.optimize import linprog

from regretcheck.verification.budget import MILLISECOND, Budget
from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.terms import Term
from regretcheck.verification.prover.errors import GiveUp
from regretcheck.verification.prover.kernel.expressions import ONE, ZERO, Atom, Expr, Monomial, added, product

from .facts import Fact
from .floats import Floats
from .shapes import inv, is_a, multiplied

PER_PROGRAMME = 4 * MILLISECOND
SPARSE = 1e-7  # the price of using a fact, so that few are used
NEGLIGIBLE, ROUNDING = 1e-9, 1e-6  # the shares below which a multiplier counts as 0, and a shortfall as none
NO_UNKNOWN: Monomial = frozenset()

type Row = dict[Monomial, Expr]  # the coefficient of each product of unknowns


class AtOnePoint:
    def __init__(self, rows: Mapping[Fact, Row], pool: Floats, point: int) -> None:
        self.rows, self.pool, self.point = rows, pool, point

    def _numbers(self, row: Row, unknowns: Sequence[Monomial]) -> np.ndarray:
        values = (self.pool(row.get(unknown, ZERO)) for unknown in unknowns)
        return np.array([x[self.point % len(x)] for x in values])

    def picked(self, target: Row) -> tuple[list[Fact], Row] | None:
        """Facts that give the target. Or else, with no target, facts that contradict each other at this point."""
        self.pool.work.spend(PER_PROGRAMME)
        columns = [(fact, way) for fact in self.rows for way in ((1, -1) if fact.sign == "==" else (1,))]
        if not columns:
            return None
        unknowns = list(dict.fromkeys([NO_UNKNOWN, *target, *(key for row in self.rows.values() for key in row)]))
        A = np.array([way * self._numbers(self.rows[fact], unknowns) for fact, way in columns]).T
        b = self._numbers(target, unknowns)
        if not (np.isfinite(A).all() and np.isfinite(b).all()):
            return None
        A = A / np.maximum(np.abs(A).max(0), NEGLIGIBLE)
        cost = A[0] + SPARSE * (1 + np.arange(len(columns)) / len(columns))  # of two that tie, the earlier is taken
        result = linprog(cost, A_eq=A[1:], b_eq=b[1:], method="highs-ds")
        if result.status != 0 or b[0] - A[0] @ result.x < -ROUNDING * (abs(b[0]) + np.abs(A[0]) @ result.x):
            result, target = linprog(cost, np.ones((1, len(cost))), [1], A[1:], 0 * b[1:], method="highs-ds"), {}
            if result.status != 0 or result.fun > -SPARSE:
                return None
        used = result.x > NEGLIGIBLE * result.x.max(initial=0)
        support = dict.fromkeys(fact for (fact, _), is_used in zip(columns, used, strict=True) if is_used)
        return sorted(support, key=lambda fact: fact.sign == "=="), target

    def solved(self, support: Sequence[Fact], target: Row) -> dict[Fact, Expr]:
        """With no target, the first multiplier is 1."""
        free = support if target else support[1:]
        right = target or {key: -c for key, c in self.rows[support[0]].items()}
        found = {} if target else {support[0]: ONE}
        if not free:
            return found
        rows = [self.rows[fact] for fact in free]
        unknowns = list(dict.fromkeys(key for row in rows for key in row if key))
        *_, independent = qr(np.array([self._numbers(row, unknowns) for row in rows]), pivoting=True)
        equations = [[row.get(unknowns[k], ZERO) for row in (*rows, right)] for k in independent[: len(free)]]
        return found | dict(zip(free, _Field(self.pool.work).solution(equations), strict=True))


class _Field:
    """Expressions as rational functions of their atoms."""

    def __init__(self, work: Budget) -> None:
        self.algebra = Algebra(work)
        self.atoms: dict[Atom, Term] = {}

    def solution(self, equations: list[list[Expr]]) -> list[Expr]:
        """By Gauss and Jordan. The last entry of each equation is its right side."""
        table = [[*map(self._term, equation)] for equation in equations]
        for k in range(len(table[0]) - 1):
            options = [n for n in range(k, len(table)) if table[n][k] != 0]
            if not options:
                raise GiveUp("the facts do not fix their multipliers")
            n = min(options, key=lambda n: table[n][k].size)
            table[k], table[n] = table[n], table[k]
            table[k] = [x / table[k][k] for x in table[k]]
            for n in (n for n in range(len(table)) if n != k and table[n][k] != 0):
                table[n] = [x - y * table[n][k] if y != 0 else x for x, y in zip(table[n], table[k], strict=True)]
        return [self._expr(row[-1]) for row in table]

    def _term(self, expr: Expr) -> Term:
        total = self.algebra.zero
        for row, c in expr.ordered:
            part = self.algebra.number(c)
            for x, k in row:
                if is_a(x, "inv"):
                    part /= self._term(x.args[0]) ** k
                else:
                    if x not in self.atoms:
                        self.atoms[x] = self.algebra.variable(str(len(self.atoms)))
                    part *= self.atoms[x] ** k
            total += part
        return total

    def _expr(self, term: Term) -> Expr:
        atoms = list(self.atoms)

        def polynomial(p: Term) -> Expr:
            return added(product((atoms[i], k) for i, k in powers.items()) * c for c, powers in p.monomials)

        constant, found = term.factors
        return multiplied(polynomial(p) ** k if k > 0 else inv(polynomial(p)) ** -k for p, k in found) * constant
