"""Reading schemas, and spelling rules with their prefixes."""

import pytest

import hornbeam as hb
from hornbeam.graph.values import Value
from hornbeam.io.graphs.schema import read_schema

EX = "http://example.org/"
HEADER = f"@prefix ex: <{EX}> . @prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n"


def members(tmp_path, text):
    (path := tmp_path / "schema.ttl").write_text(HEADER + text)
    schema = read_schema(path)
    return schema.members(schema.objects(EX + "a", EX + "p")[0], "the ex:p of ex:a")


def test_a_list_keeps_its_order_and_its_literals(tmp_path):
    assert members(tmp_path, "ex:a ex:p (ex:c 1 ex:c) .") == [EX + "c", Value.of(1), EX + "c"]
    assert members(tmp_path, "ex:a ex:p () .") == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ex:b", "ex:b is no list"),
        ("_:l . _:l rdf:first 1 ; rdf:rest _:l", "circle"),
        ("[ rdf:first 1 ]", "1 rdf:first and 0 rdf:rest"),
        ("[ rdf:first 1, 2 ; rdf:rest () ]", "2 rdf:first"),
    ],
)
def test_a_malformed_list_is_named(tmp_path, text, cause):
    with pytest.raises(hb.HornbeamError, match=f"schema.ttl: the ex:p of ex:a .*{cause}"):
        members(tmp_path, f"ex:a ex:p {text} .")


def test_rules_are_written_with_the_prefixes_that_they_use():
    rules = hb.parse_rules(f'<{EX}A>(?x) :- <{EX}n/p>(?x, <{EX}2.5>), ?x.<{EX}a-b> = "3"^^<{EX}unit>.')
    text = hb.RuleSet(rules, prefixes={"ex": EX, "": EX + "n/", "idle": "urn:x:", "a.b": EX + "A"}).to_text()
    assert text.splitlines() == [
        f"@prefix : <{EX}n/> .",
        f"@prefix ex: <{EX}> .",
        "",
        f'ex:A(?x) :- :p(?x, "{EX}2.5"), ?x.ex:a-b = "3"^^ex:unit.',
    ]
    assert hb.parse_rules(text) == rules
