"""The command line's grammar and exit statuses. It imports nothing heavy until a command runs."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NoReturn

EPILOGUE = """exit status:
  0  every claim came out as declared
  1  one did not
  2  bad input
  3  none failed, but one is undecided"""
TARGET = "a catalogue id or glob, FILE.py[::NAME], or a folder"


class _Change(argparse.Action):
    """Collects the options that change a claim, in the order given."""

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, value: Any, option: Any = None
    ) -> None:
        words = [value]
        if option == "--set":
            name, equals, rule = value.partition("=")
            if not equals or not name.strip():
                parser.error(f"--set takes NAME=EXPR, not {value!r}")
            words = [name.strip(), rule]
        namespace.changes = [*namespace.changes, (option.removeprefix("--"), *words)]


class _Usage(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _Usage(f"{message}\n{self.format_usage().rstrip()}")


def _changes(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("changes to the claim, which is then declared true")
    for option, metavar, text in [
        ("--set", "NAME=EXPR", "fix a size or parameter, or replace a parameter's rule"),
        ("--assume", "RELATION", "add a hypothesis"),
        ("--drop", "NAME", "remove a named hypothesis"),
        ("--bound", "EXPR", "replace the right side"),
        ("--scale", "C", "multiply the side claimed to be larger"),
    ]:
        group.add_argument(option, action=_Change, dest="changes", default=[], metavar=metavar, help=text)


def _search(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("search")
    group.add_argument("--effort", choices=["quick", "default", "thorough"], default="default", help="work per claim")
    group.add_argument("--budget", type=float, metavar="SECONDS", help="search each claim for this long instead")
    group.add_argument(
        "--seed", type=int, default=0, metavar="N", help="without a budget, fixes the result (default 0)"
    )
    group.add_argument(
        "--out", default="counterexamples", metavar="DIR", help="where certificates go (default %(default)s)"
    )


def parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = dict(
        epilog=EPILOGUE, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    top = _Parser(prog="regretcheck", description="Test theorems of online learning.", **style)
    top.add_argument("--version", action="store_true", help="print the version")
    commands = top.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, text: str) -> argparse.ArgumentParser:
        new = commands.add_parser(name, help=text, description=text, **style)
        new.add_argument("--json", action="store_true", help="print one JSON document and nothing else")
        return new

    check = command("check", "search for a counterexample, and certify it")
    check.add_argument("targets", nargs="*", metavar="TARGET", help=f"{TARGET}; none means the whole catalogue")
    _changes(check)
    _search(check)

    replay = command("replay", "verify a counterexample again, with no search")
    replay.add_argument("certificate", metavar="CERTIFICATE")
    replay.add_argument(
        "target", nargs="?", metavar="FILE.py", help="the file that defines the claim, if it is your own"
    )

    listing = command("list", "list claims")
    listing.add_argument("targets", nargs="*", metavar="TARGET", help=f"{TARGET}; none means the whole catalogue")

    show = command("show", "print a claim in full")
    show.add_argument("targets", nargs="+", metavar="TARGET", help=TARGET)
    _changes(show)
    return top


def _parse(words: list[str]) -> argparse.Namespace:
    top = parser()
    # A formula may start with a minus sign, which argparse would take for an option.
    for k in reversed(range(len(words) - 1)):
        if words[k] in ("--assume", "--bound", "--scale") and not words[k + 1].startswith("--"):
            words[k : k + 2] = [f"{words[k]}={words[k + 1]}"]
    arguments, rest = top.parse_known_args(words)
    if rest and ("targets" not in arguments or any(word.startswith("-") for word in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.targets += rest
    if arguments.command is None and not arguments.version:
        top.error("name a command; --help lists them")
    return arguments


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    stdout, as_json = sys.stdout, "--json" in words
    document: dict[str, Any] = {"results": []}
    try:
        status = _run(_parse(words), document["results"], as_json)
    except (_Usage, KeyboardInterrupt) as error:
        status, document["error"] = (2, str(error)) if isinstance(error, _Usage) else (130, "interrupted")
        print(f"regretcheck: {document['error']}", file=sys.stderr)
    except BrokenPipeError:  # as in `regretcheck list | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        return 141
    if as_json:
        print(json.dumps(document, indent=1, allow_nan=False), file=stdout)
    return status


def _run(arguments: argparse.Namespace, results: list[Any], as_json: bool) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"regretcheck {version('regretcheck')}")
        return 0
    from . import commands, report
    from .bounds.errors import InputError

    stdout = sys.stdout

    def emit(text: str, *entries: dict[str, Any]) -> None:
        results.extend(entries)
        if not as_json:
            print(text, file=stdout, flush=True)

    try:
        with redirect_stdout(sys.stderr):  # whatever a user's file prints is not our output
            return getattr(commands, f"{arguments.command}_command")(arguments, emit)
    except InputError as error:
        raise _Usage(report.printable(str(error))) from None
