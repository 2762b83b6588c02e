import json
import re
from collections import defaultdict

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.edge_properties import VALUES_SCHEMA, packed, unpacked
from hornbeam.graph.values import Value, parse_number
from hornbeam.io.files import TABLE_ENDINGS
from tests.profiles import scaled

texts = st.text(max_size=4) | st.text('a"\\{}[],: \n\té', max_size=5) | st.sampled_from(["true", "1", "null"])
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.builds(Value.of, texts | st.booleans() | numbers) | st.builds(
    Value, st.sampled_from(["text@en", "http://e.org/unit"]), texts
)
NOT_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
ROUTES = "~id,~from,~to,~label,dist:int,via:string[]\n1,a,b,r,7,x;y\n2,a,b,r,8,\n3,a,b,r,08,\n4,b,c,r,,\n"


def value_rows(names):
    rows = st.tuples(st.integers(0, 3), names, values)
    return st.lists(rows.map(lambda row: (*row[:2], *row[2])), max_size=8)


def frame(rows):
    return pl.DataFrame(rows, VALUES_SCHEMA, orient="row")


def graph_of(rows):
    facts = pl.DataFrame(
        {"subject": ["urn:a", "urn:b"] * 2, "relation": "urn:r", "object": "urn:c", "kind": "edge"}
    )
    return hb.Graph.from_facts(facts.with_columns(packed(frame(rows), 4)))


def properties(*sources, **options):
    return hb.read(*sources, **options).edge_properties["properties"].to_list()


@given(value_rows(texts))
def test_packing_writes_plain_json_and_unpacking_undoes_it(rows):
    expected = [defaultdict(list) for _ in range(4)]
    for row, name, kind, text in sorted(set(rows)):
        plain = {"text": text, "boolean": text == "true"}.get(kind, {"kind": kind, "text": text})
        expected[row][name].append(parse_number(text) if kind == "number" else plain)

    found = packed(frame(rows), 4)

    assert [json.loads(text) if text else {} for text in found] == [
        {name: held[0] if len(held) == 1 else held for name, held in members.items()} for members in expected
    ]
    assert found.equals(packed(frame(rows[::-1] * 2), 4))
    assert unpacked(found).rows() == sorted(set(rows))


@pytest.mark.parametrize("ending", [*TABLE_ENDINGS, ".nt", ".ttl", ".graphml", "networkx"])
@scaled(12)
@given(st.data())
def test_properties_survive_every_format(tmp_path, ending, data):
    names = ["urn:p", "urn:q"] if ending in (".nt", ".ttl") else ["relation", "type", "key", 'a "b"\\']
    rows = data.draw(value_rows(st.sampled_from(names)))
    graph = graph_of([row for row in rows if ending != ".graphml" or not re.search(NOT_IN_XML, row[3])])
    if ending == "networkx":
        written = hb.to_networkx(graph)
    else:
        hb.write(graph, written := tmp_path / f"g{ending}")

    assert hb.read(written).to_frame().equals(graph.to_frame())


def test_parallel_edges_are_rows_but_one_fact(file, caplog):
    graph = hb.read(file("e.csv", ROUTES))

    assert graph.to_frame().rows() == [
        ("a", "r", "b", "edge", '{"dist":7,"via":["x","y"]}'),
        ("a", "r", "b", "edge", '{"dist":8}'),
        ("b", "r", "c", "edge", None),
    ]
    assert (graph.edge_count, len(graph.nodes), len(graph.attributes)) == (2, 3, 0)
    assert caplog.messages == ["Dropped 1 duplicate: a repeated fact counts once."]
    assert hb.info(graph).edge_properties.rows() == [("dist", "r", 2, "number"), ("via", "r", 1, "text")]
    assert hb.read(graph, [("c", "r", "d")]).edge_properties.equals(graph.edge_properties)


def test_changes_carry_properties(file):
    graph = hb.read(file("e.csv", ROUTES))
    facts = graph.to_frame()

    assert graph.changed(facts[:0], facts[0]).edge_properties["properties"].to_list() == ['{"dist":8}']
    assert graph.changed(facts[:0], facts[0, :3]).to_frame().rows() == [("b", "r", "c", "edge")]
    assert len(graph.changed(hb.read_facts([("c", "r", "d")])).edge_properties) == 2
    assert len(graph.edited(remove=graph.edges()[1:]).edge_properties) == 2
    assert graph.edited(remove=graph.edges()[:1]).edge_properties.is_empty()


def test_a_property_has_one_kind_across_tables(file, caplog):
    first, second = (
        file("a.csv", "from,type,to,zip\na,r,b,97201\n"),
        file("b.csv", "from,type,to,zip\nb,r,c,021\n"),
    )

    assert properties(first) == ['{"zip":97201}']
    assert properties(first, second) == ['{"zip":"97201"}', '{"zip":"021"}']
    assert properties(first, second, null="021") == ['{"zip":97201}']
    assert properties(file("c.csv", "from,type,to,n:int\na,r,b,many\n")) == ['{"n":"many"}']
    assert '"n" is read as text' in caplog.text


def test_columns_that_are_no_properties(file):
    assert hb.read_facts(file("a.csv", "from,type,to,note,negated\na,r,b,,false\n")).width == 4
    assert hb.read_facts(file("b.csv", "subject,relation,object,score,reason\na,r,b,.5,why\n")).width == 4
    assert properties(file("c.csv", "from,type,to,change\na,r,b,-2\n")) == ['{"change":-2}']


def test_edited_json_is_respelled_or_refused(file):
    header = "subject\trelation\tobject\tkind\tproperties\n"
    nested = '{"subject": "a", "relation": "r", "object": "b", "properties": {"n": 2}}'

    assert properties(file("a.tsv", header + 'a\tr\tb\tedge\t{ "b": 1.50, "a": [true, null] }\n')) == [
        '{"a":true,"b":1.5}'
    ]
    assert properties(file("excel.tsv", header + 'a\tr\tb\tedge\t"{""n"":2}"\n')) == ['{"n":2}']
    assert properties(file("a.jsonl", nested)) == ['{"n":2}']
    for row, cause in [("edge\tdist=1", "line 2: the properties"), ('text\t{"a":1}', "only an edge")]:
        with pytest.raises(hb.HornbeamError, match=cause):
            hb.read(file("b.tsv", f"{header}a\tr\tb\t{row}\n"))


def test_rdf_annotations(file, caplog, tmp_path):
    text = (
        "@prefix : <urn:> . :a :r :b {| :d 1.0 |} {| :d 2 |} . :a :r :c {| :by :z |} . << :a :r :q >> :d 3 ."
    )

    assert properties(file("a.ttl", text)) == ['{"urn:d":1}', '{"urn:d":2}']
    assert "left out 2 statements" in caplog.text
    hb.write(hb.read(file("e.csv", "from,type,to,d\nurn:a,urn:r,urn:b,1\n")), tmp_path / "g.nt")
    assert "left out the edge properties d" in caplog.text


def test_deduction_runs_on_a_graph_with_properties(file):
    result = hb.deduce(hb.read(edges := file("e.csv", ROUTES)), "s(?x, ?z) :- r(?x, ?y), r(?y, ?z).")

    added = result.update(add=file("more.csv", "from,type,to,dist\nc,r,d,1\n"))
    removed = result.update(to=edges)

    assert added["subject", "object"].rows() == removed["subject", "object"].rows() == [("b", "d")]
