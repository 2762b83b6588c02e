"""A person's work in an earlier result is never written over without `--force`."""

from pathlib import Path

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from hornbeam.api.example import copy_example
from hornbeam.io.tables.formats import read_table, write_table

GRAPH = ["company.tsv", "--nodes", "company-nodes.tsv"]
COMMANDS = {
    "complete": ["complete", *GRAPH, "--confidence", "rc", "--top", 5],
    "check": ["check", *GRAPH, "--rules", "one.rules"],
    "mine": ["mine", *GRAPH],
    "constraints": ["constraints", *GRAPH],
    "convert": ["convert", *GRAPH],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    copy_example(tmp_path)
    Path("one.rules").write_text("?a = ?b :- livesIn(?p, ?a), livesIn(?p, ?b).")


def assert_guarded(hornbeam, command, path):
    before = Path(path).read_bytes()
    status, _, err = hornbeam(*command, "-o", path)
    assert (status, "--force" in err, Path(path).read_bytes()) == (2, True, before), err
    assert hornbeam(*command, "-o", path, "--force").status != 2
    assert hornbeam(*command, "-o", path).status != 2


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("ending", "column"),
    [("csv", "decision"), ("xlsx", "Note"), ("tsv", "a"), ("parquet", "b"), ("jsonl", "c")],
)
def test_a_decision_or_an_added_column(hornbeam, command, ending, column):
    path = f"out.{ending}"
    assert hornbeam(*COMMANDS[command], "-o", path).status != 2
    write_table(read_table(path).with_columns(pl.lit("accept").alias(column)), path)

    assert_guarded(hornbeam, COMMANDS[command], path)


def test_whichever_command_writes(hornbeam):
    Path("r.csv").write_text("subject,relation,object,score,decision\na,r,b,1,,ask Bo\n")

    assert_guarded(hornbeam, COMMANDS["mine"], "r.csv")


def test_a_comment_on_a_cell(hornbeam):
    with xlsxwriter.Workbook("r.xlsx") as book:
        book.add_worksheet().write_comment(0, 0, "ask Bo")

    assert_guarded(hornbeam, COMMANDS["complete"], "r.xlsx")


@pytest.mark.parametrize("text", ["a,b,c\n1,2,3\n", "\0\xff", "subject,relation,object,weight\na,r,b,1\n"])
def test_any_other_file_is_replaced(hornbeam, text):
    Path("r.csv").write_text(text)

    assert hornbeam(*COMMANDS["complete"], "-o", "r.csv").status == 0


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + "false :- Banned(?x).\n",
        lambda text: text[: text.rindex("\n#")],
        lambda text: text.replace("@confidence(1.0)", "", 1),
        lambda text: text.split("\n", 3)[3],
    ],
)
def test_edited_proposals(hornbeam, edit):
    hornbeam(*COMMANDS["constraints"], "-o", "c.rules")
    Path("c.rules").write_bytes(Path("c.rules").read_bytes().replace(b"\n", b"\r\n"))
    assert hornbeam(*COMMANDS["constraints"], "-o", "c.rules").status == 0
    Path("c.rules").write_text(edit(Path("c.rules").read_text()))

    assert_guarded(hornbeam, COMMANDS["constraints"], "c.rules")


@pytest.mark.parametrize("path", ["c.csv", "c.xlsx"])
def test_an_edited_table_of_proposals(hornbeam, path):
    hornbeam(*COMMANDS["constraints"], "-o", path)
    write_table(read_table(path).reverse(), path)
    assert hornbeam(*COMMANDS["constraints"], "-o", path).status == 0
    write_table(read_table(path)[1:], path)

    assert_guarded(hornbeam, COMMANDS["constraints"], path)


@pytest.mark.parametrize("ending", ["csv", "tsv"])
@given(
    cells=st.lists(st.text("=+-@'\" a1", min_size=1, max_size=4).filter(str.strip), min_size=1, max_size=5)
)
def test_a_formula_stays_text_and_reads_back(tmp_path, ending, cells):
    frame = pl.DataFrame({"rule": "r", "?x": ["-1.5", *cells]})

    write_table(frame, path := tmp_path / f"t.{ending}")

    quote = '"' if ending == "csv" else None
    written = pl.read_csv(path, separator="," if quote else "\t", quote_char=quote, infer_schema=False)["?x"]
    formulas = written.filter(written.str.contains(r'^["\s]*[=+\-@]'))
    assert written[0] == "-1.5" and formulas.str.contains(r"^-[0-9.]+$").all()
    assert read_table(path).equals(frame)
