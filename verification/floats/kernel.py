"""Scalar programs compiled to machine code by LLVM, four float64 lanes at a time.

A kernel applies its program at every index of arrays shaped (steps, groups, width, LANES), in
order. An output that overlaps an input therefore makes a recurrence or an accumulator.
"""

import ctypes
import hashlib
import math
import struct
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial

import llvmlite
import llvmlite.binding as llvm
import numpy as np

from regretcheck.verification.graph.nodes import NO_VALUE, Node, Special, needed
from regretcheck.verification.storage import cached

LANES = 4
MAX_COMPILED = 1200  # operations; a longer program is interpreted, which costs less than compiling it
V, BITS = "<4 x double>", "<4 x i1>"
_LIBM = {"pow": 2} | dict.fromkeys(("exp", "expm1", "log", "log1p", "sin", "cos", "tanh", "atan", "erf", "lgamma"), 1)
_LOCK = threading.Lock()


def _splat(x: float) -> str:
    return f"splat (double 0x{struct.pack('>d', x).hex()})"


_0, _1, _NAN, _INF = map(_splat, (0.0, 1.0, math.nan, math.inf))
_POISONED = f"@u = fcmp uno {V} A, B; @ = select {BITS} @u, {V} {_NAN}, {V} @v"
_TEMPLATES = {op: f"@ = f{op} {V} A, B" for op in ("add", "sub", "mul", "div")} | {
    "ratio": f"@ = fdiv {V} A, B",
    "neg": f"@ = fneg {V} A",
    "square": f"@ = fmul {V} A, A",
    "abs": f"@ = call {V} $llvm.fabs.v4f64({V} A)",
    "sqrt": f"@ = call {V} $llvm.sqrt.v4f64({V} A)",
    "floor": f"@ = call {V} $llvm.floor.v4f64({V} A)",
    "max": f"@c = fcmp ogt {V} A, B; @v = select {BITS} @c, {V} A, {V} B; {_POISONED}",
    "min": f"@c = fcmp olt {V} A, B; @v = select {BITS} @c, {V} A, {V} B; {_POISONED}",
    "isnan": f"@c = fcmp uno {V} A, A; @ = select {BITS} @c, {V} {_1}, {V} {_0}",
    "and": f"@a = fcmp oeq {V} A, {_0}; @b = fcmp oeq {V} B, {_0}; @c = or {BITS} @a, @b; "
    f"@v = fmul {V} A, B; @ = select {BITS} @c, {V} {_0}, {V} @v",
    "select": f"@c = fcmp oeq {V} A, {_0}; @v = select {BITS} @c, {V} C, {V} B; "
    f"@u = fcmp uno {V} A, A; @ = select {BITS} @u, {V} A, {V} @v",
    # A quotient of logarithms that is within rounding of an integer is that integer.
    "whole_log": f"@h = fadd {V} A, {_splat(0.5)}; @n = call {V} $llvm.floor.v4f64({V} @h); @d = fsub {V} A, @n; "
    f"@r = fdiv {V} @d, @n; @a = call {V} $llvm.fabs.v4f64({V} @r); @c = fcmp olt {V} @a, {_splat(2.0**-51)}; "
    f"@ = select {BITS} @c, {V} @n, {V} A",
    # The next two serve derivatives and the optimiser, where a NaN must not spread.
    "finite": f"@a = call {V} $llvm.fabs.v4f64({V} A); @c = fcmp olt {V} @a, {_INF}; "
    f"@ = select {BITS} @c, {V} A, {V} {_0}",
    "above": f"@c = fcmp ogt {V} A, B; @ = select {BITS} @c, {V} C, {V} {_0}",
}
for _op in ("lt", "le", "eq"):
    _TEMPLATES[_op] = f"@c = fcmp o{_op} {V} A, B; @v = select {BITS} @c, {V} {_1}, {V} {_0}; {_POISONED}"
for _op in ("mid", "widen", "nonneg", "copy"):
    _TEMPLATES[_op] = f"@ = bitcast {V} A to {V}"
for _op, _arity in _LIBM.items():
    _TEMPLATES[_op] = f"@ = call {V} ${_op}4({', '.join(f'{V} {x}' for x in 'AB'[:_arity])})"
_FORMATS = {
    op: text.replace("; ", "\n").replace("@", "{0}").replace("$", "@")
    .replace(" A", " {1}").replace(" B", " {2}").replace(" C", " {3}")
    for op, text in _TEMPLATES.items()
}  # fmt: skip
_OPCODES = {op: k for k, op in enumerate(_FORMATS)}


def as_float(node: Node) -> float:
    if node.op == "rounded":
        return node.value[0]
    if isinstance(node.value, Special):
        return math.nan if node.value in NO_VALUE else node.value.value
    try:
        return int(node.value.p) / int(node.value.q)
    except OverflowError:
        return math.inf if node.value > 0 else -math.inf


class Kernel:
    """Computes groups of output nodes from groups of input nodes. Each group is one array."""

    def __init__(self, inputs: Sequence[Sequence[Node]], outputs: Sequence[Sequence[Node]]) -> None:
        self.widths = [len(group) for group in (*inputs, *outputs)]
        given = {node for group in inputs for node in group}
        nodes = needed((node for group in outputs for node in group), stop=given)
        constants = {node: as_float(node) for node in nodes if not node.args and node not in given}
        operations = [node for node in nodes if node.args and node not in given]
        self.size = len(operations) + sum(self.widths)
        # In nanoseconds for all lanes, roughly.
        calls = sum(node.op in _LIBM for node in operations)
        self.cost = 30 * calls + self.size * (0.5 if self.size <= MAX_COMPILED else 2.5)
        self._tables: tuple[np.ndarray, ...] = ()
        if self.size <= MAX_COMPILED:
            body = _straight_line(inputs, outputs, constants, operations, set(nodes))
        else:
            body, self._tables = _interpreted(inputs, outputs, constants, operations)
        self._function = _compiled(_loop(len(self.widths), body))

    def bind(self, *arrays: np.ndarray) -> Callable[[], None]:
        """A call of the kernel on these arrays. An axis of steps or groups of length 1 is repeated."""
        steps, groups = np.broadcast_shapes(*(x.shape[:2] for x in arrays))
        table = [steps, groups, *([x.ctypes.data for x in self._tables] or [0, 0])]
        for x, width in zip(arrays, self.widths, strict=True):
            dense = not x.size or (x.strides[3] == 8 and (width == 1 or x.strides[2] == 8 * LANES))
            assert x.dtype == float and x.shape[2:] == (width, LANES) and dense and steps * groups
            table += [x.ctypes.data, *(x.strides[k] if x.shape[k] > 1 else 0 for k in (0, 1))]
        call = partial(self._function, (ctypes.c_int64 * len(table))(*table))
        vars(call)["owners"] = arrays, self  # the table holds bare addresses
        return call


def _straight_line(
    inputs: Sequence[Sequence[Node]],
    outputs: Sequence[Sequence[Node]],
    constants: dict[Node, float],
    operations: list[Node],
    used: set[Node],
) -> list[str]:
    names = {node: _splat(x) for node, x in constants.items()}
    lines = []
    for g, group in enumerate(inputs):
        for k, node in enumerate(group):
            if node in used:
                names[node] = f"%in{g}.{k}"
                lines += [f"%at{g}.{k} = getelementptr {V}, ptr %p{g}, i64 {k}"]
                lines += [f"%in{g}.{k} = load {V}, ptr %at{g}.{k}, align 8"]
    for k, node in enumerate(operations):
        names[node] = f"%v{k}"
        lines.append(_FORMATS[node.op].format(names[node], *(names[arg] for arg in node.args)))
    for g, group in enumerate(outputs, len(inputs)):
        for k, node in enumerate(group):
            lines += [f"%at{g}.{k} = getelementptr {V}, ptr %p{g}, i64 {k}"]
            lines += [f"store {V} {names[node]}, ptr %at{g}.{k}, align 8"]
    return lines


def _interpreted(
    inputs: Sequence[Sequence[Node]],
    outputs: Sequence[Sequence[Node]],
    constants: dict[Node, float],
    operations: list[Node],
) -> tuple[list[str], tuple[np.ndarray, ...]]:
    """A loop over a table of instructions. Registers hold constants, inputs, operations, then outputs."""
    layout = [*constants, *(node for group in inputs for node in group), *operations]
    slot = {node: k for k, node in enumerate(layout)}
    rows = [(_OPCODES[n.op], slot[n.args[0]], slot[n.args[len(n.args) > 1]], slot[n.args[-1]]) for n in operations]
    rows += [(_OPCODES["copy"], slot[node], 0, 0) for group in outputs for node in group]
    first = len(layout) - len(operations)
    registers = np.zeros((first + len(rows), LANES))
    registers[: len(constants)] = np.array(list(constants.values()))[:, None]

    def copies(groups: Sequence[Sequence[Node]], number: int, offset: int, order: int) -> list[str]:
        lines = []
        for g, group in enumerate(groups, number):
            ends = ", ".join([f"ptr %r{g}", f"ptr %p{g}"][::order])
            lines += [f"%r{g} = getelementptr {V}, ptr %registers, i64 {offset}"]
            lines += [f"call void @llvm.memcpy.p0.p0.i64({ends}, i64 {8 * LANES * len(group)}, i1 false)"]
            offset += len(group)
        return lines

    lines = ["%code = inttoptr i64 %t2 to ptr", "%registers = inttoptr i64 %t3 to ptr"]
    lines += [*copies(inputs, 0, len(constants), 1), f"%results = getelementptr {V}, ptr %registers, i64 {first}"]
    lines += ["br label %fetch", "fetch:", "%pc = phi i64 [0, %body], [%pc1, %retire]"]
    for k in range(4):
        lines += [f"%f{k}p = getelementptr [4 x i32], ptr %code, i64 %pc, i64 {k}", f"%f{k} = load i32, ptr %f{k}p"]
        if k:
            lines += [
                f"%x{k}p = getelementptr {V}, ptr %registers, i32 %f{k}",
                f"%x{k} = load {V}, ptr %x{k}p, align 8",
            ]
    lines += [f"switch i32 %f0, label %do.copy [{' '.join(f'i32 {k}, label %do.{op}' for op, k in _OPCODES.items())}]"]
    for op, text in _FORMATS.items():
        lines += [f"do.{op}:", text.format(f"%o.{op}.", "%x1", "%x2", "%x3"), "br label %retire"]
    lines += ["retire:", f"%y = phi {V} {', '.join(f'[%o.{op}., %do.{op}]' for op in _FORMATS)}"]
    lines += [f"%yp = getelementptr {V}, ptr %results, i64 %pc", f"store {V} %y, ptr %yp, align 8"]
    lines += ["%pc1 = add i64 %pc, 1", f"%more = icmp ult i64 %pc1, {len(rows)}"]
    lines += ["br i1 %more, label %fetch, label %ran", "ran:", *copies(outputs, len(inputs), len(layout), -1)]
    return lines, (np.array(rows, dtype=np.int32), registers)


def _loop(arrays: int, body: list[str]) -> str:
    lines = ["define void @KERNEL(ptr noalias %table) nounwind {", "entry:"]
    for k in range(4 + 3 * arrays):
        lines += [f"%t{k}p = getelementptr i64, ptr %table, i64 {k}", f"%t{k} = load i64, ptr %t{k}p"]
    lines += [
        "br label %body",
        "body:",
        "%i = phi i64 [0, %entry], [%i1, %latch]",
        "%g = phi i64 [0, %entry], [%g1, %latch]",
    ]
    for k in range(arrays):
        base, step, group = (f"%t{4 + 3 * k + j}" for j in range(3))
        lines += [f"%s{k} = mul i64 %i, {step}", f"%g{k}s = mul i64 %g, {group}", f"%b{k} = add i64 %s{k}, %g{k}s"]
        lines += [f"%a{k} = add i64 {base}, %b{k}", f"%p{k} = inttoptr i64 %a{k} to ptr"]
    lines += [*body, "br label %latch", "latch:", "%gnext = add i64 %g, 1", "%wrap = icmp eq i64 %gnext, %t1"]
    lines += ["%g1 = select i1 %wrap, i64 0, i64 %gnext", "%carry = zext i1 %wrap to i64", "%i1 = add i64 %i, %carry"]
    lines += ["%end = icmp eq i64 %i1, %t0", "br i1 %end, label %exit, label %body", "exit:", "ret void", "}"]
    text = "\n".join(lines)
    return text + "".join(_by_lane(name, arity) for name, arity in _LIBM.items() if f"@{name}4(" in text)


def _by_lane(name: str, arity: int) -> str:
    """A function of the C library, on each lane in turn."""
    xs = "ab"[:arity]
    lines = ["", f"declare double @{name}({', '.join(['double'] * arity)}) nounwind"]
    lines += [f"define internal {V} @{name}4({', '.join(f'{V} %{x}' for x in xs)}) noinline nounwind {{"]
    for k in range(LANES):
        lines += [f"%{x}{k} = extractelement {V} %{x}, i32 {k}" for x in xs]
        lines += [f"%y{k} = call double @{name}({', '.join(f'double %{x}{k}' for x in xs)})"]
        lines += [f"%r{k} = insertelement {V} {f'%r{k - 1}' if k else 'poison'}, double %y{k}, i32 {k}"]
    return "\n".join([*lines, f"ret {V} %r{LANES - 1}", "}"])


@cache
def _engine() -> tuple[llvm.TargetMachine, llvm.ExecutionEngine, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    machine = partial(
        llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine, cpu, features, 1, jit=True
    )
    return (
        machine(),
        llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine()),
        f"{llvmlite.__version__} {cpu} {features}",
    )


_LOADED: dict[str, Callable[..., None]] = {}


def _compiled(source: str) -> Callable[..., None]:
    with _LOCK:
        machine, engine, host = _engine()
        name = "kernel_" + hashlib.sha256((host + source).encode()).hexdigest()[:32]

        def emit() -> bytes:
            module = llvm.parse_assembly(source.replace("@KERNEL", f"@{name}"))
            module.triple = machine.triple
            return machine.emit_object(module)

        if name not in _LOADED:
            engine.add_object_file(llvm.ObjectFileRef.from_data(cached(f"{name}.o", emit)))
            engine.finalize_object()
            _LOADED[name] = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address(name))
        return _LOADED[name]
