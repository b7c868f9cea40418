"""Proving a chain such as `a <= b <= c`, each link as a claim of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from textwrap import indent
from typing import Any

from regretcheck.bounds.claim import Claim, chain_text
from regretcheck.bounds.formula import relations
from regretcheck.claims.typed import link_claims
from regretcheck.reports import report
from regretcheck.verification.budget import checked_seconds
from regretcheck.verification.status import Verdict

from .results import Result

_WORST_FIRST = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.SURVIVED, Verdict.PROVED)


@dataclass(frozen=True, repr=False)
class ChainResult(Result):
    """`links` has the result of each link. The claim, evidence and counterexample are those of the worst one."""

    links: tuple[Result, ...] = ()

    @property
    def statement(self) -> str:
        return chain_text([link.claim.statement for link in self.links])

    @property
    def ok(self) -> bool:
        return all(link.ok for link in self.links)

    @property
    def trusted(self) -> list[str]:
        return list(dict.fromkeys(part for link in self.links for part in link.trusted))

    def __str__(self) -> str:
        verdicts = "\n".join(f"{link.claim}: {link.verdict}" for link in self.links)
        summary = report.block(report.headline(self), [("claim", self.statement), ("links", verdicts)])
        return "\n\n".join([summary, *(indent(str(link), "  ") for link in self.links)])

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"statement": self.statement, "links": [link.to_json() for link in self.links]}


def is_chain(statement: Any) -> bool:
    return not isinstance(statement, Claim) and len(relations(statement)) > 1


def prove_links(
    prove: Callable[..., Result], statement: Any, assume: Sequence[Any] | Any, budget: float | None
) -> ChainResult:
    """A budget in seconds is shared out equally. Without one, each link gets the usual work."""
    claims = link_claims(statement, assume)
    share = None if budget is None else checked_seconds(budget) / len(claims)
    links = tuple(prove(claim, budget=share) for claim in claims)
    worst = min(links, key=lambda link: _WORST_FIRST.index(link.verdict))
    whole: dict[str, Any] = {
        "proofs": tuple(f"{link.claim}, {domain}" for link in links for domain in link.proofs),
        "seconds": sum(link.seconds for link in links),
    }
    if worst.verdict == Verdict.PROVED:  # one link's proof is none of the chain
        whole |= {"proof": None, "certificate": None}
    return ChainResult(**{field.name: getattr(worst, field.name) for field in fields(Result)} | whole, links=links)
