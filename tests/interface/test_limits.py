"""Input past a limit is refused from outside, in a process that is killed if it needs 4 GB or runs on."""

import json
import shlex
import subprocess
import sys

import pytest

from regretcheck import catalogue, check

# One process runs every command, since starting costs more than refusing. The timer counts CPU time alone.
CAPPED = """
import contextlib, io, json, resource, signal, sys
resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
from regretcheck.cli import main
for words in json.loads(sys.argv[1]):
    signal.setitimer(signal.ITIMER_PROF, 60)
    with contextlib.redirect_stdout(io.StringIO()) as said, contextlib.redirect_stderr(said):
        status = main(words)
    print(json.dumps([status, said.getvalue()]), flush=True)
"""
CLAIMS = """
from regretcheck import Box, Claim, EachRound, Integers, Interval, Size

def square(x):
    import jax.numpy as jnp
    return (jnp.ones((10**5, 10**5)) * x).sum()

def spin(x):
    import jax
    return jax.lax.fori_loop(0, 10**9, lambda i, v: v * v, x)

plain = Claim("x <= y", where={"x": Interval(0, 1), "y": 2})
power = plain.replace("x >= a^b", where={"a": 2, "b": "10^10"})
tower = plain.replace("x <= a^a^a^a", where={"a": 9})
chain = plain.replace("x <= a0", where={f"a{k}": f"a{k + 1} + 1" for k in range(2000)} | {"a2000": 2})
lattice = plain.replace(where={"x": Integers(0, "10^400")})
vast = plain.replace("x <= 10^399", where={"x": Interval(0, "10^400")})
array, loop = plain.replace(where={"y": square}), plain.replace(where={"y": spin})
cube = Claim("sum(x) >= 0", where={"x": Box(0, 1, (1000, 1000, 1000))})
wide = Claim("y >= 0", where={"x": Box(0, 1), "y": lambda x: x.cumsum().min(), "d": Size(10**9)})
long = Claim("sum(x) >= 0", where={"x": EachRound(Interval(0, 1)), "T": 10**12})
"""
CASES = {
    "check ew-tuned --bound 9^9^9^9": (2, "more than 4000 digits"),
    "check ew-tuned --bound 2^(10^10)": (2, "more than 4000 digits"),
    "check ew-tuned --bound 1e999999999": (2, "more than 4000 digits"),
    "check ew-tuned --bound " + "T+" * 5000 + "T": (2, "the limit is 10000"),
    "check ew-tuned --bound " + "(" * 61 + "T" + ")" * 61: (2, "deeper than the limit of 60"),
    "check ew-tuned" + " --scale 1" * 101: (2, "limit of 100"),
    "check ew-tuned --set T=10^12": (2, "limit of 10000000"),
    "check ew-tuned --set T=2^floor(10^10)": (2, "limit of 10000000"),
    "check ew-tuned --set T=factorial(10^10)": (2, "limit of 10000000"),
    "check ew-tuned --set T=(1+10^-3000)^(10^3500)": (2, "limit of 10000000"),
    "check ew-tuned --set N=floor(exp(10^10))": (2, "limit of 1000"),
    "check ew-tuned --set N=10^15+1": (2, "limit of 1000000000000000"),
    "check ridge-identity --set d=1001": (2, "limit of 1000"),
    "check ew-tuned --set T=10^7": (3, "a search stops at 1000000 rounds"),
    "check ew-tuned --set T=10^6 --set N=500": (3, "limit of 5000000"),
    "check ew-tuned --seeds 1000000000": (2, "limit of 10000"),
    "check ew-tuned --jobs 1000000": (2, "limit of 1024"),
    "tighten ew-tuned --horizons 1000000000000": (2, "limit of 1000000"),
    "check claims.py::power": (1, "refuted"),
    "check claims.py::lattice": (1, "refuted"),
    "check claims.py::vast": (1, "refuted"),
    "check claims.py::tower --effort quick": (3, "beyond Arb's range"),
    "check claims.py::plain --effort quick --bound abs(9)^abs(9)^abs(9)^abs(9)": (3, "beyond Arb's range"),
    "check claims.py::chain": (2, "nested past Python's recursion limit"),
    "check claims.py::array": (3, "limit of 3000000"),
    "check claims.py::cube": (3, "limit of 3000000"),
    "check claims.py::loop": (3, "limit of 100000"),
    "check claims.py::wide": (2, "tells its coordinates apart"),
    "check claims.py::long": (3, "a search stops at 1000000 rounds"),
    "check huge.py": (2, "limit of 4194304 bytes"),
    "eval ew-tuned huge.csv": (2, "larger than the limit"),
    "replay huge.json": (2, "limit of 536870912 bytes"),
    "replay crowded.json": (2, "20000000 values"),
    "replay deep.json": (2, "not a sound certificate"),
    "replay bits.json": (2, "limit of 65536 bits"),
    "replay rounds.json": (2, "limit of 10000000"),
    "replay digits.json": (2, "not a fraction"),
    "replay changes.json": (2, "limit of 100"),
    "replay formula.json": (2, "limit of 10000000"),
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "claims.py").write_text(CLAIMS)
    for name in ("huge.py", "huge.csv", "huge.json"):
        with (folder / name).open("wb") as file:
            file.truncate(2**33)  # sparse, so it takes no room
    (folder / "crowded.json").write_text("[" + "[]," * 10**7 + "[]]")
    (folder / "deep.json").write_text("[" * 10**6)
    sound = json.loads(check(catalogue("ew-tuned").set(N=2, T=12), out=folder).certificate.read_text())
    for name, edit in {
        "bits": {"precision": 10**9},
        "rounds": {"sizes": {"T": 10**12, "N": 2}},
        "digits": {"inputs": {"z": [["1/" + "7" * 5000, "0"]] * 12}},
        "changes": {"claim": sound["claim"] | {"changes": [["scale", "1"]] * 10**5}},
        "formula": {"claim": sound["claim"] | {"changes": [["set", "T", "factorial(10^10)"]]}},
    }.items():
        (folder / f"{name}.json").write_text(json.dumps(sound | edit))
    commands = json.dumps(list(map(shlex.split, CASES)))
    done = subprocess.run([sys.executable, "-c", CAPPED, commands], cwd=folder, capture_output=True, text=True)
    return dict(zip(CASES, map(json.loads, done.stdout.splitlines()), strict=False)), done


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_past_a_limit(ran):
    answers, process = ran
    assert process.returncode == 0, f"{list(CASES)[len(answers)][:80]}\n{process.stderr}"
    wrong = {
        command[:80]: (status, said)
        for command, (status, said) in answers.items()
        if status != CASES[command][0] or CASES[command][1] not in said
    }
    assert not wrong


@pytest.mark.parametrize(("text", "T"), [("10^7", 10**7), ("2^10/4", 256), ("ceil(exp(5))", 149), ("10^20/10^18", 100)])
def test_a_size_within_the_limit_is_still_read(text, T):
    assert catalogue("ew-tuned").set(T=text).definitions["T"].most == T
