"""The parameters of SHACL Core, and what each takes."""

from typing import Any, NamedTuple

from hornbeam.graph.datatypes import canonical_value
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value
from hornbeam.io.graphs.schema import RdfTerm, is_blank
from hornbeam.shapes.model import SH

AN_IRI, A_TERM, A_LITERAL, A_COUNT = "an IRI", "a term", "a literal", "a whole number"
A_STRING, A_FLAG, A_SHAPE = "a string", "true or false", "a shape"


class Syntax(NamedTuple):
    takes: str
    is_single: bool = True
    is_list: bool = False


TARGETS = {
    **dict.fromkeys(["targetClass", "targetSubjectsOf", "targetObjectsOf"], Syntax(AN_IRI, False)),
    "targetNode": Syntax(A_TERM, False),
}
CONSTRAINTS = {
    **dict.fromkeys(["class", "equals", "disjoint", "lessThan", "lessThanOrEquals"], Syntax(AN_IRI, False)),
    **dict.fromkeys(["datatype", "nodeKind"], Syntax(AN_IRI)),
    **dict.fromkeys(["minCount", "maxCount", "minLength", "maxLength"], Syntax(A_COUNT)),
    **dict.fromkeys(["minExclusive", "minInclusive", "maxExclusive", "maxInclusive"], Syntax(A_LITERAL)),
    "pattern": Syntax(A_STRING),
    "languageIn": Syntax(A_STRING, is_list=True),
    "hasValue": Syntax(A_TERM, False),
    "in": Syntax(A_TERM, is_list=True),
    **dict.fromkeys(["uniqueLang", "closed"], Syntax(A_FLAG)),
    **dict.fromkeys(["not", "node", "property"], Syntax(A_SHAPE, False)),
    **dict.fromkeys(["and", "or", "xone"], Syntax(A_SHAPE, False, is_list=True)),
    **dict.fromkeys(["qualifiedMinCount", "qualifiedMaxCount"], Syntax(A_COUNT)),
}
"""Each of these declares a constraint, whose component has its name."""
PARAMETERS = {
    **TARGETS,
    **CONSTRAINTS,
    "flags": Syntax(A_STRING),
    "ignoredProperties": Syntax(AN_IRI, is_list=True),
    "qualifiedValueShape": Syntax(A_SHAPE),
    **dict.fromkeys(["qualifiedValueShapesDisjoint", "deactivated"], Syntax(A_FLAG)),
    "severity": Syntax(AN_IRI),
    "message": Syntax(A_LITERAL, False),
    "path": Syntax(A_TERM),
}
NEEDS_A_PATH = ("minCount", "maxCount", "lessThan", "lessThanOrEquals", "uniqueLang", "qualifiedValueShape")

NODE_KINDS = {
    SH + "IRI": ["node"],
    SH + "BlankNode": ["blank"],
    SH + "Literal": ["literal"],
    SH + "BlankNodeOrIRI": ["blank", "node"],
    SH + "BlankNodeOrLiteral": ["blank", "literal"],
    SH + "IRIOrLiteral": ["node", "literal"],
}
"""What the function `kind` gives for each."""


def understood(term: RdfTerm, takes: str) -> Any:
    """A parameter's value as a number, a string, a flag or a term. `None` if it is not what it `takes`."""
    if isinstance(term, str):
        return term if takes in (A_TERM, A_SHAPE) or (takes == AN_IRI and not is_blank(term)) else None
    if takes == A_COUNT:
        kind, text = canonical_value(term)
        return int(text) if kind == NUMBER and text.isdigit() else None
    if takes == A_STRING:
        return term.text if term.kind == TEXT else None
    if takes == A_FLAG:  # By the standard's tests, "1"^^xsd:boolean switches nothing on.
        return term == Value.of(True) if canonical_value(term).kind == BOOLEAN else None
    return term if takes in (A_TERM, A_LITERAL) else None
