"""Which files of a folder may hold claims, told from their imports and without running any."""

import ast
import os
import re
import site
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from regretcheck.bounds.errors import InputError, printable

from . import scripts

PACKAGE = "regretcheck"
_IMPORTERS = ("import_module", "__import__", "importorskip", "run_module", "run_path")


class _Import(NamedTuple):
    module: str
    level: int = 0  # the dots before it
    names: tuple[str, ...] = ()


class _Code(NamedTuple):
    imports: list[_Import]
    added_paths: list[str] | None = None  # the texts that it puts on sys.path, if it changes that
    parsed: bool = True


def files_of_claims(folder: Path) -> list[Path]:
    """Those whose imports lead to this package, so that a setup.py or a training script nearby is not run."""
    imports, chosen = Imports(folder), []
    for path in _python_files(folder, set()):
        if imports.lead_here(path):
            chosen.append(path)
        elif not imports.code(path).parsed:
            print(printable(f"regretcheck: {path} is not valid Python and imports no claim; skipped"), file=sys.stderr)
    return chosen


def _python_files(folder: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(folder.resolve())
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        for path in paths:
            if not path.is_dir():
                yield from [path] if path.suffix == ".py" else []
            elif path.resolve() not in visited and not _is_environment(path):
                yield from _python_files(path, visited)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}, which may hold claims: {error.strerror}") from None


def _is_environment(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").exists() or (folder / "conda-meta").exists()


class Imports:
    """Follows imports through the user's own modules, from files in or below a folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self.code = cache(_code)

    def lead_here(self, script: Path) -> bool:
        real = Path(os.path.realpath(script))
        bases = [*scripts.import_path(real), self._folder]
        pending, seen, lost = [real], {real}, []
        while pending:
            path = pending.pop()
            code = self.code(path)
            if code.added_paths is not None:
                bases += [base / text for base in (*path.parents, Path.cwd()) for text in ("", *code.added_paths)]
            for found in code.imports:
                top = "" if found.level else found.module.partition(".")[0]
                if top == PACKAGE or top in _installed_dependents():
                    return True
                files = set(_files(found, path, bases))
                if not files and not _is_importable(top):
                    if "Claim" in found.names:  # running it will say what is missing
                        return True
                    lost += [found.module] if code.added_paths is not None else []
                pending += files - seen
                seen |= files
        if lost:
            raise InputError(
                f"cannot tell whether {script} holds claims: it changes sys.path, and {lost[0]!r} was not found. "
                "Name the files to run, or put that module's folder on PYTHONPATH"
            )
        return False


def _code(path: Path) -> _Code:
    content = scripts.read(path)
    if (tree := scripts.parsed(content)) is None:
        # Any word in a line that imports may be a module. The zero bytes are those of UTF-16.
        lines = [line.partition(b"#")[0] for line in content.replace(b"\0", b"").splitlines()]
        words = re.findall(rb"(\.*)([\w.]+)", b" ".join(line for line in lines if re.search(rb"\bimport\b", line)))
        return _Code([_Import(module.decode(), len(dots)) for dots, module in words], parsed=False)
    imports: list[_Import] = []
    changes_path = False
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=names):
                imports += [_Import(alias.name) for alias in names]
            case ast.ImportFrom(module=module, names=names, level=level):
                imports.append(_Import(module or "", level, tuple(alias.name for alias in names)))
            case ast.Call(
                func=ast.Name(id=function) | ast.Attribute(attr=function), args=[ast.Constant(value=str(text)), *_]
            ) if function in _IMPORTERS:
                module = Path(text).stem if function == "run_path" else text.lstrip(".")
                imports.append(_Import(module, 0 if function == "run_path" else len(text) - len(module)))
            case ast.Attribute(value=ast.Name(id="sys"), attr="path") | ast.Attribute(attr="addsitedir"):
                changes_path = True
    if not changes_path:
        return _Code(imports)
    # The folder is often computed on the way, so any text in the file may be its name.
    texts = {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return _Code(imports, sorted(text for text in texts if text.isprintable()))


def _files(found: _Import, importer: Path, bases: Sequence[Path]) -> Iterator[Path]:
    """The user's files that the import may run: each package on the way, the module, and the modules taken from it."""
    parts = found.module.split(".") if found.module else []
    starts = importer.parents[found.level - 1 : found.level] if found.level else [*bases, *_own_places(found.module)]
    for start in starts:
        modules = [start.joinpath(*parts[:k]) for k in range(0 if found.level else 1, len(parts) + 1)]
        files = [module / "__init__.py" for module in modules] + [Path(f"{module}.py") for module in modules[-1:]]
        package = start.joinpath(*parts)
        for name in found.names:
            # A star takes the modules that the package's __all__ lists, which may be any.
            starred = name == "*" and os.path.isdir(package)
            files += package.glob("*.py") if starred else [package / f"{name}.py", package / name / "__init__.py"]
        yield from (file.resolve() for file in files if os.path.isfile(file))


def _own_places(module: str) -> list[Path]:
    """The folder on the import path that holds the module, unless it is Python's or an installed library's."""
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or not _is_importable(top) or not (spec := find_spec(top)):
        return []
    places = [Path(place).parent for place in spec.submodule_search_locations or filter(None, [spec.origin])]
    libraries = [*site.getsitepackages(), site.getusersitepackages()]
    return [p for p in places if p.name != "site-packages" and not any(map(p.is_relative_to, libraries))]


def _is_importable(top: str) -> bool:
    try:
        return bool(top) and (top in sys.stdlib_module_names or find_spec(top) is not None)
    except ImportError, ValueError:
        return False


@cache
def _installed_dependents() -> set[str]:
    """The modules of installed libraries that require this package. Their code is too large to follow."""
    needing = [d for d in distributions() if any(re.match(rf"{PACKAGE}\b", need) for need in d.requires or ())]
    return {file.parts[0].removesuffix(".py") for d in needing for file in d.files or () if file.suffix == ".py"}
