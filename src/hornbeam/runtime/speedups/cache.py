"""Compiled kernels on disk: one file for each kernel, signature and processor.

A file is named by everything that went into it, is replaced atomically, and starts with a checksum of the
rest. No failure of the disk ever fails a run.
"""

import hashlib
import marshal
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from hornbeam.runtime.helpers import digest, fingerprint
from hornbeam.runtime.machine import cache_folder
from hornbeam.runtime.signatures import Kind
from hornbeam.runtime.speedups.loading import MachineCode, processor

_CHECKSUM_BYTES = 32


def _file(function: Callable[..., Any], signature: Kind) -> Path:
    key = digest(fingerprint(function), signature, processor(), sys.implementation.cache_tag)
    return cache_folder() / f"{function.__name__}-{key}.kernel"


def read_code(function: Callable[..., Any], signature: Kind) -> MachineCode | None:
    stored = b""
    with suppress(OSError):
        stored = _file(function, signature).read_bytes()
    checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return marshal.loads(payload) if checksum == hashlib.sha256(payload).digest() else None


def compile_code(function: Callable[..., Any], signature: Kind) -> MachineCode:
    """Compile a kernel, and keep it if the cache can be written."""
    from hornbeam.runtime.speedups.compiler import compile_kernel

    code, file = compile_kernel(function, signature), _file(function, signature)
    payload, draft = marshal.dumps(code), file.with_suffix(f".{os.urandom(6).hex()}")
    with suppress(OSError):
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(payload).digest() + payload)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    return code
