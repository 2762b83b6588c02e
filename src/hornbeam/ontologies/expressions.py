"""An ontology's class and property expressions, read from their triples."""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

from hornbeam.graph.iris import OWL, RDF_TYPE, RDFS
from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import RdfTerm, Schema, is_blank
from hornbeam.ontologies.datatypes import DATATYPES, is_datatype_name
from hornbeam.rules.prefixes import Prefixes
from hornbeam.rules.syntax import LOCAL, Edge, Label, Term
from hornbeam.runtime.errors import HornbeamError

THING, NOTHING = OWL + "Thing", OWL + "Nothing"

_DEEPEST, _LONGEST_TEXT, _LONGEST_NAME = 100, 200, 60
_FILLERS = {"someValuesFrom": "some", "allValuesFrom": "only"}
_UNCOVERED = {
    **dict.fromkeys(["minCardinality", "minQualifiedCardinality"], "min"),
    **dict.fromkeys(["cardinality", "qualifiedCardinality"], "exactly"),
    "hasSelf": "Self",
}
DEFINING = [
    OWL + name for name in ("intersectionOf", "unionOf", "complementOf", "oneOf", "onProperty", "onDatatype")
]
"""A subject of one of these is a class that an expression defines."""


class OwlRole(NamedTuple):
    """A property, or its inverse."""

    name: str
    is_inverse: bool = False

    def edge(self, subject: Term, target: Term) -> Edge:
        return Edge(self.name, target, subject) if self.is_inverse else Edge(self.name, subject, target)

    def inverted(self) -> "OwlRole":
        return OwlRole(self.name, not self.is_inverse)


class Construct(NamedTuple):
    """One way in which a class is defined. `kind` is a word of the Manchester syntax, such as `some`."""

    kind: str
    text: str
    operands: tuple["Concept", ...] = ()
    role: OwlRole = OwlRole("")
    terms: tuple[RdfTerm, ...] = ()
    """The individuals or values of `value` and `one of`."""
    most: int = 0

    @property
    def may_be_subclass(self) -> bool:
        """By the grammar of OWL 2 RL, as is `may_be_superclass`."""
        is_allowed = self.kind in ("and", "or", "one of", "some", "value")
        return is_allowed and all(k.may_be_subclass for k in self.operands)

    @property
    def may_be_superclass(self) -> bool:
        if self.kind in ("not", "max"):
            return all(k.may_be_subclass for k in self.operands)
        return self.kind in ("and", "only", "value") and all(k.may_be_superclass for k in self.operands)


class Concept(NamedTuple):
    """A class or a data range. An anonymous one has a local `label`, which equal expressions share."""

    label: str
    text: str
    may_be_subclass: bool = True
    may_be_superclass: bool = True
    datatypes: tuple[str, ...] = ()
    """For a data range, the datatypes that it is the intersection of."""

    def of(self, node: Term) -> Label:
        return Label(self.label, node)


class Expressions:
    """Reads each expression once. `defined` gathers the constructs behind all that were asked for."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self._prefixes = schema, Prefixes(schema.prefixes)
        self.defined: dict[Concept, list[Construct]] = {}
        self._concepts: dict[RdfTerm, Concept] = {}
        self._labels: dict[str, str] = {}
        self._taken: set[str] = set()
        self._open: set[str] = set()
        self._datatypes = set(schema.subjects(RDF_TYPE, RDFS + "Datatype"))

    def spelled(self, term: RdfTerm) -> str:
        if isinstance(term, Value):
            return self.schema.spelled(term)
        return term if is_blank(term) else self._prefixes.shortened(term) or f"<{term}>"

    def role(self, term: RdfTerm) -> OwlRole:
        inverted = self.schema.objects(str(term), OWL + "inverseOf") if is_blank(term) else []
        if len(inverted) == 1 and isinstance(inverted[0], str) and not is_blank(inverted[0]):
            return OwlRole(inverted[0], is_inverse=True)
        return OwlRole(self.local(self.spelled(term)) if isinstance(term, Value) or is_blank(term) else term)

    def role_text(self, term: RdfTerm) -> str:
        role = self.role(term)
        return f"(inverse {self.spelled(role.name)})" if role.is_inverse else self.spelled(term)

    def local(self, text: str) -> str:
        """A name of the rules' own, made of the words of an expression."""
        if text not in self._labels:
            words = re.findall(r"\w+", re.sub(r"<[^>]*[/#](?=\w)|[\w-]*:(?=\w)", " ", text))
            name = "_".join(words)[:_LONGEST_NAME] or "class"
            if name in self._taken:
                name = f"{name}-{len(self._taken)}"
            self._taken.add(name)
            self._labels[text] = LOCAL + name
        return self._labels[text]

    def concept(self, term: RdfTerm) -> Concept:
        if term not in self._concepts:
            if isinstance(term, Value) or term in self._open or len(self._open) > _DEEPEST:
                return Concept(self.local(text := self.spelled(term)), text, False, False)
            self._concepts[term] = self._anonymous(term) if is_blank(term) else self._named(term)
        return self._concepts[term]

    def _named(self, name: str) -> Concept:
        if name in self._datatypes or is_datatype_name(name):
            return Concept(name, self.spelled(name), name in DATATYPES, name in DATATYPES, (name,))
        return Concept(name, self.spelled(name))

    def _anonymous(self, node: str) -> Concept:
        constructs = self.constructs(node)
        text = " = ".join(construct.text for construct in constructs)
        if not text or node in self._labels:  # One that stands within itself has its label already.
            text = node
        if len(text) > _LONGEST_TEXT:
            digest = hashlib.blake2b(text.encode(), digest_size=6).hexdigest()
            text = f"{text[: _LONGEST_TEXT - 20]}... #{digest})"
        is_known = bool(constructs) or not self.schema.objects(node, OWL + "onProperty")
        concept = Concept(
            self.local(text),
            text,
            is_known and all(construct.may_be_subclass for construct in constructs),
            is_known and all(construct.may_be_superclass for construct in constructs),
        )
        parts = [
            operand for construct in constructs if construct.kind == "and" for operand in construct.operands
        ]
        if parts and all(part.datatypes for part in parts):
            return concept._replace(datatypes=tuple(name for part in parts for name in part.datatypes))
        if node in self._datatypes:
            return concept._replace(
                may_be_subclass=False, may_be_superclass=False, datatypes=(concept.label,)
            )
        self.defined[concept] = constructs
        return concept

    def constructs(self, node: str) -> list[Construct]:
        if is_blank(node):  # Only an anonymous class can stand within itself.
            self._open.add(node)
        found = [*self._combinations(node), *self._restrictions(node)]
        self._open.discard(node)
        return found

    def members(self, node: str, predicate: str, start: RdfTerm) -> list[RdfTerm]:
        try:
            return self.schema.members(start, "a list")
        except HornbeamError:  # Finding what the list belongs to takes a search, so it waits for a fault.
            return self.schema.members(start, f"the {self.spelled(predicate)} {self._owner(node)}")

    def _owner(self, node: str) -> str:
        users = [node]
        while is_blank(users[-1]) and len(users) < _DEEPEST:
            users += self.schema.triples.filter(object=users[-1])["subject"][:1].to_list() or [""]
        if not users[-1] or is_blank(users[-1]):
            return "of an anonymous node"
        return f"{'of' if len(users) == 1 else 'within an axiom of'} {self.spelled(users[-1])}"

    def _combinations(self, node: str) -> Iterator[Construct]:
        for name, word in (("intersectionOf", "and"), ("unionOf", "or")):
            for start in self.schema.objects(node, OWL + name):
                operands = tuple(map(self.concept, self.members(node, OWL + name, start)))
                yield Construct(word, f"({f' {word} '.join(k.text for k in operands) or word})", operands)
        for other in map(self.concept, self.schema.objects(node, OWL + "complementOf")):
            yield Construct("not", f"(not {other.text})", (other,))
        for start in self.schema.objects(node, OWL + "oneOf"):
            terms = tuple(self.members(node, OWL + "oneOf", start))
            yield Construct("one of", f"{{{', '.join(map(self.spelled, terms))}}}", terms=terms)
        for datatype in self.schema.objects(node, OWL + "onDatatype"):
            lists = self.schema.objects(node, OWL + "withRestrictions")
            members = [k for start in lists for k in self.members(node, OWL + "withRestrictions", start)]
            yield Construct("facets", f"{self.spelled(datatype)}[{', '.join(map(self._facet, members))}]")

    def _facet(self, node: RdfTerm) -> str:
        """In full, since expressions with one text are one class."""
        pairs = ((name, k) for name in self.schema.predicates for k in self.schema.objects(str(node), name))
        return " ".join(f"{self.spelled(name)} {self.spelled(k)}" for name, k in pairs) or self.spelled(node)

    def _restrictions(self, node: str) -> Iterator[Construct]:
        def given(name: str) -> list[RdfTerm]:
            return self.schema.objects(node, OWL + name)

        for term in given("onProperty"):
            role, text = self.role(term), self.role_text(term)
            for name, word in _FILLERS.items():
                for filler in map(self.concept, given(name)):
                    yield Construct(word, f"({text} {word} {filler.text})", (filler,), role)
            for value in given("hasValue"):
                yield Construct("value", f"({text} value {self.spelled(value)})", (), role, (value,))
            ranges = [*given("onClass"), *given("onDataRange")]
            limits = [(number, THING) for number in given("maxCardinality")]
            for number, counted in limits + [
                (n, k) for n in given("maxQualifiedCardinality") for k in ranges
            ]:
                filler, most = self.concept(counted), _numeral(number)
                whole = f"({text} max {most}{'' if counted == THING else ' ' + filler.text})"
                yield Construct(
                    "max" if most in ("0", "1") else "at most", whole, (filler,), role, (), int(most == "1")
                )
            for name, word in _UNCOVERED.items():
                for number in given(name):
                    words = [text, word, _numeral(number), *(self.concept(k).text for k in ranges)]
                    yield Construct(word, f"({' '.join(words)})")


def _numeral(number: RdfTerm) -> str:
    return number if isinstance(number, str) else re.sub(r"^\+?0*(?=\d)", "", number.text.strip())
