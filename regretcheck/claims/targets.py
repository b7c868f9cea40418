"""From what a user names (ids, globs, files, folders) to claims."""

import fnmatch
import os
from pathlib import Path
from typing import Any

from regretcheck.bounds import catalogue as built_in
from regretcheck.bounds.claim import Claim, Origin
from regretcheck.bounds.collecting import named_claims
from regretcheck.bounds.errors import InputError, unknown
from regretcheck.reports import report

from . import folders, scripts


def catalogue(id: str) -> Claim:
    """The built-in claim with this id."""
    if (claim := built_in.find(id)) is None:
        raise unknown("claim", str(id), built_in.entries(), "`regretcheck list` shows the catalogue.")
    return claim


def load(*targets: str | Path) -> list[Claim]:
    """The claims that ids, globs, `FILE.py[::NAME]` and folders name. With none, the whole catalogue."""
    found = [claim for target in targets or ["*"] for claim in _resolve(str(target))]
    return list({claim.origin: claim for claim in found}.values())


def listed(*targets: str) -> list[dict[str, Any]]:
    """The JSON entries of what `load` would give. For the catalogue, they come from its index."""
    found: dict[Origin | None, dict[str, Any]] = {}
    for target in targets or ["*"]:
        if ids := _ids(target):
            found |= {Origin(id): {"id": id, **built_in.entries()[id], "changes": ""} for id in ids}
        else:
            found |= {claim.origin: report.claim_json(claim) for claim in _resolve(target)}
    return list(found.values())


def one(target: Claim | str | Path) -> Claim:
    if isinstance(target, Claim):
        return target
    if not isinstance(target, str | Path):
        raise InputError(f"expected a Claim, an id or a file, and got {target!r}")
    claims = load(target)
    if len(claims) > 1:
        raise InputError(f"{target} names {len(claims)} claims; pick one of {', '.join(c.id for c in claims)}")
    return claims[0]


def _names_a_file(target: str) -> bool:
    place, _, name = target.partition("::")
    return Path(place).suffix == ".py" or bool(name)


def _ids(target: str) -> list[str]:
    """The catalogue's ids that a target names. An id goes ahead of a folder, and a folder ahead of a glob."""
    if _names_a_file(target):
        return []
    if target in built_in.entries():
        return [target]
    return [] if target and os.path.isdir(target) else fnmatch.filter(built_in.entries(), target)


def _resolve(target: str) -> list[Claim]:
    place, _, name = target.partition("::")
    if _names_a_file(target):
        claims = in_file(Path(place))
    elif hinted := built_in.hinted(target):
        return [hinted]
    elif ids := _ids(target):
        return [catalogue(id) for id in ids]
    elif place and os.path.isdir(place):
        claims = [claim for file in folders.files_of_claims(Path(place)) for claim in in_file(file)]
    else:
        return [catalogue(target)]
    if not claims:
        raise InputError(f"{place} defines no claim; assign a Claim(...) to a name at the top level")
    if not name:
        return claims
    names = [{claim.id, claim.origin.name} for claim in claims if claim.origin]
    # A name such as family[0] is a glob too, so that reading comes last.
    chosen = [c for c, known in zip(claims, names, strict=True) if name in known or _is_within(c, name)]
    chosen = chosen or [c for c, known in zip(claims, names, strict=True) if fnmatch.filter(known, name)]
    if not chosen:
        raise unknown(f"claim in {place}", name, set().union(*names))
    return chosen


def _is_within(claim: Claim, container: str) -> bool:
    return bool(claim.origin and claim.origin.name.startswith((f"{container}[", f"{container}.")))


def in_file(path: Path) -> list[Claim]:
    """Run a file, and give its claims."""
    script, namespace = scripts.run(path)
    try:
        claims = named_claims(namespace)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [claim.found_at(Origin(name, script)) for name, claim in claims.items()]
