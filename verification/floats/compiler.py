"""From LLVM's language to a function that can be called. Machine code is kept on disk."""

import ctypes
import hashlib
import threading
from collections.abc import Callable
from functools import cache

import llvmlite
import llvmlite.binding as llvm

from regretcheck.verification.storage import cached

_LOCK = threading.Lock()


@cache
def _host() -> tuple[str, str]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _new_machine(level: int) -> llvm.TargetMachine:
    cpu, features = _host()
    return llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(cpu, features, level, jit=True)


_machine = cache(_new_machine)


@cache
def _engine() -> llvm.ExecutionEngine:
    return llvm.create_mcjit_compiler(llvm.parse_assembly(""), _new_machine(0))  # it owns its machine


_LOADED: dict[str, Callable[..., None]] = {}


def compiled(source: str, *, optimised: bool) -> Callable[..., None]:
    """The function @KERNEL of this source, which takes one pointer."""
    with _LOCK:
        machine, engine = _machine(int(optimised)), _engine()
        host = f"{llvmlite.__version__} {_host()} {optimised}"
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
