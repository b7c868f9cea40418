"""Where a claim is proved, in words."""

from collections.abc import Mapping

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.domains import Size
from regretcheck.bounds.quantities import Fixed, mentions


def size_ranges(claim: Claim) -> dict[str, Size]:
    return dict(sorted(claim.size_ranges().items(), key=lambda item: item[0] != "T"))


def at(sizes: Mapping[str, int]) -> str:
    return ", ".join(f"{name} = {n}" for name, n in sizes.items())


def domain(claim: Claim, sizes: Mapping[str, int] | None = None) -> str:
    """In words, where a claim is proved: at these sizes, and for all others that it allows."""
    sizes, items = sizes or {}, {name: claim.definitions[name] for name in claim.reached()}
    ranges = {name: size for name, size in size_ranges(claim).items() if name not in sizes}
    free = [f"{'' if size.least == size.most else 'every '}{name} {size}" for name, size in ranges.items()]
    shapes = claim.input_shapes(dict.fromkeys(size_ranges(claim), 1))
    if free or sizes:
        inputs = "all inputs"
    elif all(str(items[name]) == "R" for name in shapes):
        inputs = f"all real {', '.join(shapes)}" if shapes else "these constants"
    else:
        inputs = f"all {', '.join(f'{name} in {items[name]}' for name in shapes)}"
    # A rule that was set for a name counts only where its value lies in the name's domain.
    fixed = {name: item for name, item in items.items() if isinstance(item, Fixed) and mentions(item, items)}
    given = [*map(claim.hypothesis, claim.hypotheses), *(f"{name} in {item.domain}" for name, item in fixed.items())]
    met = f" with {', '.join(given)}" if given else ""
    return f"for {inputs}{met}" + "".join(f", {text}" for text in free) + (f", at {at(sizes)}" if sizes else "")
