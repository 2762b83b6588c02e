"""Files as APOC, GraphRAG, KGX, yEd and others write them."""

import json
import re
from pathlib import Path

import networkx
import polars as pl
import pytest

import hornbeam as hb

FILM = {
    ("0", "type", "Actor", "label", None),
    ("0", "type", "Person", "label", None),
    ("0", "born", "1964", "number", None),
    ("0", "alive", "true", "boolean", None),
    ("0", "name", "Ana", "text", None),
    ("1", "type", "Film", "label", None),
    ("1", "name", "Red Hill", "text", None),
    ("0", "ACTED_IN", "1", "edge", '{"name":"lead","roles":["Jo","Mo"]}'),
}
ANA = {"id": "0", "labels": ["Actor", "Person"], "properties": {"name": "Ana", "born": 1964, "alive": True}}
HILL = {"id": "1", "labels": ["Film"], "properties": {"name": "Red Hill"}}
ACTED = {"type": "relationship", "id": "0", "label": "ACTED_IN", "start": ANA, "end": HILL}
ACTED["properties"] = {"roles": ["Jo", "Mo"], "name": "lead"}
APOC_ROWS = (
    '0,:Actor:Person,true,1964,Ana,,,,,\n1,:Film,,,Red Hill,,,,,\n,,,,,0,1,ACTED_IN,lead,"[""Jo"",""Mo""]"\n'
)
APOC_GRAPHML = """<?xml version="1.0" encoding="UTF-8"?>
<graphml xmlns="http://graphml.graphdrawing.org/xmlns">
<key id="born" for="node" attr.name="born" attr.type="long"/>
<key id="alive" for="node" attr.name="alive" attr.type="boolean"/>
<key id="name" for="node" attr.name="name"/>
<key id="roles" for="edge" attr.name="roles" attr.type="string" attr.list="string"/>
<graph id="G" edgedefault="directed">
<node id="0" labels=":Actor:Person"><data key="labels">:Actor:Person</data><data key="name">Ana</data>
<data key="born">1964</data><data key="alive">true</data></node>
<node id="1" labels=":Film"><data key="name">Red Hill</data></node>
<edge id="e0" source="0" target="1" label="ACTED_IN"><data key="label">ACTED_IN</data>
<data key="roles">["Jo","Mo"]</data><data key="name">lead</data></edge>
</graph></graphml>"""


def rows(*sources, **options):
    return set(hb.read(*sources, **options).to_frame().rows())


def triples(*sources, **options):
    return {row[:3] for row in rows(*sources, **options)}


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("all.csv", "_id,_labels,alive,born,name,_start,_end,_type,name,roles\n" + APOC_ROWS),
        (
            "typed.csv",
            "_id:id,_labels:label,alive:boolean,born:long,name,_start:id,_end:id,_type:label,name,roles\n"
            + APOC_ROWS,
        ),
        (
            "upper.csv",
            "_ID,_LABELS,alive,born,name,_START,_END,_TYPE,name,roles\n" + APOC_ROWS.replace("true", "TRUE"),
        ),
        (
            "spaced.csv",
            "_id, _labels, alive, born, name, _start, _end, _type, name, roles\n"
            + re.sub(',(?!"")', ", ", APOC_ROWS),
        ),
        ("all.json", json_lines({"type": "node"} | ANA, {"type": "node"} | HILL, ACTED)),
        ("edges.jsonl", json_lines(ACTED)),
        ("all.graphml", APOC_GRAPHML),
        ("all.xml", APOC_GRAPHML),
    ],
    ids=lambda value: value[:11],
)
def test_apocs_exports_are_one_graph(file, caplog, name, text):
    assert rows(file(name, text)) == FILM
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", json_lines(ACTED, {"type": "relationship"}), "line 2: this is neither"),
        ("a.json", '{"a": 1}', "is no graph"),
        ("a.json", '{"nodes": [', "line 1: this is not whole JSON"),
        ("a.graphml", APOC_GRAPHML[:-30], "line 12: this is not whole XML"),
        ("a.graphml", APOC_GRAPHML.replace("1964", "soon"), 'line 8: the born "soon" is not'),
        ("a.graphml", APOC_GRAPHML.replace('source="0"', ""), "line 11: the subject is missing"),
        ("a.graphml", "<html/>", "not GraphML"),
    ],
    ids=range(7),
)
def test_damaged_files_name_the_cause(file, name, text, cause):
    with pytest.raises(hb.HornbeamError, match=cause):
        hb.read(file(name, text))


def test_graphml_agrees_with_networkx(tmp_path):
    network = networkx.MultiGraph()
    network.add_node("a", label="P", age=3, ratio=0.5, ok=False, zip="007")
    network.add_edges_from([("a", "b", {"relation": "r", "w": 1}), ("a", "b", {"relation": "r", "w": 2.5})])
    networkx.write_graphml(network, theirs := tmp_path / "theirs.graphml")
    hb.write(hb.read(network), ours := tmp_path / "ours.graphml")

    assert rows(theirs) == rows(network) == rows(ours)
    back = networkx.read_graphml(ours)
    assert back.nodes["a"] == {"labels": ":P", "age": 3, "ratio": 0.5, "ok": False, "zip": "007"}
    assert [data for *_, data in back.edges("b", data=True)] == [
        {"label": "r", "w": 1},
        {"label": "r", "w": 2.5},
    ]


def test_graphml_defaults_captions_and_drawings(file):
    nodes = "".join(f'<node id="{n}"><data key="l">Caption {n}</data></node>' for n in range(4))
    text = f"""<graphml xmlns:y="urn:y"><key id="l" for="node" attr.name="label"/>
    <key id="w" for="edge" attr.name="w" attr.type="int"><default>1</default></key>
    <key id="g" for="node" yfiles.type="nodegraphics"/><graph edgedefault="undirected">{nodes}
    <node id="y"><data key="g"> <y:Shape>x<y:NodeLabel>Why</y:NodeLabel></y:Shape></data></node>
    <edge source="0" target="1" directed="true"/><edge source="2" target="3"><data key="w">5</data></edge>
    </graph></graphml>"""

    found = rows(file("g.graphml", text), default_relation="r")

    assert {row for row in found if row[3] == "edge"} == {
        (a, "r", b, "edge", f'{{"w":{w}}}') for a, b, w in ["011", "235", "325"]
    }
    assert {("0", "label", "Caption 0", "text", None), ("y", "name", "Why", "text", None)} <= found


def test_graphrags_folder(tmp_path):
    shared = {"id": ["u1"], "human_readable_id": [0], "text_unit_ids": [["t"]], "description": ["d"]}
    tables = {
        "entities": shared | {"title": ["SCROOGE"], "type": ["PERSON"], "degree": [1]},
        "relationships": shared | {"source": ["SCROOGE"], "target": ["MARLEY"], "weight": [2.0]},
        "documents": shared | {"title": ["A book"], "text": ["..."]},
    }
    for name, columns in tables.items():
        pl.DataFrame(columns).write_parquet(tmp_path / f"{name}.parquet")
    entities, relationships = tmp_path / "entities.parquet", tmp_path / "relationships.parquet"

    assert rows(tmp_path) == rows(entities, relationships) == rows(relationships, nodes=entities)
    assert rows(tmp_path) == {
        ("SCROOGE", "type", "PERSON", "label", None),
        ("SCROOGE", "description", "d", "text", None),
        ("SCROOGE", "text_unit_ids", "t", "text", None),
        ("SCROOGE", "related", "MARLEY", "edge", '{"description":"d","text_unit_ids":"t","weight":2}'),
    }


def test_kgx_as_tables_and_as_json(case):
    case("kgx-category")
    nodes = [
        {"id": "X:1", "category": ["biolink:Drug", "biolink:Thing"], "name": "foo"},
        {"id": "X:2", "category": ["biolink:Disease"], "name": "bar"},
    ]
    edge = {"id": "e1", "subject": "X:1", "predicate": "biolink:treats", "object": "X:2", "relation": "RO:1"}
    Path("g.json").write_text(json.dumps({"nodes": nodes, "edges": [edge]}, indent=1))
    Path("n.jsonl").write_text(json_lines(*nodes))

    assert rows("e.tsv", nodes="n.tsv") == rows("n.jsonl", "e.tsv") == rows("g.json")
    assert ("X:1", "biolink:treats", "X:2", "edge", '{"relation":"RO:1"}') in rows("e.tsv")
    assert list(hb.read("n.tsv").labels) == ["biolink:Disease", "biolink:Drug", "biolink:Thing"]
    assert triples(nodes=pl.DataFrame({"id": ["a"], "category": ["x|y"]})) == {("a", "category", "x|y")}


def test_nodes_alone(case, hornbeam):
    case("hetionet-header")

    assert "3 nodes, 0 edges" in hornbeam("info", "--nodes", "n.tsv").out
    assert "3 nodes, 2 edges, 1 relation" in hornbeam("info", "e.sif", "--nodes", "n.tsv").out
    assert hornbeam("info")[::2] == (2, "Error: Name a graph to read, or a table of nodes with --nodes.\n")


def test_a_named_id_is_an_attribute_too(file):
    assert rows(file("n.csv", "code:ID,:LABEL\n007,Agent\n")) == {
        ("007", "code", "007", "text"),
        ("007", "type", "Agent", "label"),
    }


def test_a_chosen_separator(case, file, hornbeam):
    case("space-separated")
    nodes = file("n.csv", "id,name\na,Ana Lopez\n")

    assert "--separator" in hornbeam("info", "sp.txt").err
    assert triples("sp.txt", nodes=nodes, separator=" ") == {
        ("a", "r", "b"),
        ("b", "r", "c"),
        ("a", "name", "Ana Lopez"),
    }
    assert ("0", "1", "2") in triples("train2id.txt", separator="space", columns="1,3,2", skip_bad_rows=True)
    assert triples(file("q.txt", ' "a ""b"""  r\tc\r\n'), separator="space") == {('a "b"', "r", "c")}
    assert triples(file("c.txt", 'a,b^r^"c^d"\n'), separator="^") == {("a,b", "r", "c^d")}
    assert hornbeam("info", "sp.txt", "--separator", "::").status == 2


def test_two_columns_that_name_their_tables(case, hornbeam):
    case("not-triples")

    refused, read = hornbeam("convert", "two.csv"), hornbeam("convert", "two.csv", "--default-relation", "in")

    assert (refused.status, "--default-relation" in refused.err, "hornbeam map" in read.err) == (
        2,
        True,
        True,
    )
    assert read.out.splitlines()[1:] == ["1\tin\t2\tedge"]


@pytest.mark.parametrize("name", ["g.ntriples", "g.n3", "g.owl"])
@pytest.mark.parametrize("start", ["", "# An ontology\n"])
def test_other_endings_of_rdf(file, name, start):
    assert triples(file(name, start + "<urn:a> <urn:p> <urn:b> .\n")) == {("urn:a", "urn:p", "urn:b")}


def test_invalid_iris_need_the_lenient_mode(case, hornbeam):
    case("turtle-odd-iri")

    assert "--lenient" in hornbeam("info", "g.ttl").err
    assert "4 edges" in hornbeam("info", "g.ttl", "--lenient").out


def test_prefixes_are_kept_for_turtle(file, tmp_path):
    graph = hb.read(file("a.ttl", "@prefix ex: <http://e.org/> . ex:a ex:p ex:b ."))
    hb.write(hb.read(graph, [("urn:c", "urn:p", "urn:d")]), tmp_path / "b.ttl")

    assert graph.notation.prefixes == {"ex": "http://e.org/"}
    assert "ex:a ex:p ex:b ." in (tmp_path / "b.ttl").read_text()
