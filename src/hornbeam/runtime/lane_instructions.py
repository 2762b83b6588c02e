"""The LLVM type and instructions behind `lanes.py`. Only the compiler imports them."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from hornbeam.runtime.intrinsics import LANES

_INT = ir.IntType(32)
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_INT, LANES)
_ROOT_OF_HALF, _MANTISSA_BITS = 0x3F3504F3, 23


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _vector(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    vector = _FLOATS(ir.Undefined)
    for lane, (kind, value) in enumerate(zip(kinds, values, strict=True)):
        vector = builder.insert_element(vector, context.cast(builder, value, kind, types.float32), _INT(lane))
    return vector


def _define(operation: Any, instruction: str) -> None:
    def operand(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if kind == _LANES:
            return value
        first = _vector(context, builder, [kind], [value])
        return builder.shuffle_vector(first, first, _INTS(None))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        return getattr(builder, instruction)(*(operand(context, builder, *pair) for pair in pairs))

    type_callable(operation)(lambda _: lambda left, right: _LANES if _LANES in (left, right) else None)
    for kinds in (_LanesType, _LanesType), (_LanesType, types.Number), (types.Number, _LanesType):
        lower_builtin(operation, *kinds)(generate)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _define(getattr(operator, _name), _instruction)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    first = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(first, _FLOATS.as_pointer())


@intrinsic
def load_lanes(_: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANES(row), generate


@intrinsic
def store_lanes(_: Any, row: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[1], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.none(row, _LANES), generate


@intrinsic
def as_lanes(_: Any, numbers: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = [builder.extract_value(arguments[0], lane) for lane in range(LANES)]
        return _vector(context, builder, numbers, values)

    return _LANES(numbers), generate


@intrinsic
def lane_sum(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for distance in 4, 2, 1:
            others = builder.shuffle_vector(sums, sums, _INTS([lane ^ distance for lane in range(LANES)]))
            sums = builder.fadd(sums, others)
        return builder.extract_element(sums, _INT(0))

    return types.float32(_LANES), generate


@intrinsic
def lane_roots(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(builder.module.declare_intrinsic("llvm.sqrt.v8f32", fnty=kind), arguments)

    return _LANES(_LANES), generate


@intrinsic
def split_lanes(_: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, shift = builder.bitcast(arguments[0], _INTS), _INTS([_MANTISSA_BITS] * LANES)
        powers = builder.ashr(builder.sub(bits, _INTS([_ROOT_OF_HALF] * LANES)), shift)
        rests = builder.bitcast(builder.sub(bits, builder.shl(powers, shift)), _FLOATS)
        return context.make_tuple(builder, signature.return_type, [rests, builder.sitofp(powers, _FLOATS)])

    return types.UniTuple(_LANES, 2)(_LANES), generate
