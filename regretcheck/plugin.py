"""The pytest plugin. It is loaded into every suite, so it imports nothing heavy until a claim appears."""

import os
import re
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Generator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from regretcheck import testing
from regretcheck.claims.eager import eager_imports

if TYPE_CHECKING:
    from regretcheck.bounds.claim import Claim
    from regretcheck.bounds.collecting import Found

EFFORTS = ("quick", "default", "thorough")
OPTIONS = {
    "effort": ("default", "PROFILE", f"work per claim: {', '.join(EFFORTS)}"),
    "seed": ("0", "N", "the seed of the search"),
    "witnesses": ("witnesses", "DIR", "where certificates are kept, relative to each test file; '' keeps none"),
}
_SETTINGS = pytest.StashKey[dict[str, Any]]()
_TESTS = pytest.StashKey[dict[str, list[tuple["Found", str]]]]()
_CLAIM_MODULE = f"{__package__}.bounds.claim"  # until something has imported it, no claim can exist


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


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """A test module is imported in here."""

    def may_hold_claims() -> bool:
        from regretcheck.claims.folders import Imports

        return isinstance(collector, pytest.Module) and Imports(collector.path.parent).lead_here(collector.path)

    with eager_imports(may_hold_claims):
        return (yield)


@pytest.hookimpl(tryfirst=True, specname="pytest_pycollect_makeitem")
def pytest_takes_no_claim_for_a_function(obj: object) -> list[pytest.Item] | None:
    """A claim can be called, so pytest would take one for a test function."""
    module = sys.modules.get(_CLAIM_MODULE)
    return [] if module and issubclass(type(obj), module.Claim) else None


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str) -> Generator[None, Any, Any]:
    made = yield
    if _CLAIM_MODULE not in sys.modules or not isinstance(collector, pytest.Module | pytest.Class):
        return made
    if _TESTS not in collector.stash:
        collector.stash[_TESTS] = _tests(collector)
    tests = [
        ClaimTest.of(collector, found, name_in_file) for found, name_in_file in collector.stash[_TESTS].get(name, ())
    ]
    return [*(made if isinstance(made, list) else [made] if made else []), *tests] if tests else made


def _tests(collector: pytest.Module | pytest.Class) -> dict[str, list[tuple[Found, str]]]:
    """What each of its names holds, with the name by which `replay` knows that in the file."""
    from regretcheck.bounds.collecting import collect
    from regretcheck.claims.folders import Imports

    scopes = collector.obj.__mro__[::-1] if isinstance(collector, pytest.Class) else [collector.obj]
    names = {key: value for scope in scopes for key, value in vars(scope).items() if _wanted(collector, key)}
    names = {key: value for key, value in names.items() if not _collects_itself(collector, key, value)}
    # A claim is tested once, so a name that asks for a test goes ahead of any alias.
    held = collect(dict(sorted(names.items(), key=lambda item: not item[0].startswith("test"))))
    # A generator in a module that has nothing to do with claims is no concern of ours.
    if any(found.problem for found in held) and not Imports(collector.path.parent).lead_here(collector.path):
        held = [found for found in held if not found.problem]
    in_file = {id(found.value): found.name for found in collect(vars(collector.module))} if held else {}
    tests = defaultdict(list)
    for found in held:
        if found.problem or found.root.startswith("test") or not _built_in(found.value):
            tests[found.root].append((found, in_file.get(id(found.value), found.name)))
    return tests


def _collects_itself(collector: pytest.Module | pytest.Class, name: str, value: Any) -> bool:
    """Whether it is a test class whose attributes pytest will show us. It does not for one with a constructor."""
    if not issubclass(type(value), type) or not collector.istestclass(value, name):
        return False
    return value.__init__ is object.__init__ and value.__new__ is object.__new__


def _wanted(collector: pytest.Collector, name: str) -> bool:
    return any(fnmatchcase(name, glob) for glob in collector.config.getini("regretcheck_claims"))


def _built_in(claim: Claim) -> bool:
    """Whether it is a catalogue claim as it stands, and so only there for others to be made from."""
    if claim.origin:
        return claim.origin.file is None and not claim.changes
    modules = [module for name, module in sys.modules.items() if name.startswith(f"{__package__}.bounds.catalogue.")]
    return any(value is claim for module in modules for value in vars(module).values())


class ClaimTest(pytest.Function):
    """Passes if the claim comes out as declared. As a function, it gets the module's marks and autouse fixtures."""

    @classmethod
    def of(cls, collector: pytest.Collector, found: Found, name_in_file: str) -> ClaimTest:
        from regretcheck.bounds.claim import Origin

        file = collector.nodeid.partition("::")[0]

        @pytest.mark.regretcheck
        def test() -> None:
            claim = found.claim().found_at(Origin(found.name, file))
            claim.origin = Origin(name_in_file, file)
            (testing.assert_refuted if claim.expected == "refuted" else testing.assert_holds)(claim)

        return cls.from_parent(collector, name=found.name, callobj=test)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException]) -> Any:  # type: ignore[override]
        from regretcheck.bounds.errors import InputError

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
