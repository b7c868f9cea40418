"""Results as HTML: one page that needs no network and no script, or a card for a notebook."""

import re
from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, StrictUndefined
from latex2mathml.converter import convert
from markupsafe import Markup

from regretcheck.bounds.claim import Claim
from regretcheck.bounds.errors import printable
from regretcheck.verification.status import Verdict

from . import derivations, report
from .plots import plots

if TYPE_CHECKING:
    from .record import Record


def _mathml(claim: Claim) -> Markup:
    return _typeset(claim.latex())


def _typeset(source: str) -> Markup:
    # TeX puts a space between a factor and a function's name, and MathML does not.
    spaced = re.sub(r"(?<=[\w}]) (?=\\(ln|exp|mathrm|operatorname)\b)", r"\\,", source)
    # Safe as markup: the parser lets only names, numbers and operators into a statement, and a derivation adds no more.
    return Markup(convert(spaced))


def _shown(value: Any) -> Any:
    return printable(value) if type(value) is str else value


@cache
def _macros() -> Any:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, finalize=_shown, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"mathml": _mathml, "typeset": _typeset}
    environment.filters |= {"base64": lambda text: b64encode(text.encode()).decode()}
    environment.globals |= {"report": report, "plots": plots, "reason": derivations.reason, "verdicts": list(Verdict)}
    return environment.from_string((files(__package__) / "page.html").read_text("utf-8")).module


def document(results: Sequence[Record]) -> str:
    return str(_macros().document(results))


def card(result: Record) -> str:
    return str(_macros().notebook(result))
