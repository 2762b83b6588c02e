"""Options whose values plainly fit skip Typer's validation, which imports Pydantic: a fifth of a short run.

Any other value goes to Typer, which words every error.
"""

import re
from pathlib import Path
from types import SimpleNamespace, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from typer.core import TyperCommand, TyperGroup

_PLAIN_SPELLINGS: dict[Any, str] = {
    str: r"[ -~]*",
    Path: r"[^\0]+",
    int: r"[0-9]{1,15}",
    float: r"[0-9]+(\.[0-9]+)?",
}


class QuickCommand(TyperCommand):
    def get_params(self, context: Any) -> Any:
        return _quickened(super().get_params(context), self.callback)


class QuickGroup(TyperGroup):
    def get_params(self, context: Any) -> Any:
        return _quickened(super().get_params(context), self.callback)


def _quickened(parameters: list[Any], function: Any) -> list[Any]:
    def coerce(value: Any, param: Any, **context: Any) -> Any:
        try:
            return None if value is None else _plain(value, *get_args(function.__annotations__[param.name]))
        except LookupError:
            return type(param).get_runtime_param(param).coerce(value, param=param, **context)

    for parameter in parameters:
        parameter.get_runtime_param = lambda: SimpleNamespace(coerce=coerce)
    return parameters


def _plain(value: Any, kind: Any, settings: Any) -> Any:
    """The value in its type. Raises `LookupError` if that takes any judgement."""
    if get_origin(kind) in (Union, UnionType):
        return _plain(value, get_args(kind)[0], settings)
    if get_origin(kind) is list:
        return [_plain(item, get_args(kind)[0], settings) for item in value]
    if settings.parser:
        return settings.parser(value)
    if kind is bool or (get_origin(kind) is Literal and value in get_args(kind)):
        return value
    if settings.min or settings.max is not None or not re.fullmatch(_PLAIN_SPELLINGS[kind], str(value)):
        raise LookupError(value)
    return kind(value)
