"""Compiled kernels on disk: one file for each kernel, signature and processor.

Numba's own cache misses edits in other files, must be able to write in order to read, shares an index
between processes that compile at once, and trusts damaged files. Here a file is named by everything that
went into it, is replaced atomically, and starts with a checksum of the rest.
"""

import hashlib
import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
from filelock import FileLock
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from hornbeam.runtime.cache_folder import cache_folder
from hornbeam.runtime.messages import log

_CHECKSUM_BYTES = 32


@cache
def _announce_compiling() -> None:
    log.warning("Compiling kernels. This happens once; later runs start at once.")


class KernelCache:
    """Stands in for a dispatcher's `FunctionCache`. No failure of the disk ever fails a run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module, self._name = function.__module__, function.__qualname__

    def _file(self, signature: Any, codegen: Any) -> Path:
        key = hashlib.sha256(repr((signature, codegen.magic_tuple())).encode()).hexdigest()[:20]
        return cache_folder(self._module) / f"{self._name}-{key}.kernel"

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait for a process that is compiling the same module. That only saves work, so it may fail."""
        with ExitStack() as held:
            with suppress(OSError):
                held.enter_context(FileLock(cache_folder(self._module) / "lock", fallback_to_soft=False))
            yield

    def load_overload(self, signature: Any, context: Any) -> Any:
        stored = b""
        with suppress(OSError):
            stored = self._file(signature, context.codegen()).read_bytes()
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if checksum != hashlib.sha256(payload).digest():
            _announce_compiling()
            return None
        rtsys.initialize(context)
        return CompileResult._rebuild(context, *pickle.loads(payload))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Parsing a kernel's bitcode is half the time of loading it, and only its entry's name is needed.
        entry = compiled.fndesc.llvm_cpython_wrapper_name
        compiled.library._shared_module = llvm.parse_assembly(f'define void @"{entry}"() {{ ret void }}')
        payload, file = dumps(compiled._reduce()), self._file(signature, compiled.codegen)
        draft = file.with_suffix(f".{os.urandom(6).hex()}")
        with suppress(OSError):
            try:
                file.parent.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(hashlib.sha256(payload).digest() + payload)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
