import csv
import io
import re
import unicodedata
from itertools import accumulate

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.graph.columns import FACT_COLUMNS
from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.values import Value, number_text
from hornbeam.io.files import TABLE_ENDINGS
from hornbeam.io.tables import workbooks
from hornbeam.io.tables.delimited import read_delimited, write_tsv
from hornbeam.io.tables.formats import read_table, write_table
from hornbeam.rules.syntax import Edge, format_literal
from tests.profiles import scaled

awkward = st.sampled_from(["007", "NA", "=1+1", "<a>.", '"a""b"', "<r>&</r>", "_x000D_", "a\r\nb"])
texts = st.text(max_size=8) | st.text('ab \t\n\r\\",;|tn.>#', max_size=6) | awkward
names = texts.map(lambda text: unicodedata.normalize("NFC", text.replace("\0", "").strip())).filter(bool)
numbers = st.integers() | st.floats(allow_nan=False, allow_infinity=False)
values = st.builds(Value.of, texts | st.booleans() | numbers) | st.builds(
    Value, st.sampled_from(["text@en", "http://example.org/unit"]), texts
)


def facts(names):
    return st.one_of(
        st.tuples(names, names, names, st.just("edge")),
        st.tuples(names, st.just("type"), names, st.just("label")),
        st.builds(lambda node, name, value: (node, name, value.text, value.kind), names, names, values),
    )


others = st.builds(lambda node: (node, "", "", "node"), names) | st.tuples(
    names, names, st.sampled_from(["#1", "#2"]), st.just("unknown")
)


def graphs(rows):
    frames = st.lists(rows, min_size=1, max_size=8).map(
        lambda found: pl.DataFrame(found, FACT_COLUMNS, orient="row")
    )
    return frames.map(hb.Graph.from_facts)


few = scaled(25)


@pytest.mark.parametrize("ending", [*TABLE_ENDINGS, ".tsv.gz"])
@few
@given(graph=graphs(facts(names) | others))
def test_a_graph_survives_every_table_format(tmp_path, ending, graph):
    hb.write(graph, tmp_path / f"g{ending}")
    assert hb.read(tmp_path / f"g{ending}").to_frame().rows() == graph.to_frame().rows()


@few
@given(graphs(facts(names | st.sampled_from(["label", "labels"])) | others))
def test_a_graph_survives_networkx(graph):
    assert hb.read(hb.to_networkx(graph)).to_frame().rows() == graph.to_frame().rows()


@few
@given(graph=graphs(facts(names | st.sampled_from(["label", "labels", "a:b", "[1]"])) | others))
def test_a_graph_survives_graphml_or_is_refused(tmp_path, graph):
    rows = graph.to_frame().rows()
    if re.search("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "".join(map("".join, rows))):
        with pytest.raises(hb.HornbeamError, match="XML cannot hold"):
            hb.write(graph, tmp_path / "g.graphml")
    else:
        hb.write(graph, tmp_path / "g.graphml")
        assert hb.read(tmp_path / "g.graphml").to_frame().rows() == rows


@pytest.mark.parametrize("ending", [".nt", ".ttl"])
@few
@given(graph=graphs(facts(st.sampled_from(["http://e.org/a", "http://e.org/é#b", "urn:c"]))))
def test_a_graph_of_iris_survives_rdf(tmp_path, ending, graph):
    hb.write(graph, tmp_path / f"g{ending}")
    assert hb.read(tmp_path / f"g{ending}").to_frame().rows() == graph.to_frame().rows()


@pytest.mark.parametrize("ending", TABLE_ENDINGS)
@few
@given(rows=st.lists(st.tuples(names, names, names, st.just("0.5")), min_size=1, max_size=4))
def test_suggestions_survive_every_table_format(tmp_path, ending, rows):
    rows = [(*row, format_literal(Edge(row[1], row[0], row[2]))) for row in rows]
    frame = pl.DataFrame(rows, ["subject", "relation", "object", "score", "reason"], orient="row")
    write_table(frame, tmp_path / f"t{ending}")
    assert read_table(tmp_path / f"t{ending}").rows() == rows


@given(
    st.lists(st.from_regex(r"[+-]?[0-9]{1,18}(\.[0-9]{1,18})?(e-?[0-9])?", fullmatch=True) | numbers.map(str))
)
def test_numbers_are_spelled_as_values_spell_them(spellings):
    assert spell_numbers(pl.Series(spellings, dtype=pl.String)).to_list() == list(map(number_text, spellings))


def test_only_result_tables_are_escaped():
    for column, expected in (("rule", b"rule\na\\\\b\n"), ("path", b"path\na\\b\n")):
        write_tsv(pl.DataFrame({column: ["a\\b"]}), stream := io.BytesIO())
        assert stream.getvalue() == expected


def test_a_table_after_a_spreadsheet(file):
    path = file("t.csv", '\ufeffReview;;;\r\n;;;\r\nsubject;relation;object;keep\r\n"a;b";r;007;\r\n;;;\r\n')
    assert read_table(path).to_dicts() == [{"subject": "a;b", "relation": "r", "object": "007", "keep": ""}]


def test_excel_limits(tmp_path):
    for cells in (["x" * 32_768], ["_x005F_x0041_"], range(workbooks.MAX_ROWS)):
        with pytest.raises(hb.HornbeamError, match="parquet instead"):
            write_table(pl.DataFrame({"a": cells}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


CELLS = st.text(st.sampled_from('ab ,"\n\r\té'), max_size=5)


@given(
    st.lists(st.lists(CELLS, min_size=2, max_size=4), max_size=8),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_quoted_rows_of_any_width_keep_their_cells_and_lines(tmp_path_factory, rows, quoting):
    rows, file = [["a", '"b"', "c"], *rows], tmp_path_factory.getbasetemp() / "quoted.csv"
    with file.open("w", newline="", encoding="utf-8") as stream:
        stream.write("sep=,\n")
        csv.writer(stream, quoting=quoting).writerows(rows)
    starts = accumulate((1 + "".join(row).count("\n") for row in rows), initial=2)

    assert read_delimited(file, "utf-8", False).rows.collect().rows() == list(zip(starts, rows, strict=False))


def test_a_formula_among_facts_stays_as_it_is_with_a_notice(tmp_path, caplog):
    hb.write(hb.read([("+44 (20) 1", "r", "@ana")]), tmp_path / "a.csv")
    assert not caplog.text
    hb.write(hb.read([("a", "r", "=1+1")]), tmp_path / "a.csv")
    assert ('would run "=1+1"' in caplog.text, ",=1+1," in (tmp_path / "a.csv").read_text()) == (True, True)
