"""For each trusted module of the prover, false statements that its premises must stop.

A line of MODULE.txt is

    STATEMENT; HYPOTHESIS; ... @ x=1 y=2,3 | RULE

The statement fails at each point after the @, which mpmath confirms. A bare expression stands for the statements that
it is a little more, or a little less, than its true value there; without hypotheses, at that point alone. RULE is a
rule of the kernel with its arguments, or a method of `Blind`. Without one, that of the last line `| RULE` applies.
The claims with rounds are in claims.py.
"""

import ast
import itertools
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from .blind import Blind
from .claims import CLAIMS
from .readings import Numbers, links

MODULES = sorted({path.stem for path in Path(__file__).parent.glob("*.txt")} | CLAIMS.keys())
MARGIN = Fraction(1, 10**12)


class Row(NamedTuple):
    statement: str
    hypotheses: list[str]
    point: dict[str, str]
    rule: str

    def __str__(self):
        return f"{'; '.join([self.statement, *self.hypotheses])} @ {self.point} | {self.rule}"

    def is_false(self):
        numbers = Numbers(self.point)
        return all(map(numbers.holds, self.hypotheses)) and not numbers.holds(self.statement)

    def accepted(self):
        return Blind(self.statement, self.hypotheses).accepts(self.rule)


def rows(module) -> list:
    path, default, found = Path(__file__).with_name(f"{module}.txt"), "", []
    for line in path.read_text("utf-8").splitlines() if path.exists() else ():
        text, _, rule = (part.strip() for part in line.partition("#")[0].replace("^", "**").partition("|"))
        if text:
            found += _expanded(text, rule or default)
        else:
            default = rule or default
    return found + CLAIMS.get(module, [])


def _expanded(text, rule) -> Iterator[Row]:
    relations, _, grid = text.partition("@")
    statement, *hypotheses = (part.strip() for part in relations.split(";"))
    options = {name: values.split(",") for name, values in (word.split("=") for word in grid.split())}
    for values in itertools.product(*options.values()):
        point = dict(zip(options, values, strict=True))
        if links(statement):
            yield Row(statement, hypotheses, point, rule)
        else:
            where = hypotheses or [f"{x} <= {name} <= {x}" for name, x in point.items()]
            yield from (Row(wrong, where, point, rule) for wrong in _wrong_values(statement, point))


def _wrong_values(expression, point):
    numbers = Numbers(point)
    value = numbers.read(ast.parse(expression, mode="eval").body)
    if not numbers.mp.isfinite(value):
        signs = [sign for sign, wrong in (("<=", not value < 0), (">=", not value > 0)) if wrong]
        return [f"0*({expression}) == 0", *(f"{expression} {sign} 0" for sign in signs)]
    near = Fraction(numbers.mp.nstr(value, 30))
    return [f"{expression} >= {near + MARGIN}", f"{expression} <= {near - MARGIN}"]
