"""How a kernel's arguments lie in memory: in one row of 64-bit words, which nothing changes while it runs.

A number is a word, an array is its address, shape and strides, and a tuple is its parts in order. Numba would
pass a named tuple of arrays by value, hundreds of words in each call, which is slow to compile. Here such a
*record* is the address of its first word.
"""

from itertools import accumulate
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.extending import models, register_model

from hornbeam.runtime.signatures import ArrayKind, Kind, TupleKind

WORD = ir.IntType(64)
# Fields of Numba's structure for an array.
_SIZE, _ITEM_SIZE, DATA, SHAPE, _STRIDES = range(2, 7)


class Record(types.NamedTuple):  # type: ignore[misc]
    def __hash__(self) -> int:
        return hash(self.instance_class)  # Numba's hash visits every part, at each step of type inference.


@register_model(Record)
class _RecordModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, record: Record) -> None:
        super().__init__(manager, record, WORD.as_pointer())


def numba_type(kind: Kind) -> Any:
    if isinstance(kind, ArrayKind):
        return types.Array(from_dtype(np.dtype(kind.dtype)), kind.ndim, "C" if kind.is_contiguous else "A")
    if isinstance(kind, TupleKind):
        parts = list(map(numba_type, kind.parts))
        if kind.named and not all(isinstance(part, type) for part in kind.parts):
            return Record(parts, kind.named)
        return types.BaseTuple.from_types(parts, kind.named)
    return {int: types.int64, float: types.float64, bool: types.boolean}[kind]


def words_in(kind: Any) -> int:
    if isinstance(kind, types.BaseTuple):
        return sum(map(words_in, kind))
    return 1 + 2 * int(kind.ndim) if isinstance(kind, types.Array) else 1


def part_of(context: Any, builder: Any, whole: Any, address: Any, position: int) -> Any:
    """One part of the tuple that lies at an address."""
    offset = [0, *accumulate(map(words_in, whole))][position]
    kind, address = whole[position], builder.gep(address, [WORD(offset)], inbounds=True)
    if isinstance(kind, Record):
        return address
    if isinstance(kind, types.BaseTuple):
        parts = [part_of(context, builder, kind, address, place) for place in range(len(kind))]
        return context.make_tuple(builder, kind, parts)
    if kind == types.boolean:  # Python's parser of arguments writes a C int.
        return builder.trunc(_read(builder, address, 0, ir.IntType(32)), ir.IntType(1))
    if not isinstance(kind, types.Array):
        return _read(builder, address, 0, context.get_value_type(kind))
    data = _read(builder, address, 0, context.get_data_type(kind.dtype).as_pointer())
    numbers = [_read(builder, address, 1 + at, WORD) for at in range(kind.ndim * (1 + (kind.layout != "C")))]
    return array_value(context, builder, kind, data, numbers[: kind.ndim], numbers[kind.ndim :])


def _read(builder: Any, address: Any, offset: int, kind: Any) -> Any:
    word = builder.gep(address, [WORD(offset)], inbounds=True) if offset else address
    value = builder.load(word, typ=kind)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))
    return value


def array_value(
    context: Any, builder: Any, kind: Any, data: Any, shape: list[Any], strides: list[Any]
) -> Any:
    """Numba's structure for an array. Without strides, it is contiguous."""
    item_size, size = WORD(getattr(kind.dtype, "bitwidth", 8) // 8), shape[-1]
    steps = [item_size]
    for length in reversed(shape[:-1]):
        steps, size = [builder.mul(size, item_size), *steps], builder.mul(size, length)
    array = context.get_value_type(kind)(None)
    for field, value in (_SIZE, size), (_ITEM_SIZE, item_size), (DATA, data):
        array = builder.insert_value(array, value, field)
    for axis, (length, stride) in enumerate(zip(shape, strides or steps, strict=True)):
        array = builder.insert_value(array, length, [SHAPE, axis])
        array = builder.insert_value(array, stride, [_STRIDES, axis])
    return array
