"""Text to rules."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any, cast

from lark import Lark, UnexpectedCharacters, UnexpectedToken

from hornbeam.rules.builder import Builder
from hornbeam.rules.diagnosis import excerpt, explain_syntax
from hornbeam.rules.syntax import Literal, Rule
from hornbeam.rules.tokens import MisplacedError
from hornbeam.runtime.errors import HornbeamError
from hornbeam.runtime.machine import cache_folder

# Lark binds its callbacks once, so all parses share one builder and take turns.
_builder = Builder()
_turn = threading.Lock()


def parse_program(text: str, source: str = "<rules>") -> list[Rule]:
    """Every rule of a program, checked. `source` names the text in messages and in `Rule.origin`."""
    return cast(list[Rule], _parse(text, "program", f"{source}, line"))


def parse_rule(text: str, place: str = "<rule>, line", number: int = 1) -> Rule:
    """One rule, checked; its final dot is optional. It starts at `place` `number`, such as a table's row."""
    return cast(Rule, _parse(text, "one_rule", place, number))


def parse_literal(text: str, prefixes: Mapping[str, str] | None = None) -> Literal:
    """One literal, such as `friend(Bob, Eva)`; a final dot is optional. `prefixes` count as declared."""
    return cast(Literal, _parse(text, "one_literal", "<fact>, line", prefixes=prefixes))


def parse_query(text: str) -> tuple[str | None, str, str | None]:
    """The subject, relation and object of `livesIn(Ava, ?)`, with `None` for the end that is asked for."""
    return cast(tuple[str | None, str, str | None], _parse(text, "query", "<query>, line"))


def cache_parsers() -> None:
    """Work out every table of the grammar now, and keep it beside the kernels."""
    for start in ("program", "one_rule", "one_literal", "query"):
        _parser.__wrapped__(start)


@cache
def _parser(start: str) -> Lark:
    grammar = files("hornbeam.rules").joinpath("grammar.lark").read_text("utf-8")
    with suppress(OSError):  # Lark does without a cache that is out of date, damaged or cannot be written.
        cache_folder().mkdir(parents=True, exist_ok=True)
    tables = str(cache_folder() / f"{start}.lark")
    return Lark(grammar, parser="lalr", start=start, transformer=_builder, cache=tables)


def _parse(
    text: str, start: str, place: str, first_line: int = 1, prefixes: Mapping[str, str] | None = None
) -> Any:
    with _turn:
        _builder.begin(text, place, first_line, prefixes)
        try:
            return _parser(start).parse(text)
        except MisplacedError as error:
            position, message = error.position, str(error)
        except (UnexpectedToken, UnexpectedCharacters) as error:
            ended = isinstance(error, UnexpectedToken) and error.token.type == "$END"
            position = len(text.rstrip()) if ended else error.pos_in_stream or 0
            acceptable = error.interactive_parser.accepts()  # type: ignore[no-untyped-call]
            message = explain_syntax(text, position, acceptable)
        origin = _builder.origin(text.count("\n", 0, position) + 1)
    raise HornbeamError(f"{origin}: {message}\n{excerpt(text, position)}")
