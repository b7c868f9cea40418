"""The cache of compiled kernels, and writing files so that none is ever half there."""

import hashlib
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import platformdirs

_SEAL_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("REGRETCHECK_CACHE") or platformdirs.user_cache_dir("regretcheck"))


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, kept under this name. An entry that is damaged in any way is made again."""

    def seal(content: bytes) -> bytes:
        # With the name in it, a sound entry in another's place is seen too.
        return hashlib.sha256(name.encode() + content).digest()

    path = cache_folder() / name
    with suppress(OSError):
        kept = path.read_bytes() if path.is_file() else b""
        if kept[-_SEAL_BYTES:] == seal(content := kept[:-_SEAL_BYTES]):
            return content
    content = make()
    with suppress(OSError):  # without a cache, it is only slower
        if path.is_dir():  # we did not make it, so it is moved and not deleted
            path.rename(path.with_name(f"{name}.{uuid.uuid4().hex}"))
        write_atomically(path, content + seal(content))
    return content


def write_atomically(path: Path, content: str | bytes, mode: int | None = None) -> None:
    """A link at the path is replaced, and not followed. `mode` gives the file's permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with partial.open("xb") as file:
            if mode is not None:
                partial.chmod(mode)
            file.write(content.encode() if isinstance(content, str) else content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
