"""Shapes in `complete`, `audit` and `report`."""

from pathlib import Path

import pytest

import hornbeam as hb

PAIRS = "".join(f":a{k} a :Person ; :likes :b{k} ; :age {20 + k} ." for k in range(6))
KNOWING = "@prefix : <http://example.org/> . @confidence(0.9) :knows(?x, ?y) :- :likes(?x, ?y)."


@pytest.mark.parametrize(
    "constraint",
    [
        "sh:property [ sh:path :knows ; sh:maxCount 1 ]",
        "sh:property [ sh:path :knows ; sh:not [ sh:class :Robot ] ]",
        "sh:not [ sh:property [ sh:path :knows ; sh:qualifiedValueShape [ sh:class :Robot ] ; "
        "sh:qualifiedMinCount 1 ] ]",
        "sh:or ( [ sh:path :age ; sh:minInclusive 21 ] [ sh:not [ sh:path :knows ; sh:minCount 2 ] ] )",
    ],
)
def test_complete_drops_only_the_suggestion_that_would_break_a_shape(turtle, constraint):
    turtle(
        data=PAIRS + ":a0 :knows :b1 . :b0 a :Android . :Android rdfs:subClassOf :Robot .",
        shapes=f":S sh:targetClass :Person ; {constraint} ; sh:property [ sh:path :name ; sh:minCount 1 ] .",
    )
    found = hb.complete("data.ttl", rules=KNOWING, confidence="stated", types=False, shapes="shapes.ttl")

    assert sorted(name[-2:] for name in found["subject"]) == ["a1", "a2", "a3", "a4", "a5"]


def test_audit_and_report_name_the_facts_that_break_shapes(turtle, hornbeam):
    turtle(
        data=PAIRS + ':a0 :age "old" . :Person a owl:Class .',
        shapes="""
            :S sh:targetClass :Person ; sh:property [ sh:path :age ; sh:datatype xsd:integer ] .
            :T sh:targetNode :Person, :nobody ; sh:class owl:Class .
        """,
    )
    status, listed, _ = hornbeam("audit", "data.ttl", "--shapes", "shapes.ttl")
    assert status == 0
    assert "\told\ttext\t0.9\tIt breaks :S :age sh:datatype" in listed

    assert "2 conflicts" in hornbeam("report", "data.ttl", "--shapes", "shapes.ttl", "-o", "page.html").err
    assert ":S :age sh:datatype" in Path("page.html").read_text()
