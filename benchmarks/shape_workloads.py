"""Graphs with their shapes: public ones, and a generated staff directory of any size."""

import random
from pathlib import Path
from typing import NamedTuple

import pyoxigraph as ox

from benchmarks.harness import OUT, data
from hornbeam.shapes.model import SH

FOLDER = OUT / "shapes"
_PREFIXES = f"""@prefix : <http://example.org/> . @prefix sh: <{SH}> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
"""
_TWELVE_CONSTRAINTS = """
:PersonShape a sh:NodeShape ; sh:targetClass :Person ; sh:property
    [ sh:path :name ; sh:minCount 1 ; sh:maxCount 1 ; sh:datatype xsd:string ],
    [ sh:path :age ; sh:datatype xsd:integer ; sh:minInclusive 0 ; sh:maxInclusive 120 ],
    [ sh:path :email ; sh:pattern "^[^@]+@[^@]+$" ],
    [ sh:path :status ; sh:in ( "active" "away" "left" ) ],
    [ sh:path :hired ; sh:lessThan :reviewed ],
    [ sh:path :worksFor ; sh:class :Organisation ],
    [ sh:path :knows ; sh:nodeKind sh:IRI ; sh:class :Person ] .
"""


class Workload(NamedTuple):
    name: str
    shapes: Path
    graphs: list[Path]


def staff(triples: int) -> Workload:
    """Ten triples a person, and one value in 500 is wrong."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    shapes, graph = FOLDER / "staff-shapes.ttl", FOLDER / f"staff-{triples}.ttl"
    shapes.write_text(_PREFIXES + _TWELVE_CONSTRAINTS)
    rng, people = random.Random(0), triples // 10

    def mostly(right: str, wrong: str) -> str:
        return wrong if rng.random() < 0.002 else right

    def day(year: int) -> str:
        return f'"{year + rng.randrange(10)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"^^xsd:date'

    with graph.open("w") as file:
        file.write(
            _PREFIXES + ":Manager rdfs:subClassOf :Person . :Company rdfs:subClassOf :Organisation .\n"
        )
        file.writelines(f":c{number} a :Company .\n" for number in range(100))
        for number in range(people):
            name, status = f'"Person {number}"', rng.choice(['"active"', '"away"', '"left"'])
            email = mostly(f'"p{number}@example.org"', '"none"')
            known = (mostly(f":p{rng.randrange(people)}", ":c0") for _ in range(2))
            file.write(
                f":p{number} a {rng.choice([':Person', ':Manager'])} ; :name {mostly(name, name + ', 7')} ; "
                f":age {mostly(str(rng.randint(18, 70)), '180')} ; :email {email} ; "
                f":status {mostly(status, '0')} ; :hired {mostly(day(2000), day(2030))} ; "
                f":reviewed {day(2010)} ; :worksFor {mostly(f':c{rng.randrange(100)}', ':p0')} ; "
                f":knows {', '.join(known)} .\n"
            )
    return Workload(f"{triples:,} generated triples", shapes, [graph])


def brick(building: str) -> Workload:
    """The ontology is in the graph, for its subclasses. The shapes are its own, less those beyond Core."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    ontology, shapes = data("brick", "Brick.ttl"), FOLDER / "brick-core.ttl"
    beyond = {SH + name for name in ("sparql", "rule", "target")}
    parser = ox.parse(path=ontology)
    core = [quad.triple for quad in parser if quad.predicate.value not in beyond]
    ox.serialize(core, shapes, prefixes=parser.prefixes)
    return Workload(f"Brick, {building}", shapes, [ontology, data("brick", f"{building}.ttl")])


def dcat_ap(shapes: str, example: str) -> Workload:
    name = f"DCAT-AP, {shapes} on {example}"
    return Workload(name, data("dcat-ap", f"{shapes}.ttl"), [data("dcat-ap", f"example-{example}.ttl")])
