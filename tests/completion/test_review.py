from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import hornbeam as hb
from hornbeam.io.findings.decisions import read_decisions
from hornbeam.io.tables.formats import read_table, write_table
from tests.completion.worlds import TRIPLE, are_in, split, truth

NAMES = ["=1+1", "007", "a\\tb", "Zoë", "p4", "p5"]
RULES = """
@confidence(0.8) speaks(?x, ?y) :- learns(?x, ?y).
@confidence(0.7) reads(?x, ?y) :- speaks(?x, ?y).
"""
RUN = ["complete", "graph.csv", "--rules", "given.rules"]
HEADER = "subject,relation,object,decision\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    facts = [*(f"{name},learns,welsh" for name in NAMES), "p5,speaks,irish", "p5,reads,irish"]
    Path("graph.csv").write_text("\n".join(facts))
    Path("given.rules").write_text(RULES)


def decide(path, words):
    table = read_table(path)
    is_open = (pl.col("relation") == "speaks") & (pl.col("decision") == "")
    marked = pl.when(is_open).then(pl.col("subject").replace_strict(words, default="")).otherwise("decision")
    write_table(table.with_columns(decision=marked), path)


@pytest.mark.parametrize("ending", ["tsv", "csv", "xlsx", "parquet", "jsonl"])
def test_the_daily_loop_keeps_every_decision(hornbeam, folder, ending):
    file = f"review.{ending}"
    assert hornbeam(*RUN, "-o", file).status == 0
    for words in ({"=1+1": "Accept", "007": " no "}, {"a\\tb": "reject"}):
        decide(file, words)
        assert hornbeam(*RUN, "--decisions", file, "-o", file).status == 0

    decided = read_decisions(file).rows
    assert sorted(decided["subject", "accepted"].rows()) == [("007", False), ("=1+1", True), ("a\\tb", False)]
    assert sorted(read_table(file).filter(decision="")["relation", "subject"].rows()) == [
        ("reads", "=1+1"),
        *(("speaks", name) for name in NAMES[3:]),
    ]


def test_reordered_columns_are_read_and_notes_are_kept(hornbeam, folder):
    Path("r.tsv").write_text(
        "Monday's review\n\nDecision\tnote\tobject\tscore\tRelation\tsubject\n"
        "reject\tasked her\twelsh\t0,8\tspeaks\ta\\\\tb\n\tlater\twelsh\t0,8\tspeaks\tp4\n"
    )

    status, _, err = hornbeam(*RUN, "--decisions", "r.tsv", "-o", "r.tsv")

    assert status == 0
    assert "r.tsv, line 3: the columns are in another order" in err
    noted = read_table("r.tsv").filter(pl.col("note") != "")
    assert noted["subject", "decision", "note"].rows() == [
        ("p4", "", "later"),
        ("a\\tb", "reject", "asked her"),
    ]


@pytest.mark.parametrize(
    ("text", "causes"),
    [
        (HEADER + "p4,speaks,welsh,yes\np5,speaks,welsh,maybe\n", ["line 3", '"maybe"']),
        (HEADER + "p4,speaks,welsh,yes\np4,speaks,welsh,no\n", ["line 2", "line 3", "both"]),
        (HEADER + "p4,,welsh,yes\n", ["line 2", "relation is missing"]),
        (HEADER + "p4,speaks,welsh,,yes\n", ["line 2", "5 cells"]),
        (
            "subject,relation,object,score,decision\np4,speaks,welsh,1,\np5,speaks,welsh,No\n",
            ["line 3", '"score"'],
        ),
        ("subject,relation,object,rule,decision\np4,speaks,welsh,accept,\n", ["line 2", '"rule"']),
        ("subject,relation,object,verdict\np4,speaks,welsh,yes\n", ["decision"]),
    ],
)
def test_a_file_that_is_not_understood_is_refused_and_left_alone(hornbeam, folder, text, causes):
    Path("r.csv").write_text(text)

    status, _, err = hornbeam(*RUN, "--decisions", "r.csv", "-o", "r.csv")

    assert (status, Path("r.csv").read_text()) == (2, text)
    assert [cause for cause in causes if cause not in err] == []


def test_stale_decisions_are_named_and_kept(hornbeam, folder):
    Path("r.csv").write_text(HEADER + "7,speaks,welsh,yes\np5,speaks,irish,no\np5,reads,irish,yes\n")

    status, _, err = hornbeam(*RUN, "--decisions", "r.csv", "-o", "r.csv")

    assert status == 0
    assert all(f"line {line}: " in err for line in (2, 3, 4))
    assert len(read_decisions("r.csv").rows) == 3
    assert read_table("r.csv").filter(subject="7")["relation"].to_list() == ["speaks"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
def test_a_reviewed_file_is_not_overwritten_by_mistake(hornbeam, folder, encoding):
    content = "decision,subject,relation,object\nhmm,Zoë,speaks,welsh\n".encode(encoding)
    Path("r.csv").write_bytes(content)

    status, _, err = hornbeam(*RUN, "-o", "r.csv")

    assert (status, Path("r.csv").read_bytes()) == (2, content)
    assert "decision" in err


@pytest.mark.parametrize(
    "rest", ["decision\np4,speaks,welsh,1,,reject", "verdict\np4,speaks,welsh,1,Accepted"]
)
def test_decisions_outside_their_column_are_not_overwritten_either(hornbeam, folder, rest):
    Path("r.csv").write_text(f"subject,relation,object,score,{rest}\n")

    assert "holds 1 decision" in hornbeam(*RUN, "-o", "r.csv").err


def test_an_unreviewed_file_is_replaced(hornbeam, folder):
    assert [hornbeam(*RUN, "-o", "r.xlsx", "--top", top).status for top in (5, 2)] == [0, 0]
    assert len(read_table("r.xlsx")) == 2


def test_the_later_of_two_files_counts(hornbeam, folder):
    Path("a.csv").write_text(HEADER + "p4,speaks,welsh,no\np5,speaks,welsh,no\n")
    Path("b.csv").write_text(HEADER + "p4,speaks,welsh,yes\n")

    _, out, err = hornbeam(*RUN, "--decisions", "a.csv", "--decisions", "b.csv", "--confidence", "stated")

    assert "p4\treads\twelsh\t0.7" in out
    assert "p5\tspeaks" not in out
    assert "b.csv: 1 decision overruled" in err


def test_decisions_move_the_scores_of_suggestions_like_them():
    graph = hb.read(split(truth(), 0.2)[0])
    first = hb.complete(graph, top=400)
    friends, homes = first.filter(relation="friend"), first.filter(relation="livesIn")
    decisions = pl.concat(
        [
            friends[:20].with_columns(decision=pl.lit("reject")),
            homes[:20].with_columns(decision=pl.lit("accept")),
        ]
    )

    second = hb.complete(graph, top=10**6, decisions=decisions)

    def change(open_ones):
        both = open_ones.join(second, TRIPLE)
        return (both["score_right"] - both["score"]).mean()

    assert not are_in(second, decisions).any()
    assert change(friends[20:]) < -0.3
    assert change(homes[20:]) > 0.05


def test_a_second_sheet_and_a_column_without_a_heading_are_not_lost(hornbeam, folder):
    def save(*sheets):
        with xlsxwriter.Workbook("r.xlsx") as book:
            for name in sheets:
                sheet = book.add_worksheet(name)
                sheet.write_row(0, 0, [*TRIPLE, "decision"])
                sheet.write_row(1, 0, ["p4", "speaks", "welsh", "", "reject"])
        return hornbeam(*RUN, "--decisions", "r.xlsx", "-o", "r.xlsx")

    assert "2 sheets" in save("open", "done").err
    assert 'unused, in the column "column 5", not in decision:\n  row 2' in save("open").err
    assert read_table("r.xlsx").filter(subject="p4")["column 5"].to_list() == ["reject"]


def test_decisions_in_another_encoding_are_refused_with_a_remedy(hornbeam, folder):
    Path("r.csv").write_bytes(f"{HEADER}Zoë,speaks,welsh,no\n".encode("cp1252"))

    assert "CSV UTF-8" in hornbeam(*RUN, "--decisions", "r.csv").err


@pytest.mark.parametrize(
    ("name", "respelled"),
    [("007", "7"), ("1E5", "100000"), ("MARCH1", "1-Mar"), ("2020-01-02", "1/2/2020"), ("true", "TRUE")],
)
def test_the_id_ties_a_respelled_row_to_its_fact(hornbeam, folder, name, respelled):
    Path("graph.csv").write_text(f"{name},learns,welsh\n{respelled},learns,irish\n")
    run = [*RUN, "--confidence", "stated"]
    hornbeam(*run, "-o", "r.csv")
    marked = (
        read_table("r.csv").filter(subject=name).with_columns(subject=pl.lit(respelled), decision=pl.lit("y"))
    )
    write_table(marked.drop("id"), "no-id.csv")
    write_table(marked.drop("reason"), "r.csv")

    assert hornbeam(*run, "--decisions", "r.csv", "-o", "r.csv").status == 0
    assert sorted(read_table("r.csv").filter(object="welsh")["subject", "relation", "decision"].rows()) == [
        (name, "reads", ""),
        (name, "speaks", "y"),
    ]
    status, _, err = hornbeam(*run, "--decisions", "no-id.csv")
    assert (status, f'"{name}"' in err) == (2, True)


def test_a_fact_that_was_changed_on_purpose_needs_an_empty_id(hornbeam, folder):
    hornbeam(*RUN, "-o", "r.csv")
    changed = (
        read_table("r.csv").filter(subject="p4").with_columns(object=pl.lit("irish"), decision=pl.lit("y"))
    )
    write_table(changed, "r.csv")
    assert "empty the id" in hornbeam(*RUN, "--decisions", "r.csv").err

    write_table(changed.with_columns(id=pl.lit("")), "r.csv")

    assert "p4\treads\tirish" in hornbeam(*RUN, "--decisions", "r.csv").out


def test_an_accepted_fact_that_breaks_a_constraint_is_named(case, hornbeam):
    case("accepted-breaks")
    options = ["--constraints", "acc.rules", "--decisions", "acc-review.csv", "--confidence", "rc"]

    assert (
        "contains(NA, GCK) clashes with contains(Africa, GCK)"
        in hornbeam("complete", "acc-e.csv", *options).err
    )
