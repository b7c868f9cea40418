import json
import math
import re
import shlex
from fractions import Fraction
from string import ascii_uppercase

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from regretcheck import Ball, Box, Claim, EachRound, InputError, Interval, Reals, Size, catalogue, check, load, replay
from regretcheck.algorithms.blackbox import BlackBox
from regretcheck.data.datafiles import table
from regretcheck.data.sequences import Reading, as_csv
from regretcheck.evaluation import evaluate
from regretcheck.verification.witness import Witness

LOSSES = np.array([[0.1, 0.9], [0.25, 0.0], [1.0, 0.3], [0.7, 0.125]])
EXACT = [[Fraction(x) for x in row] for row in (["1/10", "9/10"], ["1/4", 0], [1, "3/10"], ["7/10", "1/8"])]
EW = catalogue("ew-tuned-2")
PAIRS = Claim("sum(y*sum_i(x)) <= c", where={"x": EachRound(Reals("d")), "y": EachRound(Reals()), "c": Reals()})


def read(data, claim=EW, header=None, keep=(), skip=(), **given):
    return Reading(claim, table(data, header), given, keep, skip)


def regret_of_exponential_weights(losses, eta):
    before = np.cumsum(losses, axis=0) - losses
    weights = np.exp(-eta * before) / np.exp(-eta * before).sum(axis=1, keepdims=True)
    return np.cumsum((weights * losses).sum(axis=1)) - np.cumsum(losses, axis=0).min(axis=1)


def test_a_tuned_bound_keeps_the_whole_horizon_in_every_round():
    losses = np.random.default_rng(0).random((30, 3))
    result = evaluate(EW, losses)
    regret, bound = regret_of_exponential_weights(losses, math.sqrt(math.log(3) / 30)), 2 * math.sqrt(30 * math.log(3))
    assert (result.verdict, result.sizes, result.to_json()["meaning"]) == ("survived", {"T": 30, "N": 3}, "so far")
    assert [row["lhs"] for row in result.rounds] == pytest.approx(regret)
    assert [row["rhs"] for row in result.rounds] == pytest.approx([bound] * 30)
    assert result.ratio == pytest.approx(regret[-1] / bound)


def test_a_run_that_does_not_know_the_horizon_shows_the_claim_on_each_prefix():
    result = evaluate("ew-regret", LOSSES, given={"eta": "1/2"})
    assert [row["lhs"] for row in result.rounds] == pytest.approx(regret_of_exponential_weights(LOSSES, 0.5))
    assert [row["rhs"] for row in result.rounds] == pytest.approx([2 * math.log(2) + t / 2 for t in (1, 2, 3, 4)])


def test_a_prefix_that_fails_is_pointed_out():
    result = evaluate(Claim("T/2 >= sum(a)", where={"a": EachRound(Interval(0, 1))}), [0, 1, 1, 0, 0])
    assert result.verdict == "survived" and "the rounds up to 3 alone are a counterexample" in str(result)
    assert result.rounds[2] == {"t": 3, "lhs": 1.5, "rhs": 2}


def test_a_claim_on_every_round_shows_its_worst_entry():
    result = evaluate(Claim("z <= t/2", where={"z": EachRound(Box(0, 9))}), [[0, 0.25], [3, 1]])
    assert (result.verdict, result.to_json()["round"]) == ("refuted", 2)
    assert [(row["lhs"], row["rhs"]) for row in result.rounds] == [(0.25, 0.5), (3, 1)]


def test_a_long_run_is_thinned_but_judged_on_every_round():
    a = np.zeros(5000)
    a[1233] = 1
    result = evaluate(Claim("a <= 1/2", where={"a": EachRound(Interval(0, 1))}), a)
    assert (result.verdict, result.to_json()["round"]) == ("refuted", 1234)
    assert (len(result.rounds), result.rounds[0]["t"], result.rounds[-1]["t"]) == (1000, 1, 5000)
    assert len(str(result).splitlines()) < 50 and "24 of 5,000 rounds" in str(result)


def test_a_value_that_repeats_is_one_object(write):
    z = read(write("z.csv", "0.5,0.25\n" * 500)).witness.inputs["z"]
    assert len(set(map(id, z.flat))) == 2


@pytest.mark.parametrize(("T", "verdict"), [(11, "survived"), (12, "refuted")])
def test_the_command_certifies_a_counterexample(T, verdict, cli, write):
    ran = cli("eval", "ew-tuned", write("z.csv", "0,1\n" * T), "--set", "N=2", "--no-header", "--json")
    (result,) = ran.results
    assert (ran.status, result["verdict"], len(result["rounds"])) == (T - 11, verdict, T)
    assert (replay(result["certificate"]).verdict == "refuted") if T == 12 else result["certificate"] is None
    if T == 12:
        assert cli("eval", "ew-tuned", result["certificate"]).status == 0


def test_decimals_are_exact(write):
    claim = Claim("sum(a) == 3/10", where={"a": EachRound(Reals())})
    assert evaluate(claim, write("a.csv", "0.1\n0.2\n")).verdict == "survived"
    assert evaluate(claim, write("a.csv", "0.1\n0.2000000000000000000000000000001\n")).verdict == "refuted"


FRAME = pd.DataFrame(LOSSES, columns=["z_1", "z_2"])
SAVED = {
    "savetxt.txt": lambda path: np.savetxt(path, LOSSES),
    "savetxt.csv": lambda path: np.savetxt(path, LOSSES, delimiter=",", header="z_1,z_2", footer="end"),
    "comment.txt": lambda path: np.savetxt(path, LOSSES, fmt="%8.3f", header="losses of 2 experts"),
    "double.npy": lambda path: np.save(path, LOSSES),
    "single.npy": lambda path: np.save(path, np.asfortranarray(LOSSES.astype(np.float32))),
    "named.csv": FRAME.to_csv,
    "reordered.csv": FRAME[["z_2", "z_1"]].to_csv,
    "unnamed.csv": pd.DataFrame(LOSSES).to_csv,
    "european.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
    "dated.csv": pd.DataFrame(LOSSES, pd.date_range("2020-01-01 09:30", periods=4), ["Ann", "Bo"]).to_csv,
    "columns.json": FRAME.to_json,
    "records.json": lambda path: FRAME.to_json(path, orient="records"),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "list.json": lambda path: path.write_text(json.dumps(LOSSES.tolist())),
    "dict.json": lambda path: path.write_text(json.dumps({"seed": 3, "losses": LOSSES.tolist()})),
}
TYPED = {
    "R write.table": '"V1" "V2"\n"1" 0.1 0.9\n"2" 0.25 0\n"3" 1 0.3\n"4" 0.7 0.125\n',
    "R write.csv2": '"";"V1";"V2"\n"1";0,1;0,9\n"2";0,25;0\n"3";1;0,3\n"4";0,7;0,125\n',
    "titles": "Of 2 experts,,\r\n,,\r\nT, Z 1 ,Z 2\r\n1,.1,90%\r\n,,\r\n2,1/4,0\r\n3,1,3E-1\r\n4,0.70,0.125\r\n\r\n",
    "margins": "sep=;\n;z[0];z[1];note\n;0,1;0,9;first\n;0,25;0\n;1;0,3\n;0,7;0,125;;\n",
    "quoted commas": '"0,1","0,9"\n"0,25",0\n1,"0,3"\n"0,7","0,125"',
    "tabs": "expert A\texpert B\r0.1\t0.9\r0.25\tFALSE\rTRUE\t0.3\r0.7\t0.125",
}


@pytest.mark.parametrize("name", [*SAVED, *TYPED])
def test_files_as_programs_save_them(name, tmp_path):
    path = tmp_path / (name if name in SAVED else "z.csv")
    SAVED[name](path) if name in SAVED else path.write_bytes(TYPED[name].encode())
    assert read(path).witness.inputs["z"].tolist() == EXACT


@pytest.mark.parametrize(
    "data",
    [LOSSES, EXACT, FRAME, pd.DataFrame(LOSSES), {"z": LOSSES}, FRAME.to_dict("list"), FRAME.to_records(index=False)],
    ids=lambda data: type(data).__name__,
)
def test_objects_from_python(data):
    assert read(data).witness.inputs["z"].tolist() == EXACT


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.csv", "", "no row of numbers"),
        ("z.csv", "a,b\n0.5,0.5\n\n0.5,O.5\n", "line 4, column 'b' holds 'O.5'"),
        ("z.csv", "0.5,O.5\n0.5,0.5\n", "line 1, column 2 holds 'O.5'"),
        ("z.csv", "nan,nan\n0.5,0.5\n", "line 1, column 1 holds 'nan'"),
        ("z.csv", "a,b,c\n0.5,0.5,nan\n0.5,0.5,nan\n", "line 2, column 'c' holds 'nan'"),
        ("z.csv", "0.5,0.5\n#N/A,0.5\n", "line 2, column 1 holds '#N/A'"),
        ("z.csv", "0.5,0.5\n####,0.5\n", "line 2, column 1 holds '####'"),
        ("z.csv", "0.5,0.5\n0.5\n", "line 2, column 2 is empty"),
        ("z.csv", "0.5,0.5\n0.5,0.5,0.5\n", "line 2 has 3 cells"),
        ("z.csv", "0.5,1e999999999\n", "holds '1e999999999'"),
        ("z.csv", "0.5,1/0\n", "holds '1/0'"),
        ("z.csv", "0,1\n0.5,0.5\n", "--header or --no-header"),
        ("z.csv", "0,1\n1,0\n1,0\n", "--header or --no-header"),
        ("z.csv", "day,0,1\nMon,1,0\nTue,1,0\n", "--header or --no-header"),
        ("z.csv", "1,2\n0.5,1\n", "--header or --no-header"),
        ("z.csv", "7203,6758\n0.5,0.5\n0.5,0.5\n", "--header or --no-header"),
        ("z.csv", "a,b,c\n0.5,0.5,$0.50\n0.5,0.5,$0.25\n", "column 'c' holds '$0.50'"),
        ("z.json", '{"a": [0, 1], "b": [0, 1], "a": [1, 1]}', "the key 'a' twice"),
        ("z.json", '{"0": {"a": 0, "b": 1}, "1": {"a": 0, "b": 1}}', "the rounds or the columns"),
        ("z.csv", "0,0.5,0.5\n1,0.5,0.5\n2,0.5,0.5\n", "column 1 may only number the rows"),
        ("z.csv", "a\tb\n1,234\t0\n", "'1,234' in line 2 may mark decimals or thousands"),
        ("z.csv", "a;b\n1.234;0,5\n", "both '1.234' in line 2 and '0,5'"),
        ("z.csv", "t,a,b\n2,0,1\n1,1,0\n", "does not rise in line 3"),
        ("z.csv", ",a,b\nMon,0,1\nTotal,0,1\n", "line 3 is a 'Total'"),
        ("z.csv", "z_1,z_3\n0.5,0.5\n", "without a gap"),
        ("z.csv", "z_1,Z1\n0.5,0.5\n", "name the same input"),
        ("z.csv", "0.5,0.5\n".encode("utf-16"), "not UTF-8"),
        ("z.xlsx", b"PK", "Save the data as CSV"),
        ("z.npy", b"0.5,0.5\n", "not a .npy file"),
        ("z.npy", b"", "not a .npy file"),
        ("z.json", "[[0, 1], [1]]", "row 2 has 1 entries"),
        ("z.json", "[[0, 1], [1, NaN]]", "row 2, column 2 holds 'NaN'"),
        ("z.json", "[" * 10**5, "not JSON"),
        ("z.json", "[]", "no rounds"),
        ("z.json", '{"z_1": [0, 1], "z_2": [0]}', "as long as the others"),
        ("z.json", '{"z": [[[0, 1]]]}', "calls for the shape (T, N)"),
    ],
    ids=lambda x: str(x)[:30],
)
def test_what_cannot_be_read_is_named(name, content, message, cli, tmp_path):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    ran = cli("eval", "ew-tuned-2", name)
    assert ran.status == 2 and message in ran.err


def test_the_header_option_settles_a_first_row_of_numbers(write):
    path = write("z.csv", "0,1\n0.5,0.5\n")
    assert [read(path, header=header).witness.rounds for header in (True, False)] == [1, 2]


def test_what_is_left_out_or_assumed_is_said(write):
    path = write("z.csv", ",a,b,eta,note\n3,0,1,2,x\n7,0,1,,y\n8,0,1,,z\n")
    assert read(path).notes == [
        "column 1 was read as the rows' labels",
        "z is column 'a', column 'b'",
        "columns not used: eta, note",
    ]
    assert "eta is column 'eta'" in read(path, catalogue("ew-regret")).notes
    assert read(write("z.csv", "a,,c\n0,0.5,1\n")).witness.sizes["N"] == 3


@pytest.mark.parametrize("form", ["csv", "dict", "frame"])
@pytest.mark.parametrize("label", ["T", "t", "N", "Z", "z", "ID", "index", "time", "eta", "ETA", "regret", "η"])
def test_a_column_that_may_be_an_expert_gets_a_question(label, form, write):
    columns = {"KO": ["0.9", "1", "0.7"], label: ["0.1", "0.2", "0.3"], "GE": ["1", "0.8", "0.9"]}
    frame = pd.DataFrame(columns)
    data = {"csv": write("z.csv", frame.to_csv(index=False)), "dict": columns, "frame": frame}[form]
    for claim, eta in [(catalogue("ew-regret").set(eta="1/2"), {}), (catalogue("ew-regret"), {"eta": "1/2"})]:
        with pytest.raises(InputError, match=f"--keep '?{label}'? .* --skip '?{label}'? "):
            read(data, claim, **eta)
        kept, skipped = (read(data, claim, **{how: [label]}, **eta).witness.inputs["z"] for how in ("keep", "skip"))
        assert kept[0].tolist() == [Fraction(9, 10), Fraction(1, 10), 1]
        assert skipped[0].tolist() == [Fraction(9, 10), 1]


@pytest.mark.parametrize(
    ("text", "N"),
    [
        ("T,KO,GE\n0,0.5,0.5\n1,0.5,0.5\n", 3),
        ("z_1,z_2,Bo\n0,0.5,0.5\n", 3),
        ("z_1,z_2,N\n0,0.5,0.5\n0,0.5,0.25\n", 3),
        ("KO,Z1,GE\n0,0.5,0.5\n", 3),
        ("Z,N\n0,0.5\n1,0.25\n", 2),
        (",KO,GE\n0.5,0.5,0.5\n", 3),
        ("KO,GE\n1,0.5,0.5\n0,0.5,0.5\n0,0.5,0.5\n", 3),
    ],
)
def test_the_option_that_a_question_offers_answers_it(text, N, cli, write):
    words = ["eval", "ew-tuned-2", write("z.csv", text), "--json"]
    asked = cli(*words)
    answer = shlex.split(re.search("Pass (.*) if that", asked.err)[1])
    assert asked.status == 2 and cli(*words, *answer).results[0]["sizes"]["N"] == N


def test_stocks_named_by_the_alphabet():
    relatives = pd.DataFrame(np.random.default_rng(0).integers(5, 10, (4, 26)) / 10, columns=list(ascii_uppercase))
    claim, given = catalogue("eg-regret-portfolio"), {"r": "1/4", "u": "1/26"}
    with pytest.raises(InputError, match="--keep N R T U X if"):
        read(relatives, claim, **given)
    x = read(relatives, claim, keep=list("NRTUX"), **given).witness.inputs["x"]
    assert x.astype(float).tolist() == relatives.to_numpy().tolist()
    with pytest.raises(InputError, match="unknown column 'Ω'"):
        read(relatives, claim, skip=["Ω"], **given)


def test_a_pickle_is_never_loaded(tmp_path):
    class Loud:
        def __reduce__(self):
            return open, (str(tmp_path / "loaded"), "w")

    np.save(tmp_path / "z.npy", np.array([Loud()]))
    with pytest.raises(InputError, match="plain numbers"):
        read(tmp_path / "z.npy")
    assert not (tmp_path / "loaded").exists()


def test_a_broken_hypothesis_is_no_counterexample(cli, write):
    # With losses this large the bound does fail, but it is claimed only for losses in [0, 1].
    ran = cli("eval", "ew-tuned-2", write("z.csv", "Losses\n\na,b\n0,1\n\n0,100\n"))
    assert ran.status == 2 and "line 6 (round 2) breaks the hypothesis 'z in [0, 1]^N'" in ran.err
    assert "z = (0, 100)" in ran.err and not ran.out
    with pytest.raises(InputError, match="breaks the hypothesis 'small'"):
        evaluate(PAIRS.assume("sum(y) <= 1", "small"), {"x": [1, 1], "y": [1, 1], "c": 0})
    with pytest.raises(InputError, match="breaks the hypothesis 'N = 3'"):
        evaluate(EW.set(N=3), LOSSES)


def test_a_black_box_gets_a_verdict_and_no_table():
    class Stubborn:
        def predict(self):
            return np.array([1.0, 0.0])

        def update(self, z):
            pass

    result = evaluate(Claim("regret <= T/2", setting=EW.setting, learner=BlackBox(Stubborn)), [[1, 0]] * 3)
    assert (result.verdict, result.ratio, result.rounds) == ("refuted", 2, [])
    assert "black box" in result._repr_html_() and "black box" in result.latex()


def test_an_undefined_side_is_undecided():
    result = evaluate(Claim("sum(1/a) >= 0", where={"a": EachRound(Interval(0, 1))}), [1, 0, 1])
    assert result.verdict == "undecided" and [row["lhs"] for row in result.rounds] == [1, None, None]


def test_what_is_picked_once_comes_from_options_or_the_file(cli, write):
    bare = write("g.csv", "g_1,g_2\n0.6,0.8\n-0.6,-0.8\n")
    missing = cli("eval", "ogd-regret", bare, "--set", "D=2")
    assert missing.status == 2 and "--set G=... --set start=..." in missing.err
    full = write("full.csv", "G,G_1,G_2,d,START_1,START_2\n1,0.6,0.8,2,0.5,0\n,-0.6,-0.8,2\n")
    options = ["--set", "D=2", "--set", "G=1", "--set", "start=[1/2, 0]"]
    ratios = [cli("eval", "ogd-regret", *words, "--json").results[0]["ratio"] for words in ([full], [bare, *options])]
    # The step is √2, and takes the learner from (1/2, 0) out of the unit ball.
    second = np.array([0.5, 0]) - math.sqrt(2) * np.array([0.6, 0.8])
    regret = 0.3 - second @ [0.6, 0.8] / np.linalg.norm(second)
    assert ratios == pytest.approx([regret / (2 * math.sqrt(2))] * 2)
    with pytest.raises(InputError, match="'c' is picked once for the whole run, but differs in line 2 and line 3"):
        read(write("c.csv", "x,y,c\n1,1,1\n1,1,2\n"), PAIRS)


def test_several_inputs_are_taken_by_name_or_in_the_claims_order(write):
    for data in ([[1, 2, 3], [4, 5, 6]], write("named.csv", "y,x2,x1,note\n3,2,1,7\n6,5,4,7\n")):
        inputs = read(data, PAIRS, c=0).witness.inputs
        assert (inputs["x"].tolist(), inputs["y"].tolist()) == ([[1, 2], [4, 5]], [3, 6])
    with pytest.raises(InputError, match=r"Head the columns x_1, \.\.\., y"):
        read(write("other.csv", "price,size\n1,2\n"), PAIRS, c=0)
    with pytest.raises(InputError, match="T is 1 in y, but 2 in x"):
        read({"x": [1, 2], "y": [1]}, PAIRS, c=0)


AWKWARD = Claim(
    "sum(sum_i(x) + x_1 + time) + sum_i(X) + norm(v) <= n",
    where={
        "x": EachRound(Reals(("d", 2))),
        "x_1": EachRound(Reals()),
        "time": EachRound(Reals()),
        "X": Reals("T"),
        "v": Ball(radius=1, shape="k"),
        "n": Size(),
    },
)


@settings(max_examples=40)
@given(st.data())
def test_a_witness_reads_back_exactly(tmp_path_factory, data):
    sizes = {name: data.draw(st.integers(1, 3)) for name in ("T", "d", "k", "n")}
    numbers = st.fractions() | st.floats(allow_nan=False, allow_infinity=False).map(Fraction)
    inputs = {
        name: np.array([data.draw(numbers) for _ in np.ndindex(shape)], dtype=object).reshape(shape)
        for name, shape in AWKWARD.input_shapes(sizes).items()
    }
    path = tmp_path_factory.getbasetemp() / "witness.csv"
    path.write_text(as_csv(AWKWARD, Witness(sizes, inputs)))
    back = read(path, AWKWARD).witness
    assert back.sizes == sizes and all(back.inputs[name].tolist() == x.tolist() for name, x in inputs.items())


def test_every_catalogue_claim_reads_its_own_columns(write):
    for claim in load():
        ranges = {name: size for name in claim.reached() if isinstance(size := claim.definitions[name], Size)}
        sizes = {name: size.most or size.least + k for k, (name, size) in enumerate(ranges.items(), 1)}
        inputs = {
            name: np.array([Fraction(k, 6) for k in range(math.prod(shape))]).reshape(shape)
            for name, shape in claim.input_shapes(sizes).items()
        }
        back = read(write("w.csv", as_csv(claim, Witness(sizes, inputs))), claim)
        assert (back.witness.sizes, back.notes) == (sizes, []), claim.id
        assert all(back.witness.inputs[name].tolist() == x.tolist() for name, x in inputs.items()), claim.id


def test_an_exported_counterexample_is_still_one(tmp_path):
    found = check(catalogue("ogd-regret").scale("9/10"), effort="quick")
    found.to_csv(tmp_path / "w.csv")
    again = evaluate(found.claim, tmp_path / "w.csv")
    assert (again.verdict, again.evidence.finding) == ("refuted", found.evidence.finding)


@settings(max_examples=300)
@given(st.text('01.,;\t\n\r "#-/ez_t%', max_size=25), st.sampled_from([None, True, False]))
def test_any_text_is_read_or_refused(tmp_path_factory, text, header):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text, newline="")
    try:
        assert {type(x) for x in read(path, header=header).witness.inputs["z"].flat} == {Fraction}
    except InputError as error:
        assert str(error)


@settings(max_examples=300)
@given(
    st.recursive(
        st.sampled_from([0, 0.5, None, "x", ""]),
        lambda inner: (
            st.lists(inner, max_size=3)
            | st.dictionaries(st.sampled_from(["x", "x_1", "y", "c", "t", "data", "columns"]), inner, max_size=3)
        ),
        max_leaves=10,
    )
)
def test_any_document_is_read_or_refused(document):
    try:
        witness = read(document if not isinstance(document, str) else [document], PAIRS).witness
        assert {type(x) for values in witness.inputs.values() for x in values.flat} == {Fraction}
    except InputError as error:
        assert str(error)


def test_a_certificate_on_classes_is_no_data(tmp_path):
    claim = catalogue("ew-tuned").set(N=10**6, T=30)
    with pytest.raises(InputError, match="classes of coordinates"):
        evaluate(claim, check(claim, effort="quick", out=tmp_path).certificate)
