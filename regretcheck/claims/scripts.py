"""Running a user's file of claims, and remembering what was run so that a worker can run the same."""

import ast
import os
import runpy
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from regretcheck.bounds.errors import InputError, failure

from .eager import eager_imports

MAX_BYTES = 2**22


class Source(NamedTuple):
    """A file and the modules beside it that it imported, as they were when it ran."""

    folder: str  # the file's own, or the one that holds its package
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
        if not path.is_file():
            raise InputError(f"there is no file {path}")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES} bytes for a file of claims")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def parsed(content: bytes) -> ast.Module | None:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(content)
        except SyntaxError, ValueError, RecursionError:
            return None


def import_path(real: Path) -> list[Path]:
    """Where a file's neighbours are: its own folder, and then the one that holds its package, if it is in one."""
    nodes = ast.walk(tree) if (tree := parsed(read(real))) else ()
    depth = max((node.level for node in nodes if isinstance(node, ast.ImportFrom)), default=0)
    depth = min(depth, len(real.parents) - 1)
    while depth < len(real.parents) - 1 and os.path.isfile(real.parents[depth] / "__init__.py"):
        depth += 1
    return list(dict.fromkeys([real.parent, real.parents[depth]]))


def run(path: Path) -> tuple[Script, dict[str, Any]]:
    """The file and its names. It may import its neighbours, as a script can and as a module of its package can."""
    script, content, real = Script(path), read(path), path.resolve()
    folders = import_path(real)
    root = folders[-1]
    package = real.parent.relative_to(root).parts
    _forget_other_neighbours(real.parent)
    before = set(sys.modules)
    sys.path[:0] = map(str, folders)
    try:
        with eager_imports():
            return script, runpy.run_path(str(path), run_name=".".join([*package, "regretcheck_claims"]))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} {failure(error)}") from None
    finally:
        for folder in folders:
            sys.path.remove(str(folder))
        neighbours = {name: folder / file for folder in folders for name, file in _neighbours(folder).items()}
        marks = filter(os.path.isfile, (folder / "__init__.py" for folder in real.parents[: len(package)]))
        contents = {file: file.read_bytes() for file in (*neighbours.values(), *marks)} | {real: content}
        files = tuple((file.relative_to(root).as_posix(), text) for file, text in contents.items())
        script.source = Source(str(root), real.relative_to(root).as_posix(), files)
        _imported.update(dict.fromkeys(neighbours.keys() - before, script.source))


def _neighbours(folder: Path) -> dict[str, str]:
    """The modules that were imported from this folder, with their files. An environment inside it is not meant."""
    found, prefix = {}, os.path.join(folder, "")
    for name, module in list(sys.modules.items()):
        file, top = getattr(module, "__dict__", {}).get("__file__"), name.partition(".")[0]
        if isinstance(file, str) and file.startswith(prefix) and file.endswith(".py") and top != "regretcheck":
            inside = Path(file).relative_to(folder)
            if inside.parts[0].removesuffix(".py") == top and os.path.isfile(file):
                found[name] = inside.as_posix()
    return found


def _forget_other_neighbours(folder: Path) -> None:
    """Two papers may each have a helpers.py, and a worker outlives an edit. Neither may get the wrong one."""
    if any(Path(s.folder, s.main).parent != folder or not s.in_place() for s in set(_imported.values())):
        packages = {name.rsplit(".", k)[0] for name in _imported for k in range(1, name.count(".") + 1)}
        # A package with no __init__.py has no file of its own, and goes with its modules.
        for name in {*_imported, *(name for name in packages if not getattr(sys.modules.get(name), "__file__", None))}:
            sys.modules.pop(name, None)
        _imported.clear()
