"""How Hornbeam's kernels depart from Numba's usual compilation."""

from typing import Any

from numba.core import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.typed_passes import NopythonTypeInference
from numba.core.types import Array, BaseTuple, Integer, Tuple, uint64


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndexes(FunctionPass):  # type: ignore[misc]
    """Treat computed indexes as unsigned. Letting them count from the end is a third of a kernel's code.

    So only an index that is wholly constant, such as `[-1]`, may be negative.
    """

    _name = "hornbeam_unsigned_indexes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_access = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if is_access and isinstance(signature.args[0], Array):
                array, index, *value = signature.args
                del state.calltypes[node]
                state.calltypes[node] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, BaseTuple):
        return Tuple([_unsigned(part) for part in index])
    return uint64 if isinstance(index, Integer) else index


class _UnfinishedLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class KernelCompiler(CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndexes, NopythonTypeInference)
        passes.finalize()
        return [passes]


class HelperCompiler(KernelCompiler):
    """A helper is optimised and turned into machine code as a part of each kernel, and never by itself."""

    def compile_extra(self, function: Any) -> Any:
        self.state.library = _UnfinishedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.flags.no_compile = True
        return super().compile_extra(function)
