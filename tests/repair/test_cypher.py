"""Patches in Cypher, run on LadybugDB. A node there has one label, so changes of labels are only read."""

from contextlib import closing, contextmanager

import networkx as nx
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from tests.io.shop import sqlite_file
from tests.profiles import scaled
from tests.repair.deciding import ODD, decisions, drawn_decisions, facts, merge, repaired

ladybug = pytest.importorskip("ladybug")

NOTE = "no'te`"
SCHEMA = """
CREATE NODE TABLE `P``; // e`(
    id STRING PRIMARY KEY, `no'te``` STRING, age DOUBLE, vip BOOLEAN, tags STRING[]
);
CREATE REL TABLE knows(FROM `P``; // e` TO `P``; // e`, since INT64);
CREATE REL TABLE `li``kes\n/*`(FROM `P``; // e` TO `P``; // e`);
"""
NODES = {
    ODD: {NOTE: "one", "age": 41, "tags": ["a", "b"]},
    "bo": {NOTE: "two", "vip": True, "tags": ["c"]},
    "cy": {"age": 2.5},
    "7": {},
}
KNOWS = [(ODD, "bo", 2001), (ODD, "bo", 2002), ("cy", "bo", None), ("bo", "7", 1999), ("7", "7", None)]


@contextmanager
def database(script):
    with (
        closing(ladybug.Database(buffer_pool_size=1 << 26, max_db_size=1 << 30, max_num_threads=1)) as opened,
        closing(ladybug.Connection(opened)) as connection,
    ):
        connection.execute(script)
        yield connection


def graph_in(connection, name=lambda node: node.pop("id")):
    network, names = nx.MultiDiGraph(), {}

    def properties(element):
        return {key: value for key, value in element.items() if key[0] != "_" and value is not None}

    for (node,) in connection.execute("MATCH (n) RETURN n"):
        names[str(node["_ID"])] = own = name(node)
        network.add_node(own, labels=[node["_LABEL"]], **properties(node))
    for (edge,) in connection.execute("MATCH ()-[r]->() RETURN r"):
        ends = names[str(edge["_SRC"])], names[str(edge["_DST"])]
        network.add_edge(*ends, relation=edge["_LABEL"], **properties(edge))
    return hb.read(network)


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    with database(SCHEMA) as connection:
        for name, values in NODES.items():
            own = dict(zip("ntav", map(values.get, [NOTE, "tags", "age", "vip"]), strict=True))
            statement = "CREATE (:`P``; // e` {id: $id, `no'te```: $n, tags: $t, age: $a, vip: $v})"
            connection.execute(statement, {"id": name, **own})
        for a, b, since in KNOWS:
            match = "MATCH (a {id: $a}), (b {id: $b}) "
            connection.execute(match + "CREATE (a)-[:knows {since: $s}]->(b)", {"a": a, "b": b, "s": since})
            connection.execute(match + "MERGE (b)-[:`li``kes\n/*`]->(a)", {"a": a, "b": b})
        yield connection, graph_in(connection), tmp_path_factory.mktemp("cypher") / "fixes.cypher"


def assert_patch_gives(graph, connection, patch):
    connection.execute("BEGIN TRANSACTION")
    connection.execute(patch.read_text())
    found = facts(graph_in(connection))
    connection.execute("ROLLBACK")
    assert found == facts(graph)


@scaled(8)
@given(data=st.data())
def test_a_patch_gives_the_repaired_graph(people, data):
    connection, graph, patch = people
    graph = repaired(graph, data.draw(drawn_decisions(graph, kept=["type"])), patch)

    if graph is not None:
        assert_patch_gives(graph, connection, patch)


def test_a_node_that_the_database_lacks_stops_the_patch(people):
    connection, _, patch = people
    hb.apply([("bo", "knows", "cy"), ("cy", "knows", "zed")], decisions(("add", "bo", "knows", "zed")), patch)

    with pytest.raises(RuntimeError, match="The database lacks a node"):
        connection.execute(patch.read_text())


def test_rows_of_tables_are_found_by_their_keys(tmp_path):
    script = "CREATE TABLE t (no INTEGER PRIMARY KEY, up INTEGER REFERENCES t);"
    script += "INSERT INTO t VALUES (1, 2), (2, 3), (3, NULL)"
    source, patch = sqlite_file(tmp_path / "a.db", script), tmp_path / "fixes.cypher"
    graph = hb.apply(source, decisions(merge("t/2", "t/3")), patch)

    with database(
        "CREATE NODE TABLE t(no INT64 PRIMARY KEY); CREATE REL TABLE up(FROM t TO t);"
        "CREATE (:t {no: 1})-[:up]->(:t {no: 2})-[:up]->(:t {no: 3});"
    ) as connection:
        connection.execute(patch.read_text())
        assert facts(graph_in(connection, lambda node: f"t/{node.pop('no')}")) == facts(graph)


@pytest.mark.parametrize(
    ("heading", "option", "pattern", "value"),
    [
        ("code:ID(P)", None, "`code`", "'1'"),
        ("~id", None, "`id`", "'1'"),
        ("~id", "key", "`key`", "'1'"),
        ("~id", "iata", "`iata`", "'OSL'"),
    ],
)
def test_the_property_that_finds_a_node(tmp_path, heading, option, pattern, value):
    nodes = pl.DataFrame(
        {heading: ["1", "2", "3"], ":LABEL": ["Port;Hub", "Port", "Port"], "iata": ["OSL", "BGO", "TRD"]}
    )
    chosen = decisions(("replace", "1", "type", "Hub", "label", "Field"))

    hb.apply(hb.read(nodes=nodes), chosen, patch := tmp_path / "fixes.cypher", id_property=option)

    match = f"  {{v0: {value}}}\n] AS row\nMATCH (n:`Port` {{{pattern}: row.v0}})\n"
    assert patch.read_text().endswith(match + "SET n:`Field`\nREMOVE n:`Hub`;\n")
