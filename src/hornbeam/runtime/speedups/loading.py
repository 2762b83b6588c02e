"""Running a kernel's machine code. That takes LLVM's linker, and none of Numba, which is slow to import."""

import ctypes
import os
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import llvmlite.binding as llvm

MachineCode = list[bytes]
"""The object files of a kernel and of its subroutines."""

ENTRY = "hornbeam_entry"
_ENTRY_TYPE = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.py_object, ctypes.py_object)
_engines: list[Any] = []  # An engine owns its code, which a thread may be running even as Python exits.


@cache
def processor() -> tuple[str, str, str]:
    """The platform, model and features to compile for. Numba's settings may name another model."""
    if model := os.environ.get("NUMBA_CPU_NAME"):
        return llvm.get_process_triple(), model, os.environ.get("NUMBA_CPU_FEATURES", "")
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def target_machine() -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    platform, model, features = processor()
    target = llvm.Target.from_triple(platform)
    relocation = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(model, features, reloc=relocation, jit=True)


def linked(code: MachineCode) -> Callable[[tuple[Any, ...]], Any]:
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    for object_file in code:
        engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    _engines.append(engine)
    return partial(_ENTRY_TYPE(engine.get_function_address(ENTRY)), NotImplemented)
