"""From the triples of a shapes graph to shapes. A malformed one is an error that names it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import chain
from typing import Any

import polars as pl

from hornbeam.graph.iris import BLANK, OWL, RDF_TYPE, RDFS
from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import RdfTerm, Schema, is_blank
from hornbeam.rules.functions import bad_pattern
from hornbeam.rules.syntax import quoted
from hornbeam.runtime.errors import HornbeamError
from hornbeam.shapes.model import SH, SUBCLASS_OF, Constraint, Qualified, Shape
from hornbeam.shapes.parameters import (
    A_SHAPE,
    CONSTRAINTS,
    NEEDS_A_PATH,
    NODE_KINDS,
    PARAMETERS,
    TARGETS,
    understood,
)
from hornbeam.shapes.paths import iri_text, path_text, read_path

_CLASS_SUBTRACTION = re.compile(r"(?<=[^\\\[-])-\[(?=[^\]]*\]\])")
_UNSUPPORTED_SYNTAX = re.compile("not supported|Unicode property|unrecognized escape|size limit")


class ShapesGraph:
    """Every shape of a schema.

    Attributes:
        unchecked: For a shape, what it asks that cannot be checked.
    """

    def __init__(self, schema: Schema) -> None:
        self.schema, self.shapes = schema, dict[str, Shape]()
        self.unchecked: dict[Shape, list[str]] = defaultdict(list)
        self._unread: list[Shape] = []
        self._given: dict[str, list[str]] = defaultdict(list)
        for parameter in PARAMETERS:
            for name in schema.by_subject(SH + parameter):
                self._given[name].append(parameter)
        declared = instances_of(schema, SH + "NodeShape", SH + "PropertyShape")
        # OWL's classes are RDFS's, though a shapes graph seldom says so.
        self._classes = declared.keys() & instances_of(schema, RDFS + "Class", OWL + "Class").keys()
        targeted = (name for name, given in self._given.items() if not TARGETS.keys().isdisjoint(given))
        # Blank nodes come last, so that each is reached from the shape that holds it, if one does.
        for name in sorted([*targeted, *declared], key=is_blank):
            self.shape(name)

    def shape(self, name: str, holder: Shape | None = None) -> Shape:
        """The shape at a node, with all that it refers to."""
        shape = self._named(name, holder)
        while self._unread:
            self._read(self._unread.pop())
        return shape

    def _named(self, name: str, holder: Shape | None) -> Shape:
        if name not in self.shapes:
            self.shapes[name] = Shape(name, holder.owner if holder and is_blank(name) else self._owner(name))
            self._unread.append(self.shapes[name])
        return self.shapes[name]

    def _owner(self, name: str) -> str:
        targets = [(k, term) for k in TARGETS for term in self.schema.objects(name, SH + k)[:1]]
        if not is_blank(name):
            return iri_text(name)
        return f"[sh:{targets[0][0]} {self.schema.spelled(targets[0][1])}]" if targets else name

    def place(self, shape: Shape) -> str:
        """How a message names a shape."""
        is_held = is_blank(shape.name) and not shape.owner.startswith((BLANK, "["))
        path = "" if shape.path is None else f" with the path {path_text(shape.path)}"
        return f"a shape in {shape.owner}{path}" if is_held else f"the shape {shape.owner}{path}"

    def malformed(self, shape: Shape, cause: str) -> HornbeamError:
        return HornbeamError(f"{self.schema.source}: {self.place(shape)} is malformed: {cause}.")

    def _values(self, shape: Shape, parameter: str) -> list[Any]:
        takes, is_single, is_list = PARAMETERS[parameter]

        def checked(term: RdfTerm) -> Any:
            if (value := understood(term, takes)) is None:
                wanted = f"a list, each member {takes}" if is_list else takes
                raise self.malformed(shape, f"sh:{parameter} takes {wanted}, not {self.schema.spelled(term)}")
            return self._named(value, shape) if takes == A_SHAPE else value

        terms = self.schema.objects(shape.name, SH + parameter)
        if is_single and len(terms) > 1:
            raise self.malformed(shape, f"it has {len(terms)} values for sh:{parameter}, and may have one")
        if not is_list:
            return list(map(checked, terms))
        what = f"the sh:{parameter} of {self.place(shape)}"
        return [list(map(checked, self.schema.members(term, what))) for term in terms]

    def _read(self, shape: Shape) -> None:
        for start in self._values(shape, "path"):
            shape.path = read_path(self.schema, start, f"the sh:path of {self.place(shape)}")
        shape.title = shape.owner if shape.path is None else f"{shape.owner} {path_text(shape.path)}"
        if self._values(shape, "deactivated") == [True]:
            return
        given = {parameter: self._values(shape, parameter) for parameter in self._given.get(shape.name, ())}
        if shape.path is None and (needy := next((k for k in NEEDS_A_PATH if k in given), None)):
            raise self.malformed(shape, f"sh:{needy} needs an sh:path")
        [shape.severity], shape.messages = given.get("severity", [shape.severity]), given.get("message", [])
        shape.targets = [(kind, target) for kind in TARGETS for target in given.get(kind, ())]
        if shape.name in self._classes and not is_blank(shape.name):
            shape.targets = list(dict.fromkeys([("targetClass", shape.name), *shape.targets]))
        for parameter in filter(CONSTRAINTS.__contains__, given):
            values = (self._completed(shape, parameter, value, given) for value in given[parameter])
            shape.constraints += [Constraint(parameter, value) for value in values if value is not None]

    def _completed(self, shape: Shape, parameter: str, value: Any, given: Mapping[str, list[Any]]) -> Any:
        """A constraint's value, with the other parameters of its component. `None` if it asks for nothing."""
        match parameter:
            case "nodeKind" if value not in NODE_KINDS:
                kinds = ", ".join(kind.replace(SH, "sh:") for kind in NODE_KINDS)
                raise self.malformed(shape, f"sh:nodeKind takes one of {kinds}, not {iri_text(value)}")
            case "property" if not self.schema.objects(value.name, SH + "path"):
                named = "one" if is_blank(value.name) else value.owner
                raise self.malformed(shape, f"of its values for sh:property, {named} has no sh:path")
            case "pattern":
                return self._pattern(shape, value, "".join(given.get("flags", ())))
            case "uniqueLang":
                return value or None
            case "closed" if value:
                paths = (
                    k
                    for held in given.get("property", ())
                    for k in self.schema.objects(held.name, SH + "path")
                )
                allowed = [
                    *(k for k in paths if not is_blank(k)),
                    *chain(*given.get("ignoredProperties", ())),
                ]
                return list(dict.fromkeys(allowed))
            case "qualifiedMinCount" | "qualifiedMaxCount" if "qualifiedValueShape" in given:
                [counted_shape] = given["qualifiedValueShape"]
                are_disjoint = given.get("qualifiedValueShapesDisjoint") == [True]
                siblings = self._siblings(shape) if are_disjoint else []
                return Qualified(counted_shape, [k for k in siblings if k is not counted_shape], value)
            case "closed" | "qualifiedMinCount" | "qualifiedMaxCount":
                return None
        return value

    def _siblings(self, shape: Shape) -> list[Shape]:
        schema, holders = self.schema, self.schema.subjects(SH + "property", shape.name)
        beside = (str(other) for holder in holders for other in schema.objects(holder, SH + "property"))
        names = (name for other in beside for name in schema.objects(other, SH + "qualifiedValueShape"))
        return [self._named(name, shape) for name in dict.fromkeys(names) if isinstance(name, str)]

    def _pattern(self, shape: Shape, pattern: str, flags: str) -> str | None:
        """XPath's regular expression, as `matches` spells it."""
        if not set(flags) <= set("smixq"):
            raise self.malformed(shape, f"sh:flags takes the letters s, m, i, x and q, not {quoted(flags)}")
        if "q" in flags:
            pattern, flags = pl.escape_regex(pattern), "i" if "i" in flags else ""
        elif "x" in flags:  # XPath's flag drops white space outside classes, and allows no comments.
            pattern = re.sub(r"(\\.|\[(?:\\.|[^\]])*\])|\s", r"\1", pattern)
        modes = "".join(sorted(set(flags) - {"x"}))
        pattern = (f"(?{modes})" if modes else "") + _CLASS_SUBTRACTION.sub("--[", pattern)
        if not (problem := bad_pattern(Value.of(pattern))):
            return pattern
        if not _UNSUPPORTED_SYNTAX.search(problem):
            raise self.malformed(shape, f"t{problem[1:-1]}")
        self.unchecked[shape].append(f"sh:pattern {quoted(pattern)} ({problem.rpartition(': ')[2][:-1]})")
        return None


def instances_of(schema: Schema, *classes: str) -> dict[str, None]:
    """The nodes that have one of these classes or of their subclasses, in the order of the files."""
    below, found = defaultdict[RdfTerm, list[str]](list), list(classes)
    for subclass, superclass in schema.pairs(SUBCLASS_OF):
        below[superclass].append(subclass)
    for name in found:
        found += below.pop(name, ())
    wanted = set(found)
    return dict.fromkeys(name for name, kind in schema.pairs(RDF_TYPE) if kind in wanted)
