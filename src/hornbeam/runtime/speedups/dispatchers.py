"""Compiled functions without Numba's memory runtime, so that passing an array costs no reference count."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from hornbeam.runtime.speedups.cache import KernelCache
from hornbeam.runtime.speedups.compiler import HelperCompiler, KernelCompiler


def dispatcher(function: Callable[..., Any], is_kernel: bool, options: dict[str, Any]) -> Any:
    options = options | {"nopython": True, "_nrt": False, "no_cfunc_wrapper": True}
    if is_kernel:
        return _Kernel(function, {}, options, KernelCompiler)
    return _Helper(function, {}, options | {"no_cpython_wrapper": True}, HelperCompiler)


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
