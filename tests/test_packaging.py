import ast
import os
import shutil
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["algorithms", "bounds", "verification", "regretcheck"]


def sources(layer):
    """Its own files, without those behind a link."""
    return [Path(folder, name) for folder, _, names in os.walk(ROOT / layer) for name in names if name.endswith(".py")]


def package_of(path):
    parts = path.relative_to(ROOT).parent.parts
    return ".".join(["regretcheck", *parts[parts[0] == "regretcheck" :]])


def imports(path):
    package = package_of(path)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", LAYERS[:3])
def test_imports_run_one_way(layer):
    allowed = tuple(f"regretcheck.{name}" for name in LAYERS[: LAYERS.index(layer) + 1])
    for path in sources(layer):
        ours = [name for name in imports(path) if name.startswith("regretcheck")]
        assert all(name.startswith(allowed) for name in ours), path
        assert layer != "verification" or not any("catalogue" in name for name in ours), path
        assert "certifier" not in path.parts or not any(".search" in name for name in ours), path


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and those for annotations count too."""
    paths = {f"{package_of(p)}.{p.stem}".removesuffix(".__init__"): p for layer in LAYERS for p in sources(layer)}

    def module(name):
        return name if name in paths else name.rpartition(".")[0]

    uses = {name: ({*map(module, imports(path))} & paths.keys()) - {name} for name, path in paths.items()}
    assert len(list(TopologicalSorter(uses).static_order())) == len(paths)


def test_the_graph_and_the_certifier_load_neither_jax_nor_sympy():
    trusted = [p for p in sources("verification") if p.parent.name in ("graph", "certifier")]
    lines = [f"import {package_of(path)}.{path.stem}" for path in trusted]
    lines += ["import sys", "print(*sys.modules)"]
    loaded = subprocess.run([sys.executable, "-c", "\n".join(lines)], capture_output=True, text=True, check=True)
    assert "regretcheck.verification.certifier.certify" in loaded.stdout.split()
    assert {"jax", "sympy"}.isdisjoint(loaded.stdout.split())


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert {package_of(path) for layer in LAYERS for path in sources(layer)} == set(listed)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_beside_a_users_own_modules(route, tmp_path):
    def run(*command, **options):
        ran = subprocess.run(command, capture_output=True, text=True, **options)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for name in LAYERS:
        shutil.copytree(ROOT / name, source / name, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    for name in LAYERS[:3] if route == "wheel" else ():  # as git checks a link out where the system has none
        (source / "regretcheck" / name).unlink()
        (source / "regretcheck" / name).write_text(f"../{name}")
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if route == "wheel":
        run(*pip, "wheel", *offline, "-w", tmp_path, source)
        (target,) = tmp_path.glob("*.whl")
    else:
        if not shutil.which("git"):
            pytest.skip("git is not installed")
        for words in ("init", "add .", "-c user.name=test -c user.email=test@localhost commit -m test"):
            run("git", *words.split(), cwd=source)
        target = f"git+{source.as_uri()}"
    run(*pip, "install", *offline, "--target", site, target)
    assert {p.name.partition("-")[0] for p in site.iterdir()} == {"regretcheck", "bin"}

    work.mkdir()
    for name in LAYERS[:3]:
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import regretcheck.bounds as b; print(b.__file__)", **options)
    assert "T = 12" in run(sys.executable, "-m", "regretcheck", "check", "ew-tuned", **options)
