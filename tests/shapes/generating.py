"""Random shapes and graphs, as Turtle."""

import random

PREFIXES = """@prefix : <http://example.org/> . @prefix sh: <http://www.w3.org/ns/shacl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
"""
NODES, CLASSES, LINKS = [":a", ":b", ":c", ":d", ":e"], [":A", ":B", ":C"], [":p", ":q", ":r"]
NUMBERS = ["1", "2", "-3", "2.5", '"2"^^xsd:int', "1.5e0", '"02"^^xsd:integer']
TEXTS = ['"ab"', '"B"', '""', '"a\\"b"', '"ab"@en', '"b"@en', '"ab"@en-gb', '"x"@fr']
DATATYPES = ["xsd:integer", "xsd:string", "xsd:decimal", "rdf:langString", "xsd:byte"]
LITERALS = [*NUMBERS, *TEXTS, "true", '"2020-01-31"^^xsd:date', '"one"^^xsd:integer', '"300"^^xsd:byte']


class Generator:
    """`:m` and `:n` hold only numbers, and only they are ordered: pySHACL orders more than SPARQL does."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.pick = self.chance.choice

    def graph(self):
        pick, nodes = self.pick, [*NODES, "_:z"]
        triples = [f"{pick(nodes)} {pick(LINKS)} {pick(pick([nodes, nodes, LITERALS]))} ." for _ in range(30)]
        triples += [f"{pick(nodes)} {pick([':m', ':n'])} {pick(NUMBERS)} ." for _ in range(10)]
        triples += [f"{pick(nodes)} :label {pick(TEXTS)} ." for _ in range(10)]
        triples += [f"{pick(nodes)} a {pick(CLASSES)} ." for _ in range(7)]
        triples += [f"{pick(CLASSES)} rdfs:subClassOf {pick(CLASSES)} ." for _ in range(2)]
        return PREFIXES + "\n".join(triples)

    def shapes(self, count):
        return PREFIXES + "\n".join(f":S{k} {self.target()} ; {self.shape(2)} ." for k in range(count))

    def several(self, make, fewest=1, most=3):
        return f"( {' '.join(make() for _ in range(self.chance.randint(fewest, most)))} )"

    def term(self):
        return self.pick(self.pick([NODES, LITERALS]))

    def target(self):
        link = self.pick(LINKS)
        targets = [f"Class {self.pick(CLASSES)}", f"SubjectsOf {link}", f"ObjectsOf {link}"]
        return "sh:target" + self.pick([*targets, f"Node {self.term()}, {self.term()}"])

    def path(self, depth=2):
        def inner():
            return self.path(depth - 1)

        match self.pick("ppppisao" if depth else "pppi"):
            case "i":  # pySHACL does not turn a sequence round, so only a predicate is inverted.
                return f"[ sh:inversePath {self.pick(LINKS)} ]"
            case "s":
                return self.several(inner, 2)
            case "a":
                return f"[ sh:alternativePath {self.several(inner, 2)} ]"
            case "o":
                return f"[ sh:{self.pick(['zeroOrMore', 'oneOrMore', 'zeroOrOne'])}Path {inner()} ]"
        return self.pick([*LINKS, *LINKS, ":label", "rdf:type"])

    def shape(self, depth, has_path=None):
        pick = self.pick
        has_path = pick([True, False]) if has_path is None else has_path
        if has_path and not pick(range(6)):
            bound = f"sh:{pick(['min', 'max'])}{pick(['In', 'Ex'])}clusive {pick(NUMBERS)}"
            return f"sh:path :m ; {pick([bound, bound, 'sh:lessThan :n', 'sh:lessThanOrEquals :n'])}"
        makers = [self.of_value, *([self.of_path] * has_path), *([self.of_shapes] * bool(depth))]
        parts = {(part := pick(makers)(depth)).split()[0]: part for _ in range(pick([1, 1, 2]))}
        severity = pick([[], [], ["sh:severity sh:Warning"]]) if depth == 2 else []
        return " ; ".join([*([f"sh:path {self.path()}"] * has_path), *parts.values(), *severity])

    def of_value(self, _):
        pick = self.pick
        kinds = ["IRI", "Literal", "BlankNode", "BlankNodeOrIRI", "IRIOrLiteral", "BlankNodeOrLiteral"]
        return pick(
            [
                f"sh:class {pick(CLASSES)}",
                f"sh:datatype {pick(DATATYPES)}",
                f"sh:nodeKind sh:{pick(kinds)}",
                f"sh:{pick(['min', 'max'])}Length {pick([1, 2, 20])}",
                pick(['sh:pattern "^a"', 'sh:pattern "b$" ; sh:flags "i"']),
                pick(['sh:languageIn ( "en" )', 'sh:languageIn ( "fr" "en-GB" )']),
                f"sh:in {self.several(self.term, 1, pick([3, 30]))}",
                f"sh:hasValue {self.term()}",
                f"sh:{pick(['equals', 'disjoint'])} {pick(LINKS)}",
            ]
        )

    def of_path(self, depth):
        pick = self.pick
        bound = f"sh:qualified{pick(['Min', 'Max'])}Count {pick([1, 2])}"
        counted = f"sh:qualifiedValueShape [ {self.shape(0)} ] ; {bound}"
        return pick(
            [
                f"sh:minCount {pick([0, 1, 2])}",
                f"sh:maxCount {pick([0, 1, 2])}",
                "sh:uniqueLang true",
                counted,
            ]
        )

    def of_shapes(self, depth):
        def inner(has_path=None):
            return f"[ {self.shape(depth - 1, has_path)} ]"

        match self.pick("nxlllppc"):
            case "n":
                return f"sh:node {inner(False)}"
            case "x":
                return f"sh:not {inner()}"
            case "l":
                return f"sh:{self.pick(['and', 'or', 'xone'])} {self.several(inner)}"
            case "p":
                return f"sh:property {inner(True)}, {inner(True)}"
        return f"sh:closed true ; sh:ignoredProperties ( rdf:type :m :n :label {self.pick(LINKS)} )"
