"""`--ontology`, prefixes and schemas in the commands."""

import random
from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from tests.ontologies.worlds import EX, turtle


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_same_as_merges_the_two_mothers(hornbeam, case):
    case("sameas")
    assert hornbeam("check", "g.ttl", "--rules", "r.rules").status == 1
    assert hornbeam("check", "g.ttl", "--rules", "r.rules", "--ontology", "g.ttl").status == 0


def test_a_subproperty_copies_literals_one_way(case):
    case("literal-subproperty")
    by_rule = hb.deduce("g.ttl", f"@prefix ex: <{EX}> . ?x.ex:label += ?v :- ?x.ex:prefLabel = ?v.")
    by_axiom = hb.deduce("g.ttl", ontology=turtle(Path(), ":prefLabel rdfs:subPropertyOf :label ."))
    expected = [(EX + "oslo", EX + "label", *value) for value in (("Oslo", "text@en"), ("Osloa", "text@eu"))]
    assert by_rule.facts.rows() == by_axiom.facts.rows() == expected
    assert not by_axiom.has_conflicts


def test_why_names_axioms_and_facts_with_prefixes(hornbeam, here):
    turtle(here, ":A rdfs:subClassOf :B . :Unused rdfs:subClassOf :C .")
    turtle(here, ":p rdfs:range :A .", "more.ttl")
    turtle(here, ":x :p :room.1.2 .", "g.ttl")
    given = "why", "g.ttl", "--ontology", "o.ttl", "--ontology", "more.ttl", "--fact"
    assert hornbeam(*given, ":B(:room.1.2)").out.splitlines() == [
        ":B(:room.1.2)  [by :A rdfs:subClassOf :B]",
        "└─ :A(:room.1.2)  [by :p rdfs:range :A]",
        "   └─ :p(:x, :room.1.2)  [stored]",
    ]
    status, out, _ = hornbeam(*given, ":C(:x)")
    assert (status, out.splitlines()[-1]) == (1, "  fails: :Unused(:x)")


def test_a_store_keeps_the_prefixes(hornbeam, here):
    turtle(here, ":A rdfs:subClassOf :B .")
    Path("g.nt").write_text(f"<{EX}x> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{EX}A> .\n")
    assert hornbeam("deduce", "g.nt", "--ontology", "o.ttl", "--save", "store").status == 0
    assert hornbeam("update", "store", "--to", "g.nt").status == 0
    hornbeam("export", "store", "-o", "out.ttl")
    assert ":x a :B ." in Path("out.ttl").read_text()
    assert str(hb.open_store("store").why(":B(:x)")).endswith(":A(:x)  [stored]")


@pytest.mark.parametrize(
    ("axiom", "named"),
    [
        (":A owl:unionOf :B", "the owl:unionOf of :A"),
        (":A rdfs:subClassOf [ owl:intersectionOf _:l ] . _:l rdf:first :B ; rdf:rest _:l", "axiom of :A"),
        (":p owl:propertyChainAxiom [ rdf:first :q ]", "the owl:propertyChainAxiom of :p"),
        ("[] a owl:AllDifferent ; owl:members 5", "the owl:members of an anonymous node"),
    ],
)
def test_a_malformed_list_is_bad_input(hornbeam, here, axiom, named):
    turtle(here, f"{axiom} .")
    status, _, err = hornbeam("deduce", "o.ttl", "--ontology", "o.ttl")
    assert status == 2
    assert f"{named} is not a well-formed list" in err


def test_check_blames_a_stored_fact_for_a_contradiction(here):
    turtle(here, ":Person owl:disjointWith :City . :livesIn rdfs:range :City .")
    people = " ".join(f":p{k} a :Person ; :livesIn :c{k % 3} ." for k in range(40))
    turtle(here, f"{people} :p1 :livesIn :p2 .", "g.ttl")
    [row] = hb.check("g.ttl", ontology="o.ttl").rows(named=True)
    assert (row["rule"], row["subject"], row["object"]) == (
        ":Person owl:disjointWith :City",
        EX + "p1",
        EX + "p2",
    )


def test_a_baseline_may_spell_its_rules_with_prefixes_or_without(here):
    turtle(here, ":x :p :x .", "g.ttl")
    rule = f'false :- "{EX}p"(?x, ?x).'
    found = hb.check("g.ttl", rule, blame=False)
    assert found["rule"].to_list() == ["false :- :p(?x, ?x)."]
    for baseline in (found, found.with_columns(rule=pl.lit(rule))):
        assert hb.check("g.ttl", rule, baseline=baseline, blame=False).is_empty()


AXIOMS = """:childOf owl:inverseOf :parentOf . :Robot owl:disjointWith :Human . :speaks rdfs:domain :Human .
    :Human a owl:Class ; rdfs:label "human" ."""
RULES = f"""@prefix : <{EX}> .
    @confidence(0.9) :childOf(?y, ?x) :- :parentOf(?x, ?y).
    @confidence(0.8) :speaks(?y, ?l) :- :parentOf(?x, ?y), :speaks(?x, ?l)."""
FAMILY = ":ann :parentOf :bo, :hal, [] ; :speaks :Dutch . :hal a :Robot ."


def suggested(**options):
    found = hb.complete("g.ttl", rules=RULES, confidence="stated", types=False, **options)
    return {text.partition(" :- ")[0] for text in found["reason"]}


def test_complete_leaves_out_what_follows_or_contradicts(here):
    turtle(here, AXIOMS), turtle(here, FAMILY, "g.ttl")
    plain = {
        f":{k}(:{child}, :{to})"
        for child in ("bo", "hal")
        for k, to in (("childOf", "ann"), ("speaks", "Dutch"))
    }
    assert suggested() == plain
    assert len(suggested(with_blank_nodes=True) - plain) == 2
    assert suggested(ontology="o.ttl") == suggested(ontology="o.ttl", top=1) == {":speaks(:bo, :Dutch)"}


def test_complete_writes_rdf(hornbeam, here):
    turtle(here, AXIOMS), turtle(here, FAMILY, "g.ttl"), Path("r.rules").write_text(RULES)
    options = "--rules", "r.rules", "--confidence", "stated", "--no-types", "--ontology", "o.ttl"
    assert hornbeam("complete", "g.ttl", *options, "-o", "new.ttl").status == 0
    assert Path("new.ttl").read_text().endswith(":bo :speaks :Dutch .\n")


def test_the_schema_is_left_out_unless_it_is_asked_for(here):
    turtle(here, ":A rdfs:subClassOf :B . :B rdfs:subClassOf :C . :x :p :y .", "g.ttl")
    name = "http://www.w3.org/2000/01/rdf-schema#subClassOf"
    rule = f"@confidence(0.9) <{name}>(?x, ?z) :- <{name}>(?x, ?y), <{name}>(?y, ?z)."
    asked = ({}, {"with_schema": True}, {"relation": name})
    assert [len(hb.complete("g.ttl", rules=rule, confidence="stated", **options)) for options in asked] == [
        0,
        1,
        1,
    ]


def test_audit_and_report_show_what_contradicts_the_ontology(hornbeam, here):
    chance = random.Random(0)
    people = " ".join(
        f":p{k} a :Human ; :speaks :l{k % 3} ; :knows :p{chance.randrange(60)} ." for k in range(60)
    )
    robots = " ".join(f":r{k} a :Robot ; :speaks :l{k % 3} ." for k in range(30))
    turtle(here, f"{AXIOMS} {people} {robots} [] :speaks :p1 .", "g.ttl")
    found = hb.audit("g.ttl", ontology="g.ttl", min_score=0)
    blamed = found.filter(pl.col("reason").str.contains("It breaks :Robot owl:disjointWith :Human"))
    assert set(blamed["subject"]) == {f"{EX}r{k}" for k in range(30)}
    assert not found["subject"].str.contains("^_:|Human").any()
    status, _, err = hornbeam("report", "g.ttl", "--ontology", "g.ttl", "-o", "page.html")
    assert (status, "30 conflicts," in err) == (0, True)
    assert "false :- :Robot(?x), :Human(?x)." in Path("page.html").read_text()


def test_mined_and_proposed_rules_are_saved_with_prefixes(here):
    turtle(here, " ".join(f":a{k} :p :b{k} . :b{k} :q :a{k} ." for k in range(120)), "g.ttl")
    (mined := hb.mine("g.ttl")).save("mined.rules")
    assert ":q(?y, ?x)." in Path("mined.rules").read_text()
    assert [rule.body for rule in hb.read_rules("mined.rules")] == [rule.body for rule in mined]
    (proposed := hb.constraints("g.ttl")).save("proposed.rules")
    assert EX not in Path("proposed.rules").read_text().replace(f"@prefix : <{EX}> .", "")
    assert list(hb.read_rules("proposed.rules")) == list(proposed)
