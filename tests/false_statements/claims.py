"""False claims with rounds or discrete inputs, each with inputs on which the certifier finds it false or undefined."""

from fractions import Fraction
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from regretcheck import Claim, EachRound, InputError, Integers, Interval, Reals, Size, State
from regretcheck.verification.budget import Budget
from regretcheck.verification.deciding.examine import examine
from regretcheck.verification.prover import claims
from regretcheck.verification.prover.general.knowledge import Knowledge
from regretcheck.verification.witness import Witness

from .blind import SECONDS, no_hunt

UNIT = EachRound(Interval(0, 1))


class FalseClaim(NamedTuple):
    statement: str
    where: dict[str, Any]
    inputs: dict[str, Any]
    potential: str | None = None
    invariant: Any = ()
    assume: Any = ()
    faults = ("violated", "undefined")

    def __str__(self):
        return f"{self.statement} by {self.potential} and {self.invariant}"

    @property
    def claim(self):
        return Claim(self.statement, where={"a": UNIT} | self.where, assume=self.assume)

    def is_false(self):
        exact = np.frompyfunc(Fraction, 1, 1)
        inputs = {name: np.asarray(exact(np.array(x, dtype=object)), dtype=object) for name, x in self.inputs.items()}
        sizes = {"T": len(self.inputs["a"])} if "a" in self.inputs else {}
        return examine(self.claim, Witness(sizes, inputs)).finding.status in self.faults

    def accepted(self):
        work = Budget(SECONDS)
        with no_hunt(), patch.object(Knowledge, "plausible", lambda *_: True):
            try:
                claim = self.claim.argued(self.potential, self.invariant)
                return claims.prove(claim, work, partly=False).verdict == "proved"
            except InputError:
                return False


class Vacuous(FalseClaim):
    """Its hypotheses contradict each other, so `proved` would be a pass that tested nothing."""

    faults = ("infeasible",)


REALS = {"x": Reals(), "y": Reals()}
UNMET = ["x^2 + y^2 + 1 <= 2 x y"]
OBLIGATIONS = [
    Vacuous("x^2 >= 0", REALS, {"x": 1, "y": 1}, assume=UNMET),
    Vacuous("exp(max(x, y))/2 == exp(max(x, y) - log(2))", REALS, {"x": 1, "y": 1}, assume=UNMET),
    # z3 knows too little of exp to see this, and at x = 1e-300 the sides agree to every bit.
    Vacuous("x >= 0", REALS, {"x": 1}, assume=["x > 0", "exp(x) <= 1 + x + x^2/4"]),
]
INDUCTION = [
    # The start, the step and the conclusion, each alone at fault.
    FalseClaim("sum(a) + 1 <= T", {}, {"a": [1]}),
    FalseClaim("sum(a) <= T/2", {}, {"a": [1]}),
    FalseClaim("sum(a) <= 0", {}, {"a": [1]}, potential="-sum(a)"),
    FalseClaim("sum(a) < T", {}, {"a": [1]}),
    FalseClaim("sum(a) == T", {}, {"a": [0]}),
    FalseClaim("a <= 1/2", {}, {"a": [1]}),
    # Invariants.
    FalseClaim("s <= a", {"s": State(1, "s")}, {"a": [0]}, invariant="s <= 0"),
    FalseClaim("s <= a", {"s": State(0, "s + 1")}, {"a": [0, 0]}, invariant="s <= 0"),
    FalseClaim("0*s <= a", {"s": State(1, "log(s)")}, {"a": [0, 0, 0]}),
    FalseClaim("s >= -a", {"s": State(0, "s - 1")}, {"a": [0, 0]}),
    # A start that is undefined before round 1 is taken after it, and round 1 must then be checked.
    FalseClaim("[t > 1] >= a", {"s": State(1, "s")}, {"a": [1]}, invariant="0*log(t - 1) <= s"),
    FalseClaim("sum(a) + 0*log(T) <= T - 1", {}, {"a": [1]}),
    FalseClaim("sum(a) + 0*log(T) <= 1", {"T": Size(1, 2)}, {"a": [1, 1]}, potential="0"),
    # Names that only the potential or an invariant uses.
    FalseClaim("c*a <= 0", {"v": Interval("c", 0), "c": Reals()}, {"a": [1], "c": 1}, invariant="v <= 0"),
    FalseClaim("c*sum(a) <= 0", {"v": Interval("c", 0), "c": Reals()}, {"a": [1], "c": 1}, potential="0*v"),
    FalseClaim("sum(a) <= 0", {"v": Interval(-1, 1)}, {"a": [1]}, "-sum(a)", "sum(v*a) == v*sum(a)"),
    FalseClaim("a <= 0", {"v": EachRound(Interval("a", 0))}, {"a": [1]}, invariant="sum(v) <= 0"),
]
ROUNDS = [
    FalseClaim("n <= 15", {"n": Integers(0, 16)}, {"n": 16}),
    FalseClaim("n <= 2", {"n": Integers(0, 3)}, {"n": 3}),
    FalseClaim("x*(x - 1) == 0", {"x": Interval(0, 1)}, {"x": "1/2"}),
    FalseClaim("n <= 15", {"n": Integers(0, "c"), "c": Reals()}, {"n": 16, "c": 16}),
    # A hypothesis that is undefined in a round excuses nothing.
    FalseClaim("a > 0", {"T": Size(1, 1)}, {"a": [0]}, assume="log(a) <= 0"),
    FalseClaim("t <= a + 1", {"T": Size(1, 2)}, {"a": [0, 0]}),
    FalseClaim("sum(a) <= 1", {"T": Size(1, 2)}, {"a": [1, 1]}),
]
CLAIMS = {"induction": INDUCTION, "rounds": ROUNDS, "execution": ROUNDS, "obligations": OBLIGATIONS}
