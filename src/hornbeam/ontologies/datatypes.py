"""The value spaces of OWL 2 RL's datatypes, as conditions of rules."""

import math

from hornbeam.graph.datatypes import FLOATS, INTEGER_RANGES
from hornbeam.graph.iris import RDF, RDFS
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, XSD, Value
from hornbeam.rules.syntax import Call, Literal, Membership, Negation, ValueComparison, Variable

_ANY = RDFS + "Literal"
_NAME_CHARACTERS = r"[\w.:\-·]"
_STRINGS = {
    "string": "",
    "normalizedString": r"^[^\t\n\r]*$",
    "token": r"^([^\t\n\r ]+( [^\t\n\r ]+)*)?$",
    "language": "^[a-zA-Z]{1,8}(-[a-zA-Z0-9]{1,8})*$",
    "NMTOKEN": f"^{_NAME_CHARACTERS}+$",
    "Name": rf"^[\p{{L}}_:]{_NAME_CHARACTERS}*$",
    "NCName": r"^[\p{L}_][\w.\-·]*$",
}
_TEXT_KINDS = (TEXT, *(XSD + name for name in _STRINGS if name != "string"))
_KINDS = {
    RDF + "PlainLiteral": _TEXT_KINDS,
    RDF + "XMLLiteral": (RDF + "XMLLiteral",),
    XSD + "boolean": (BOOLEAN,),
    **{XSD + name: _TEXT_KINDS for name in _STRINGS},
    **{XSD + name: (NUMBER,) for name in (*INTEGER_RANGES, "decimal")},
    **{XSD + name: (NUMBER, XSD + name) for name in FLOATS},  # INF and NaN keep their datatype.
    **{XSD + name: (XSD + name,) for name in ("hexBinary", "base64Binary", "anyURI")},
    **{XSD + name: (XSD + "dateTime",) for name in ("dateTime", "dateTimeStamp")},
}
DATATYPES = frozenset([_ANY, *_KINDS])
"""Those that the profile supports."""


def is_datatype_name(name: str) -> bool:
    return name in DATATYPES or name.startswith(XSD) or name in (RDF + "langString", RDF + "HTML")


def within(datatypes: tuple[str, ...], value: Variable) -> list[Literal] | None:
    """What holds if the value is in all these datatypes. `None` unless they are all supported."""
    if not DATATYPES.issuperset(datatypes):
        return None
    return list(dict.fromkeys(k for name in datatypes if name != _ANY for k in _conditions(name, value)))


def outside(datatypes: tuple[str, ...], value: Variable) -> list[Literal] | None:
    """What holds if the value is surely not in them. One of a user's own datatype could be anything."""
    if not (conditions := within(tuple(k for k in datatypes if k in DATATYPES), value)):
        return None
    is_standard = ValueComparison(Call("kind", (value,)), "matches", Value.of(r"^\w+$|www.w3.org"))
    return [is_standard, Negation(tuple(conditions))]


def _conditions(datatype: str, value: Variable) -> list[Literal]:
    name, kind, kinds = (
        datatype.removeprefix(XSD),
        Call("kind", (value,)),
        tuple(map(Value.of, _KINDS[datatype])),
    )
    found: list[Literal] = [
        Membership(kind, kinds) if len(kinds) > 1 else ValueComparison(kind, "=", kinds[0])
    ]
    if name in _STRINGS:
        found.append(ValueComparison(Call("language", (value,)), "=", Value.of("")))
        if _STRINGS[name]:
            found.append(ValueComparison(Call("name", (value,)), "matches", Value.of(_STRINGS[name])))
    elif name in INTEGER_RANGES:
        low, high = INTEGER_RANGES[name]
        found.append(ValueComparison(Call("floor", (value,)), "=", value))
        found += [ValueComparison(value, ">=", Value.of(low))] if low > -math.inf else []
        found += [ValueComparison(value, "<=", Value.of(high))] if high < math.inf else []
    return found
