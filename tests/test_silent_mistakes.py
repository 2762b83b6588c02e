"""Ways in which an edit, a second file or a later batch could change a result without a word."""

from pathlib import Path
from uuid import UUID

import polars as pl
import pytest
import xlsxwriter

import hornbeam as hb
from hornbeam.graph.values import XSD
from hornbeam.io.findings.ids import could_become

PREFIXES = f"@prefix ex: <http://e.org/> . @prefix xsd: <{XSD}> .\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("e.tsv").write_text("a\tknows\tb\n")


def file(name, text):
    Path(name).write_text(PREFIXES + text if name.endswith(".ttl") else text)
    return name


@pytest.mark.parametrize(
    "edit",
    ["北京 上海市", "Москва 北京", "2020-01-01 2021-05-05", "10000000001 10000000002", "@bob Zoë", "Zoë Zoé"],
)
def test_a_correction_is_not_taken_for_a_respelling(edit):
    assert not could_become(*edit.split())


@pytest.mark.parametrize(
    ("table", "rule", "status"),
    [
        ("id,lo,hi\na,100,20\nb,n/a,n/a\nc,1,2", "?x.lo > ?x.hi", 3),
        ("id,lo,hi\na,2020-01-01,2020-02-01\nc,2020-03-01,31.12.2019", "?x.lo > ?x.hi", 3),
        ("id,born\na,03/01/2031", '?x.born > "2025-01-01"', 3),
        ("id,lo,hi\na,120:00:00,40:00:00", "?x.lo > ?x.hi", 3),
        ("id,born\na,2020-03-01", '?x.born > "2025"', 0),
        ("id,lo,hi\na,02134,09720", "?x.lo > ?x.hi", 0),
        ("id,lo,hi\na,1984,Dune\nb,Emma,Ulysses", "?x.lo > ?x.hi", 0),
    ],
)
def test_amounts_and_dates_in_text_do_not_pass_by_their_spelling(hornbeam, table, rule, status):
    nodes, rules = file("n.csv", table), file("r.rules", f"false :- {rule}.")

    assert hornbeam("check", "e.tsv", "--nodes", nodes, "--rules", rules).status == status


def test_a_key_does_not_pass_since_one_file_has_numbers_and_one_text():
    facts = pl.DataFrame(
        {"subject": ["a", "b"], "relation": "zip", "object": "97201", "kind": ["number", "text"]}
    )

    with pytest.raises(hb.UncheckedError):
        hb.check(facts, "?x = ?y :- ?x.zip = ?y.zip.", strict=True)


def test_a_baseline_does_not_hide_a_new_value_in_a_large_group():
    def towns(*cities):
        return hb.read(nodes=pl.DataFrame({"id": list("abcdefgh"), "zip": 1, "city": cities}))

    rule = "?x.city = ?y.city :- ?x.zip = ?y.zip."
    known = hb.check(towns(*["Lyon"] * 7, "Lion"), rule)

    assert hb.check(towns(*["Lyon"] * 7, "Lion"), rule, baseline=known).is_empty()
    assert len(hb.check(towns("Paris", *["Lyon"] * 6, "Lion"), rule, baseline=known))


def test_a_baseline_follows_anonymous_nodes_by_their_facts():
    rule, ana = "false :- ?a.<http://e.org/zip> < 0.", "ex:ana ex:home [ ex:zip -1 ] ."
    known = hb.check(file("g.ttl", ana), rule)

    assert hb.check(file("g.ttl", "ex:bo ex:home [ ex:zip 1 ] ." + ana), rule, baseline=known).is_empty()
    assert len(hb.check(file("g.ttl", "ex:cy ex:home [ ex:zip -7 ] ."), rule, baseline=known)) == 1


def test_a_baseline_may_be_padded_and_in_capitals():
    rule = '@name("r") false :- knows(?x, ?y).'

    assert hb.check("e.tsv", rule, baseline=file("known.csv", "RULE,?X,?Y\nr , a,b \n")).is_empty()


def test_a_header_file_leaves_a_table_with_its_own_header_alone():
    files = (
        file("h.csv", ":START_ID,:END_ID,:TYPE"),
        file("p.csv", "a,b,knows"),
        file("o.csv", "source,type,target\nx,likes,y"),
    )

    assert hb.read_facts(*files).drop("kind").rows() == [("a", "knows", "b"), ("x", "likes", "y")]


def test_each_node_copies_its_own_spelling():
    graph = file("g.ttl", 'ex:c ex:p "2020"^^xsd:gYear . ex:d ex:p 2020 . ex:e ex:p 2020.0 .')

    facts = hb.deduce(graph, "?x.q = ?x.<http://e.org/p> :- ?x.<http://e.org/p>.").facts

    assert facts["object", "kind"].rows() == [
        ("2020", XSD + "gYear"),
        ("2020", "number"),
        ("2020.0", XSD + "decimal"),
    ]


def test_one_batch_can_edit_a_blank_node():
    graph = file("g.ttl", "ex:ana ex:home _:b . _:b ex:city ex:Paris .")
    result = hb.deduce(graph, "in(?p, ?c) :- <http://e.org/home>(?p, ?h), <http://e.org/city>(?h, ?c).")

    result.update(file("new.ttl", "_:b ex:city ex:Rome ."), file("old.ttl", "_:b ex:city ex:Paris ."))

    assert result.facts["object"].to_list() == ["http://e.org/Rome"]


def test_a_store_reads_a_batch_as_it_read_its_graph(caplog):
    nodes = file("n.csv", "id,age:int,lat\na,70,1")
    graph = hb.read(file("g.ttl", "<a> <r> <b> ."), nodes=nodes, base="http://my/", null="n/a")
    hb.deduce(
        graph, "Old(?x) :- ?x.age > 65. s(?x, ?y) :- <http://my/r>(?x, ?y). false :- ?x.lat > 90."
    ).save("s")

    changes = hb.open_store("s").update(file("b.ttl", "<x> <r> <y> ."), nodes=file("m.csv", "id,age\nb,n/a"))

    assert changes["subject", "change"].rows() == [("http://my/x", "added")]
    with pytest.raises(hb.HornbeamError, match='the age "old" is not a finite number'):
        hb.open_store("s").update(nodes=file("m.csv", "id,age\nb,old"))
    hb.open_store("s").update(nodes=file("m.csv", "id,lat\nb,999\nc,none"))
    assert "cannot compare" in caplog.text


def test_parquet_by_either_ending_with_lists_of_uuids():
    Path("parts").mkdir()
    key = UUID(int=2**127 + 255)
    pl.DataFrame({"id": ["a", "c"], "keys": [[key.bytes], None]}).write_parquet("parts/1.parquet")
    pl.DataFrame({"id": ["b"], "keys": [["x"]]}).write_parquet("parts/2.pq")

    assert hb.read(nodes="parts").to_frame()["object"].to_list() == [str(key), "x", ""]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("out.csv", "rule,?x,name\nr,a,Bo looked"),
        ("out.csv", "rule,exceptions,optional\n"),
        ("out.jsonl", '{"rule": "r", "?x": "a"}\n{"rule": "r", "?x": "b", "note": "fine"}'),
    ],
)
def test_a_column_that_only_another_result_has_is_kept(hornbeam, name, text):
    assert "added column" in hornbeam("mine", "e.tsv", "-o", file(name, text)).err


def test_a_workbook_with_a_link_is_kept(hornbeam):
    with xlsxwriter.Workbook("out.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["subject", "relation", "object", "decision", "source"])
        sheet.write_url(1, 4, "https://example.org/", string="here")

    assert "links" in hornbeam("complete", "e.tsv", "--decisions", "out.xlsx", "-o", "out.xlsx").err
