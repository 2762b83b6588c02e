"""The types of a kernel's arguments, as it declares them and as it is given them."""

from collections.abc import Callable
from types import GenericAlias
from typing import Annotated, Any, NamedTuple, cast, get_args, get_origin

import numpy as np


class ArrayKind(NamedTuple):
    dtype: str
    ndim: int
    is_contiguous: bool = True


class TupleKind(NamedTuple):
    parts: tuple["Kind", ...]
    named: Any = None
    """The class of a `NamedTuple`."""
    fields: tuple[str, ...] = ()


Kind = ArrayKind | TupleKind | type
"""A type is `int`, `float` or `bool`."""


def declared_signature(kernel: Callable[..., Any]) -> Kind:
    """What the annotations say, which is what gets compiled ahead of time."""
    return _declared(_parameters(kernel))


def given_signature(kernel: Callable[..., Any], arguments: tuple[Any, ...]) -> Kind:
    return _given(arguments, _parameters(kernel))


def _parameters(kernel: Callable[..., Any]) -> GenericAlias:
    return GenericAlias(
        tuple, tuple(kind for name, kind in kernel.__annotations__.items() if name != "return")
    )


def _declared(annotation: Any) -> Kind:
    if fields := getattr(annotation, "_fields", ()):
        return TupleKind(tuple(map(_declared, _parts(annotation))), annotation, fields)
    if get_origin(annotation) is tuple:
        return TupleKind(tuple(map(_declared, _parts(annotation))))
    if annotation in (int, float, bool):
        return cast(type, annotation)
    array, ndim = get_args(annotation) if get_origin(annotation) is Annotated else (annotation, 1)
    while get_args(array):  # Down to the type of a cell.
        array = get_args(array)[-1]
    return ArrayKind(np.dtype(array).name, ndim)


def _given(value: Any, annotation: Any) -> Kind:
    """A number takes its declared type, so that 1 and `np.int32(1)` need one compilation."""
    if isinstance(value, np.ndarray):
        return ArrayKind(value.dtype.name, value.ndim, value.flags.c_contiguous)
    if isinstance(value, tuple):
        fields = getattr(value, "_fields", ())
        parts = _parts(type(value) if fields else annotation)
        return TupleKind(
            tuple(_given(*pair) for pair in zip(value, parts, strict=True)),
            type(value) if fields else None,
            fields,
        )
    if annotation not in (int, float, bool):
        raise TypeError(f"A kernel was given {value!r} for {annotation}.")
    return _declared(annotation)


def _parts(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) or tuple(annotation.__annotations__.values())
