"""The built-in claims, a short file per theorem, written with the public API alone."""

import importlib
import pkgutil
from functools import cache

from ..claim import Claim, Origin, named_claims


@cache
def claims() -> dict[str, Claim]:
    """Every claim by its id, in order."""
    modules = [importlib.import_module(found.name) for found in pkgutil.walk_packages(__path__, f"{__name__}.")]
    found = [claim for module in modules for claim in named_claims(vars(module)).values()]
    return {c.id: c.found_at(Origin(c.id)) for c in sorted(found, key=lambda claim: claim.id) if c.id}
