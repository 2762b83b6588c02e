"""From an ontology's axioms to rules, each under the name of its axiom."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from hornbeam.graph.iris import OWL, RDF, RDF_TYPE, RDFS, SAME_AS
from hornbeam.io.graphs.schema import RdfTerm, Schema, is_blank
from hornbeam.ontologies.class_rules import FALSE, Implication, X, defining_rules, range_rules
from hornbeam.ontologies.expressions import DEFINING, Concept, Expressions, OwlRole
from hornbeam.ontologies.property_rules import (
    CHARACTERISTICS,
    chain_rules,
    characteristic_rules,
    disjoint_rules,
    domain_rules,
    key_rules,
)
from hornbeam.ontologies.subsumption import restriction_subclasses
from hornbeam.ontologies.unfolding import tidy_rule, unfolded
from hornbeam.rules.syntax import Rule

SUBCLASS, SUBPROPERTY, DOMAIN, RANGE = (RDFS + k for k in ("subClassOf", "subPropertyOf", "domain", "range"))
_OWL_AXIOMS = "equivalentClass disjointWith equivalentProperty inverseOf propertyDisjointWith"
_LIST_AXIOMS = "propertyChainAxiom hasKey disjointUnionOf"
AXIOMS = [SUBCLASS, SUBPROPERTY, DOMAIN, RANGE, *(OWL + k for k in f"{_OWL_AXIOMS} {_LIST_AXIOMS}".split())]
"""The predicates of the triples that are axioms."""

_SWRL_RULE = "http://www.w3.org/2003/11/swrl#Imp"
_LONGEST_LIST, _MOST_UNDECLARED, _MOST_PAIRED = 30, 6, 8


class Axioms:
    """Compiles a schema. The tables may still cover a part of an axiom that is `outside` the profile."""

    def __init__(self, schema: Schema, is_owl: bool) -> None:
        self.schema, self.is_owl, self.expressions = schema, is_owl, Expressions(schema)
        self.count, self.outside = 0, list[str]()
        self._rules: list[Rule | None] = []
        self._subclasses: list[tuple[str, str]] = []
        self._subproperties: list[tuple[OwlRole, OwlRole]] = []
        self._typed: dict[RdfTerm, dict[str, None]] = {}
        for subject, kind in schema.pairs(RDF_TYPE):
            self._typed.setdefault(kind, {})[subject] = None

    def add(self, name: str | None, implications: Iterable[Implication]) -> None:
        self._rules += [tidy_rule(head, body, name, self.schema.source) for head, body in implications]

    def _axiom(
        self, name: str, implications: Iterable[Implication], is_within: bool = True, of_owl: bool = True
    ) -> None:
        self.count += 1
        if is_applied := self.is_owl or not of_owl:
            self.add(name, implications)
        if not (is_applied and is_within):
            self.outside.append(name)

    def rules(self) -> list[Rule]:
        self._class_axioms()
        self._property_axioms()
        self._list_axioms()
        if self.is_owl:
            self._definitions()
        return unfolded(filter(None, self._rules))

    def _definitions(self) -> None:
        defined = self.expressions.defined
        for concept, constructs in defined.items():
            for construct in constructs:
                name = None if concept.text == construct.text else f"{concept.text} = {construct.text}"
                self.add(name, defining_rules(concept, construct))
        for one, other in restriction_subclasses(defined, self._subclasses, self._subproperties):
            self.add(f"{one.text} is within {other.text}", [(other.of(X), [one.of(X)])])

    def _declared(self, *kinds: str) -> set[str]:
        return {name for kind in kinds for name in self._typed.get(kind, ())}

    def _pairs(self, predicate: str, among: set[str] | None = None) -> Iterator[tuple[str, str, RdfTerm]]:
        """Each triple, with its predicate spelled."""
        spelled = self.expressions.spelled(predicate)
        pairs = self.schema.pairs(predicate)
        return ((one, spelled, other) for one, other in pairs if among is None or {one, other} & among)

    def _concepts(
        self, predicate: str, among: set[str] | None = None
    ) -> Iterator[tuple[str, Concept, Concept]]:
        for subject, spelled, target in self._pairs(predicate, among):
            one, other = self.expressions.concept(subject), self.expressions.concept(target)
            yield f"{one.text} {spelled} {other.text}", one, other

    def _inclusion(self, one: Concept, other: Concept) -> Implication:
        self._subclasses.append((one.label, other.label))
        return other.of(X), [one.of(X)]

    def _class_axioms(self) -> None:
        for name, one, other in self._concepts(SUBCLASS):
            is_within = one.may_be_subclass and other.may_be_superclass
            if not self.is_owl:
                is_within = not (self.expressions.defined.get(one) or self.expressions.defined.get(other))
            self._axiom(name, [self._inclusion(one, other)], is_within, of_owl=False)
        classes = self._declared(OWL + "Class", RDFS + "Class")
        for name, one, other in (*self._concepts(OWL + "equivalentClass"), *self._concepts(SAME_AS, classes)):
            is_within = all(k.may_be_subclass and k.may_be_superclass for k in (one, other))
            self._axiom(name, [self._inclusion(one, other), self._inclusion(other, one)], is_within)
        for name, one, other in self._concepts(OWL + "disjointWith"):
            is_within = one.may_be_subclass and other.may_be_subclass
            self._axiom(name, [(FALSE, [one.of(X), other.of(X)])], is_within)
        for node in dict.fromkeys(k for predicate in DEFINING for k in self.schema.by_subject(predicate)):
            if not is_blank(node):
                concept, constructs = self.expressions.concept(node), self.expressions.constructs(node)
                self.expressions.defined[concept] = constructs
                for k in constructs:
                    self._axiom(f"{concept.text} = {k.text}", [], k.may_be_subclass and k.may_be_superclass)

    def _roles(self, predicate: str, among: set[str] | None = None) -> Iterator[tuple[str, OwlRole, OwlRole]]:
        role, text = self.expressions.role, self.expressions.role_text
        for subject, spelled, target in self._pairs(predicate, among):
            if not (predicate == OWL + "inverseOf" and role(subject).is_inverse):  # That is an expression.
                yield f"{text(subject)} {spelled} {text(target)}", role(subject), role(target)

    def _subproperty(self, one: OwlRole, other: OwlRole) -> list[Implication]:
        self._subproperties.append((one, other))
        return list(chain_rules([one], other))

    def _property_axioms(self) -> None:
        role, text = self.expressions.role, self.expressions.role_text
        for name, one, other in self._roles(SUBPROPERTY):
            self._axiom(name, self._subproperty(one, other), other.name not in AXIOMS, of_owl=False)
        properties = self._declared(RDF + "Property", OWL + "ObjectProperty", OWL + "DatatypeProperty")
        for name, one, other in (*self._roles(OWL + "equivalentProperty"), *self._roles(SAME_AS, properties)):
            both = self._subproperty(one, other) + self._subproperty(other, one)
            self._axiom(name, both, one.name not in AXIOMS and other.name not in AXIOMS)
        for name, one, other in self._roles(OWL + "inverseOf"):
            self._axiom(name, [*chain_rules([one], other.inverted()), *chain_rules([other], one.inverted())])
        for name, one, other in self._roles(OWL + "propertyDisjointWith"):
            self._axiom(name, disjoint_rules(one, other))
        for predicate in (DOMAIN, RANGE):
            for subject, spelled, target in self._pairs(predicate):
                concept, own = self.expressions.concept(target), role(subject)
                rules = domain_rules(own, concept) if predicate == DOMAIN else range_rules([], own, concept)
                kept = rules if self.is_owl or not concept.datatypes else ()
                is_within = concept.may_be_superclass or not self.is_owl
                self._axiom(f"{text(subject)} {spelled} {concept.text}", kept, is_within, of_owl=False)
        for word in (*CHARACTERISTICS, "Reflexive"):
            for subject in self._typed.get(kind := f"{OWL}{word}Property", ()):
                name = f"{text(subject)} a {self.expressions.spelled(kind)}"
                self._axiom(name, characteristic_rules(role(subject), word), word in CHARACTERISTICS)

    def _lists(self, predicate: str, kind: str | None = None) -> Iterator[tuple[str, list[RdfTerm]]]:
        for subject, start in self.schema.pairs(OWL + predicate):
            if kind is None or subject in self._typed.get(OWL + kind, ()):
                yield subject, self.expressions.members(subject, OWL + predicate, start)

    def _list_axioms(self) -> None:
        concept, role, text = self.expressions.concept, self.expressions.role, self.expressions.role_text
        of_nodes, of_values = (self._declared(f"{OWL}{word}Property") for word in ("Object", "Datatype"))
        are_values = dict.fromkeys(of_values, (True,)) | dict.fromkeys(of_nodes, (False,))
        for subject, terms in self._lists("propertyChainAxiom"):
            name = f"{text(subject)} owl:propertyChainAxiom {_listed(map(text, terms))}"
            fits = 0 < len(terms) <= _LONGEST_LIST
            rules = chain_rules(list(map(role, terms)), role(subject), subject not in of_nodes)
            self._axiom(name, rules if fits else (), fits)
        for subject, terms in self._lists("hasKey"):
            keyed, roles = concept(subject), map(role, terms)
            sorts = [(k, (False,) if k.is_inverse else are_values.get(k.name, (False, True))) for k in roles]
            fits = 0 < len(terms) <= _LONGEST_LIST and sum(len(k) > 1 for _, k in sorts) <= _MOST_UNDECLARED
            name = f"{keyed.text} owl:hasKey {_listed(map(text, terms))}"
            self._axiom(name, key_rules(keyed, sorts) if fits else (), fits and keyed.may_be_subclass)
        for _, terms in self._lists("members", "AllDisjointClasses"):
            concepts = list(map(concept, terms))
            name = f"owl:AllDisjointClasses {_listed(k.text for k in concepts)}"
            self._axiom(name, self._all_disjoint(concepts), all(k.may_be_subclass for k in concepts))
        for _, terms in self._lists("members", "AllDisjointProperties"):
            pairs = combinations(map(role, terms), 2)
            name = f"owl:AllDisjointProperties {_listed(map(text, terms))}"
            self._axiom(name, (rule for pair in pairs for rule in disjoint_rules(*pair)))
        for predicate in ("members", "distinctMembers"):  # They are facts, but their lists must be whole too.
            list(self._lists(predicate, "AllDifferent"))
        for subject, terms in self._lists("disjointUnionOf"):
            name = f"{concept(subject).text} owl:disjointUnionOf {_listed(concept(k).text for k in terms)}"
            self._axiom(name, (), is_within=False)
        for subject in self._typed.get(_SWRL_RULE, ()):
            self._axiom(f"{self.expressions.spelled(subject)} a swrl:Imp", (), False)

    def _all_disjoint(self, concepts: Sequence[Concept]) -> Iterator[Implication]:
        """cax-adc. Many classes are halved, so that they need no rule for each pair."""
        if len(concepts) <= _MOST_PAIRED:
            yield from ((FALSE, [one.of(X), other.of(X)]) for one, other in combinations(concepts, 2))
            return
        unions = []
        for half in (concepts[: len(concepts) // 2], concepts[len(concepts) // 2 :]):
            text = f"({' or '.join(k.text for k in half)})"
            unions.append(union := Concept(self.expressions.local(text), text).of(X))
            yield from ((union, [k.of(X)]) for k in half)
            yield from self._all_disjoint(half)
        yield FALSE, unions


def _listed(texts: Iterable[str]) -> str:
    words = list(texts)
    return f"({' '.join(words[:_MOST_PAIRED])}{' ...' * (len(words) > _MOST_PAIRED)})"
