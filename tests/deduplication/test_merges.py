"""Decisions to merge, and the graph after them."""

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.checking.decisions import apply_decisions

EDGES = [("Ann Lee", "knows", "Bo"), ("ann lee", "livesIn", "Oslo"), ("Cy", "known_by", "ann lee")]
NODES = pl.DataFrame({"id": ["Ann Lee", "ann lee"], "age": [30, 31], "pet": [None, "cat"]})


def decided(*rows):
    columns = ["subject", "relation", "object", "kind", "decision"]
    return pl.DataFrame(rows, columns, orient="row").with_columns(action=pl.lit("merge"))


def after(*rows, edges=EDGES):
    graph = apply_decisions(hb.read(edges, nodes=NODES), decided(*rows), (), 1).graph
    return set(graph.to_frame()["subject", "relation", "object"].rows())


def test_a_merge_moves_every_fact_and_keeps_the_value_of_the_object(caplog):
    edges = [*EDGES, ("ann lee", "sameAs", "Ann Lee")]

    assert after(("ann lee", "sameAs", "Ann Lee", "edge", "accept"), edges=edges) == {
        ("Ann Lee", "knows", "Bo"),
        ("Ann Lee", "livesIn", "Oslo"),
        ("Cy", "known_by", "Ann Lee"),
        ("Ann Lee", "age", "30"),
        ("Ann Lee", "pet", "cat"),
    }
    assert 'ann lee.age = "31", merged into Ann Lee' in caplog.text


def test_the_edges_of_an_inverse_are_turned():
    facts = after(("known_by", "inverseOf", "knows", "relation", "accept"))

    assert ("ann lee", "knows", "Cy") in facts
    assert "known_by" not in {relation for _, relation, _ in facts}


def test_a_chain_of_merges_ends_at_its_last_object():
    facts = after(("Bo", "sameAs", "Cy", "edge", "accept"), ("Cy", "sameAs", "Oslo", "edge", "accept"))

    assert {("Ann Lee", "knows", "Oslo"), ("Oslo", "known_by", "ann lee")} <= facts


@pytest.mark.parametrize(
    ("rejected", "message"), [(("Oslo", "Bo"), "accepted merges join them"), (("Cy", "Bo"), "both accepted")]
)
def test_decisions_that_contradict_each_other_are_an_error(rejected, message):
    rows = [("Bo", "sameAs", "Cy", "edge", "accept"), ("Cy", "sameAs", "Oslo", "edge", "accept")]

    with pytest.raises(hb.HornbeamError, match=message):
        after(*rows, (rejected[0], "sameAs", rejected[1], "edge", "reject"))


def test_a_reviewed_file_keeps_its_decisions_and_other_commands_take_it(hornbeam, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.write(hb.read(EDGES), "graph.tsv")
    assert hornbeam("duplicates", "graph.tsv", "-o", "pairs.csv").status == 0
    first = pl.read_csv("pairs.csv")
    first.with_columns(decision=pl.lit("reject")).write_csv("pairs.csv")

    status, _, err = hornbeam("duplicates", "graph.tsv", "--decisions", "pairs.csv", "-o", "pairs.csv")

    assert (status, len(first), "Listed 0 pairs" in err) == (0, 1, True)
    assert pl.read_csv("pairs.csv")["id", "decision"].rows() == [(first["id"][0], "reject")]
    assert hornbeam("audit", "graph.tsv", "--decisions", "pairs.csv").status == 0
