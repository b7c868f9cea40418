import ast
import os
import shutil
import subprocess
import sys
import tomllib
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = ["algorithms", "bounds", "verification", "interface"]


def package_of(path):
    parts = path.relative_to(ROOT).parent.parts
    return ".".join(["regretcheck", *parts[parts[0] == "interface" :]])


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
    for path in (ROOT / layer).rglob("*.py"):
        ours = [name for name in imports(path) if name.startswith("regretcheck")]
        assert all(name.startswith(allowed) for name in ours), path
        assert layer != "verification" or not any("catalogue" in name for name in ours), path
        assert "certifier" not in path.parts or not any(".search" in name for name in ours), path


def test_every_package_is_installed():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
    assert {package_of(path) for layer in LAYERS for path in (ROOT / layer).rglob("*.py")} == set(listed)


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_copy_runs_beside_a_users_own_modules(route, tmp_path):
    def run(*command, **options):
        ran = subprocess.run(command, capture_output=True, text=True, **options)
        assert ran.returncode == 0, ran.stdout + ran.stderr
        return ran.stdout

    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for name in LAYERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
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
    for name in LAYERS:
        (work / f"{name}.py").write_text("raise SystemExit('the wrong module')")
    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site)}}
    assert str(site) in run(sys.executable, "-c", "import regretcheck.bounds as b; print(b.__file__)", **options)
    assert "T = 12" in run(sys.executable, "-m", "regretcheck", "check", "ew-tuned", **options)
