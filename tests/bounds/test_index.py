"""The catalogue's index makes starting quick, and can never make an answer wrong."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from regretcheck import load
from regretcheck.bounds import catalogue
from regretcheck.reports import report

NEW = """
from regretcheck.bounds import Claim, Interval
claim = Claim("x <= 1", where={"x": Interval(0, 1)}, id="%s")
"""


def run(*words, setup="", **options):
    """The command's results, and all that it imported."""
    script = f"import sys\n{setup}\nfrom regretcheck.cli import main\nmain(sys.argv[1:])\nprint(*sys.modules)"
    ran = subprocess.run([sys.executable, "-c", script, *words, "--json"], capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    document, _, modules = ran.stdout.rstrip().rpartition("\n")
    return json.loads(document)["results"], set(modules.split())


def theorems(modules):
    return {name.rpartition(".")[2] for name in modules if name.startswith("regretcheck.bounds.catalogue.")}


def test_the_index_is_fresh():
    assert catalogue.INDEX.read_text("utf-8") == catalogue.index_text(), "run: python -m regretcheck.bounds.catalogue"


def test_list_imports_no_theorem_and_says_what_they_say():
    results, modules = run("list")
    assert results == [report.claim_json(claim) for claim in load()]
    assert not theorems(modules) and not {"jax", "hypothesis", "llvmlite"} & modules


def test_one_claim_imports_its_own_file_and_starts_no_worker(tmp_path):
    (result,), modules = run("check", "ew-tuned", "--jobs", "4", cwd=tmp_path)
    assert result["verdict"] == "refuted" and "ew_tuned" in theorems(modules) and "ogd_regret" not in theorems(modules)
    assert not {"joblib", "distributed", "multiprocessing.popen_spawn_posix"} & modules


@pytest.fixture
def small(tmp_path):
    """A catalogue of two files with a fresh index, in place of the real one."""
    folder = tmp_path / "catalogue"
    folder.mkdir()
    for name in ("__init__.py", "__main__.py"):
        shutil.copy(catalogue.FOLDER / name, folder)
    for name in ("one", "two"):
        (folder / f"{name}.py").write_text(NEW % name)
    setup = f"import regretcheck.bounds as b; b.__path__.insert(0, {str(tmp_path)!r}); sys.dont_write_bytecode = True"
    again = "import runpy; runpy.run_module('regretcheck.bounds.catalogue', run_name='__main__')"
    subprocess.run([sys.executable, "-c", f"import sys; {setup}; {again}"], check=True)
    assert list(json.loads((folder / "index.json").read_text())["claims"]) == ["one", "two"]
    return folder, setup


def test_a_stale_or_damaged_index_changes_no_answer(small):
    folder, setup = small
    (folder / "one.py").write_text(NEW.replace("x <= 1", "x <= 2") % "three")
    (folder / "two.py").rename(Path(folder, "moved.py"))
    wanted = [("three", "x <= 2"), ("two", "x <= 1")]
    assert [(r["id"], r["statement"]) for r in run("list", setup=setup)[0]] == wanted
    assert [(r["id"], r["statement"]) for r in run("show", "three", "two", setup=setup)[0]] == wanted
    assert run("show", "one", setup=setup)[0] == []
    (folder / "index.json").write_text('{"digest": ')
    assert [(r["id"], r["statement"]) for r in run("show", "t*", setup=setup)[0]] == wanted
