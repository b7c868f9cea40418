"""From what a user names (ids, globs, files, folders) to claims."""

import fnmatch
import runpy
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .bounds import catalogue as built_in
from .bounds.claim import Claim, Origin, named_claims
from .bounds.errors import InputError, failure, unknown


def catalogue(id: str) -> Claim:
    """The built-in claim with this id."""
    claims = built_in.claims()
    if id not in claims:
        raise unknown("claim", id, claims, "`regretcheck list` shows the catalogue.")
    return claims[id]


def load(*targets: str | Path) -> list[Claim]:
    """The claims that ids, globs, `FILE.py[::NAME]` and folders name. With none, the whole catalogue."""
    found = [claim for target in targets or ["*"] for claim in _resolve(str(target))]
    return list({claim.origin: claim for claim in found}.values())


def one(target: Claim | str | Path) -> Claim:
    if isinstance(target, Claim):
        return target
    if not isinstance(target, str | Path):
        raise InputError(f"expected a Claim, an id or a file, and got {target!r}")
    claims = load(target)
    if len(claims) > 1:
        raise InputError(f"{target} names {len(claims)} claims; pick one of {', '.join(c.id for c in claims)}")
    return claims[0]


def _resolve(target: str) -> list[Claim]:
    place, _, name = target.partition("::")
    path = Path(place)
    if path.suffix == ".py" or name:
        claims = _in_file(path)
    elif target in built_in.claims():
        return [catalogue(target)]
    elif place and path.is_dir():
        claims = [claim for file in _python_files(path) for claim in _in_file(file)]
    else:
        return [catalogue(id) for id in fnmatch.filter(built_in.claims(), target) or [target]]
    if not claims:
        raise InputError(f"{place} defines no claim; assign a Claim(...) to a name at the top level")
    names = [{claim.id, claim.origin.name} for claim in claims if claim.origin]
    chosen = [
        c for c, known in zip(claims, names, strict=True) if not name or name in known or fnmatch.filter(known, name)
    ]
    if not chosen:
        raise unknown(f"claim in {place}", name, set().union(*names))
    return chosen


def _python_files(folder: Path) -> Iterator[Path]:
    """Files that mention the package, so that a setup.py or a training script nearby is not run."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__")) or (path / "pyvenv.cfg").exists():
            continue
        if path.is_dir() and not path.is_symlink():
            yield from _python_files(path)
        elif path.suffix == ".py" and b"regretcheck" in path.read_bytes():
            yield path


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """A file may import its neighbours, as a script can."""
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.path.remove(str(folder))


def _in_file(path: Path) -> list[Claim]:
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    try:
        with _importing_from(path.resolve().parent):
            namespace = runpy.run_path(str(path), run_name="regretcheck_claims")
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} {failure(error)}") from None
    return [claim.found_at(Origin(name, str(path))) for name, claim in named_claims(namespace).items()]
