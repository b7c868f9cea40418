"""Writes catalogue.md from the built-in claims: `python docs/generate_catalogue.py`."""

import re
from collections.abc import Iterator
from pathlib import Path

from regretcheck import Claim, load
from regretcheck.bounds.domains import Domain, Size
from regretcheck.bounds.formula import Formula, formula
from regretcheck.bounds.library import LIBRARY
from regretcheck.bounds.quantities import EachRound
from regretcheck.reports import report

PAGE = Path(__file__).with_name("catalogue.md")
INTRODUCTION = """\
# Catalogue

{total} claims, of which {false} are declared false and name their repair. `regretcheck check ID` attacks one, and
`regretcheck show ID` prints it as text. A statement with per-round names is claimed in every round, and one with
arrays in every entry. [What the lectures get wrong](lectures.md) discusses the errata of two of the sources.

`check` proves {proved} of the true claims, for every horizon and dimension. Another {given} are the facts that a proof
may take as [given](kernel.md#given-facts).

`python docs/generate_catalogue.py` writes this page from `bounds/catalogue/` and from the list in `proved.txt`, which a
test holds to the prover.

| id | status | what it is |
|---|---|---|
"""


def math(latex: str) -> str:
    """GitHub's inline mathematics. The backticks keep Markdown from reading _ and \\ first."""
    return "$`" + latex.replace(r"\operatorname", r"\mathrm") + "`$"  # GitHub refuses \operatorname


def text(words: str) -> str:
    return re.sub(r"([\\`*_|<>\[\]$])", r"\\\1", words)


def link(id: str) -> str:
    return f"[{id}](#{id})"


def definition(claim: Claim, name: str) -> str:
    item = claim.definitions[name]
    if isinstance(item, Formula):
        return math(f"{formula(name).latex()} = {item.latex()}")
    return f"`{report.defined(claim, name)}`"


def entry(claim: Claim, ids: set[str]) -> Iterator[str]:
    yield f"## {claim.id}\n\n{text(claim.title)}.\n\n{math(claim.latex())}\n"
    names = claim.reached(steps=True)
    picked = [name for name in names if isinstance(claim.definitions[name], Size | Domain | EachRound)]
    rows = {
        "False, and repaired by": [link(claim.repair)] if claim.repair else [],
        "For all": [definition(claim, name) for name in picked],
        "Assuming": [
            " and ".join(math(part.latex()) for part in chain) + f" (`{name}`)" * (name != claim.hypothesis(name))
            for name, chain in claim.hypotheses.items()
        ],
        "Searched only where": [math(part.latex()) for chain in claim.searched.values() for part in chain],
        "Where": [definition(claim, name) for name in names if name not in picked],
        "Invariants": [math(part.latex()) for part in claim.invariants],
        "Source": [text(claim.source)],
    }
    yield from (f"- **{label}:** {'; '.join(items)}" for label, items in rows.items() if items)
    if claim.steps:
        yield "- **Proof:**"
    for k, (name, line) in enumerate(claim.steps.items(), 1):
        yield f"  {k}. {link(name) if name in ids else name}: {math(line.latex())}"
    yield ""


def page() -> str:
    claims = load()
    ids, false = {claim.id for claim in claims}, [claim for claim in claims if claim.expected == "refuted"]
    proved = PAGE.with_name("proved.txt").read_text("utf-8").split()
    status = dict.fromkeys(proved, "proved") | dict.fromkeys(LIBRARY, "given") | {c.id: "**false**" for c in false}
    index = [f"| {link(c.id)} | {status.get(c.id, 'true')} | {text(c.title)} |" for c in claims]
    entries = [line for claim in claims for line in entry(claim, ids)]
    counts = {"total": len(claims), "false": len(false), "proved": len(proved), "given": len(LIBRARY)}
    return INTRODUCTION.format(**counts) + "\n".join([*index, "", *entries])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
