"""The command line's grammar and exit statuses. It imports nothing heavy until a command runs."""

import argparse
import importlib
import io
import json
import os
import pkgutil
import re
import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, NoReturn

from regretcheck import commands

EPILOGUE = """exit status:
  0  every claim came out as declared; for prove, it was proved
  1  one did not
  2  bad input
  3  none failed, but one is undecided; for prove, it was not settled
  70  regretcheck itself failed; finished results are kept
  130  interrupted; finished results are kept"""

BAD_INPUT, OWN_FAILURE = 2, 70  # as in argparse, and EX_SOFTWARE in sysexits.h
INTERRUPTED, BROKEN_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE
MAX_CAUSE = 200  # characters of an unexpected error's message, which may hold a whole program

FORMULA_OPTIONS = ("--assume", "--bound", "--scale", "--potential", "--invariant")


class _Usage(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise _Usage(f"{message}\n{self.format_usage().rstrip()}")


def parser() -> argparse.ArgumentParser:
    style: dict[str, Any] = dict(
        epilog=EPILOGUE, formatter_class=argparse.RawDescriptionHelpFormatter, allow_abbrev=False
    )
    top = _Parser(prog="regretcheck", description="Test theorems of online learning.", **style)
    top.add_argument("--version", action="store_true", help="print the version")
    subparsers = top.add_subparsers(dest="command", metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        if found.name.startswith("_"):
            continue
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        command = subparsers.add_parser(
            found.name.rstrip("_"), help=module.__doc__, description=module.__doc__, **style
        )
        command.add_argument("--json", action="store_true", help="print one JSON document and nothing else")
        command.set_defaults(run=module.run)
        module.configure(command)
    return top


def _parse(words: list[str]) -> argparse.Namespace:
    top = parser()
    # A formula may start with a minus sign, which argparse would take for an option.
    for k in reversed(range(len(words) - 1)):
        if words[k] in FORMULA_OPTIONS and not words[k + 1].startswith("--"):
            words[k : k + 2] = [f"{words[k]}={words[k + 1]}"]
    if words[:1] == ["prove"]:  # argparse takes a word with a space in it for an argument
        words = [f" {word}" if re.match(r"-(?!-).*[<>=≤≥]", word) else word for word in words]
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
    if isinstance(stdout, io.TextIOWrapper):  # its encoding may lack √ or η, as when Windows redirects it
        stdout.reconfigure(errors="backslashreplace")
    document: dict[str, Any] = {"results": []}
    try:
        status = _status(words, document, as_json)
        if "error" in document:
            print(f"regretcheck: {document['error']}", file=sys.stderr)
        if as_json:
            print(json.dumps(document, indent=1), file=stdout, flush=True)
        return status
    except OSError as error:  # nothing more can be printed, as in `regretcheck list | head` or on a full disk
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return BROKEN_PIPE
        print(f"regretcheck: cannot print the results: {error.strerror}", file=sys.stderr)
        return OWN_FAILURE


def _status(words: list[str], document: dict[str, Any], as_json: bool) -> int:
    """Run the command. Whatever stops it becomes the document's `error`, since Python would exit as for `refuted`."""
    arguments = None
    try:
        arguments = _parse(words)
        return _run(arguments, document, as_json)
    except BrokenPipeError:
        raise
    except _Usage as error:
        status, document["error"] = BAD_INPUT, str(error)
    except KeyboardInterrupt:
        status, document["error"] = INTERRUPTED, "interrupted"
    except BaseException as error:
        if isinstance(error, SystemExit) and arguments is None:  # after --help
            raise
        status, document["error"] = OWN_FAILURE, _own_failure(error)
    return status


def _own_failure(error: BaseException) -> str:
    cause = ascii(str(error).strip().partition("\n")[0][:MAX_CAUSE])
    message = f"internal error, which says nothing about the claim: {type(error).__name__}({cause})"
    if os.environ.get("REGRETCHECK_TRACEBACK"):
        traceback.print_exception(error)
        return message
    return f"{message}\nSet REGRETCHECK_TRACEBACK=1 to see where."


@contextmanager
def _termination_interrupts() -> Iterator[None]:
    """A CI job that runs out of time is sent SIGTERM. It keeps its finished results, as after Ctrl-C."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def _run(arguments: argparse.Namespace, document: dict[str, Any], as_json: bool) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"regretcheck {version('regretcheck')}")
        return 0
    from regretcheck.bounds.errors import InputError, printable

    stdout = sys.stdout

    def emit(text: str, *entries: dict[str, Any], **fields: Any) -> None:
        if as_json:  # fail on what JSON cannot hold now, while the earlier results can still be printed
            json.dumps([entries, fields], allow_nan=False)
        document["results"].extend(entries)
        document.update(fields)
        if not as_json:
            print(text, file=stdout, flush=True)

    try:
        # Whatever a user's file prints is not our output.
        with redirect_stdout(sys.stderr), _termination_interrupts():
            return arguments.run(arguments, emit)
    except InputError as error:
        raise _Usage(printable(str(error))) from None
