"""The outline of a proof, as text for a terminal and as JSON."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from regretcheck.verification.outcome import Derivation, Part, Proof, Use

    from .record import Record

MOST_LINES, MOST_COLUMNS = 8, 100  # of a derivation in the report of a check


def reason(use: Use) -> str:
    """A fact of the library by its title."""
    from regretcheck.bounds.library import LIBRARY  # here, because it needs JAX

    return LIBRARY[use.why].title if use.why in LIBRARY else use.why


def _used(use: Use) -> str:
    if use.relation is None:
        return f"  by {use.why}"
    return f"  by {use.relation.text}  ({use.why}{f', times {use.multiplier.text}' if use.multiplier else ''})"


def _lines(part: Part) -> str:
    return "\n".join(
        [part.shown.text, *map(_used, part.uses)] if part.shown else [_used(x).lstrip() for x in part.uses]
    )


def _in_full(derivation: Derivation) -> list[tuple[str, str]]:
    rows = [("potential", derivation.potential.text)] if derivation.potential else []
    rows += [("where", "\n".join(one.text for one in derivation.where))] if derivation.where else []
    return rows + [(part.label, _lines(part)) for part in derivation.parts]


def _in_short(derivation: Derivation) -> list[tuple[str, str]]:
    """The potential with the names that it needs, and the inequalities by name."""
    needed = [derivation.potential.text] if derivation.potential else []
    for _ in derivation.where:  # a definition may need another
        needed += [one.text for one in derivation.where if one.text not in needed and _defines(one.text, needed)]
    reasons = dict.fromkeys(use.why for part in derivation.parts for use in part.uses)
    return [("potential", "".join(needed[:1])), ("where", "\n".join(needed[1:])), ("using", ", ".join(reasons))]


def _defines(definition: str, texts: list[str]) -> bool:
    name = re.split(r"[^\w*]", definition)[0]
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) for text in texts)


def rows(result: Record) -> list[tuple[str, str]]:
    if not (result.proof and result.proof.derivation):
        return []
    found = _in_full(result.proof.derivation)
    lines = [line for _, text in found for line in text.splitlines()]
    short = len(lines) <= MOST_LINES and all(len(line) <= MOST_COLUMNS for line in lines)
    return found if short or result.derives_in_full else _in_short(result.proof.derivation)


def as_json(proof: Proof) -> dict[str, Any]:
    derivation = proof.derivation and [{"label": label, "text": text} for label, text in _in_full(proof.derivation)]
    return {"facts": list(proof.facts), "z3_steps": proof.z3_steps, "derivation": derivation}
