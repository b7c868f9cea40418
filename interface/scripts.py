"""Running a user's file of claims, and remembering what was run so that a worker can run the same."""

import os
import runpy
import sys
from pathlib import Path
from typing import Any, NamedTuple

from .bounds.errors import InputError, failure

MAX_BYTES = 2**22


class Source(NamedTuple):
    """A file and the modules beside it that it imported, as they were when it ran."""

    folder: str
    main: str
    files: tuple[tuple[str, bytes], ...]  # by their paths from the folder

    def in_place(self) -> bool:
        """Whether this machine has those very files there now."""
        paths = {Path(self.folder, name): content for name, content in self.files}
        return all(os.path.isfile(path) and path.read_bytes() == content for path, content in paths.items())


class Script(str):
    """A path as the user gave it. It keeps what was run, since the file may be edited while its claims live on."""

    source: Source


_imported: dict[str, Source] = {}  # the modules that came in with a file, and that file


def read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES} bytes for a file of claims")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def run(path: Path) -> tuple[Script, dict[str, Any]]:
    """The file and its names. It may import its neighbours, as a script can."""
    if not os.path.isfile(path):
        raise InputError(f"there is no file {path}")
    script, real, content = Script(path), path.resolve(), read(path)
    _forget_other_neighbours(real.parent)
    before = set(sys.modules)
    sys.path.insert(0, str(real.parent))
    try:
        return script, runpy.run_path(str(path), run_name="regretcheck_claims")
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} {failure(error)}") from None
    finally:
        sys.path.remove(str(real.parent))
        neighbours = _neighbours(real.parent)
        files = {file: (real.parent / file).read_bytes() for file in neighbours.values()} | {real.name: content}
        script.source = Source(str(real.parent), real.name, tuple(files.items()))
        _imported.update(dict.fromkeys(neighbours.keys() - before, script.source))


def _neighbours(folder: Path) -> dict[str, str]:
    """The modules that were imported from this folder, with their files. An environment inside it is not meant."""
    found, prefix = {}, os.path.join(folder, "")
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        if isinstance(file, str) and file.startswith(prefix) and file.endswith(".py") and top != __package__:
            inside = Path(file).relative_to(folder)
            if inside.parts[0].removesuffix(".py") == top and os.path.isfile(file):
                found[name] = inside.as_posix()
    return found


def _forget_other_neighbours(folder: Path) -> None:
    """Two papers may each have a helpers.py, and a worker outlives an edit. Neither may get the wrong one."""
    if any(source.folder != str(folder) or not source.in_place() for source in set(_imported.values())):
        tops = {name.partition(".")[0] for name in _imported}
        # A package with no __init__.py has no file of its own, and goes with its modules.
        for name in {*_imported, *(top for top in tops if not getattr(sys.modules.get(top), "__file__", None))}:
            sys.modules.pop(name, None)
        _imported.clear()
