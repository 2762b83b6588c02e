"""Rules as text. Parsing the text gives the same rule."""

import json
import re
from functools import lru_cache
from unicodedata import is_normalized

from hornbeam.graph.values import BOOLEAN, NUMBER, TAGGED_TEXT, TEXT, UNKNOWN, Value
from hornbeam.rules.syntax import (
    Attribute,
    Comparison,
    Contradiction,
    Different,
    Edge,
    Label,
    Literal,
    Predicts,
    Rule,
    Same,
    Term,
)

KEYWORDS = ("true", "false", "predicts")

_BARE = re.compile(r"[^\W\d]\w*")


def quoted(text: str) -> str:
    """Invisible characters are escaped, and so is any spelling that the parser would normalise."""
    plain = json.dumps(text, ensure_ascii=False)
    return plain if plain.isprintable() and is_normalized("NFC", plain) else json.dumps(text)


@lru_cache(maxsize=1 << 17)
def format_name(name: str | None) -> str:
    """A name, bare if it can be and quoted if not. `None` is the wildcard."""
    if name is None:
        return "*"
    bare = _BARE.fullmatch(name) and name not in KEYWORDS and is_normalized("NFC", name)
    return name if bare else quoted(name)


def format_term(term: Term) -> str:
    return format_name(term) if isinstance(term, str) else "?" + term.name


def format_value(value: Value) -> str:
    """A value as a rule spells it. An unknown value, which no rule can name, gives its `#n`."""
    if value.kind in (NUMBER, BOOLEAN, UNKNOWN):
        return value.text
    if value.kind == TEXT or value.kind.startswith(TAGGED_TEXT):
        return quoted(value.text) + value.kind.removeprefix(TEXT)
    return f"{quoted(value.text)}^^<{value.kind}>"


def format_literal(literal: Literal) -> str:
    if isinstance(literal, Edge):  # Nearly every mined literal, and a class pattern costs several times more.
        return (
            f"{format_name(literal.relation)}({format_term(literal.subject)}, {format_term(literal.object)})"
        )
    match literal:
        case Different(left, right):
            return f"{format_term(left)} != {format_term(right)}"
        case Same(left, right):
            return f"{format_term(left)} = {format_term(right)}"
        case Label(label, node):
            return f"{format_name(label)}({format_term(node)})"
        case Attribute(node, name):
            return f"{format_term(node)}.{format_name(name)}"
        case Comparison(attribute, operator, other):
            opposite = format_literal(other) if isinstance(other, Attribute) else format_value(other)
            return f"{format_literal(attribute)} {operator} {opposite}"
        case Predicts(predictor, edge):
            return f"predicts({format_name(predictor)}, {format_literal(edge)})"
        case Contradiction():
            return "false"


def format_rule(rule: Rule, annotations: bool = True) -> str:
    """The rule on one line, with its final dot."""
    text = ", ".join(map(format_literal, rule.head))
    text = f"{text} :- {', '.join(map(format_literal, rule.body))}." if rule.body else text + "."
    if annotations:
        if rule.optional:
            text = f"@optional {text}"
        if rule.weight is not None:
            text = f"@weight({float(rule.weight)!r}) {text}"
        if rule.confidence is not None:
            text = f"@confidence({float(rule.confidence)!r}) {text}"
        if rule.name is not None:
            text = f"@name({quoted(rule.name)}) {text}"
    return text
