"""The graph that `apply` writes, and its command."""

from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from tests.repair.deciding import decisions, facts, merge

XSD, EX = "http://www.w3.org/2001/XMLSchema#", "http://example.org/"
EDGES = [("a", "r", "x"), ("b", "s", "y"), ("x", "s", "z")]


def triples(*rows, edges=EDGES, **options):
    return {row[:3] for row in hb.apply(hb.read(edges, **options), decisions(*rows)).to_frame().rows()}


def test_spellings_datatypes_tags_and_prefixes_stay(tmp_path):
    (source := tmp_path / "a.ttl").write_text(
        f"@prefix ex: <{EX}> . @prefix xsd: <{XSD}> .\n"
        'ex:a ex:n "05"^^xsd:int ; ex:t "x"@en ; ex:d 1.50 ; ex:e "1e0"^^xsd:float . ex:b ex:n 5 .'
    )
    chosen = decisions(
        ("replace", EX + "a", EX + "e", "1", "number", "2.0"),
        ("replace", EX + "a", EX + "t", "x", "text@en", "y"),
        ("remove", EX + "a", EX + "n", "5", "number"),
        ("add", EX + "a", EX + "d", "1.5", "number"),
    )

    hb.apply(source, chosen, out := tmp_path / "b.ttl")

    assert [row[2:] for row in facts(out)] == [
        ("1.50", XSD + "decimal"),
        ("2.0", XSD + "float"),
        ("y", "text@en"),
        ("5", "number"),
    ]
    assert "ex:a" in out.read_text()


def test_an_edge_keeps_its_properties_when_it_is_replaced_or_merged():
    edges = pl.DataFrame({"from": list("aab"), "type": "r", "to": list("xxy"), "w": [1, 2, 3]})

    graph = hb.apply(edges, decisions(("replace", "a", "r", "x", "edge", "y"), merge("b", "a")))

    assert facts(graph) == [("a", "r", "y", "edge", f'{{"w":{w}}}') for w in (1, 2, 3)]


def test_only_a_listed_node_outlasts_its_facts():
    nodes = pl.DataFrame({"id": ["a", "b", "alone"]})

    found = triples(("remove", "a", "r", "x"), ("remove", "b", "s", "y"), merge("z", "x"), nodes=nodes)

    assert found == {("a", "", ""), ("b", "", ""), ("alone", "", ""), ("x", "s", "x")}


def test_a_typed_value_is_read_as_a_graph_s_is():
    nodes = pl.DataFrame({"id": ["a"], "n": [1]})

    assert ("a", "n", "2.5") in triples(("replace", "a", "n", "1", "number", "2.50"), nodes=nodes)
    with pytest.raises(hb.HornbeamError, match='row 1: the n "many" is not a finite number'):
        triples(("replace", "a", "n", "1", "number", "many"), nodes=nodes)


def test_a_fact_stays_if_its_replacement_is_no_node(caplog):
    assert triples(("replace", "a", "r", "x", "edge", "typo")) == set(EDGES)
    assert "a replacement that is no node" in caplog.text


def test_of_two_files_the_later_replacement_counts():
    files = [decisions(("replace", "a", "r", "x", "edge", name)) for name in "yz"]

    assert [row[:3] for row in facts(hb.apply(EDGES, files)) if row[1] == "r"] == [("a", "r", "z")]


def test_a_finding_in_the_names_after_a_merge_reaches_the_source_s_fact():
    found = triples(
        merge("a", "b"), ("replace", "b", "r", "x", "edge", "y"), merge("x", "y"), ("remove", "y", "s", "z")
    )

    assert found == {("b", "r", "y"), ("b", "s", "y")}


def test_a_group_keeps_one_value_though_another_node_gets_a_second(caplog):
    nodes = pl.DataFrame({"id": list("abxz"), "n": [1, None, 3, 4]})

    found = triples(merge("a", "b"), merge("x", "b"), ("add", "z", "n", "5", "number"), nodes=nodes)

    assert {row for row in found if row[1] == "n"} == {("b", "n", "1"), ("z", "n", "4"), ("z", "n", "5")}
    assert 'x.n = "3", merged into b' in caplog.text


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("remove", "a", "r", "x"), ("add", "b", "r", "x")], "one row has r.b, x. right"),
        (
            [("replace", "a", "r", "x", "edge", "y"), ("replace", "b", "r", "x", "edge", "z")],
            "r.b, x. has two",
        ),
    ],
)
def test_decisions_that_a_merge_sets_against_each_other_are_an_error(rows, cause):
    with pytest.raises(hb.HornbeamError, match=f"(?s)row 1: after the merges, {cause}.*row 2"):
        triples(*rows, merge("a", "b"))


def test_the_command_sums_up_and_spares_its_inputs(hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.write(hb.read(EDGES), "graph.tsv")
    rows = ("add", "a", "r", "y"), ("remove", "b", "s", "y"), ("replace", "x", "s", "z", "edge", "y")
    decisions(*rows, merge("b", "a")).write_csv("decisions.csv")
    given = "apply", "graph.tsv", "--decisions", "decisions.csv", "-o"

    status, _, err = hornbeam(*given, "repaired.parquet")

    assert (status, err) == (0, "Added 1 fact, removed 1 and replaced 1. Merged away 1 node.\n")
    assert [row[:3] for row in facts("repaired.parquet")] == [
        ("a", "r", "x"),
        ("a", "r", "y"),
        ("x", "s", "y"),
    ]
    for name in ("graph.tsv", "decisions.csv"):
        assert "is also an input" in hornbeam(*given, name).err
        with pytest.raises(hb.HornbeamError, match="is also an input"):
            hb.apply(hb.read("graph.tsv"), decisions="decisions.csv", path=name)
    assert "read from a database or a mapping" in hornbeam(*given, "fixes.sql").err
    assert not Path("fixes.sql").exists()
