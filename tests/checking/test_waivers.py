"""Violations are findings: they can be accepted or waived, and each run says what is new."""

from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.io.tables.formats import read_table, write_table

pytestmark = pytest.mark.usefixtures("hasty")

RULES = """
@name("one boss") ?a = ?b :- reportsTo(?x, ?a), reportsTo(?x, ?b).
@name("no loop") false :- reportsTo(?x, ?x).
@name("has a desk") false :- reportsTo(?x, ?y), not { sitsAt(?x, ?desk) }, ?x = eve.
"""
EDGES = [
    *[(name, "reportsTo", "boss") for name in ("ann", "bob", "007", "eve")],
    ("007", "reportsTo", "007"),
    ("bob", "reportsTo", "ann"),
    ("ann", "sitsAt", "desk"),
]
FACT = ["subject", "relation", "object"]
SHAPES = """
@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix : <http://e.org/> .
:S sh:targetClass :P ; sh:property [ sh:path :state ; sh:in ("open") ],
    [ sh:path :name ; sh:uniqueLang true ], [ sh:path :age ; sh:minCount 1 ] .
:a a :P ; :state "rejected" ; :name "x"@en, "y"@en, "z"@en .
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("g.tsv").write_text("".join("\t".join(edge) + "\n" for edge in EDGES))
    Path("r.rules").write_text(RULES)
    Path("s.ttl").write_text(SHAPES)


def decided(table, **by_rule):
    words = {name.replace("_", " "): word for name, word in by_rule.items()}
    return table.with_columns(decision=pl.col("rule").replace_strict(words, default=None))


def test_the_table_ends_with_the_columns_of_a_finding():
    found = hb.check("g.tsv", "r.rules")
    assert found.columns[-6:] == ["action", "score", "reason", "replacement", "decision", "id"]
    assert found["id"].is_unique().all()
    assert found.filter(rule="no loop").select(*FACT, "score", "reason").rows() == [
        ("007", "reportsTo", "007", 1.0, "It breaks no loop")
    ]
    assert found["score"].is_between(0, 1).all()
    assert hb.check(EDGES[::-1], "r.rules")["id"].to_list() == found["id"].to_list()


def test_a_rule_that_allows_exceptions_lowers_the_score():
    scores = [
        hb.check("g.tsv", f"{note} false :- reportsTo(?x, ?x).")["score"][0]
        for note in ("", "@confidence(0.9)")
    ]
    assert scores[0] == 1 > scores[1] > 0


@pytest.mark.parametrize("blame", [True, False])
def test_reject_waives_one_violation(blame):
    found = hb.check("g.tsv", "r.rules")
    after = hb.check("g.tsv", "r.rules", decisions=decided(found, no_loop="reject"), blame=blame)
    assert sorted(after["rule"]) == ["has a desk", "one boss", "one boss"]
    if blame:
        assert set(after["id"]) == set(found.remove(rule="no loop")["id"])


def test_accept_does_the_action_even_if_another_violation_of_the_fact_is_waived():
    found = hb.check("g.tsv", "r.rules")
    assert len(found.filter(subject="007", object="007")) == 2
    decisions = decided(found, no_loop="accept", one_boss="reject")
    assert hb.check("g.tsv", "r.rules", decisions=decisions)["rule"].to_list() == ["has a desk"]
    assert hb.check("g.tsv", "false :- reportsTo(?x, ?x).", decisions=decisions).is_empty()


def test_a_confirmed_fact_moves_the_blame_and_waives_nothing():
    confirmed = pl.DataFrame([("007", "reportsTo", "007")], FACT, orient="row")
    confirmed = confirmed.with_columns(action=pl.lit("remove"), decision=pl.lit("reject"))
    found = hb.check("g.tsv", "r.rules", decisions=confirmed)
    assert found.filter(pl.col("?x") == "007").sort("rule")["rule", "object"].rows() == [
        ("no loop", None),
        ("one boss", "boss"),
    ]
    with pytest.raises(hb.HornbeamError, match="names no fact to change"):
        hb.check("g.tsv", "r.rules", decisions=decided(found, no_loop="accept"))
    waiver = decided(found, no_loop="reject")
    assert "no loop" not in hb.check("g.tsv", "r.rules", decisions=[confirmed, waiver])["rule"]


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("given", [("g.tsv", "--rules", "r.rules"), ("s.ttl", "--shapes", "s.ttl")])
def test_the_daily_loop_ends_with_a_passing_gate(hornbeam, ending, given):
    file = f"found.{ending}"
    assert [hornbeam("check", *given, "-o", file).status for _ in range(2)] == [1, 1]
    first = read_table(file)
    for done in (1, len(first)):
        table = read_table(file).with_columns(pl.col("subject", "object").replace("007", "7"))
        is_done = pl.col("id").is_in(first["id"][:done].implode())
        write_table(table.with_columns(decision=pl.when(is_done).then(pl.lit("No")), note="id"), file)
        assert "would destroy" in hornbeam("check", *given, "-o", file).err
        status, _, err = hornbeam("check", *given, "--decisions", file, "-o", file)
        assert status == (done < len(first))
        assert f"0 new, 0 gone, and {len(first) - done} still open" in err
        assert "unused" not in err
        table = read_table(file)
        assert table.columns == [*first.columns, "note"]
        assert table.sort("id").drop("note", "decision").equals(first.sort("id").drop("decision"))
        assert (table["note"] == table["id"]).all()


def test_each_command_counts_its_own_new_and_gone_findings(hornbeam):
    hornbeam("check", "g.tsv", "--rules", "r.rules", "-o", "found.csv")
    Path("g.tsv").write_text(Path("g.tsv").read_text() + "eve\tsitsAt\tdesk\nboss\treportsTo\tboss\n")
    said = hornbeam("check", "g.tsv", "--rules", "r.rules", "--decisions", "found.csv").err
    assert "1 new, 1 gone, and 3 still open" in said
    for command in ("complete", "audit", "duplicates"):
        hornbeam(command, "g.tsv", "--min-score", "0", "-o", file := f"{command}.csv")
        rows = len(table := read_table(file))
        write_table(table[1:], file)
        said = hornbeam(
            command, "g.tsv", "--min-score", "0", "--decisions", file, "--decisions", "found.csv"
        ).err
        assert f"{min(rows, 1)} new, 0 gone, and {max(rows - 1, 0)} still open" in said


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["bob,reportsTo,ann,replace,eve,yes", "bob,reportsTo,ann,replace,007,yes"], "two replacements"),
        (["bob,reportsTo,ann,remove,,yes", "bob,reportsTo,ann,add,,yes"], "another has it wrong"),
        (["bob,reportsTo,ann,replace,eve,yes", "bob,reportsTo,eve,add,,no"], "another has it wrong"),
    ],
)
def test_contradictions_name_their_rows(hornbeam, rows, cause):
    Path("d.csv").write_text("\n".join(["subject,relation,object,action,replacement,decision", *rows]))
    status, _, err = hornbeam("check", "g.tsv", "--rules", "r.rules", "--decisions", "d.csv")
    assert (status, err.count(cause)) == (2, 2)
    assert "line 2" in err
    assert "line 3" in err


def reviewed(*rows):
    from hornbeam.checking.decisions import apply_decisions

    table = pl.DataFrame(rows, [*FACT, "action", "replacement", "decision"], orient="row")
    return apply_decisions(hb.read(EDGES), table, (), 1)


def test_a_replacement_outweighs_a_removal_and_needs_its_fact():
    review = reviewed(
        ("bob", "reportsTo", "ann", "remove", "", "yes"),
        ("bob", "reportsTo", "ann", "replace", "eve", "yes"),
        ("eve", "reportsTo", "ann", "replace", "bob", "yes"),
        ("ann", "sitsAt", "desk", "replace", "true", ""),
    )
    expected = {*EDGES, ("bob", "reportsTo", "eve")} - {("bob", "reportsTo", "ann")}
    assert set(review.graph.to_frame()[FACT].rows()) == expected


def test_a_rejection_follows_a_merge_that_was_applied():
    review = reviewed(
        ("robert", "sameAs", "bob", "merge", "", "yes"),
        ("robert", "sitsAt", "desk", "add", "", "no"),
        ("robert", "reportsTo", "ann", "remove", "", "yes"),
    )
    assert review.refused[FACT].rows() == [("bob", "sitsAt", "desk")]
    assert len(review.graph) == len(EDGES)


def test_typed_kinds_and_values_are_read_as_in_a_graph():
    graph = hb.read(pl.DataFrame([("a", "age", "30", "number")], [*FACT, "kind"], orient="row"))

    def applied(kind, replacement):
        row = ("a", "age", "30.0", kind, "Replace", replacement, "yes")
        table = pl.DataFrame([row], [*FACT, "kind", "action", "replacement", "decision"], orient="row")
        return hb.apply(graph, table).to_frame().rows()

    assert applied(" Number", "31.50") == [("a", "age", "31.5", "number")]
    with pytest.raises(hb.HornbeamError, match='the age "old" is not a finite number'):
        applied("", "old")
    with pytest.raises(hb.HornbeamError, match='the kind "numeral" is none of'):
        applied("numeral", "31")
