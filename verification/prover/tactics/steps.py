"""Proofs as the tactics hold them, and as the data that the kernel reads."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from flint import arb

from regretcheck.verification.prover.algebra.functions import Algebra
from regretcheck.verification.prover.algebra.terms import Term, monomials
from regretcheck.verification.prover.kernel.goals import Rule


@dataclass(frozen=True, eq=False)
class Step:
    rule: Rule
    arguments: Sequence[Any] = ()
    below: Sequence[Step] = ()  # one for each premise


def encoded(value: Any) -> Any:
    match value:
        case Term():
            parts = (monomials(value.num), monomials(value.den))
            return [[[str(c), encoded(list(powers.items()))] for c, powers in part] for part in parts]
        case arb():
            return [str(n) for n in value.man_exp()]
        case str():  # or a member of an enum of strings
            return str(value)
        case frozenset():
            return sorted(value)
        case list() | tuple():
            return [encoded(item) for item in value]
    return value


class Listing:
    """Steps in a list, each after those that it rests on. Equal ones are listed once."""

    def __init__(self) -> None:
        self.entries: list[Any] = []
        self._places: dict[Step | str, int] = {}

    def add(self, step: Step) -> int:
        if step not in self._places:
            entry = [step.rule.__name__, encoded(step.arguments), [self.add(one) for one in step.below]]
            self._places[step] = self._places.setdefault(json.dumps(entry), len(self.entries))
            if self._places[step] == len(self.entries):
                self.entries.append(entry)
        return self._places[step]


def written(algebra: Algebra, any_maximum: bool, answers: Sequence[Step | None], leaves: Sequence[Step]) -> Any:
    listing = Listing()
    return {
        "atoms": encoded(algebra.atoms),
        "any_maximum": any_maximum,
        "answers": [[n, listing.add(step)] for n, step in enumerate(answers) if step],
        "leaves": [listing.add(step) for step in leaves],
        "steps": listing.entries,
    }
