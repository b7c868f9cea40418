"""The pytest plugin. It is loaded into every suite, so it imports nothing heavy until a claim appears."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Generator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from . import testing

if TYPE_CHECKING:
    from .bounds.claim import Claim

EFFORTS = ("quick", "default", "thorough")
OPTIONS = {
    "effort": ("default", "PROFILE", f"work per claim: {', '.join(EFFORTS)}"),
    "seed": ("0", "N", "the seed of the search"),
    "witnesses": ("witnesses", "DIR", "where counterexamples are kept, relative to each test file; '' keeps none"),
}
_SETTINGS = pytest.StashKey[dict[str, Any]]()
_CLAIMS = pytest.StashKey[dict[str, "Claim"]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("regretcheck")
    for name, (default, metavar, text) in OPTIONS.items():
        group.addoption(f"--regretcheck-{name}", metavar=metavar, help=f"{text} (default: {default})")
        parser.addini(f"regretcheck_{name}", text, default=default)
    parser.addini("regretcheck_claims", "globs for the names of claims that are tests", type="args", default=["*"])


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "regretcheck: a claim that was collected as a test")
    settings = {name: _setting(config, name) for name in OPTIONS}
    if settings["effort"] not in EFFORTS:
        raise pytest.UsageError(f"regretcheck's effort is one of {', '.join(EFFORTS)}, not {settings['effort']!r}")
    if not re.fullmatch(r"-?[0-9]+", settings["seed"]):
        raise pytest.UsageError(f"regretcheck's seed is an integer, not {settings['seed']!r}")
    config.stash[_SETTINGS] = settings | {"program": _program()}


def _program() -> list[str]:
    """pytest as it was started: `python -m` adds to the import path, and the environment may not be active."""
    script = Path(sys.argv[0]).stem == "pytest"
    path = sys.argv[0] if script else sys.executable
    name = os.path.basename(path)
    return [name if shutil.which(name) == path else path, *([] if script else ["-m", "pytest"])]


def _setting(config: pytest.Config, name: str) -> str:
    given = config.getoption(f"regretcheck_{name}")
    try:
        return config.getini(f"regretcheck_{name}") if given is None else given
    except TypeError as error:  # a number in a TOML table
        raise pytest.UsageError(str(error)) from None


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> list["ClaimTest"] | None:
    # Until something has imported this module, no claim can exist.
    module = sys.modules.get(f"{__package__}.bounds.claim")
    if module is None or not isinstance(collector, pytest.Module | pytest.Class):
        return None
    if _CLAIMS not in collector.stash:
        from .bounds.collecting import named_claims

        scopes = collector.obj.__mro__[::-1] if isinstance(collector, pytest.Class) else [collector.obj]
        names = {key: value for scope in scopes for key, value in vars(scope).items() if _wanted(collector, key)}
        # A claim is tested once, so a name that asks for a test goes ahead of any alias.
        ordered = dict(sorted(names.items(), key=lambda item: not item[0].startswith("test")))
        collector.stash[_CLAIMS] = named_claims(ordered)
    tests = [
        ClaimTest.of(collector, label, claim)
        for label, claim in collector.stash[_CLAIMS].items()
        if label.partition("[")[0] == name and (name.startswith("test") or not _built_in(claim))
    ]
    # A claim can be called, so pytest would take one that we pass over for a test function.
    return tests if tests or issubclass(type(obj), module.Claim) else None


def _wanted(collector: pytest.Collector, name: str) -> bool:
    return any(fnmatchcase(name, glob) for glob in collector.config.getini("regretcheck_claims"))


def _built_in(claim: "Claim") -> bool:
    """Whether it is a catalogue claim as it stands, and so only there for others to be made from."""
    if claim.origin:
        return claim.origin.file is None and not claim.changes
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{__package__}.bounds.catalogue.")]
    return any(value is claim for module in modules for value in vars(module).values())


class ClaimTest(pytest.Function):
    """Passes if the claim comes out as declared. As a function, it gets the module's marks and autouse fixtures."""

    @classmethod
    def of(cls, collector: pytest.Collector, name: str, claim: "Claim") -> "ClaimTest":
        from .bounds.claim import Origin

        found = claim.found_at(Origin(name, collector.nodeid.partition("::")[0]))

        @pytest.mark.regretcheck
        def test() -> None:
            (testing.assert_refuted if found.expected == "refuted" else testing.assert_holds)(found)

        return cls.from_parent(collector, name=name, callobj=test)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        from .bounds.errors import InputError

        if excinfo.errisinstance(InputError) or excinfo.traceback[-1].path == Path(testing.__file__):
            return str(excinfo.value)
        return super().repr_failure(excinfo)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    settings = item.config.stash[_SETTINGS]
    outer, here = testing.context, item.config.invocation_params.dir
    testing.context = testing.Context(settings["effort"], int(settings["seed"]), _folder(item), _command(item), here)
    try:
        return (yield)
    finally:
        testing.context = outer


def _folder(item: pytest.Item) -> Path | None:
    """Tests whose names are alike may share a folder. That is harmless: what is saved is only ever tried."""
    if not (root := item.config.stash[_SETTINGS]["witnesses"]):
        return None
    name = re.sub(r"[^A-Za-z0-9_]+", "-", item.nodeid.partition("::")[2]).strip("-")[:80]
    return item.path.parent / root / item.path.stem / name


def _command(item: pytest.Item) -> str:
    config = item.config
    here, path = config.invocation_params.dir, item.path
    place = os.fspath(path.relative_to(here) if path.is_relative_to(here) else path)
    given = {name: config.getoption(f"regretcheck_{name}") for name in OPTIONS}
    options = [f"--regretcheck-{name}={value}" for name, value in given.items() if value is not None]
    options += ["-c", config.option.inifilename] if config.option.inifilename else []
    options += [word for setting in config.option.override_ini or () for word in ("-o", setting)]
    return shlex.join([*config.stash[_SETTINGS]["program"], f"{place}::{item.nodeid.partition('::')[2]}", *options])
