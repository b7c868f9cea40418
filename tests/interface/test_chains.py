"""A chain of relations is proved link by link."""

import pytest

from regretcheck import InputError, prove, replay


def test_every_link_is_proved(cli):
    ran = cli("prove", "x/(1+x) <= ln(1+x) <= x", "--assume", "x > -1", "--json")
    (result,) = ran.results
    assert ran.status == 0 and (result["verdict"], result["statement"]) == ("proved", "x/(1+x) <= ln(1+x) <= x")
    assert [link["verdict"] for link in result["links"]] == ["proved", "proved"]
    assert prove("x^2 >= 0 and T^2 + 1 > 0")


def test_the_link_that_fails_is_named_and_has_the_certificate(tmp_path):
    result = prove("x/(1+x) <= ln(1+x) <= x/2", "x > -1", out=tmp_path)
    assert not result and result.verdict == "refuted" and "ln(1+x) <= x/2: refuted" in str(result)
    again = replay(result.certificate)
    assert again.verdict == "refuted" and str(again.claim) == "ln(1+x) <= x/2"


def test_a_link_that_is_not_settled_does_not_pass(cli):
    assert cli("prove", "0 <= x^2 <= x^2 + sqrt(x)", "--budget", 5).status == 3
    assert prove("sqrt(x) >= 0 >= x").verdict == "refuted"


def test_what_is_unclear_in_a_chain_is_refused(cli):
    assert "this is a chain" in cli("prove", "0 <= x^2 <= 1", "--scale", 2).err
    with pytest.raises(InputError, match="may be a product"):
        prove("xy <= 0 <= x")
    with pytest.raises(InputError, match="one inequality or identity"):
        prove("0 <= x^2 != 1")
