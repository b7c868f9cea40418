"""A report replaces only an unchanged earlier report of its kind, and never an input."""

import os
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from regretcheck import InputError, evaluate

DATA = "t,z_1,z_2\n1,0,1\n2,1,0\n"
KINDS = ["csv", "html", "junit", "latex"]
EVAL = ("eval", "ew-tuned-2", "z.csv")


@pytest.fixture(autouse=True)
def data(write, monkeypatch):
    monkeypatch.setattr(
        "regretcheck.reports.plots._svg", lambda *_, **__: "<svg/>"
    )  # drawing is slow, and beside the point
    write("z.csv", DATA)


@pytest.fixture
def refused(cli, tmp_path):
    """Asserts that the command stops before any result, and leaves every file as it was."""

    def files():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    def refused(*words):
        before, ran = files(), cli(*words)
        assert (ran.status, ran.out, files()) == (2, "", before)
        return ran.err

    return refused


@pytest.mark.parametrize("kind", KINDS)
def test_a_report_is_replaced_until_it_is_edited(kind, cli, refused, write):
    assert cli(*EVAL, f"--{kind}", "r").status == 0
    first = Path("r").read_bytes()
    Path("r").write_bytes(first.replace(b"\n", b"\r\n"))  # as Git checks it out on Windows
    write("z.csv", DATA + "3,1,0\n")
    assert cli(*EVAL, f"--{kind}", "r").status == 0
    second = Path("r").read_bytes()
    assert second != first
    for other in set(KINDS) - {kind}:
        assert "not an earlier" in refused(*EVAL, f"--{other}", "r")
    for edited in (second.replace(b"1", b"2", 1), second + b"4,0,0\n", b"mine\n" + second, b""):
        Path("r").write_bytes(edited)
        assert "not an earlier" in refused(*EVAL, f"--{kind}", "r")


def test_other_programs_read_the_reports_as_before(cli):
    cli(*EVAL, "--csv", "r.csv", "--junit", "r.xml")
    assert Path("r.csv").read_text() == DATA and pd.read_csv("r.csv").to_numpy().tolist() == [[1, 0, 1], [2, 1, 0]]
    assert ElementTree.parse("r.xml").getroot().get("tests") == "1"


def test_a_users_file_is_refused_before_the_search(refused, write):
    write("a.py", "import regretcheck\nclaim = regretcheck.Claim('1 <= 2')")
    write("pytest.xml", '<?xml version="1.0"?><testsuites><testsuite name="regretcheck"/></testsuites>')
    write("w-2-ogd-regret.csv", DATA)
    assert "z.csv is not an earlier" in refused("check", "ew-regret", "--csv", "z.csv")
    assert "z.csv is not an earlier" in refused("tighten", "ew-regret", "--csv", "new/../z.csv")
    assert "a.py is not an earlier" in refused("check", "--csv", "a.py", "ew-regret", "ogd-regret")
    assert "a.py is an input" in refused("check", "a.py", "--junit", "a.py")
    assert "pytest.xml is not" in refused("check", "a.py", "--junit", "pytest.xml")
    assert "w-2-ogd-regret.csv is not" in refused("check", "ew-regret", "ogd-regret", "--csv", "w.csv")


def test_an_earlier_report_that_is_now_an_input_is_kept(cli, refused, write):
    cli(*EVAL, "--csv", "r.csv")
    os.symlink("r.csv", "soft.csv")
    os.link("r.csv", "hard.csv")
    for source, target in [("r.csv", "r.csv"), ("soft.csv", "r.csv"), ("hard.csv", "r.csv"), ("r.csv", "soft.csv")]:
        assert "is an input" in refused("eval", "ew-tuned-2", source, "--csv", target)
        with pytest.raises(InputError, match="is an input"):
            evaluate("ew-tuned-2", source).to_csv(target)
    write("a.py", "import pandas, regretcheck\nclaim = regretcheck.Claim(f\"{len(pandas.read_csv('r.csv'))} <= 2\")")
    assert "is an input" in refused("check", "a.py", "--csv", "r.csv")


def test_two_options_cannot_share_a_place(refused):
    os.symlink("r", "link")
    for options in ("--html r --junit ./r", "--csv r --latex link", "--html r --junit r/x", "--html r --out r"):
        assert "both need" in refused(*EVAL, *options.split())


def test_a_link_and_permissions_outlast_a_report(cli):
    cli(*EVAL, "--latex", "paper/r.tex")
    os.chmod("paper/r.tex", 0o640)
    os.symlink("paper/r.tex", "link.tex")
    assert cli(*EVAL, "--scale", "77", "--latex", "link.tex").status == 0
    assert Path("link.tex").is_symlink() and "77" in Path("paper/r.tex").read_text()
    assert os.stat("paper/r.tex").st_mode & 0o777 == 0o640


@pytest.mark.parametrize("method", ["to_csv", "to_html"])
def test_python_keeps_the_same_rule(method, tmp_path):
    save = getattr(evaluate("ew-tuned-2", [[1, 0]]), method)
    assert save(tmp_path / "r") == save(tmp_path / "r") == (tmp_path / "r").read_text("utf-8")
    with pytest.raises(InputError, match="not an earlier"):
        save(tmp_path / "z.csv")
    assert (tmp_path / "z.csv").read_text() == DATA
