"""The native function that Python calls: it lays the arguments out, releases the GIL and runs the kernel.

It uses Python's stable C interface alone: `PyArg_ParseTuple`, the buffer protocol and `Py_BuildValue`.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np.numpy_support import as_dtype

from hornbeam.runtime.speedups.lowering import kernel_context
from hornbeam.runtime.speedups.records import WORD, part_of, words_in

_POINTER, _INT, _VOID = cgutils.voidptr_t, ir.IntType(32), ir.VoidType()
ENTRY_TYPE = ir.FunctionType(_POINTER, [_POINTER, _POINTER])
CONVERTER_TYPE = ir.FunctionType(_INT, [_POINTER, WORD.as_pointer()])
_BUFFER = ir.LiteralStructType([WORD, _POINTER, WORD, WORD, _INT, _INT, _POINTER, *[WORD.as_pointer()] * 4])
_DATA, _ITEM_SIZE, _NDIM, _FORMAT, _SHAPE, _STRIDES = 0, 3, 5, 6, 7, 8
_READ_ONLY_RECORDS = 28
_SPELLINGS = {"i": "=bhilq", "u": "=BHILQ", "f": "=fd", "b": "?"}
"""The letters with which a buffer may name each of NumPy's kinds of number."""


def _call(builder: Any, name: str, result: Any, *arguments: Any, fixed: int | None = None) -> Any:
    """Call a C function. If it takes any number of arguments, `fixed` of them are named."""
    kind = ir.FunctionType(result, [value.type for value in arguments[:fixed]], var_arg=fixed is not None)
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _text(builder: Any, text: str) -> Any:
    return kernel_context().insert_const_string(builder.module, text)


def define_converter(function: Any, kind: Any) -> None:
    """The function writes an array's words, or returns 0 if the object is not of this kind."""
    builder, (given, words) = ir.IRBuilder(function.append_basic_block()), function.args
    view, dtype = builder.alloca(_BUFFER), as_dtype(kind.dtype)
    failed = _call(builder, "PyObject_GetBuffer", _INT, given, view, _INT(_READ_ONLY_RECORDS))
    with builder.if_then(cgutils.is_not_null(builder, failed)):
        builder.ret(_INT(0))

    def field(position: int) -> Any:
        return builder.load(cgutils.gep_inbounds(builder, view, 0, position))

    spelled = _call(builder, "strspn", WORD, field(_FORMAT), _text(builder, _SPELLINGS[dtype.kind]))
    equal = [
        (field(_NDIM), kind.ndim),
        (field(_ITEM_SIZE), dtype.itemsize),
        (builder.load(builder.gep(field(_FORMAT), [spelled])), 0),
        (
            _call(builder, "PyBuffer_IsContiguous", _INT, view, ir.IntType(8)(ord("C"))),
            int(kind.layout == "C"),
        ),
    ]
    fits = cgutils.true_bit
    for found, wanted in equal:
        fits = builder.and_(fits, builder.icmp_unsigned("==", found, found.type(wanted)))
    with builder.if_then(fits):
        builder.store(field(_DATA), words)
        for at, (source, axis) in enumerate(product((_SHAPE, _STRIDES), range(kind.ndim)), 1):
            builder.store(
                builder.load(builder.gep(field(source), [WORD(axis)])), builder.gep(words, [WORD(at)])
            )
    _call(builder, "PyBuffer_Release", _VOID, view)  # The caller's arguments keep the array alive.
    builder.ret(builder.zext(fits, _INT))


def _format(kind: Any) -> str:
    if isinstance(kind, types.BaseTuple):
        return f"({''.join(map(_format, kind))})"
    if isinstance(kind, types.Array):
        return "O&"
    return "p" if kind == types.boolean else "d" if isinstance(kind, types.Float) else "L"


def _leaves(kind: Any) -> Iterator[Any]:
    if isinstance(kind, types.BaseTuple):
        for part in kind:
            yield from _leaves(part)
    else:
        yield kind


def _boxed(builder: Any, kind: Any, value: Any) -> Any:
    kind = types.unliteral(kind)
    if isinstance(kind, types.BaseTuple):
        parts = [_boxed(builder, part, builder.extract_value(value, at)) for at, part in enumerate(kind)]
        return _call(
            builder, "Py_BuildValue", _POINTER, _text(builder, f"({'N' * len(parts)})"), *parts, fixed=1
        )
    if kind == types.none:
        return _call(builder, "Py_BuildValue", _POINTER, _text(builder, ""), fixed=1)
    name, wide = (
        ("PyFloat_FromDouble", types.float64)
        if isinstance(kind, types.Float)
        else ("PyLong_FromLongLong", types.int64)
    )
    if kind == types.boolean:
        name = "PyBool_FromLong"
    return _call(builder, name, _POINTER, kernel_context().cast(builder, value, kind, wide))


def _runner(kernel: Any, arguments: Any) -> Any:
    """A function that calls the kernel on the words. It is never inlined, since its caller writes them."""
    body = ir.Function(
        kernel.module, ir.FunctionType(kernel.ftype.return_type, [WORD.as_pointer()]), "hornbeam_runner"
    )
    body.attributes.add("noinline")
    body.args[0].attributes.dereferenceable, body.args[0].attributes.align = 8 * words_in(arguments), 8
    builder = ir.IRBuilder(body.append_basic_block())
    parts = [part_of(kernel_context(), builder, arguments, body.args[0], at) for at in range(len(arguments))]
    builder.ret(builder.call(kernel, parts))
    return body


def define_entry(entry: Any, kernel: Any, signature: Any, converter_of: Callable[[Any], Any]) -> None:
    """`entry(mismatch, arguments)` returns the kernel's result, or `mismatch` if an argument does not fit."""
    arguments = types.Tuple(signature.args)
    builder, (mismatch, given) = ir.IRBuilder(entry.append_basic_block()), entry.args
    words, targets, offset = builder.alloca(WORD, words_in(arguments)), [], 0
    for leaf in _leaves(arguments):
        if isinstance(leaf, types.Array):
            targets.append(converter_of(leaf))
        targets.append(builder.gep(words, [WORD(offset)]))
        offset += words_in(leaf)
    parsed = _call(
        builder, "PyArg_ParseTuple", _INT, given, _text(builder, _format(arguments)[1:-1]), *targets, fixed=2
    )
    with builder.if_then(cgutils.is_null(builder, parsed)):
        _call(builder, "PyErr_Clear", _VOID)
        builder.ret(_call(builder, "Py_NewRef", _POINTER, mismatch))
    thread = _call(builder, "PyEval_SaveThread", _POINTER)
    value = builder.call(_runner(kernel, arguments), [words])
    _call(builder, "PyEval_RestoreThread", _VOID, thread)
    builder.ret(_boxed(builder, signature.return_type, value))
