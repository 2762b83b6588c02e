"""The kernel decorators, and the cache of compiled code behind them.

Kernels are compiled without Numba's memory runtime: they cannot allocate, so the caller passes scratch
arrays, and in return arrays cost no reference counting when they are passed on or sliced. A computed index
never counts from the end, and integers wrap as NumPy's do. `NUMBA_BOUNDSCHECK=1` checks every index.
"""

import hashlib
import os
import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import llvmlite.binding as llvm
import numba
import numpy as np
from filelock import FileLock
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from platformdirs import user_cache_path

from hornbeam.runtime.compiler import HelperCompiler, KernelCompiler
from hornbeam.runtime.messages import notice

F = TypeVar("F", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORTED = re.compile(rb"^from (hornbeam[\w.]*) import", re.MULTILINE)
_OPTIONS = {
    "nopython": True,
    "_nrt": False,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "boundscheck": bool(numba.config.BOUNDSCHECK),
}
_INTERNAL = {**_OPTIONS, "no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that only Python calls. It releases the GIL, and is cached on disk."""
    return cast(F, _Kernel(function, {}, {**_OPTIONS, "nogil": True}, KernelCompiler))


def inline(function: F) -> F:
    """Compile a helper that only kernels call. LLVM folds it into each caller."""
    return cast(F, _Helper(function, {}, {**_INTERNAL, "forceinline": True}, HelperCompiler))


def subroutine(function: F) -> F:
    """Compile a helper that only kernels call, and that is too large or too rare to fold into them."""
    return cast(F, _Helper(function, {}, dict(_INTERNAL), HelperCompiler))


@cache
def _source(module: str) -> bytes:
    path = _SOURCE_ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()


@cache
def _cache_folder(module: str) -> Path:
    """Named by every source that the module can reach, since Numba itself watches only the one file."""
    reached = [module]
    for name in reached:
        reached += sorted({found.decode() for found in _IMPORTED.findall(_source(name))} - set(reached))
    digest = hashlib.sha256(repr((numba.__version__, np.__version__, _OPTIONS)).encode())
    for name in reached:
        digest.update(_source(name))
    root = Path(os.environ.get("HORNBEAM_CACHE") or user_cache_path("hornbeam"))
    return root / digest.hexdigest()[:20]


@cache
def _announce_compiling() -> None:
    notice("Compiling kernels. This happens once; later runs start at once.")


class _Helper(CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        # Numba would compile the helper again for each width of integer, and for each literal.
        plain = map(numba.types.unliteral, arguments)
        widened = [numba.int64 if kind in numba.types.signed_domain else kind for kind in plain]
        return super().get_call_template(tuple(widened), keywords)

    def add_overload(self, compiled: Any) -> None:
        key = object()  # Stands in for the entry point that a helper lacks.
        self.targetctx.insert_user_function(key, compiled.fndesc, [compiled.library])
        self.overloads[tuple(compiled.signature.args)] = compiled._replace(entry_point=key)


class _Cache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # The base class first imports Numba's whole compiler, which loading does not need.
        rtsys.initialize(context)
        loaded = self._load_overload(signature, context)
        if loaded is None:
            _announce_compiling()
        return loaded

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Parsing a kernel's bitcode is half the time of loading it, and only its entry's name is needed.
        entry = compiled.fndesc.llvm_cpython_wrapper_name
        compiled.library._shared_module = llvm.parse_assembly(f'define void @"{entry}"() {{ ret void }}')
        super().save_overload(signature, compiled)


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        with global_compiler_lock, self._open_cache():
            return super().compile(signature)

    def _open_cache(self) -> AbstractContextManager[Any]:
        """Attach the disk cache and return its lock: two processes that write at once can poison it."""
        folder = _cache_folder(self.py_func.__module__)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "lock").touch()
        except OSError:
            _announce_compiling()
            return nullcontext()  # With nowhere to write, compile in memory.
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            self._cache = _Cache(self.py_func)
        finally:
            numba.config.CACHE_DIR = users_folder
        return FileLock(folder / "lock")
