"""The processor operations that kernels need and Numba does not offer."""

from collections.abc import Callable
from typing import Any, cast

from numba import types
from numba.extending import intrinsic

from hornbeam.runtime.arrays import Longs


def _first_cell(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


def _stopped(_: Any, flag: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load_atomic(_first_cell(context, builder, signature, arguments), "monotonic", 8)
        return builder.icmp_unsigned("!=", value, value.type(0))

    return types.boolean(flag), generate


def _fetch_add(_: Any, counter: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cell = _first_cell(context, builder, signature, arguments)
        return builder.atomic_rmw("add", cell, arguments[1], "monotonic")

    return types.int64(counter, types.int64), generate


stopped = cast(Callable[[Longs], bool], intrinsic(_stopped))
"""Whether another thread has raised `Workers.stop`. A plain read would be hoisted out of the loop."""

fetch_add = cast(Callable[[Longs, int], int], intrinsic(_fetch_add))
"""Add to an array's first cell atomically, and return what it held before."""
