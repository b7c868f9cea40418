"""Delete each premise of the prover's rules, and see that a false statement is then proved.

    python benchmarks/premises.py [MODULE ...]

Every condition in the trusted modules is found in their syntax trees, and forced in turn to be true and to be false.
That happens in memory. The premise is guarded if a row of tests/false_statements/MODULE.txt is then accepted: a crash
or a lost proof does not count. A condition that is not guarded must be listed in harmless_conditions.toml with the
reason why it needs no guard, or the exit status is 1.
"""

import ast
import os
import signal
import sys
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TRUSTED = (
    "terms", "algebra", "intervals", "regions", "boxes", "smt", "rules", "calculus", "execution", "obligations",
    "rounds", "induction",
)  # fmt: skip
FLAGS = {"strict", "steep"}  # handed on as arguments, where no `if` shows them
SECONDS = 2  # for one row, since a forced condition can make a loop endless


class Condition(NamedTuple):
    module: str
    function: str
    text: str
    line: int


conditions: list[Condition] = []
forced: dict[int, bool | None] = {}
met: defaultdict[int, Counter] = defaultdict(Counter)  # how often each was reached, true, false, or no bool


def is_forced(k: int) -> bool:
    met[k]["reached"] += 1
    return k in forced


def observed(k: int, value: Any) -> Any:
    met[k][bool(value)] += 1
    met[k]["object"] += not isinstance(value, bool)
    return value if bool(forced.get(k, value)) == bool(value) else forced[k]


def leaves(test: ast.expr) -> Iterator[ast.expr]:
    match test:
        case ast.BoolOp(values=values):
            for value in values:
                yield from leaves(value)
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            yield from leaves(inner)
        case ast.Call(func=ast.Name(id="bool"), args=[inner]):
            yield from leaves(inner)
        case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=inner)]):
            yield from leaves(inner)
        case ast.IfExp(body=body, orelse=orelse):
            yield from (*leaves(body), *leaves(orelse))
        case ast.Constant():
            pass
        case _:
            yield test


def tests_in(function: ast.FunctionDef) -> Iterator[ast.expr]:
    decides = function.returns is not None and ast.unparse(function.returns) == "bool"
    for node in ast.walk(function):
        match node:
            case ast.If(test=test) | ast.IfExp(test=test) | ast.While(test=test):
                yield test
            case ast.comprehension(ifs=filters):
                yield from filters
            case ast.match_case(guard=ast.expr() as guard):
                yield guard
            case ast.BoolOp() | ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp()]):
                yield node
            case ast.Return(value=ast.expr() as value) if decides:
                yield value
            case ast.Name(id=name, ctx=ast.Load()) | ast.Attribute(attr=name, ctx=ast.Load()) if name in FLAGS:
                yield node
            case ast.Call(args=arguments):
                yield from (x for x in arguments if isinstance(x, ast.Compare))


class Switches(ast.NodeTransformer):
    """Puts each condition of a module behind a switch."""

    def __init__(self, module: str, tree: ast.Module) -> None:
        self.numbers: dict[ast.AST, int] = {}
        members = [item for node in tree.body for item in (node.body if isinstance(node, ast.ClassDef) else [node])]
        for function in (node for node in members if isinstance(node, ast.FunctionDef)):
            found = {leaf for test in tests_in(function) for leaf in leaves(test)}
            seen: Counter = Counter()
            for leaf in sorted(found, key=lambda leaf: (leaf.lineno, leaf.col_offset, leaf.end_col_offset)):
                seen[text := ast.unparse(leaf)] += 1
                self.numbers[leaf] = len(conditions)
                name = text if seen[text] == 1 else f"{text} #{seen[text]}"
                conditions.append(Condition(module, function.name, name, leaf.lineno))

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if node not in self.numbers:
            return node
        k = self.numbers[node]
        switch: Any = ast.parse(f"_forced[{k}] if _is_forced({k}) else _observed({k}, None)", mode="eval").body
        switch.orelse.args[1] = node
        binds = any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node))
        return switch.orelse if binds else switch  # a name that it binds is still needed


def load_with_switches() -> None:
    get_code, exec_module = SourceFileLoader.get_code, SourceFileLoader.exec_module

    def trusted(loader: SourceFileLoader) -> bool:
        return Path(loader.path).parent.name == "prover" and Path(loader.path).stem in TRUSTED

    def switched(loader: SourceFileLoader, name: str) -> CodeType | None:
        if not trusted(loader):
            return get_code(loader, name)
        tree = ast.parse(Path(loader.path).read_text("utf-8"))
        return compile(Switches(Path(loader.path).stem, tree).visit(tree), loader.path, "exec")

    def executed(loader: SourceFileLoader, module: Any) -> None:
        if trusted(loader):
            vars(module).update(_forced=forced, _is_forced=is_forced, _observed=observed)
        exec_module(loader, module)

    SourceFileLoader.get_code, SourceFileLoader.exec_module = switched, executed


def guard(k: int, trials: list[tuple[Any, bool | None]]) -> bool:
    """Whether a false statement is accepted with the condition forced. In a fork, since FLINT may abort."""
    if not trials:
        return False
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for row, value in trials:
        forced[k] = value
        signal.alarm(SECONDS)
        try:
            if row.accepted():
                os._exit(0)
        except Exception, KeyboardInterrupt:
            continue
    os._exit(1)


def main(modules: list[str]) -> int:
    load_with_switches()
    sys.path.insert(0, str(ROOT / "tests"))
    from false_statements import rows

    harmless = tomllib.loads((ROOT / "benchmarks" / "harmless_conditions.toml").read_text("utf-8"))
    total: Counter = Counter()
    for module in modules or TRUSTED:
        trials = defaultdict(list)
        for row in rows(module):
            met.clear()
            if row.accepted():
                sys.exit(f"a false statement is proved as the code stands: {row}")
            for k, counts in met.items():  # forcing it changes nothing where it always had that value
                ways = (True, False, None) if counts["object"] else (True, False)
                trials[k] += [(row, way) for way in ways if counts[not way] or counts[bool(way)] < counts["reached"]]
        listed = {name: reason for reason, names in harmless.get(module, {}).items() for name in names}
        counts, unused = Counter(), set(listed)
        for k, (home, function, text, line) in enumerate(conditions):
            if home != module:
                continue
            name = next((name for name in (f"{function}: {text}", function) if name in listed), None)
            unused.discard(name)
            kind = listed[name] if name else "guarded" if guard(k, trials[k]) else "UNGUARDED"
            counts[kind] += 1
            if kind == "UNGUARDED":
                print(f"  {module}.py:{line} {function}: {text}", flush=True)
        for name in sorted(unused):
            counts["STALE"] += 1
            print(f"  {module}.py has no condition {name}")
        print(f"{module}: {dict(counts)}", flush=True)
        total += counts
    print(f"all {total.total()} conditions: {dict(total)}")
    return int(bool(total["UNGUARDED"] or total["STALE"]))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
