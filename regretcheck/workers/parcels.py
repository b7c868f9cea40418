"""Calls and their results as bytes. A claim holds lambdas, so it travels as its origin and its changes."""

import io
import pickle
import tempfile
import threading
from collections.abc import Callable
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from regretcheck.bounds.claim import Claim, Origin
from regretcheck.bounds.errors import InputError
from regretcheck.claims import scripts, targets
from regretcheck.reports import report

# Arb and mpmath have one precision per process, and a Dask worker may have several threads.
_ONE_AT_A_TIME = threading.Lock()


class Homeless(Exception):
    """A claim that was not loaded from the catalogue or a file, which no other process can rebuild."""


class Parcel:
    """A call for another process to make. `deliver(parcel.content)` makes it, and `parcel.open` reads the reply."""

    def __init__(self, call: Callable[[], Any]) -> None:
        self._claims: list[Claim] = []
        self.content = _dumps(call, self._address)

    def _address(self, claim: Claim) -> Any:
        origin = claim.origin
        if origin is None or (origin.file and not isinstance(origin.file, scripts.Script)):
            raise Homeless
        self._claims.append(claim)
        return origin, claim.changes, report.claim(claim), _version()

    def open(self, reply: bytes) -> Any:
        return _loads(reply, self._own)

    def _own(self, origin: Origin, changes: Any) -> Claim:
        """The claim that was sent, with whatever changes the worker made to it."""
        sent = [c for c in self._claims if c.origin == origin and changes[: len(c.changes)] == c.changes]
        nearest = max(sent, key=lambda claim: len(claim.changes))
        return nearest.apply(changes[len(nearest.changes) :])


def deliver(content: bytes) -> bytes:
    with _ONE_AT_A_TIME:
        try:
            return _dumps(_loads(content, _rebuilt)(), _return_address)
        except Exception as error:
            if _travels(error):
                raise
            # It would break the pool on arrival, and pass for a worker that died.
            raise RuntimeError(f"{type(error).__name__}: {error}") from error


def _travels(error: Exception) -> bool:
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return False
    return True


def _return_address(claim: Claim) -> Any:
    if claim.origin is None:
        raise Homeless(f"a task cannot return the claim '{claim}', which it made itself")
    return claim.origin, claim.changes


def _rebuilt(origin: Origin, changes: Any, described: str, release: str) -> Claim:
    if release != _version():
        raise InputError(f"a worker has regretcheck {_version()}, and this is {release}; install the same on both")
    source = origin.file.source if isinstance(origin.file, scripts.Script) else None
    try:
        base = _claims_of(source).get(origin.name) if source else targets.catalogue(origin.name)
    except InputError as error:
        raise InputError(f"on a worker, {error}") from None
    claim = base and base.found_at(origin).apply(changes)
    if claim is None or report.claim(claim) != described:
        raise InputError(
            f"a worker built {origin.name} differently. A file must define the same claims each time that it runs; "
            "otherwise use --jobs 1"
        )
    return claim


@lru_cache(maxsize=32)
def _claims_of(source: scripts.Source) -> dict[str, Claim]:
    """The file is run in place if it is there, so that it finds its data. Otherwise the copy that came is run."""
    if source.in_place():
        claims = targets.in_file(Path(source.folder, source.main))
    else:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in source.files:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            claims = targets.in_file(Path(folder, source.main))
    return {claim.origin.name: claim for claim in claims if claim.origin}


@lru_cache
def _version() -> str:
    return version("regretcheck")


def _dumps(value: Any, address: Callable[[Claim], Any]) -> bytes:
    class Pickler(pickle.Pickler):
        def persistent_id(self, item: Any) -> Any:
            return address(item) if isinstance(item, Claim) else None

    Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _loads(content: bytes, claim_at: Callable[..., Claim]) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, address: Any) -> Claim:
            return claim_at(*address)

    return Unpickler(io.BytesIO(content)).load()
