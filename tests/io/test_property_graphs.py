"""Files as Neo4j, Neptune, KGX, Spark and Excel write them."""

import datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import hornbeam as hb


def rows(*sources, **options):
    return {row[:3] for row in hb.read(*sources, **options).to_frame().rows()}


def test_id_spaces_are_kept_apart_only_where_there_are_several(case):
    case("neo4j-id-spaces")

    assert list(hb.read("e.csv", nodes=["p.csv", "f.csv"]).nodes) == [
        "Film/1",
        "Film/2",
        "Person/1",
        "Person/2",
    ]
    assert ("Person/2", "ACTED_IN", "Film/1") in rows("e.csv")
    assert list(hb.read(nodes="p.csv").nodes) == ["1", "2"]


def test_an_update_with_one_id_space_uses_the_names_of_the_store(case):
    case("neo4j-id-spaces")
    hb.deduce(hb.read("e.csv", nodes=["p.csv", "f.csv"]), "Star(?x) :- Person(?x).").save("s")
    Path("more.csv").write_text("id:ID(Person),:LABEL\n3,Person\n")

    assert hb.open_store("s").update(nodes="more.csv")["subject"].to_list() == ["Person/3"]


def test_a_header_file_applies_to_the_files_after_it(case):
    case("neo4j-headers")
    for name, text in {"h.csv": "name,:ID,:LABEL\n", "a.csv": "id,x,P\n", "b.csv": "Bo,y,Q\n"}.items():
        Path(name).write_text(text)

    assert rows("rels-header.csv", "rels-part1.csv", "prop-source.csv") == {
        (a, "KNOWS", b) for a, b in [("ana", "bo"), ("bo", "cy"), ("cy", "ana")]
    }
    assert rows(nodes=["h.csv", "a.csv", "b.csv"]) == {
        *[("x", "name", "id"), ("x", "type", "P"), ("y", "name", "Bo"), ("y", "type", "Q")]
    }


@pytest.mark.parametrize(("folder", "name"), [("neo4j-headers", "no-type.csv"), ("neptune", "no-label.csv")])
def test_a_missing_relation_is_asked_for(case, hornbeam, folder, name):
    case(folder)

    status, _, err = hornbeam("convert", name)

    assert (status, "--default-relation" in err) == (2, True)
    assert [relation for _, relation, _ in rows(name, default_relation="r")] == ["r", "r"]


@pytest.mark.parametrize("text", ["a,b\nb,c\n", "from,to\na,b\nb,c\n", "to,from,weight\nb,a,1\nc,b,2\n"])
def test_a_default_relation_serves_two_columns(file, text):
    assert rows(file("e.csv", text), default_relation="r") == {("a", "r", "b"), ("b", "r", "c")}


def test_marked_columns_of_nodes(case):
    case("neo4j-headers")

    assert rows(nodes="id-options-and-id.csv") == {
        ("u1", "type", "Person"),
        ("u1", "id", "7"),
        ("u1", "uuid", "u1"),
        ("u1", "name", "Ana"),
    }
    assert {row[1:] for row in rows(nodes="columns.csv")} == {
        *[("label", "Fragile"), ("type", "Parcel"), ("type", "Item"), ("tags", "a"), ("tags", "b")],
        *[("v", "1;2"), ("p", "{x:1,y:2}")],
    }


def test_neptunes_escapes(case):
    case("neptune")

    assert {("v1", "tags", "x;y"), ("v1", "tags", "z"), ("v1", "a:b", "3")} <= rows(nodes="vertices.csv")


def test_a_few_different_labels_are_labels(case):
    case("few-labels")

    assert list(hb.read("e.tsv", nodes="l4.csv").labels) == ["City", "Company", "Person", "Project"]


def test_rows_that_deny_a_fact_are_no_facts(case, hornbeam):
    case("kgx-category")
    Path("changes.csv").write_text(
        "subject,relation,object,kind,change\na,r,b,edge,added\na,r,c,edge,removed\n"
    )

    status, out, err = hornbeam("convert", "negated.tsv")

    assert (status, "G:1" in out, "1 negated statement" in err) == (0, False, True)
    assert rows("changes.csv") == {("a", "r", "b")}


def test_a_review_is_no_graph_but_may_predict(case, hornbeam):
    case("review-as-graph")
    rule = "may(?x, ?y) :- *(?x), *(?y), predicts(m, route(?x, ?y))."

    status, _, err = hornbeam("convert", "e.csv", "reviewed.csv")
    result = hb.deduce([(node, "in", "A") for node in "CDE"], rule, predictors={"m": "reviewed.csv"})

    assert (status, "--decisions" in err) == (2, True)
    assert result.facts["object"].to_list() == ["C", "E"]


def test_parquet_ids(case):
    case("parquet")
    decimals = pl.DataFrame({"from": [Decimal("7.00")], "type": [b"knows"], "to": [b"\xff\x00"]})

    assert rows("uuid-zero-byte.parquet") == {("550e8400-e29b-41d4-a716-446655440000", "knows", "x")}
    assert list(hb.read("int-edges.parquet", nodes="float-ids.parquet").nodes) == ["7", "8"]
    assert rows(decimals, [(7.0, "knows", 7.5)]) == {("7", "knows", "ff00"), ("7", "knows", "7.5")}


def test_parquet_folders(case):
    case("parquet")

    assert {("a", "region", "EU"), ("b", "region", "US")} <= rows("edges", nodes="hive-nodes")
    assert ("a", "region", "EU") in rows(nodes="hive-nodes/region=EU/data_0.parquet")
    with pytest.raises(hb.HornbeamError, match="Delta table"):
        hb.read("delta")


def test_excel_cells_keep_their_types(case):
    case("xlsx-types")
    with xlsxwriter.Workbook("mixed.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["Staff"], ["id", "n", "on"], ["a", 1, "true"], ["b", "n/a", "false"]]):
            sheet.write_row(number, 0, row)
        sheet.write_row(1, 3, ["at"])
        sheet.write_datetime(2, 3, datetime.time(0), book.add_format({"num_format": "hh:mm"}))

    assert {
        *[("active", "true", "boolean"), ("zip_text", "97201", "text"), ("big", "123456789012345", "number")],
        *[("opens", "09:30:00", "text"), ("took", "36:00:00", "text"), ("born", "1990-05-01", "text")],
    } <= {row[1:] for row in hb.read_facts(nodes="nodes.xlsx").rows()}
    assert {("a", "n", "1", "number"), ("a", "on", "true", "text"), ("a", "at", "00:00:00", "text")} <= set(
        hb.read_facts(nodes="mixed.xlsx", null="n/a").rows()
    )


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("other", ["n2.csv", pl.DataFrame({"id": ["Cy"], "zip": [97201]})])
def test_an_attribute_has_one_kind_across_files_and_updates(case, order, other):
    case("column-kinds")
    first, second = ["n1.csv", other][::order]

    at_once = hb.deduce(hb.read("org.tsv", nodes=[first, second]), "zip.rules")
    hb.deduce(hb.read("org.tsv", nodes=first), "zip.rules").save("s", keep_going=True)
    hb.open_store("s").update(nodes=second)

    assert at_once.conflicts["nodes", "values"].rows() == [("Bo, Cy", '"97201"')]
    assert hb.open_store("s").to_graph().to_frame().equals(at_once.to_graph().to_frame())


def test_stored_fractions_never_turn_into_text(file):
    result = hb.deduce(hb.read(nodes=file("a.csv", "id,lat\na,1.50\n")), "North(?x) :- ?x.lat > 0.")
    dirty = file("b.csv", "id,lat\nb,n/a\nc,2\n")

    with pytest.raises(hb.HornbeamError, match="`null="):
        result.update(nodes=dirty)
    assert result.update(nodes=dirty, null="n/a")["subject"].to_list() == ["c"]


def test_two_declared_kinds_are_refused(file):
    with pytest.raises(hb.HornbeamError, match=r"number in .*a.csv and text in .*b.csv"):
        hb.read(nodes=[file("a.csv", "id,zip:int\na,1\n"), file("b.csv", "id,zip:string\nb,1\n")])


def test_cells_that_become_one_number_are_named(case, caplog):
    case("column-kinds")

    hb.read(nodes="sku.csv")

    assert '"1.1" and "1.10" became one number' in caplog.text


def test_info_warns_of_what_is_no_graph(case):
    case("not-triples")

    assert any('"ZZZ"' in warning for warning in hb.info(hb.read("dangling.csv", nodes="n.csv")).warnings)
    assert any("table of things" in warning for warning in hb.info(hb.read("three.csv")).warnings)
    assert hb.info(hb.example_graph()).warnings == []
