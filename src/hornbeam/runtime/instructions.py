"""The LLVM instructions behind `intrinsics.py`, under the same names. Only the compiler imports them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from hornbeam.runtime.intrinsics import VECTOR_BITS
from hornbeam.runtime.lane_instructions import *  # noqa: F403


def _first_cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


@intrinsic
def stopped(_: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load_atomic(_first_cell(context, builder, signature, arguments), "monotonic", 8)
        return builder.icmp_unsigned("!=", value, value.type(0))

    return types.boolean(flag), generate


@intrinsic
def fetch_add(_: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _first_cell(context, builder, signature, arguments)
        return builder.atomic_rmw("add", cell, arguments[1], "monotonic")

    return types.int64(counter, types.int64), generate


@intrinsic
def equal_lanes(_: Any, array: Any, start: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, int32 = VECTOR_BITS // array.dtype.bitwidth, ir.IntType(32)
        first = builder.gep(_first_cell(context, builder, signature, arguments), [arguments[1]])
        vector = ir.VectorType(ir.IntType(array.dtype.bitwidth), lanes)
        loaded = builder.load(builder.bitcast(first, vector.as_pointer()), align=1)
        compared = ir.IntType(min(array.dtype.bitwidth, 32))
        narrow = ir.VectorType(compared, lanes)
        one = builder.insert_element(narrow(ir.Undefined), builder.trunc(arguments[2], compared), int32(0))
        every = builder.shuffle_vector(one, one, ir.VectorType(int32, lanes)(None))
        equal = builder.icmp_unsigned("==", builder.trunc(loaded, narrow), every)
        return builder.zext(builder.bitcast(equal, ir.IntType(lanes)), ir.IntType(64))

    return types.int64(array, types.int64, types.int64), generate


@intrinsic
def word_at(_: Any, text: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.gep(_first_cell(context, builder, signature, arguments), [arguments[1]])
        return builder.load(builder.bitcast(first, ir.IntType(64).as_pointer()), align=1)

    return types.int64(text, types.int64), generate


@intrinsic
def prefetch(_: Any, array: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = builder.gep(_first_cell(context, builder, signature, arguments), [arguments[1]])
        pointer, int32 = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, int32, int32, int32])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(hint, [builder.bitcast(cell, pointer), int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate
