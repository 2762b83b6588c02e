"""From typed SSA form to LLVM's language, in a fraction of the instructions that Numba would write.

Variables are registers, and a call returns its value and no status, so a kernel cannot raise. Whatever is not
written out here is left to Numba.
"""

import operator
from functools import cache
from importlib import import_module
from typing import Any

from llvmlite import ir as llvm_ir
from numba import types
from numba.core import analysis, callconv, cgutils, cpu, ir
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.cpython.builtins import do_minmax

from hornbeam.runtime.speedups.inference import Typed, is_simple_builtin, resolved
from hornbeam.runtime.speedups.records import DATA, SHAPE, WORD, Record, array_value, part_of


class _TrappingCalls(callconv.CPUCallConv):  # type: ignore[misc]
    def _trap(self, builder: Any, *_: Any, **__: Any) -> None:
        builder.call(builder.module.declare_intrinsic("llvm.trap", fnty=_NO_ARGUMENTS), [])
        builder.unreachable()

    return_user_exc = return_status_propagate = _trap


_RANGES = types.range_state32_type, types.range_state64_type, types.range_iter32_type, types.range_iter64_type
_NO_ARGUMENTS = llvm_ir.FunctionType(llvm_ir.VoidType(), [])


class _Context(cpu.CPUContext):  # type: ignore[misc]
    call_conv = property(_TrappingCalls)

    def refresh(self) -> None:
        for registry in self._registries:  # Type inference adds to these. Numba would look for new ones too.
            self.install_registry(registry)


@cache
def kernel_context() -> Any:
    """A copy of Numba's context, so that other users of Numba in the process see no change."""
    import_module("hornbeam.runtime.instructions")  # They must be registered before the refresh.
    cpu_target.target_context.refresh()
    context = cpu_target.target_context.subtarget(enable_nrt=False)
    context.__class__ = _Context
    context.error_model = callconv.create_error_model("numpy", context)
    return context


@cache
def _implementation(operation: Any, arguments: tuple[Any, ...]) -> Any:
    callee = cpu_target.typing_context.resolve_value_type(operation)
    return kernel_context().get_function(callee, resolved(callee, arguments))


def _index_variable(access: Any) -> Any:
    return access.index if isinstance(access.index, ir.Var) else access.index_var


class Lowering(Lower):  # type: ignore[misc]
    def __init__(self, typed: Typed, function: Any) -> None:
        self.func_ir, self.function, self.module = typed.code, function, function.module
        self.context, self.fndesc, self.fnargs = kernel_context(), self, function.args
        self.typemap, self.calltypes, self.restype = typed.variables, typed.calls, typed.result
        self.builder = llvm_ir.IRBuilder(function.append_basic_block())
        self._values: dict[str, Any] = {}
        self.loadvar = self._values.__getitem__

    def lower(self) -> None:
        blocks, builder = self.func_ir.blocks, self.builder
        order = analysis.compute_cfg_from_blocks(blocks).topo_order()
        self._starts, ends = {label: self.function.append_basic_block() for label in order}, {}
        self._phis: list[Any] = []
        builder.branch(self._starts[order[0]])
        for label in order:
            builder.position_at_end(self._starts[label])
            for statement in blocks[label].body:
                self.loc = statement.loc
                self._lower_statement(statement)
            ends[label] = builder.block
        for phi, statement in self._phis:
            kind, merged = self.typeof(statement.target.name), statement.value
            for label, value in zip(merged.incoming_blocks, merged.incoming_values, strict=True):
                builder.position_before(ends[label].terminator)
                phi.add_incoming(
                    phi.type(None) if value is ir.UNDEFINED else self._cast_var(value, kind), ends[label]
                )

    def _lower_statement(self, statement: Any) -> None:
        builder = self.builder
        if isinstance(statement, ir.Assign):
            kind = self.typeof(statement.target.name)
            if getattr(statement.value, "op", "") == "phi":
                value = builder.phi(self.context.get_value_type(kind))
                self._phis.append((value, statement))
            else:
                value = self.lower_assign(kind, statement)
            self._values[statement.target.name] = value
        elif isinstance(statement, ir.Branch):
            condition = self._cast_var(statement.cond, types.boolean)
            builder.cbranch(condition, self._starts[statement.truebr], self._starts[statement.falsebr])
        elif isinstance(statement, ir.Jump):
            builder.branch(self._starts[statement.target])
        elif isinstance(statement, ir.Return):
            builder.ret(self._cast_var(statement.value, self.restype))
        elif isinstance(statement, ir.SetItem | ir.StaticSetItem):
            self._store(statement)
        elif not isinstance(statement, ir.PopBlock):
            raise NotImplementedError(f"A kernel cannot do this: {statement.loc.strformat()}")

    def _store(self, statement: Any) -> None:
        array, signature = self.typeof(statement.target.name), self.calltypes[statement]
        indexes = self._indexes(array, statement.target, statement)
        if len(indexes) != array.ndim:
            self.lower_setitem(statement.target, _index_variable(statement), statement.value, signature)
            return
        value = self._cast_var(statement.value, array.dtype)
        self.context.pack_value(self.builder, array.dtype, value, self._address(statement.target, indexes))

    def _indexes(self, kind: Any, array: Any, access: Any) -> list[Any]:
        """The indexes, if they are integers into a contiguous array. Only constants may be negative."""
        if not (isinstance(kind, types.Array) and kind.layout == "C"):
            return []
        builder, index = self.builder, _index_variable(access)
        is_tuple = isinstance(self.typeof(index.name), types.BaseTuple)
        kinds = list(self.typeof(index.name)) if is_tuple else [self.typeof(index.name)]
        if not all(isinstance(part, types.Integer) for part in kinds):
            return []
        if not isinstance(access.index, ir.Var):
            constants = access.index if is_tuple else [access.index]
            return [
                WORD(int(at)) if at >= 0 else builder.add(self._length(array, axis), WORD(int(at)))
                for axis, at in enumerate(constants)
            ]
        value = self.loadvar(index.name)
        values = [builder.extract_value(value, at) for at in range(len(kinds))] if is_tuple else [value]
        return [self.context.cast(builder, *pair, types.int64) for pair in zip(values, kinds, strict=True)]

    def _length(self, array: Any, axis: int) -> Any:
        return self.builder.extract_value(self.loadvar(array.name), [SHAPE, axis])

    def _address(self, array: Any, indexes: list[Any]) -> Any:
        builder, offset = self.builder, indexes[0]
        for axis in range(1, self.typeof(array.name).ndim):
            offset = builder.mul(offset, self._length(array, axis), flags=["nsw"])
            if axis < len(indexes):
                offset = builder.add(offset, indexes[axis], flags=["nsw"])
        return builder.gep(builder.extract_value(self.loadvar(array.name), DATA), [offset], inbounds=True)

    def lower_expr(self, result: Any, expression: Any) -> Any:
        if expression.op in ("getiter", "iternext") and self.typeof(expression.value.name) in _RANGES:
            return self._counted(expression)
        if expression.op not in ("getattr", "getitem", "static_getitem"):
            return super().lower_expr(result, expression)
        context, builder, whole = self.context, self.builder, expression.value
        kind = self.typeof(whole.name)
        if isinstance(kind, Record):
            at = kind.fields.index(expression.attr) if expression.op == "getattr" else expression.index
            return context.cast(
                builder,
                part_of(context, builder, kind, self.loadvar(whole.name), at % len(kind)),
                kind[at],
                result,
            )
        if expression.op == "getattr" or not (indexes := self._indexes(kind, whole, expression)):
            return super().lower_expr(result, expression)
        address = self._address(whole, indexes)
        if shape := [self._length(whole, axis) for axis in range(len(indexes), kind.ndim)]:
            return array_value(context, builder, result, address, shape, [])
        cell = builder.load(address)
        cell = builder.icmp_unsigned("!=", cell, cell.type(0)) if kind.dtype == types.boolean else cell
        return context.cast(builder, cell, kind.dtype, result)

    def _counted(self, expression: Any) -> Any:
        """A loop over a range compares a counter with its end, where Numba's divides and counts down."""
        builder, state = self.builder, self.loadvar(expression.value.name)
        first, stop, step = (builder.extract_value(state, field) for field in range(3))
        if expression.op == "getiter":
            counter = cgutils.alloca_once_value(builder, first)
            iterator = self.context.get_value_type(self.calltypes[expression].return_type)(None)
            for field, value in enumerate([counter, stop, step]):
                iterator = builder.insert_value(iterator, value, field)
            return iterator
        value = builder.load(first)
        builder.store(builder.add(value, step, flags=["nsw"]), first)
        rises = builder.icmp_signed(">", step, step.type(0))
        goes_on = builder.select(rises, *(builder.icmp_signed(sign, value, stop) for sign in "<>"))
        return cgutils.make_anonymous_struct(builder, [value, goes_on])

    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        if expression.static_rhs is not ir.UNDEFINED:  # A constant power.
            return super().lower_binop(result, expression, operation)
        signature = self.calltypes[expression]
        operands = list(map(self._cast_var, (expression.lhs, expression.rhs), signature.args))
        value = _implementation(operation, signature.args)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def _lower_call_normal(self, callee: Any, call: Any, signature: Any) -> Any:
        builtin = getattr(callee, "typing_key", None)
        if builtin is len and isinstance(signature.args[0], types.Array):
            return self._length(call.args[0], 0)
        if not (hasattr(callee, "emit_call") or is_simple_builtin(callee, signature.args)):
            return super()._lower_call_normal(callee, call, signature)
        values = self.fold_call_args(callee, signature, call.args, call.vararg, call.kws)
        if builtin is None:
            return callee.emit_call(self.builder, signature.args, values)
        if builtin is int:
            return self.context.cast(self.builder, values[0], signature.args[0], signature.return_type)
        return do_minmax(
            self.context, self.builder, signature.args, values, operator.lt if builtin is min else operator.gt
        )
