"""What a kernel calls. These are mere marks until a kernel is compiled, so that imports need no Numba."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from hornbeam.runtime.intrinsics import Intrinsic


@dataclass(frozen=True)
class Helper:
    function: Callable[..., Any]
    is_inline: bool

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        """`inspect.unwrap` gives the function to code that is not compiled."""
        return self.function


def _globals_of(function: Callable[..., Any]) -> dict[str, Any]:
    known = function.__globals__
    return {name: known[name] for name in function.__code__.co_names if name in known}


@cache
def reached(function: Callable[..., Any]) -> frozenset[Callable[..., Any]]:
    """A function, and the helpers that it calls at any depth."""
    helpers = [value for value in _globals_of(function).values() if isinstance(value, Helper)]
    return frozenset([function]).union(*(reached(helper.function) for helper in helpers))


def bound(function: Callable[..., Any], compiled: Callable[[Helper], Any]) -> Callable[..., Any]:
    """A copy of a function that Numba can compile: it calls `compiled(helper)` in place of each helper."""
    from hornbeam.runtime import instructions

    names = _globals_of(function) | {"__name__": function.__module__}
    for name, value in names.items():
        if isinstance(value, Helper):
            names[name] = compiled(value)
        elif isinstance(value, Intrinsic):
            names[name] = getattr(instructions, value.name)
    return FunctionType(function.__code__, names, None, function.__defaults__)


@cache
def fingerprint(function: Callable[..., Any]) -> str:
    """A hash of a function's code, and of every helper and constant that it uses. Other edits leave it."""
    code = function.__code__
    used = {name: _described(value) for name, value in _globals_of(function).items()}
    parts = code.co_code, code.co_consts, code.co_names, code.co_varnames, function.__defaults__, used
    return digest(code.co_name, parts, _compiler_sources())


def _described(value: Any) -> Any:
    if isinstance(value, Helper):
        return fingerprint(value.function), value.is_inline
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.shape, hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, ModuleType) or callable(value):
        return getattr(value, "__name__", None), getattr(value, "_fields", None)
    return value


@cache
def _compiler_sources() -> str:
    folder = Path(__file__).parent
    files = sorted(
        [folder / "intrinsics.py", *folder.glob("*instructions.py"), *folder.glob("speedups/*.py")]
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]
