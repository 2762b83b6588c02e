"""The parser's callbacks, which turn tokens into a syntax tree."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple, cast, get_args

from lark import Token

from hornbeam.graph.iris import normal_name
from hornbeam.graph.terms import literal_name
from hornbeam.graph.values import Value, typed_value
from hornbeam.rules.functions import FUNCTIONS
from hornbeam.rules.settling import has_free_test, settled
from hornbeam.rules.syntax import (
    Aggregate,
    Assignment,
    Attribute,
    Call,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Expression,
    Label,
    Literal,
    Membership,
    NamedEdge,
    Negation,
    Operator,
    Predicts,
    Rule,
    Same,
    Severity,
    Term,
    Triple,
    ValueComparison,
    quoted,
)
from hornbeam.rules.tokens import NAMES, VARIABLES, Lexicon, MisplacedError, unquoted, variable_named
from hornbeam.rules.validation import find_flaw

_FLIPPED: dict[str, Operator] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

_PLAIN_WORD = re.compile(r'"[^"]*"|\??\w+')


class Placed(NamedTuple):
    """A finished part of the tree, and its first token."""

    part: Any
    token: Token


class _Applied(NamedTuple):
    """A name with arguments: a label, an edge or a function."""

    token: Token
    arguments: list[Any]


class Builder:
    """Each public method is named after a rule of `grammar.lark`, and receives that rule's children."""

    def __init__(self) -> None:
        self.begin("", "", 1)

    def begin(
        self, text: str, place: str, first_line: int, prefixes: Mapping[str, str] | None = None
    ) -> None:
        self._source_text, self._place, self._first_line = text, place, first_line
        self._lexicon = Lexicon()
        self._lexicon.prefixes.update(prefixes or {})
        self._of_terms: dict[Literal, Callable[[], Literal]] = {}
        """For each literal that was read as about nodes, its other reading, as about values."""

    def origin(self, line: int) -> str:
        return f"{self._place} {self._first_line + line - 1}"

    def program(self, children: list[Any]) -> list[Rule]:
        return [child for child in children if isinstance(child, Rule)]

    def one_rule(self, children: list[Any]) -> Rule:
        return self.program(children)[0]

    def one_literal(self, children: list[Placed]) -> Literal:
        return cast(Literal, children[0].part)

    def query(self, children: list[Token]) -> tuple[str | None, str, str | None]:
        subject, target = (None if end.startswith("?") else self._lexicon.name(end) for end in children[1:3])
        if (subject is None) == (target is None):
            raise MisplacedError(children[2], "A query has `?` for exactly one end, as in `livesIn(Ava, ?)`.")
        return subject, self._lexicon.name(children[0]), target

    def prefix(self, children: list[Token]) -> None:
        self._lexicon.prefixes[children[0][:-1]] = self._lexicon.name(children[1])

    def clause(self, children: list[Any]) -> Rule:
        notes: dict[str, Any] = {}
        count = sum(isinstance(child, Placed) for child in children)
        for value, token in children[:count]:
            if (key := "merges" if token == "@merge" else token[1:]) in notes:
                raise MisplacedError(token, f"The rule has two {token} annotations. Remove one.")
            notes[key] = value
        head, body = children[count], children[count + 1] if len(children) > count + 1 else []
        rule = Rule(_parts(head), _parts(body), origin=self.origin(head[0].token.line), **notes)
        if self._lexicon.anonymous or not rule.is_plain or has_free_test(rule):
            rule = settled(rule, self._of_terms)
        self._lexicon.anonymous, self._of_terms = 0, {}
        if flaw := find_flaw(rule):
            token = (head + body)[flaw.literal].token
            rest = self._source_text[token.start_pos :]
            found = flaw.variable and re.search(rf"\?{flaw.variable.name}\b", rest)
            raise MisplacedError(token, flaw.message, found.start() if found else 0)
        return rule

    def annotation(self, children: list[Token]) -> Placed:
        kind, argument = children
        takes_text = kind not in ("@confidence", "@weight")
        if takes_text != (argument.type == "QUOTED"):
            raise MisplacedError(argument, f"{kind} takes {'quoted text' if takes_text else 'a number'}.")
        if kind == "@confidence" and not 0 <= float(argument) <= 1:
            raise MisplacedError(argument, "A confidence is from 0 to 1. Any number can be a @weight.")
        if kind == "@severity":
            if (severity := unquoted(argument).lower()) not in get_args(Severity):
                raise MisplacedError(argument, 'A severity is "error", "warning" or "info".')
            return Placed(severity, kind)
        return Placed(unquoted(argument) if takes_text else float(argument), kind)

    def mark(self, children: list[Token]) -> Placed:
        return Placed(True, children[0])

    def literals(self, children: list[Placed]) -> list[Placed]:
        return children

    def plain(self, children: list[Token]) -> Placed:
        return Placed(_plain_literal(children[0].value), children[0])

    def call(self, children: list[Any]) -> _Applied:
        return _Applied(children[0], children[1:])

    def statement(self, children: list[Any]) -> Placed:
        [given] = children
        if isinstance(given, _Applied):
            if given.token.value == "triple" and len(given.arguments) == 3:
                return Placed(Triple(*self._terms(given.arguments)), given.token)
            return Placed(self._atom(given), given.token)
        if isinstance(given, Placed) and isinstance(given.part, Attribute):
            return given
        if (token := _token_of(given)).type == "FALSE" and token is given:
            return Placed(Contradiction(), token)
        example = "`Person(?x)`, `knows(?x, ?y)`, `?x.age` or `?x.age > 5`"
        raise MisplacedError(token, f"This is not yet a literal, such as {example}.")

    def _atom(self, applied: _Applied) -> Label | Edge:
        first, arguments = applied
        if len(arguments) > 2:
            hint = " A function stands in a comparison." if first.value in FUNCTIONS else ""
            raise MisplacedError(
                _token_of(arguments[2]), f"A label has one argument, and an edge has two.{hint}"
            )
        name = None if first.type == "WILDCARD" else self._lexicon.name(first)
        terms = self._terms(arguments)
        return Label(name, *terms) if len(terms) == 1 else Edge(name, *terms)

    def _terms(self, arguments: list[Any]) -> list[Term]:
        for argument in arguments:
            if not (_is_term(argument) or _is_literal(argument)):
                token = _token_of(argument)
                remedy = f"As a name it needs quotes: {quoted(token)}."
                if token is not argument:
                    remedy = "A function stands in a comparison, as in `length(?x.name) > 3`."
                raise MisplacedError(token, f"Expected a name or a variable, for a node. {remedy}")
        return [
            literal_name(cast(Value, self._expression(k))) if _is_literal(k) else self._lexicon.term(k)
            for k in arguments
        ]

    def named_edge(self, children: list[Any]) -> Placed:
        applied, name = children
        if not isinstance(edge := self._atom(applied), Edge):
            raise MisplacedError(name, "`as` names an edge, as in `route(?a, ?b) as ?e`.")
        return Placed(NamedEdge(edge, self._lexicon.term(name)), applied.token)

    def negation(self, children: list[Any]) -> Placed:
        keyword, inside = children
        return Placed(Negation(_parts(inside if isinstance(inside, list) else [inside])), keyword)

    def predicts(self, children: list[Any]) -> Placed:
        keyword, predictor, applied = children
        if not isinstance(edge := self._atom(applied), Edge):
            message = "A predictor is asked about an edge, as in `predicts(m, r(?x, ?y))`."
            raise MisplacedError(applied.token, message)
        return Placed(Predicts(self._lexicon.name(predictor), edge), keyword)

    def attribute(self, children: list[Token]) -> Placed:
        return Placed(
            Attribute(self._lexicon.term(children[0]), self._lexicon.name(children[2])), children[0]
        )

    def typed(self, children: list[Token]) -> Placed:
        datatype = self._lexicon.name(children[1])
        if ":" not in datatype:
            raise MisplacedError(children[1], "A datatype is a full IRI, such as <http://example.org/unit>.")
        return Placed(typed_value(unquoted(children[0]), datatype), children[0])

    def operation(self, children: list[Any]) -> Placed:
        left, operator, right = children
        return Placed(
            Call(operator.value, (self._expression(left), self._expression(right))), _token_of(left)
        )

    def negative(self, children: list[Any]) -> Placed:
        return Placed(Call("-", (Value.of(0), self._expression(children[1]))), children[0])

    def aggregate(self, children: list[Any]) -> Placed:
        function, *terms, body = children
        return Placed(Aggregate(function.value, tuple(map(self._expression, terms)), _parts(body)), function)

    def comparison(self, children: list[Any]) -> Placed:
        left, operator, right = children
        if operator.value in ("=", "!=") and _may_be_nodes([left, right]):
            kind = Same if operator.value == "=" else Different
            literal: Literal = kind(*self._terms([left, right]))
            if _is_literal(right) or {left.type, right.type} <= {"VARIABLE", "QUOTED"}:
                self._of_terms[literal] = partial(self._of_values, left, operator, right)
            return Placed(literal, left)
        return Placed(self._of_values(left, operator, right), _token_of(left))

    def _of_values(self, first: Any, operator: Token, second: Any) -> Literal:
        left, right = self._expression(first), self._expression(second)
        if operator == "+=":
            if not isinstance(left, Attribute):
                raise MisplacedError(operator, "`+=` adds a value to an attribute, as in `?x.label += ?v`.")
            return Assignment(left, right, enforces=False)
        if operator != "matches" and isinstance(left, Attribute) and isinstance(right, Attribute | Value):
            return Comparison(left, operator.value, right)
        if operator != "matches" and isinstance(right, Attribute) and isinstance(left, Value):
            return Comparison(right, _FLIPPED[operator.value], left)
        return ValueComparison(left, operator.value, right)

    def membership(self, children: list[Any]) -> Placed:
        element, *choices = children

        def of_values() -> Membership:
            return Membership(
                self._expression(element), tuple(cast(Value, self._expression(k)) for k in choices)
            )

        if not _may_be_nodes(children):
            return Placed(of_values(), _token_of(element))
        literal = Membership(self._lexicon.term(element), tuple(map(str, self._terms(choices))))
        self._of_terms[literal] = of_values
        return Placed(literal, element)

    def _expression(self, given: Placed | _Applied | Token) -> Expression:
        if isinstance(given, _Applied):
            arguments = (
                self._lexicon.name(k)
                if getattr(k, "type", "") in ("IRI", "PREFIXED")
                else self._expression(k)
                for k in given.arguments
            )
            return Call(given.token.value, tuple(arguments))
        if isinstance(given, Placed):
            return cast(Expression, given.part)
        return self._lexicon.term(given) if given.type in VARIABLES else self._lexicon.value(given)


@lru_cache(maxsize=1 << 16)
def _plain_literal(text: str) -> Edge | Different:
    words = [
        normal_name(word.strip('"')) if word[0] != "?" else variable_named(word[1:])
        for word in _PLAIN_WORD.findall(text)
    ]
    return Different(*words) if len(words) == 2 else Edge(cast(str, words[0]), words[1], words[2])


def _parts(placed: list[Placed]) -> tuple[Literal, ...]:
    return tuple([part for part, _ in placed])


def _is_term(given: object) -> bool:
    return isinstance(given, Token) and given.type in NAMES + VARIABLES


def _is_literal(given: object) -> bool:
    """Whether it has a datatype or a language. In a node's place, it stands for what `triple` makes of it."""
    return (
        isinstance(given.part, Value) if isinstance(given, Placed) else getattr(given, "type", "") == "TAGGED"
    )


def _may_be_nodes(sides: list[Any]) -> bool:
    is_of_a_variable = getattr(sides[0], "type", "") == "VARIABLE"
    return all(_is_term(side) or (is_of_a_variable and _is_literal(side)) for side in sides)


def _token_of(given: Placed | _Applied | Token) -> Token:
    return given if isinstance(given, Token) else given.token
