"""The library's facts on the functions that a proof knows by name: projections and convex losses."""

from collections.abc import Iterable, Iterator

from regretcheck.bounds.convex import FAMILIES
from regretcheck.verification.prover.kernel.expressions import ONE, Atom, Expr, entry

from .facts import Fact
from .knowledge import Knowledge
from .shapes import places

_SETS = {"Box": ("box", ["lower", "upper"]), "Ball": ("ball", ["r"]), "Simplex": ("simplex", [])}
_INSIDE = {"box": ("lower", "upper"), "ball": ("inside",), "simplex": ("lower", "sum")}
_LOSSES = {name: family for family, (name, _) in FAMILIES.items()}
DEFINED = " is defined"


def is_call(x: Atom) -> bool:
    return x.kind == "value" and "/" in x.name


def is_projection(x: Atom) -> bool:
    return is_call(x) and ".project/" in x.name


class Projection:
    """The call that an atom is an entry of."""

    def __init__(self, x: Atom) -> None:
        self.kind, names = _SETS[x.name.partition(".")[0]]
        self.weighted = "/2" in x.name
        self.arrays = dict(zip([*names, "v", *"H" * self.weighted], x.args, strict=False))
        self.id = "weighted-" * self.weighted + self.kind

    def at(self, name: str, i: Atom) -> Expr:
        whole = self.arrays.get(name, ONE)
        return entry(whole, i.expr) if whole.atom and whole.atom.kind == "array" else whole

    def inside(self, known: Knowledge) -> list[list[Fact]]:
        return [known.given_fact(f"{self.id}-{part}", self.arrays) for part in _INSIDE[self.kind]]

    def angle(self, known: Knowledge, point: Expr) -> list[Fact]:
        return known.given_fact(f"{self.id}-angle", self.arrays | {"u": point})[:1]


def _loss(x: Atom) -> tuple[str, dict[str, Expr], Expr]:
    """Its fact, its parameters, and the point."""
    family = _LOSSES[x.name.partition(".")[0]]
    names = ["a", "b", "shares"][: 2 + (family == "blend")]
    return f"{family}-tangent", dict(zip(names, x.args, strict=False)), x.args[len(names)]


def about(known: Knowledge, x: Atom) -> list[Fact]:
    """That a call is defined, or that a projection lies in its set."""
    if is_projection(x):
        parts = [facts for facts in Projection(x).inside(known) if facts]
        if x.name.endswith(DEFINED):
            return parts[0][1:] if parts else []
        return [one for facts in parts for one in known.instances(facts[0], places(x.expr))]
    if is_call(x) and x.name.endswith(DEFINED):
        id, parameters, point = _loss(x)
        return known.given_fact(id, parameters | {"w": point, "u": point})[1:]
    return []


def tangents(known: Knowledge, atoms: Iterable[Atom]) -> Iterator[Fact]:
    """Each loss lies above its tangent at each point where its subgradient is taken."""
    calls = [(x.name, _loss(x)) for x in atoms if is_call(x) and not is_projection(x)]
    for name, (id, parameters, w) in calls:
        for other, (_, same, u) in calls if "subgradient" in name else ():
            if same == parameters and u != w and "subgradient" not in other:
                yield from known.given_fact(id, parameters | {"w": w, "u": u})[:1]
