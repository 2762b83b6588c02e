"""The kernel decorators.

Kernels are compiled without Numba's memory runtime: they cannot allocate, so the caller passes scratch
arrays, and in return arrays cost no reference counting when they are passed on or sliced. A computed index
never counts from the end, and integers wrap as NumPy's do. `NUMBA_BOUNDSCHECK=1` checks every index.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from hornbeam.runtime.compiler import HelperCompiler, KernelCompiler
from hornbeam.runtime.kernel_cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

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


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def compile(self, signature: Any) -> Any:
        self._cache = KernelCache(self.py_func)
        with global_compiler_lock, self._cache.turn():
            return super().compile(signature)
