"""What a result says if its shape has no `sh:message`."""

from typing import Any

from hornbeam.graph.values import TAGGED_TEXT, TEXT, Value
from hornbeam.io.graphs.schema import is_blank
from hornbeam.rules.syntax import format_value, quoted
from hornbeam.shapes.model import Constraint, Qualified, Shape
from hornbeam.shapes.paths import iri_text, path_text

_ASKS = {
    "class": "The value is no instance of {}.",
    "datatype": "The value is no valid literal of {}.",
    "nodeKind": "The value is no {}.",
    "minCount": "The number of values is below {}.",
    "maxCount": "The number of values is above {}.",
    "minExclusive": "The value is not above {}.",
    "minInclusive": "The value is not at least {}.",
    "maxExclusive": "The value is not below {}.",
    "maxInclusive": "The value is not at most {}.",
    "minLength": "The value's length is not at least {}.",
    "maxLength": "The value's length is not at most {}.",
    "pattern": "The value does not match {}.",
    "languageIn": "The value's language is none of {}.",
    "uniqueLang": "Two values have the same language.",
    "equals": "The values are not those of {}.",
    "disjoint": "The value is one of {} too.",
    "lessThan": "The value is not below every value of {}.",
    "lessThanOrEquals": "The value is not at most every value of {}.",
    "not": "The value conforms to {}, and must not.",
    "and": "The value does not conform to all of {}.",
    "or": "The value conforms to none of {}.",
    "xone": "The value does not conform to exactly one of {}.",
    "node": "The value does not conform to {}.",
    "qualifiedMinCount": "The number of values that conform to {}.",
    "qualifiedMaxCount": "The number of values that conform to {}.",
    "closed": "The shape is closed, and lacks this property.",
    "hasValue": "The value {} is missing.",
    "in": "The value is none of {}.",
}
_MOST_LISTED = 8


def message_for(shape: Shape, constraint: Constraint) -> str:
    """Of several messages it takes the one with no language, or else the English one."""
    ranked = sorted(shape.messages, key=lambda k: (k.kind != TEXT, not k.kind.startswith(TAGGED_TEXT + "en")))
    return ranked[0].text if ranked else _ASKS[constraint.parameter].format(_words(constraint))


def _words(constraint: Constraint, is_nested: bool = False) -> str:
    parameter, value = constraint
    if isinstance(value, Qualified):
        side = "below" if parameter == "qualifiedMinCount" else "above"
        return str(value.bound) if is_nested else f"{_spelled(value.shape)} is {side} {value.bound}"
    if isinstance(value, list):
        words = [_words(Constraint(parameter, member), is_nested) for member in value[:_MOST_LISTED]]
        return f"({' '.join(words)}{' ...' if len(value) > _MOST_LISTED else ''})"
    return quoted(value) if parameter in ("pattern", "languageIn") else _spelled(value, is_nested)


def _spelled(value: Any, is_nested: bool = False) -> str:
    if isinstance(value, Shape):
        if not is_blank(value.name):
            return value.owner
        path = "" if value.path is None else f"sh:path {path_text(value.path)}"
        if is_nested:
            return f"[{path or '...'}]"
        parts = [f"sh:{k.parameter} {_words(k, True)}" for k in value.constraints[:_MOST_LISTED]]
        return f"[{'; '.join(filter(None, [path, *parts]))}]"
    if isinstance(value, str):
        return iri_text(value)
    return format_value(value) if isinstance(value, Value) else str(value).lower()
