import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import hornbeam as hb

TRIPLES = [("ana", "knows", "bo"), ("bo", "likes", "7")]
EDGES = [(*triple, "edge") for triple in TRIPLES]


def described(nodes):
    return {row for row in hb.read_facts(nodes=nodes).rows() if row[3] != "node"}


def test_labels_and_typed_attributes(file):
    path = file(
        "n.csv",
        "People\n:ID,:LABEL,zip:string,n:int,ok:boolean,tags:string[],x:IGNORE,foaf:nick\n"
        "a,P;Q,10,05,TRUE,u;v,z, al \nb,,,,,,,\na,R,,,,,,\n",
    )
    assert described(path) == {
        *(("a", "type", label, "label") for label in "PQR"),
        *(("a", "tags", tag, "text") for tag in "uv"),
        ("a", "zip", "10", "text"),
        ("a", "n", "5", "number"),
        ("a", "ok", "true", "boolean"),
        ("a", "foaf:nick", " al ", "text"),
    }
    assert list(hb.read(nodes=path).nodes) == ["a", "b"]


@pytest.mark.parametrize(
    ("cell", "kind"),
    [("0", "number"), ("-0.5e3", "number"), (2**63 - 1, "number")]
    + [(cell, "text") for cell in ("007", 2**63, "1e999", "NaN", "+1", "1.")],
)
def test_an_untyped_column_is_numeric_only_if_every_cell_is(file, cell, kind):
    assert {row[3] for row in described(file("n.tsv", f"id\tv\na\t1\nb\t{cell}\nc\t\n"))} == {kind}


def test_a_stray_word_among_numbers_gets_a_notice(file, caplog):
    hb.read(nodes=file("n.csv", "id,age\na,1\nb,2\nc,n/a\n"))
    assert 'line 4: "n/a"' in caplog.text


def test_a_point_that_may_group_thousands_gets_a_notice(file, caplog):
    hb.read(nodes=file("n.csv", "id;staff\na;40\nb;1.200\n"))
    assert 'line 3: "1.200"' in caplog.text


@pytest.mark.parametrize(
    ("foot", "is_node", "remark"),
    [
        ("Total;;30;0,3", False, "left out"),
        ("Grand total:;;30;0,15", False, "left out"),
        ("Total;;31;", True, "read as a node"),
        ("Total;Company;30;", True, ""),
        ("Total;;;", True, ""),
        ("World;;30;0,3", True, ""),
    ],
)
def test_a_row_of_sums_is_told_from_a_node_named_total(file, caplog, foot, is_node, remark):
    path = file("n.csv", f"id;label;staff;share:string\na;Company;10;0,1\nb;Company;20;0,2\n{foot}\n")

    assert len(hb.read(nodes=path).nodes) == 2 + is_node
    assert (remark in caplog.text, "line 4" in caplog.text) == (True, bool(remark))


@pytest.mark.parametrize("bom", ["", "\ufeff"])
def test_files_joined_end_to_end_have_one_header(file, bom):
    def joined(header, *rows):
        return file("joined.csv", "".join(f"{bom}{header}\n{row}\n" for row in rows))

    assert described(joined("id,n", "a,1", "b,2")) == {("a", "n", "1", "number"), ("b", "n", "2", "number")}
    assert hb.read_facts(joined("from,type,to", *map(",".join, TRIPLES))).rows() == EDGES
    assert len(hb.read_rules(joined("rule,support", "P(?x) :- Q(?x).,1", "Q(?x) :- P(?x).,2"))) == 2


def test_a_space_after_every_comma_is_not_part_of_a_value(file):
    assert described(file("n.csv", "id, city\na, Bern\n")) == {("a", "city", "Bern", "text")}


def test_a_guessed_column_gets_a_notice(caplog):
    hb.read(pl.DataFrame({"source": ["a"], "target": ["b"], "edge_type": ["r"]}))
    assert '"edge_type" as the relation' in caplog.text
    with pytest.raises(hb.HornbeamError, match="`default_relation="):
        hb.read(pl.DataFrame({"source": ["a"], "target": ["b"], "weight": [2]}))


def test_gephi_labels_are_names(file, caplog):
    assert ("1", "name", "Ana", "text") in described(file("n.csv", "Id,Label\n1,Ana\n2,Bo\n3,Cy\n4,Di\n"))
    assert "attribute name" in caplog.text
    assert ("1", "type", "P;Q", "label") in described(file("n.csv", "Id,Label\n1,P;Q\n2,P\n3,P\n4,C\n"))


@pytest.mark.parametrize(
    ("content", "words"),
    [("name,age\na,1\n", "named id"), ("id,n:int\na,1\nb,x\n", "line 3"), ("id,n\n,1\n", "id is missing")],
)
def test_bad_node_tables(file, content, words):
    with pytest.raises(hb.HornbeamError, match=words):
        hb.read(nodes=file("n.csv", content))


def test_stored_types_are_honoured(tmp_path):
    columns = {
        "id": [1, 2],
        "label": [["P", "Q"], []],
        "code": ["5", None],
        "w": [2.0, None],
        "ok": [True, None],
    }
    frame = pl.DataFrame(columns)
    frame.write_parquet(tmp_path / "n.parquet")
    frame.write_ndjson(tmp_path / "n.jsonl")
    for source in (frame, pd.DataFrame(columns), tmp_path / "n.parquet", tmp_path / "n.jsonl"):
        assert described(source) == {
            ("1", "type", "P", "label"),
            ("1", "type", "Q", "label"),
            ("1", "code", "5", "text"),
            ("1", "w", "2", "number"),
            ("1", "ok", "true", "boolean"),
        }


@pytest.mark.parametrize(
    "source",
    [
        lambda: TRIPLES,
        lambda: iter([["ana", "knows", "bo"], ("bo", "likes", 7)]),
        lambda: np.array(TRIPLES),
        lambda: pl.DataFrame(TRIPLES, orient="row"),
        lambda: pl.DataFrame(TRIPLES, ["from", "rel", "to"], orient="row").select("to", "from", "rel").lazy(),
        lambda: pd.DataFrame([("ana", "knows", "bo"), ("bo", "likes", 7)]),
        lambda: pd.DataFrame(TRIPLES, columns=["head", "type", "tail"], dtype="category").set_index("head"),
        lambda: nx.DiGraph([(s, o, {"label": r}) for s, r, o in TRIPLES]),
        lambda: nx.MultiDiGraph([(s, o, r, {}) for s, r, o in TRIPLES]),
        lambda: [hb.read(TRIPLES[:1]), hb.read(TRIPLES[1:])],
    ],
)
def test_python_objects(source):
    assert hb.read(source()).to_frame().rows() == EDGES


def test_an_undirected_edge_goes_both_ways():
    assert hb.read(nx.path_graph(2)).to_frame().rows() == [
        ("0", "edge", "1", "edge"),
        ("1", "edge", "0", "edge"),
    ]


@pytest.mark.parametrize(
    "source",
    [5, {"a": "b"}, [("a", "b")], [("a", None, "c")], pd.DataFrame([("a", "b", np.nan)]), pl.DataFrame()],
)
def test_what_is_not_a_graph_is_refused(source):
    with pytest.raises(hb.HornbeamError):
        hb.read(source)


def test_no_triples_are_an_empty_graph():
    assert hb.info(hb.read([])).nodes == 0


def test_info_counts_and_warns():
    found = hb.info(
        hb.read([("Ana", "r", "ana"), ("bo", "r", "bo"), ("bo", "s", "NULL"), ("bo", "r", "ana")])
    )
    assert found.relations.rows() == [("r", 3, 2, 2), ("s", 1, 1, 1)]
    assert all(words in str(found) for words in ('"Ana", "ana"', "to itself", "missing value"))
    assert hb.info(hb.read(TRIPLES)).warnings == []


def test_a_public_property_graph(shared):
    folder = shared / "data/air-routes"
    found = hb.info(hb.read(folder / "edges.csv.gz", nodes=folder / "nodes.csv.gz"))
    assert (found.nodes, found.edges, found.labels.row(0)) == (3749, 57645, ("airport", 3504))


def test_a_header_typed_again_is_no_node(file):
    path = file("n.csv", "id,age\na,1\nID, Age\nb,2\n")
    assert described(path) == {("a", "age", "1", "number"), ("b", "age", "2", "number")}


@pytest.mark.parametrize("text", ["```csv\n{}```\n\n", "{}```", "\n~~~\r\n{}~~~\r\n"])
def test_a_markdown_fence_around_a_table_is_no_node(file, text):
    nodes, edges = file("n.csv", text.format("id,age\na,1\n")), file("e.csv", text.format("a,r,b\n"))

    assert list(hb.read(edges, nodes=nodes).nodes) == ["a", "b"]
    with pytest.raises(hb.HornbeamError, match="Markdown fence"):
        hb.read(nodes=file("prose.csv", text.format("id,age\na,1\n") + "\nThat is all.\n"))
