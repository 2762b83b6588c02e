"""Small random ontologies with their data, and what owlrl and Hornbeam each make of them."""

import random

import hornbeam as hb
from hornbeam.graph.iris import RDF_TYPE, SAME_AS

EX = "http://example.org/"
HEADER = f"""@prefix : <{EX}> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""
CLASSES, NODES = [f":C{k}" for k in range(6)], [f":i{k}" for k in range(6)]
RELATIONS, ATTRIBUTES, VALUES = [":p", ":q", ":r", ":s"], [":a", ":b"], ['"u"', '"v"', "1"]


def turtle(folder, text, name="o.ttl"):
    (path := folder / name).write_text(HEADER + text)
    return path


class World:
    """With `anywhere`, an expression may also stand on the side that the profile's grammar forbids."""

    def __init__(self, seed, anywhere=False):
        self.random, self.anywhere = random.Random(seed), anywhere
        declared = {"Class": CLASSES, "ObjectProperty": RELATIONS, "DatatypeProperty": ATTRIBUTES}
        self.axioms = [f"{name} a owl:{kind} ." for kind, names in declared.items() for name in names]
        self.axioms += [self.axiom() + " ." for _ in range(self.random.randint(4, 11))]
        self.facts = list(dict.fromkeys(self.fact() for _ in range(self.random.randint(6, 14))))

    def pick(self, *choices):
        return self.random.choice(choices)

    def listed(self, choices, most=3):
        return f"({' '.join(self.random.sample(choices, self.random.randint(2, most)))})"

    def role(self):
        name = self.pick(*RELATIONS)
        return f"[ owl:inverseOf {name} ]" if self.random.random() < 0.1 else name

    def concept(self, is_sub, depth=2):
        if not depth or self.random.random() < 0.5:
            return self.pick(*CLASSES)
        is_sub = self.pick(True, False) if self.anywhere else is_sub

        def inner(side=is_sub):
            return self.concept(side, depth - 1)

        on, count = f"owl:onProperty {self.role()} ;", f'"{self.pick(0, 1, 1, 1)}"^^xsd:nonNegativeInteger'
        forms = [
            lambda: f"owl:intersectionOf ({inner()} {inner()})",
            lambda: f"{on} owl:hasValue {self.pick(*NODES)}",
            lambda: f"owl:onProperty {self.pick(*ATTRIBUTES)} ; owl:hasValue {self.pick(*VALUES)}",
        ]
        of_subclasses = [
            lambda: f"owl:unionOf ({inner()} {inner()})",
            lambda: f"owl:oneOf {self.listed(NODES)}",
            lambda: f"{on} owl:someValuesFrom owl:Thing",
            *[lambda: f"{on} owl:someValuesFrom {inner()}"] * 3,
        ]
        of_superclasses = [
            lambda: f"owl:complementOf {inner(True)}",
            lambda: f"{on} owl:maxCardinality {count}",
            lambda: f"{on} owl:maxQualifiedCardinality {count} ; owl:onClass {inner(True)}",
            *[lambda: f"{on} owl:allValuesFrom {inner()}"] * 3,
        ]
        return f"[ {self.pick(*forms, *(of_subclasses if is_sub else of_superclasses))()} ]"

    def axiom(self):
        pick, (p, q), (a, b) = self.pick, self.random.sample(RELATIONS, 2), self.random.sample(ATTRIBUTES, 2)
        c, d = self.random.sample(CLASSES, 2)
        forbidding = [
            f"{self.concept(True)} owl:disjointWith {self.concept(True)}",
            f"[] a owl:AllDisjointClasses ; owl:members {self.listed(CLASSES)}",
            f"[] a owl:AllDisjointProperties ; owl:members {self.listed(RELATIONS)}",
            f"{p} owl:propertyDisjointWith {q}",
            f"{p} a owl:{pick('Asymmetric', 'Irreflexive')}Property",
        ]
        return pick(
            *[f"{self.concept(True)} rdfs:subClassOf {self.concept(False)}"] * 10,
            f"{c} owl:equivalentClass {self.concept(True) if self.anywhere else d}",
            f"{c} owl:intersectionOf {self.listed(CLASSES)}",
            f"{self.role()} rdfs:subPropertyOf {q}",
            f"{a} rdfs:subPropertyOf {b}",
            f"{p} owl:{pick('inverseOf', 'equivalentProperty')} {q}",
            f"{pick(p, a)} rdfs:domain {self.concept(False)}",
            f"{p} rdfs:range {self.concept(False)}",
            f"{p} a owl:{pick('Symmetric', 'Transitive')}Property",
            f"{p} a owl:{pick('Functional', 'InverseFunctional')}Property",
            f"{p} owl:propertyChainAxiom {self.listed(RELATIONS)}",
            f"{c} owl:hasKey ({pick(p, a, f'{p} {a}')})",
            pick(*forbidding),
        )

    def fact(self):
        pick, (x, y) = self.pick, self.random.sample(NODES, 2)
        usual = [f"{x} a {pick(*CLASSES)}"] * 3 + [f"{x} {pick(*RELATIONS)} {y}"] * 4
        rare = pick(f"{x} owl:sameAs {y}", f"{x} owl:differentFrom {y}", *usual)
        return pick(*usual, f"{x} {pick(*ATTRIBUTES)} {pick(*VALUES)}", rare) + " ."

    def files(self, folder):
        return turtle(folder, "\n".join(self.facts), "g.ttl"), turtle(folder, "\n".join(self.axioms))


def _about_individuals(triples):
    def is_named(relation, target):
        return target.startswith(EX) if relation in (RDF_TYPE, SAME_AS) else relation.startswith(EX)

    return {
        (s, p, o)
        for s, p, o in triples
        if s.startswith(EX + "i") and is_named(p, o) and (p, o) != (SAME_AS, s)
    }


def by_owlrl(*paths):
    """The facts about individuals, and whether there is a contradiction."""
    import owlrl
    import rdflib

    graph = rdflib.Graph()
    for path in paths:
        graph.parse(path)
    # owlrl 7.6 passes over the last member of these lists, unlike prp-key and prp-adp. So each gets another.
    disjoint = graph.subjects(rdflib.RDF.type, rdflib.OWL.AllDisjointProperties)
    lists = [*graph.objects(None, rdflib.OWL.hasKey), *(graph.value(k, rdflib.OWL.members) for k in disjoint)]
    for members in map(graph.collection, lists):
        members.append(list(members)[-1])
    reasoner = owlrl.OWLRL_Semantics(graph, False, False, False)
    reasoner.closure()
    return _about_individuals(tuple(map(str, triple)) for triple in graph), bool(reasoner.error_messages)


def triples_of(result):
    rows = result.to_graph().to_frame().iter_rows()
    return _about_individuals((s, RDF_TYPE if kind == "label" else p, o) for s, p, o, kind in rows)


def by_hornbeam(data, ontology):
    result = hb.deduce(data, ontology=ontology, threads=1)
    return triples_of(result), result.has_conflicts
