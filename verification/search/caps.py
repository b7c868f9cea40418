"""What held a search back, in words for its report."""

from collections.abc import Iterator, Mapping

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Size
from regretcheck.verification.budget import Budget
from regretcheck.verification.graph.domains import Input
from regretcheck.verification.graph.program import Program

from .adversary import Adversary
from .classes import CLASSES


def caps(claim: Claim, program: Program, budget: Budget, tried: Mapping[str, list[int]]) -> Iterator[str]:
    sizes = {name: size for name in tried if isinstance(size := claim.definitions[name], Size)}
    unfinished = [
        name for name, size in sizes.items() if size.most is None or len(tried[name]) <= size.most - size.least
    ]
    yield f"{budget.name}, which set how far {_listed(unfinished)} went" if unfinished else budget.name
    for limit in claim.search_limits():
        yield f"{limit}, which is no hypothesis of the claim"
    if "T" in program.sizes and "T" in unfinished:
        yield "few horizons, since the code needs T as a shape or a Python number"
    if unbounded := [name for name, x in program.inputs.items() if name in claim.definitions and _unbounded(x)]:
        yield f"{_listed(unbounded)} up to about 1e12 in size"


def on_classes(adversary: Adversary) -> Iterator[str]:
    for name in adversary.dimensions():
        if held := [ladder.sizes[name] for ladder in adversary.ladders if name in ladder.classes and ladder.met]:
            yield f"from {name} = {min(held)} on, only inputs with {CLASSES} kinds of coordinate"
        elif name in adversary.asymmetric:
            yield f"no very large {name}, since {adversary.asymmetric[name]}"


def _unbounded(point: Input) -> bool:
    return point.domain.kind == "matrices" or (point.domain.kind == "box" and len(point.limits) < 2)


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
