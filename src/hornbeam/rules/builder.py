"""The parser's callbacks, which turn tokens into a syntax tree."""

import json
import re
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast
from unicodedata import is_normalized

from lark import Token

from hornbeam.graph.iris import normal_name
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value, number_text, tagged_value, typed_value
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    Operator,
    Predicts,
    Rule,
    Same,
    Term,
    Variable,
    quoted,
)
from hornbeam.rules.validation import find_flaw
from hornbeam.runtime.errors import HornbeamError

_FLIPPED: dict[str, Operator] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TERMS = ("VARIABLE", "BARE", "QUOTED", "IRI", "PREFIXED")

_PLAIN_WORD = re.compile(r'"[^"]*"|\??\w+')

_variable = cache(Variable)


class MisplacedError(Exception):
    """Tokens that the grammar allows and the language does not."""

    def __init__(self, token: Token, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.position = (token.start_pos or 0) + offset


class Placed(NamedTuple):
    """A finished part of the tree, and its first token."""

    part: Any
    token: Token


class Builder:
    """Each public method is named after a rule of `grammar.lark`, and receives that rule's children."""

    def __init__(self) -> None:
        self.begin("", "", 1)

    def begin(self, text: str, place: str, first_line: int) -> None:
        self._source_text, self._place, self._first_line = text, place, first_line
        self._prefixes: dict[str, str] = {}

    def origin(self, line: int) -> str:
        return f"{self._place} {self._first_line + line - 1}"

    def program(self, children: list[Any]) -> list[Rule]:
        return [child for child in children if isinstance(child, Rule)]

    def one_rule(self, children: list[Any]) -> Rule:
        return self.program(children)[0]

    def one_literal(self, children: list[Placed]) -> Literal:
        return cast(Literal, children[0].part)

    def query(self, children: list[Token]) -> tuple[str | None, str, str | None]:
        subject, target = (None if end.startswith("?") else self._name_of(end) for end in children[1:3])
        if (subject is None) == (target is None):
            raise MisplacedError(children[2], "A query has `?` for exactly one end, as in `livesIn(Ava, ?)`.")
        return subject, self._name_of(children[0]), target

    def prefix(self, children: list[Token]) -> None:
        self._prefixes[children[0][:-1]] = self._name_of(children[1])

    def clause(self, children: list[Any]) -> Rule:
        notes: dict[str, Any] = {}
        count = sum(isinstance(child, Placed) for child in children)
        for value, token in children[:count]:
            if token[1:] in notes:
                raise MisplacedError(token, f"The rule has two {token} annotations. Remove one.")
            notes[token[1:]] = value
        head, body = children[count], children[count + 1] if len(children) > count + 1 else []
        parts = [tuple([placed.part for placed in side]) for side in (head, body)]
        rule = Rule(parts[0], parts[1], origin=self.origin(head[0].token.line), **notes)
        if flaw := find_flaw(rule):
            token = (head + body)[flaw.literal].token
            rest = self._source_text[token.start_pos :]
            found = flaw.variable and re.search(rf"\?{flaw.variable.name}\b", rest)
            raise MisplacedError(token, flaw.message, found.start() if found else 0)
        return rule

    def annotation(self, children: list[Token]) -> Placed:
        kind, argument = children
        if (kind == "@name") != (argument.type == "QUOTED"):
            wanted = "quoted text" if kind == "@name" else "a number"
            raise MisplacedError(argument, f"{kind} takes {wanted}.")
        if kind == "@confidence" and not 0 <= float(argument) <= 1:
            raise MisplacedError(argument, "A confidence is from 0 to 1. Any number can be a @weight.")
        return Placed(_unquote(argument) if kind == "@name" else float(argument), kind)

    def optional(self, children: list[Token]) -> Placed:
        return Placed(True, children[0])

    def literals(self, children: list[Placed]) -> list[Placed]:
        return children

    def plain(self, children: list[Token]) -> Placed:
        return Placed(_plain_literal(children[0].value), children[0])

    def atom(self, children: list[Token]) -> Placed:
        first = children[0]
        name = None if first.type == "WILDCARD" else self._name_of(first)
        if len(children) == 2:
            return Placed(Label(name, self._term_of(children[1])), first)
        return Placed(Edge(name, self._term_of(children[1]), self._term_of(children[2])), first)

    def predicts(self, children: list[Any]) -> Placed:
        keyword, predictor, (edge, token) = children
        if not isinstance(edge, Edge):
            raise MisplacedError(token, "A predictor is asked about an edge, as in `predicts(m, r(?x, ?y))`.")
        return Placed(Predicts(self._name_of(predictor), edge), keyword)

    def contradiction(self, children: list[Token]) -> Placed:
        return Placed(Contradiction(), children[0])

    def attribute(self, children: list[Token]) -> Placed:
        return Placed(Attribute(self._term_of(children[0]), self._name_of(children[2])), children[0])

    def existence(self, children: list[Placed]) -> Placed:
        return children[0]

    def typed(self, children: list[Token]) -> Placed:
        datatype = self._name_of(children[1])
        if ":" not in datatype:
            raise MisplacedError(children[1], "A datatype is a full IRI, such as <http://example.org/unit>.")
        return Placed(typed_value(_unquote(children[0]), datatype), children[0])

    def comparison(self, children: list[Any]) -> Placed:
        left, operator, right = children
        first = _token_of(left)
        if _is_attribute(left):
            return Placed(Comparison(left.part, operator.value, self._opposite(right)), first)
        if _is_attribute(right):
            return Placed(Comparison(right.part, _FLIPPED[operator.value], self._opposite(left)), first)
        for side in (left, right):
            if isinstance(side, Placed) or side.type not in _TERMS:
                message = (
                    "A value is compared with an attribute, as in `?x.age = 5`. A node's name needs quotes."
                )
                raise MisplacedError(_token_of(side), message)
        if operator.value not in ("=", "!="):
            raise MisplacedError(operator, "Nodes have no order. Compare attributes: `?x.age < ?y.age`.")
        kind = Same if operator.value == "=" else Different
        return Placed(kind(self._term_of(left), self._term_of(right)), first)

    def _opposite(self, side: Placed | Token) -> Attribute | Value:
        if isinstance(side, Placed):
            return cast(Attribute | Value, side.part)
        match side.type:
            case "QUOTED":
                return Value(TEXT, _unquote(side))
            case "TAGGED":
                text, _, language = side.rpartition("@")
                return tagged_value(_unquote(side.update(value=text)), language)
            case "TRUE" | "FALSE":
                return Value(BOOLEAN, side.value)
            case "NUMBER":
                try:
                    return Value(NUMBER, number_text(side.value))
                except HornbeamError as error:
                    raise MisplacedError(side, str(error)) from None
        remedy = f"`{side}.name`" if side.type == "VARIABLE" else quoted(self._name_of(side))
        raise MisplacedError(side, f"An attribute holds a value, never a node. Did you mean {remedy}?")

    def _term_of(self, token: Token) -> Term:
        return _variable(token[1:]) if token.type == "VARIABLE" else self._name_of(token)

    def _name_of(self, token: Token) -> str:
        name: str = token.value
        if token.type == "QUOTED":
            name = _unquote(token)
        elif token.type == "IRI":
            name = name[1:-1]
        elif token.type == "PREFIXED":
            prefix, _, local = name.partition(":")
            if prefix not in self._prefixes:
                remedy = f"Add `@prefix {prefix}: <...> .` above, or write {quoted(name)}."
                raise MisplacedError(token, f"The prefix `{prefix}:` is not declared. {remedy}")
            name = self._prefixes[prefix] + local
        # Names are normalised as a graph's are, except for IRIs and escaped characters.
        is_exact = token.type in ("IRI", "PREFIXED") or is_normalized("NFC", token.value)
        return name if is_exact else normal_name(name)


@lru_cache(maxsize=1 << 16)
def _plain_literal(text: str) -> Edge | Different:
    words = [
        normal_name(word.strip('"')) if word[0] != "?" else _variable(word[1:])
        for word in _PLAIN_WORD.findall(text)
    ]
    return Different(*words) if len(words) == 2 else Edge(cast(str, words[0]), words[1], words[2])


def _is_attribute(side: Placed | Token) -> bool:
    return isinstance(side, Placed) and isinstance(side.part, Attribute)


def _token_of(side: Placed | Token) -> Token:
    return side.token if isinstance(side, Placed) else side


def _unquote(token: Token) -> str:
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
