"""Shapes as they were read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hornbeam.graph.iris import RDFS
from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import RdfTerm
from hornbeam.rules.syntax import LOCAL

SH = "http://www.w3.org/ns/shacl#"
SUBCLASS_OF = RDFS + "subClassOf"
INSTANCE_OF = LOCAL + "instanceOf"
FOCUS = "focus_"
"""Local names that start with this say which nodes are checked, and the facts behind them get no blame."""

SEQUENCE, ALTERNATIVE, INVERSE = "sequence", "alternativePath", "inversePath"
ZERO_OR_MORE, ONE_OR_MORE, ZERO_OR_ONE = "zeroOrMorePath", "oneOrMorePath", "zeroOrOnePath"


class ComplexPath(NamedTuple):
    operator: str
    parts: tuple["PropertyPath", ...]


PropertyPath = str | ComplexPath


class Constraint(NamedTuple):
    parameter: str
    """Its name after `sh:`, such as `minCount`."""
    value: Any
    """A term, a number, a pattern with its flags, a `Shape`, a list of terms or of shapes, or `Qualified`."""

    @property
    def component(self) -> str:
        return f"{SH}{self.parameter[0].upper()}{self.parameter[1:]}ConstraintComponent"

    @property
    def shapes(self) -> list["Shape"]:
        """Those that it refers to."""
        if isinstance(self.value, Qualified):
            return [self.value.shape, *self.value.siblings]
        listed = self.value if isinstance(self.value, list) else [self.value]
        return [member for member in listed if isinstance(member, Shape)]

    @property
    def is_monotone(self) -> bool:
        """Whether a node that fails one of its `shapes` can only add violations."""
        return self.parameter in ("node", "property", "and", "or")


class Qualified(NamedTuple):
    shape: "Shape"
    siblings: list["Shape"]
    """The shapes to which a counted value must not conform."""
    bound: int


@dataclass(eq=False)
class Shape:
    """A deactivated one has no constraints and no targets."""

    name: str
    owner: str
    """How messages spell its IRI, or for a blank node, that of the nearest shape that holds it."""
    path: PropertyPath | None = None
    title: str = ""
    targets: list[tuple[str, RdfTerm]] = field(default_factory=list)
    """Such as `("targetClass", IRI)`."""
    constraints: list[Constraint] = field(default_factory=list, repr=False)
    severity: str = SH + "Violation"
    messages: list[Value] = field(default_factory=list)


def referred_to(starts: Iterable[Shape]) -> list[Shape]:
    """These shapes, and all that they refer to, directly or not."""
    seen = set(found := list(dict.fromkeys(starts)))
    for shape in found:
        for other in (other for constraint in shape.constraints for other in constraint.shapes):
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found
