"""The outline of a proof, in text, HTML and LaTeX."""

import json
import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from xml.etree import ElementTree

import pytest

from regretcheck import catalogue
from regretcheck.calls.proving import ProofResult
from regretcheck.calls.results import Result
from regretcheck.reports import latex, page
from regretcheck.verification.budget import Budget
from regretcheck.verification.deciding.proving import PROOF_WORK
from regretcheck.verification.outcome import Derivation, Math, Part, Use
from regretcheck.verification.prover import claims

HOSTILE = "<script>x</script> \\input{x} ] $ % # _ ^ } η \x1b[2J"
MOST_LINES = 14
SHOWN = {
    "ogd-regret": ["Phi(t) = |w - u|^2/(2*eta)", "<g, w - u>", "(ball-angle, times 1/eta)", "0 <= Phi(T+1)"],
    "ew-hoeffding": ["log(Z(t))/eta", "Z(t) = sum_i(exp(-eta*L(t)))", "hoeffding-weighted"],
    "bayes-finite": ["Phi(1) <= log(N)", "one term of a sum"],
    "ridge-identity": ["(A(t)^-1 x)[i]", "sherman-morrison", "determinant-lemma"],
}


@cache
def proved(claim):
    """Without the search that `prove` adds."""
    claim = catalogue(claim) if isinstance(claim, str) else claim
    return ProofResult(**vars(claims.prove(claim, Budget(PROOF_WORK))))


@pytest.fixture(scope="module")
def hostile():
    """A step's name reaches a derivation as a label and as a reason."""
    result = proved("bayes-finite")
    outline = Derivation(None, (Part(f"step {HOSTILE}", None, (Use(HOSTILE, Math("0 <= 1", r"0 \le 1")),)),), ())
    return replace(result, proof=replace(result.proof, derivation=outline))


@pytest.mark.parametrize("id", SHOWN)
def test_it_reads_as_in_a_textbook(id):
    text = "\n".join(row["text"] for row in json.loads(json.dumps(proved(id).to_json()))["proof"]["derivation"])
    assert all(part in text and part in str(proved(id)) for part in SHOWN[id]), text
    assert len(text.splitlines()) <= MOST_LINES and not re.search(r"state|project|\.\.\.", text)


def test_check_prints_only_the_potential_and_the_reasons():
    text = str(Result(**vars(proved("ew-hoeffding"))))
    assert "each round" not in text and "L(t) = sum_{s<t}(z(s))" in text
    assert re.search(r"using +hoeffding-weighted, one term of a sum", text)


def test_its_own_names_are_not_the_claims():
    text = str(proved(catalogue("bayes-finite").replace(where={"Phi": "1", "L": "1", "i": "1"}, steps={})))
    assert "Psi(t) = log(Z(t))" in text and "Z(t) = sum_j(exp(M(t)))" in text


def test_the_page_typesets_it(hostile):
    html = page.document([*map(proved, SHOWN), hostile])
    assert html.count("The proof in outline") == len(SHOWN) + 1 and "The Sherman-Morrison formula" in html
    assert "<script>" not in html and "\x1b" not in html + str(hostile)
    for math in re.findall("<math.*?</math>", html):
        assert "\\" not in "".join(ElementTree.fromstring(math).itertext()), math


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_it_compiles(hostile, tmp_path):
    body = latex.document([*map(proved, SHOWN), hostile])
    assert r"\langle g, w - u \rangle" in body and r"\input{x}" not in body
    preamble = r"\documentclass{article}\usepackage{amsmath,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\n{body}\n\\end{{document}}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert ran.returncode == 0, ran.stdout[-1500:]
