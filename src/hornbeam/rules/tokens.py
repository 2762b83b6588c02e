"""Tokens as names, variables and values."""

import json
from functools import cache
from unicodedata import is_normalized

from lark import Token

from hornbeam.graph.iris import normal_name
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value, number_text, tagged_value
from hornbeam.rules.syntax import Term, Variable, quoted
from hornbeam.runtime.errors import HornbeamError

NAMES = ("BARE", "QUOTED", "IRI", "PREFIXED")
VARIABLES = ("VARIABLE", "BLANK")
variable_named = cache(Variable)


class MisplacedError(Exception):
    """Tokens that the grammar allows and the language does not."""

    def __init__(self, token: Token, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.position = (token.start_pos or 0) + offset


class Lexicon:
    """The prefixes of one text, and the count of a rule's anonymous variables."""

    def __init__(self) -> None:
        self.prefixes: dict[str, str] = {}
        self.anonymous = 0

    def term(self, token: Token) -> Term:
        if token.type == "BLANK":
            self.anonymous += 1
            return variable_named(str(self.anonymous))
        return variable_named(token[1:]) if token.type == "VARIABLE" else self.name(token)

    def name(self, token: Token) -> str:
        name: str = token.value
        if token.type == "QUOTED":
            name = unquoted(token)
        elif token.type == "IRI":
            name = name[1:-1]
        elif token.type == "PREFIXED":
            prefix, _, local = name.partition(":")
            if prefix not in self.prefixes:
                remedy = f"Add `@prefix {prefix}: <...> .` above, or write {quoted(name)}."
                raise MisplacedError(token, f"The prefix `{prefix}:` is not declared. {remedy}")
            name = self.prefixes[prefix] + local
        # Names are normalised as a graph's are, except for IRIs and escaped characters.
        is_exact = token.type in ("IRI", "PREFIXED") or is_normalized("NFC", token.value)
        return name if is_exact else normal_name(name)

    def value(self, token: Token) -> Value:
        match token.type:
            case "QUOTED":
                return Value(TEXT, unquoted(token))
            case "TAGGED":
                text, _, language = token.rpartition("@")
                return tagged_value(unquoted(token.update(value=text)), language)
            case "TRUE" | "FALSE":
                return Value(BOOLEAN, token.value)
            case "NUMBER":
                try:
                    return Value(NUMBER, number_text(token.value))
                except HornbeamError as error:
                    raise MisplacedError(token, str(error)) from None
        remedy = quoted(self.name(token))
        raise MisplacedError(token, f"An attribute holds a value, never a node. Did you mean {remedy}?")


def unquoted(token: Token) -> str:
    if "\\" not in token:
        return token[1:-1]
    try:
        text: str = json.loads(token.value, strict=False)
        text.encode()
    except json.JSONDecodeError as error:
        raise MisplacedError(token, "This is not a JSON escape. A backslash is `\\\\`.", error.pos) from None
    except UnicodeEncodeError:
        raise MisplacedError(token, "A \\u escape here is half of a character. Add its other half.") from None
    return text
