"""Compiling every kernel that the cache lacks, in several processes, for `compile` or on the first miss."""

import gc
import os
import pkgutil
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, cast

from filelock import FileLock

from hornbeam.runtime.helpers import reached
from hornbeam.runtime.machine import cache_folder
from hornbeam.runtime.messages import log, progress
from hornbeam.runtime.signatures import Kind, declared_signature
from hornbeam.runtime.speedups.cache import compile_code, read_code
from hornbeam.runtime.speedups.loading import MachineCode
from hornbeam.runtime.workers import allowed_threads

Function = Callable[..., Any]

_PACKAGE = Path(__file__).parents[2]
_KERNEL = re.compile(rb"^@kernel\s+def (\w+)", re.MULTILINE)
_BYTECODE_PER_PROCESS = 12_000
"""Starting a process takes about as long as compiling this much."""
_turn = threading.Lock()


def fits_numba() -> bool:
    return metadata.version("numba").startswith("0.68.")


def all_kernels() -> list[Function]:
    found = []
    for file in sorted(_PACKAGE.rglob("*.py")):
        for name in _KERNEL.findall(file.read_bytes()):
            module = ".".join(file.relative_to(_PACKAGE.parent).with_suffix("").parts)
            found.append(_named(f"{module}:{name.decode()}"))
    return found


def _named(name: str) -> Function:
    return cast(Function, pkgutil.resolve_name(name).function)


def lacking(kernels: list[Function]) -> list[Function]:
    return [kernel for kernel in kernels if not read_code(kernel, declared_signature(kernel))]


def code_on_miss(kernel: Function, signature: Kind) -> MachineCode:
    """Compile a kernel that a job needs, and all others with it, so that no later job has to wait."""
    with taking_turn() as can_keep:
        if not read_code(kernel, signature):
            _announce()
            if can_keep and kernel.__module__.startswith("hornbeam."):
                with suppress(Exception):  # A job fails only by a kernel that it runs.
                    compile_together(lacking(all_kernels()), allowed_threads())
        return read_code(kernel, signature) or compile_code(kernel, signature)


@cache
def _announce() -> None:
    log.warning("Compiling kernels. This happens once; later runs start at once.")


@contextmanager
def taking_turn() -> Iterator[bool]:
    """Wait for any thread or process that is compiling. Yields false if the cache cannot be locked."""
    with _turn, ExitStack() as held:
        is_locked = False
        with suppress(OSError):
            held.enter_context(FileLock(cache_folder() / "lock", fallback_to_soft=False))
            is_locked = True
        yield is_locked


def _bytecode(kernels: list[Function]) -> int:
    """A measure of the work of compiling. A process does each helper once."""
    return sum(len(function.__code__.co_code) for function in set().union(*map(reached, kernels)))


def shares_of(kernels: list[Function], most: int) -> list[list[Function]]:
    """Even shares, which keep together the kernels that have many helpers in common."""
    shares: list[list[Function]] = [
        [] for _ in range(max(min(most, _bytecode(kernels) // _BYTECODE_PER_PROCESS), 1))
    ]
    for kernel in sorted(kernels, key=lambda kernel: -_bytecode([kernel])):
        # The share's size with the kernel, plus twice what the kernel adds, to put a price on repeated work.
        min(shares, key=lambda share: 3 * _bytecode([*share, kernel]) - 2 * _bytecode(share)).append(kernel)
    return shares


def compile_together(kernels: list[Function], processes: int) -> None:
    own, *others = shares_of(kernels, processes)
    with progress("Compiling", len(own)) as advance, ExitStack() as running:
        started = [running.enter_context(_start(share)) for share in others]
        for kernel in own:
            compile_code(kernel, declared_signature(kernel))
            advance(1)
        for process in started:
            process.wait()
    for kernel in lacking([kernel for share in others for kernel in share]):  # Its process failed.
        compile_code(kernel, declared_signature(kernel))


def _start(share: list[Function]) -> "subprocess.Popen[bytes]":
    """A new interpreter. `multiprocessing` would run the user's script again, or fork running threads."""
    names = [f"{kernel.__module__}:{kernel.__name__}" for kernel in share]
    settings = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, *names],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | settings,
    )


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # The pipe closes when the parent gives up, or ends in any way.
    os._exit(1)


if __name__ == "__main__":
    gc.disable()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    for function in map(_named, sys.argv[1:]):
        compile_code(function, declared_signature(function))
    os._exit(0)
