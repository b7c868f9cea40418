"""Writing a report so that nothing is lost: it replaces only an unchanged earlier report of its kind.

A report is known by its seal, a checksum of its content. The seal is a comment in the last line. CSV has no comment
that pandas and spreadsheets pass over, so there it is a hidden file beside the report.
"""

import hashlib
import os
import stat
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from regretcheck.bounds.errors import InputError
from regretcheck.verification.storage import write_atomically

type Kind = Literal["html", "junit", "latex", "csv"]

_LINES: dict[Kind, str] = {"html": "<!-- {} -->", "junit": "<!-- {} -->", "latex": "% {}", "csv": "{}"}
_SEAL = "regretcheck {kind} report, sha256 {digest}"


def _seal(kind: Kind, body: bytes) -> bytes:
    return (_LINES[kind].format(_SEAL.format(kind=kind, digest=hashlib.sha256(body).hexdigest())) + "\n").encode()


def _beside(path: Path) -> Path:
    return path.with_name(f".{path.name}.regretcheck")


def _content(path: Path) -> bytes:
    """Git may change a file's line ends, which is no edit."""
    return path.read_bytes().replace(b"\r\n", b"\n")


def _is_report(kind: Kind, path: Path) -> bool:
    if kind == "csv":
        return _beside(path).is_file() and _content(_beside(path)) == _seal(kind, _content(path))
    content, length = _content(path), len(_seal(kind, b""))
    return content[-length:] == _seal(kind, content[:-length])


def same_file(a: Path, b: Path) -> bool:
    """Through any link or spelling, and whether or not the file is there yet."""
    if os.path.exists(a) and os.path.exists(b):
        return a.samefile(b)
    return os.path.normcase(os.path.realpath(a)) == os.path.normcase(os.path.realpath(b))


def check(kind: Kind, path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a place where a report of this kind cannot be written, or where writing it would lose something."""
    real = Path(os.path.realpath(path))
    try:
        nearest = next(place for place in (real, *real.parents) if os.path.lexists(place))
        if nearest == real and not real.is_file():
            raise InputError(f"{path} is a folder or a device; name a file")
        if nearest != real and not nearest.is_dir():
            raise InputError(f"cannot write {path}: {nearest.name!r} is not a folder")
        if nearest == real and any(same_file(real, source) for source in inputs):
            raise InputError(f"{path} is an input of this run, so a report cannot replace it. Name another file")
        if nearest == real and not _is_report(kind, real):
            raise InputError(
                f"{path} is not an earlier {kind} report as regretcheck wrote it, so it is not replaced. "
                "Name another file, or delete this one"
            )
        if not all(os.access(place, os.W_OK) for place in {nearest, real.parent} if place.exists()):
            raise InputError(f"cannot write {path}: it is read-only")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write(kind: Kind, path: str | Path | None, text: str, inputs: Iterable[Path] = ()) -> str:
    """Write the report, if there is a path, and return its text."""
    if kind != "csv":
        text = text.removesuffix("\n") + "\n"
        text += _seal(kind, text.encode()).decode()
    if path is None:
        return text
    check(kind, Path(path), inputs)
    real = Path(os.path.realpath(path))  # a link stays a link
    try:
        write_atomically(real, text, stat.S_IMODE(real.stat().st_mode) if real.exists() else None)
        if kind == "csv":
            write_atomically(_beside(real), _seal(kind, text.encode()))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return text
