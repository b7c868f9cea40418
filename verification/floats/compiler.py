"""From LLVM's language to a function that can be called. Machine code is kept on disk."""

import ctypes
import hashlib
import threading
from collections.abc import Callable
from functools import cache, partial

import llvmlite
import llvmlite.binding as llvm

from regretcheck.verification.storage import cached

_LOCK = threading.Lock()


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


def compiled(source: str) -> Callable[..., None]:
    """The function @KERNEL of this source, which takes one pointer."""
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
