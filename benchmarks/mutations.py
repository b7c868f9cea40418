"""Loading modules with a switch on each of their conditions, checks and premises. No file is changed."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any, NamedTuple

FLAGS = {"strict", "steep"}  # handed on as arguments, where no `if` shows them
# A condition is forced either way. The others are deleted: a `require`, or one side of an `and` in it, and in the
# kernel a statement that yields or that only calls.
CONDITION, CHECK, PREMISE, CALL = "condition", "check", "premise", "call"


class Switch(NamedTuple):
    module: str
    kind: str
    function: str
    text: str
    line: int


switches: list[Switch] = []
forced: dict[int, bool | None] = {}
met: defaultdict[int, Counter] = defaultdict(Counter)  # how often each was reached, true, false, or no bool


def is_forced(k: int) -> bool:
    met[k]["reached"] += 1
    return k in forced


def observed(k: int, value: Any) -> Any:
    met[k][bool(value)] += 1
    met[k]["object"] += not isinstance(value, bool)
    return value if bool(forced.get(k, value)) == bool(value) else forced[k]


def settings(k: int) -> list[bool | None]:
    """Those that would have changed the run that `met` describes."""
    counts, kind = met[k], switches[k].kind
    ways = [True] if kind != CONDITION else [True, False, None] if counts["object"] else [True, False]
    return [way for way in ways if counts[not way] or counts[bool(way)] < counts["reached"]]


def _leaves(test: ast.expr) -> Iterator[ast.expr]:
    match test:
        case ast.BoolOp(values=values):
            for value in values:
                yield from _leaves(value)
        case ast.UnaryOp(op=ast.Not(), operand=inner):
            yield from _leaves(inner)
        case ast.Call(func=ast.Name(id="bool"), args=[inner]):
            yield from _leaves(inner)
        case ast.Call(func=ast.Name(id="all" | "any"), args=[ast.GeneratorExp(elt=inner)]):
            yield from _leaves(inner)
        case ast.IfExp(body=body, orelse=orelse):
            yield from (*_leaves(body), *_leaves(orelse))
        case ast.Constant():
            pass
        case _:
            yield test


def _tests(function: ast.FunctionDef) -> Iterator[ast.expr]:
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


def _places(function: ast.FunctionDef, in_kernel: bool) -> dict[Any, str]:
    places: dict[Any, str] = {}
    required: set[ast.AST] = set()
    for node in ast.walk(function):
        match node:
            case ast.Expr(value=ast.Call(func=ast.Name(id="require"), args=[test, _])):
                required.update(ast.walk(node))
                parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
                places |= dict.fromkeys(parts, CHECK)
            case ast.Expr(value=ast.Yield() | ast.YieldFrom()) if in_kernel:
                places[node] = PREMISE
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr="spend"))):  # the meter checks nothing
                pass
            case ast.Expr(value=ast.Call()) if in_kernel:
                places[node] = CALL
    conditions = (leaf for test in _tests(function) for leaf in _leaves(test) if leaf not in required)
    return dict.fromkeys(conditions, CONDITION) | places


class _Switched(ast.NodeTransformer):
    def __init__(self, module: str, tree: ast.Module) -> None:
        self.numbers: dict[ast.AST, int] = {}
        members = [item for node in tree.body for item in (node.body if isinstance(node, ast.ClassDef) else [node])]
        for function in (node for node in members if isinstance(node, ast.FunctionDef)):
            places, seen = _places(function, module.startswith("kernel/")), Counter[str]()
            for node in sorted(places, key=lambda node: (node.lineno, node.col_offset, node.end_col_offset)):
                seen[text := ast.unparse(node)] += 1
                self.numbers[node] = len(switches)
                name = text if seen[text] == 1 else f"{text} #{seen[text]}"
                switches.append(Switch(module, places[node], function.name, name, node.lineno))

    def visit(self, node: Any) -> Any:
        self.generic_visit(node)
        if node not in self.numbers:
            return node
        k = self.numbers[node]
        if isinstance(node, ast.stmt):
            skip: Any = ast.parse(f"if not _is_forced({k}): pass").body[0]
            skip.body = [node]
            return skip
        switch: Any = ast.parse(f"_forced[{k}] if _is_forced({k}) else _observed({k}, None)", mode="eval").body
        switch.orelse.args[1] = node
        binds = any(isinstance(inner, ast.NamedExpr) for inner in ast.walk(node))
        return switch.orelse if binds else switch  # a name that it binds is still needed


def load_with_switches(modules: Collection[str]) -> None:
    """From now on, for these modules of the prover, each named as `folder/file`."""
    get_code, exec_module = SourceFileLoader.get_code, SourceFileLoader.exec_module

    def name_of(loader: SourceFileLoader) -> str:
        return Path(loader.path).with_suffix("").as_posix().rpartition("/prover/")[2]

    def switched(loader: SourceFileLoader, name: str) -> CodeType | None:
        if name_of(loader) not in modules:
            return get_code(loader, name)
        tree = ast.parse(Path(loader.path).read_text("utf-8"))
        return compile(_Switched(name_of(loader), tree).visit(tree), loader.path, "exec")

    def executed(loader: SourceFileLoader, module: Any) -> None:
        if name_of(loader) in modules:
            vars(module).update(_forced=forced, _is_forced=is_forced, _observed=observed)
        exec_module(loader, module)

    SourceFileLoader.get_code, SourceFileLoader.exec_module = switched, executed  # type: ignore[method-assign, assignment]
