"""From a kernel to machine code. Helpers are lowered once in a process, and subroutines compiled once."""

import inspect
from collections.abc import Callable
from functools import cache, cached_property
from itertools import count
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir
from numba import types
from numba.core import cgutils, targetconfig, typing
from numba.core.compiler import Flags
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import models, register_model

from hornbeam.runtime.helpers import Helper, bound
from hornbeam.runtime.signatures import Kind
from hornbeam.runtime.speedups.entry import CONVERTER_TYPE, ENTRY_TYPE, define_converter, define_entry
from hornbeam.runtime.speedups.inference import infer
from hornbeam.runtime.speedups.loading import ENTRY, MachineCode, target_machine
from hornbeam.runtime.speedups.lowering import Lowering, kernel_context
from hornbeam.runtime.speedups.records import Record, numba_type, words_in

_serial_numbers = count()
_machine = cache(target_machine)


def _pass_builder() -> Any:
    options = llvm.create_pipeline_tuning_options(speed_level=2)
    options.loop_vectorization = True
    options.loop_unrolling = False  # It took a fifth of LLVM's time, and made no job faster.
    return llvm.create_pass_builder(_machine(), options)


class _Unit(ir.Module):  # type: ignore[misc]
    """A module with one function, and what that calls. It also stands in for Numba's code library."""

    def __init__(self, name: str, kind: Any, is_inline: bool = False) -> None:
        super().__init__(name)
        self.triple, self.data_layout = _machine().triple, str(_machine().target_data)
        self.function = ir.Function(self, kind, name if name == ENTRY else f"{name}.{next(_serial_numbers)}")
        self.is_inline = is_inline
        self._callees: dict[_Unit, None] = {}
        self._libraries: dict[Any, None] = {}

    def declared(self, callee: "_Unit") -> Any:
        self._callees[callee] = None
        return cgutils.get_or_insert_function(self, callee.function.ftype, callee.function.name)

    def add_linking_library(self, library: Any) -> None:
        self._libraries[library] = None

    def reached(self, only_inline: bool) -> list["_Unit"]:
        """This unit, and those that it calls at any depth."""
        units = [self]
        for unit in units:
            units += [new for new in unit._callees if new not in units and (new.is_inline or not only_inline)]
        return units

    @cached_property
    def _parsed(self) -> Any:
        module = llvm.parse_assembly(str(self))
        for library in self._libraries:
            module.link_in(library._get_module_for_linking(), preserve=True)
        module.verify()
        if self.is_inline:  # Tidied once here, and not again in each caller.
            tidying = llvm.create_new_function_pass_manager()
            tidying.add_sroa_pass()
            tidying.add_instruction_combine_pass()
            tidying.add_simplify_cfg_pass()
            tidying.run(module.get_function(self.function.name), _pass_builder())
        return module

    @cached_property
    def object_file(self) -> bytes:
        module, own = self._parsed.clone(), {function.name for function in self.functions if function.blocks}
        for unit in self.reached(only_inline=True)[1:]:
            module.link_in(unit._parsed, preserve=True)
        for function in module.functions:
            if not function.is_declaration and function.name not in own:
                function.linkage = "internal"
        builder = _pass_builder()
        builder.getModulePassManager().run(module, builder)
        for function in module.functions:
            if function.is_declaration and function.name.lower().startswith(("numba", "nrt")):
                raise NotImplementedError(
                    f"{self.name} needs {function.name}, but kernels run without Numba."
                )
        return _machine().emit_object(module)  # type: ignore[no-any-return]


class _HelperType(types.Callable, types.Dummy):  # type: ignore[misc]
    """How Numba sees a helper."""

    def __init__(self, helper: Helper) -> None:
        super().__init__(helper.function.__name__)
        self.helper = helper

    @property
    def key(self) -> Helper:
        return self.helper

    def get_call_type(self, context: Any, arguments: Any, keywords: Any) -> Any:
        parameters = inspect.signature(self.helper.function)
        given = parameters.bind(*arguments, **keywords)
        given.apply_defaults()
        # Numba would compile the helper again for each width of integer, and for each literal.
        plain = [
            types.unliteral(kind) if isinstance(kind, types.Type) else context.resolve_value_type(kind)
            for kind in given.args
        ]
        widened = tuple(types.int64 if kind in types.signed_domain else kind for kind in plain)
        return typing.signature(_lowered(self.helper, widened)[1], *widened).replace(pysig=parameters)

    def emit_call(self, builder: Any, arguments: tuple[Any, ...], values: list[Any]) -> Any:
        return builder.call(builder.module.declared(_lowered(self.helper, arguments)[0]), values)

    get_call_signatures = get_impl_key = None


register_model(_HelperType)(models.OpaqueModel)


@cache
def _bound(helper: Helper) -> Callable[..., Any]:
    return bound(helper.function, lambda callee: SimpleNamespace(_numba_type_=_HelperType(callee)))


@cache
def _lowered(helper: Helper, arguments: tuple[Any, ...]) -> tuple[_Unit, Any]:
    """A helper's code for some types of argument, and the type of its result."""
    typed, context = infer(_bound(helper), arguments), kernel_context()
    kind = ir.FunctionType(context.get_value_type(typed.result), list(map(context.get_value_type, arguments)))
    unit = _Unit(helper.function.__name__, kind, helper.is_inline)
    unit.function.attributes.add("nounwind")
    if helper.is_inline:
        unit.function.attributes.add("alwaysinline")
    for parameter, argument in zip(unit.function.args, arguments, strict=True):
        if isinstance(argument, Record):
            parameter.attributes.dereferenceable, parameter.attributes.align = 8 * words_in(argument), 8
    with context.push_code_library(unit):
        Lowering(typed, unit.function).lower()
    return unit, typed.result


@cache
def _converter(array: Any) -> _Unit:
    unit = _Unit("convert", CONVERTER_TYPE)
    define_converter(unit.function, array)
    return unit


def compile_kernel(function: Callable[..., Any], signature: Kind) -> MachineCode:
    flags = Flags()
    flags.nrt, flags.error_model = False, "numpy"
    with global_compiler_lock, targetconfig.ConfigStack().enter(flags):
        kernel_context()  # This loads what type inference needs too.
        arguments = numba_type(signature)
        kernel, result = _lowered(Helper(function, is_inline=True), tuple(arguments))
        entry = _Unit(ENTRY, ENTRY_TYPE)
        define_entry(
            entry.function,
            entry.declared(kernel),
            result(*arguments),
            lambda array: entry.declared(_converter(array)),
        )
        return [unit.object_file for unit in entry.reached(only_inline=False) if not unit.is_inline]
