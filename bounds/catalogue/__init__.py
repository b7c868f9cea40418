"""The built-in claims, a short file per theorem, written with the public API alone.

index.json spares importing them all. It is only a shortcut: where it does not match the files, they are imported.
"""

import hashlib
import importlib
import json
import pkgutil
import sys
from functools import cache
from pathlib import Path
from typing import Any

from regretcheck.bounds.claim import Claim, Origin
from regretcheck.bounds.collecting import named_claims

FOLDER = Path(__file__).parent
INDEX = FOLDER / "index.json"


@cache
def claims() -> dict[str, Claim]:
    """Every claim by its id, in order. This imports the whole catalogue."""
    found = {id: claim for module in _modules() for id, claim in _claims_in(module).items()}
    return {id: found[id].found_at(Origin(id)) for id in sorted(found)}


def find(id: str) -> Claim | None:
    if claim := hinted(id):
        return claim
    return claims().get(id) if id in entries() else None


@cache
def hinted(id: str) -> Claim | None:
    """The claim, if it is in the module that the index names. That is checked, so a stale index does no harm."""
    module = _index()["claims"].get(id, {}).get("module")
    if module is None or not (FOLDER / f"{module.replace('.', '/')}.py").is_file():
        return None
    claim = _claims_in(f"{__name__}.{module}").get(id)
    return claim and claim.found_at(Origin(id))


@cache
def entries() -> dict[str, dict[str, str]]:
    """What each claim was declared to be, and its statement, by id."""
    if _index()["digest"] != _digest():
        return {id: _entry(claim) for id, claim in claims().items()}
    return {id: {key: entry[key] for key in ("expected", "statement")} for id, entry in _index()["claims"].items()}


def index_text() -> str:
    """What index.json should hold."""
    homes: dict[str, tuple[str, Claim]] = {}
    modules = _modules()
    # A module takes its place in sys.modules when it has finished, so one that defines a claim precedes its importers.
    for module in [name for name in sys.modules if name in modules]:
        for claim in named_claims(vars(sys.modules[module])).values():
            if claim.id and homes.setdefault(claim.id, (module, claim))[1] is not claim:
                raise ValueError(f"two claims have the id {claim.id!r}, in {homes[claim.id][0]} and {module}")
    listed = {id: {"module": home.removeprefix(f"{__name__}."), **_entry(c)} for id, (home, c) in sorted(homes.items())}
    lines = ",\n".join(f" {json.dumps(id)}: {json.dumps(entry)}" for id, entry in listed.items())
    return f'{{"digest": "{_digest()}", "claims": {{\n{lines}\n}}}}\n'


def _entry(claim: Claim) -> dict[str, str]:
    return {"expected": claim.expected, "statement": str(claim)}


def _modules() -> list[str]:
    names = [found.name for found in pkgutil.walk_packages(__path__, f"{__name__}.")]
    return [importlib.import_module(name).__name__ for name in names if not name.endswith(".__main__")]


def _claims_in(module: str) -> dict[str, Claim]:
    return {claim.id: claim for claim in named_claims(vars(importlib.import_module(module))).values() if claim.id}


@cache
def _index() -> dict[str, Any]:
    try:
        return json.loads(INDEX.read_bytes())
    except OSError, ValueError:
        return {"digest": None, "claims": {}}


def _digest() -> str:
    """Of all the files together, since one claim may be made from another."""
    files = sorted((path.relative_to(FOLDER).as_posix(), path.read_text("utf-8")) for path in FOLDER.rglob("[!.]*.py"))
    return hashlib.sha256(json.dumps(files).encode()).hexdigest()
