"""`check --shapes` as its users meet it."""

from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb
from hornbeam.io.graphs.schema import read_schema
from hornbeam.shapes.model import SH

CHECK = ("check", "data.ttl", "--shapes", "shapes.ttl", "--no-blame")
PEOPLE = """
    :ava a :Person ; :age "07"^^xsd:byte ; :home :h1 . :bo a :Child ; :age "x" ; :home :h2 .
    :Child rdfs:subClassOf :Person . :h1 a :House ; :zip 1 . :h2 :zip "2" .
"""


def rows(*columns, blame=False, **options):
    table = hb.check("data.ttl", shapes="shapes.ttl", blame=blame, threads=1, **options)
    return table.select(pl.col(columns).str.replace_all("http://example.org/", "")).rows()


def of_person(constraints):
    return f":S sh:targetClass :Person ; sh:property [ {constraints} ] ."


def test_a_result_has_the_standards_parts_and_a_value_as_it_was_written(turtle):
    turtle(
        data=PEOPLE, shapes=of_person('sh:path :age ; sh:datatype xsd:integer ; sh:message "Bad {?value}"')
    )

    assert rows("rule", "focus", "path", "value", "component", "severity") == [
        (":S :age sh:datatype", "ava", "age", '"07"^^xsd:byte', "sh:DatatypeConstraintComponent", "error"),
        (":S :age sh:datatype", "bo", "age", '"x"', "sh:DatatypeConstraintComponent", "error"),
    ]
    assert rows("message")[1] == ('Bad "x"',)


@pytest.mark.parametrize(
    ("constraints", "blamed"),
    [
        ("sh:path :age ; sh:pattern '^0'", ("bo", "age", "x", "remove")),
        ("sh:path ( :home :zip ) ; sh:class :Zip ; sh:deactivated true", None),
        ("sh:path :home ; sh:node [ sh:class :House ]", ("h2", "type", "House", "add")),
        (
            "sh:path :home ; sh:property [ sh:path :zip ; sh:datatype xsd:integer ]",
            ("h2", "zip", "2", "remove"),
        ),
        ("sh:path :home ; sh:hasValue :h1", ("bo", "home", "h1", "add")),
        ("sh:path [ sh:inversePath :home ] ; sh:minCount 1", (None,) * 4),
    ],
)
def test_the_blame_is_on_what_the_constraint_reads_and_never_on_the_target(turtle, constraints, blamed):
    crowd = "".join(f":cy{k} :home :h2 ; a :Child ." for k in range(12)) * ("sh:node" in constraints)
    turtle(data=PEOPLE + crowd, shapes=of_person(constraints))

    assert set(rows("subject", "relation", "object", "action", blame=True)) == {blamed} - {None}


def test_warnings_are_listed_and_leave_the_exit_alone(turtle, hornbeam):
    turtle(data=PEOPLE, shapes=of_person("sh:path :name ; sh:minCount 1 ; sh:severity sh:Warning"))
    assert hornbeam(*CHECK, "-o", "report.ttl").status == 0
    report = read_schema("report.ttl")
    assert report.pairs(SH + "conforms")[0][1].text == "false"
    assert {severity for _, severity in report.pairs(SH + "resultSeverity")} == {SH + "Warning"}

    turtle(shapes=of_person("sh:path :name ; sh:minCount 1 ; sh:severity :Grave"))
    assert hornbeam(*CHECK).status == 1


def test_shapes_stand_beside_rules_other_shapes_and_a_baseline(turtle, hornbeam):
    turtle(data=PEOPLE, shapes=of_person("sh:path :age ; sh:datatype xsd:byte"))
    turtle(more="[] sh:targetSubjectsOf :zip ; sh:class :House .")
    Path("own.rules").write_text("false :- <http://example.org/Child>(?x).")
    command = (*CHECK, "--shapes", "more.ttl", "--rules", "own.rules")

    assert "Found 3 violations of 3 rules." in hornbeam(*command, "-o", "old.csv").err
    assert hornbeam(*command, "--baseline", "old.csv").status == 0
    turtle(data=PEOPLE + ":ava :age 1 .")
    assert "1 new violation of 1 rule, beside 3" in hornbeam(*command, "--baseline", "old.csv").err
    assert "write a table" in hornbeam(*command, "-o", "report.ttl").err


def test_shapes_see_what_helper_rules_deduce(turtle):
    turtle(data=PEOPLE, shapes=of_person("sh:path :years ; sh:datatype xsd:byte ; sh:minCount 1"))
    copying = "@prefix : <http://example.org/> . ?x.:years += ?v :- ?x.:age = ?v."

    assert rows("focus", "value", deduce=copying) == [("bo", '"x"')]


@pytest.mark.parametrize(
    ("shapes", "listed"),
    [
        (':S sh:targetNode :ava ; sh:sparql [ sh:select "SELECT" ] .', ":S: sh:sparql"),
        (":S sh:target [ a sh:SPARQLTarget ] ; sh:class :Robot .", ":S: sh:target"),
        (of_person("sh:path :name ; sh:mincount 1"), '"sh:minCount"'),
        (of_person("sh:path :age ; sh:pattern '^(?!x)'"), "look-around"),
        (':S sh:targetNode :ava ; sh:not [ sh:node [ sh:sparql [ sh:select "" ] ] ] .', "sh:not, since"),
        (
            ":C a sh:ConstraintComponent ; sh:parameter [ sh:path :even ] . "
            ":S sh:targetNode 1 ; :even true .",
            ":even",
        ),
    ],
)
def test_what_is_beyond_core_is_listed_and_the_answer_is_unknown(turtle, hornbeam, shapes, listed):
    turtle(data=PEOPLE, shapes=shapes)
    status, _, said = hornbeam(*CHECK)

    assert status == 3
    assert listed in said


@pytest.mark.parametrize(
    ("constraints", "cause"),
    [
        ('sh:path :age ; sh:minCount "1"', 'sh:minCount takes a whole number, not "1"'),
        ("sh:path :age ; sh:maxCount 1, 2", "2 values for sh:maxCount"),
        ("sh:path :age ; sh:nodeKind sh:Node", "sh:nodeKind takes one of"),
        ("sh:path :age ; sh:pattern '('", "unclosed group"),
        ("sh:path :age ; sh:in :a", ":a is no list"),
        ("sh:path :age ; sh:in _:l ] . _:l rdf:first 1 ; rdf:rest _:l . [ :p 1", "runs in a circle"),
        ("sh:path _:p ] . _:p sh:inversePath _:p . [ :p 1", "it holds itself"),
        ('sh:path "age"', "is a literal"),
        ("sh:path ( :age )", "two members"),
        ("sh:minCount 1", "has no sh:path"),
        ("sh:path :home ; sh:node [ sh:minCount 1 ]", "needs an sh:path"),
        ("sh:path :home ; sh:not :S", "refers to itself through sh:not"),
    ],
)
def test_a_malformed_shape_is_bad_input_and_is_named(turtle, hornbeam, constraints, cause):
    turtle(data=PEOPLE, shapes=of_person(constraints))
    status, _, said = hornbeam(*CHECK)

    assert status == 2
    assert cause in said
    assert "shapes.ttl" in said
    assert ":S" in said


def test_a_node_conforms_to_a_recursive_shape_unless_it_leads_to_a_failure(turtle):
    turtle(
        data=":a :next :b ; :id 1 . :b :next :a ; :id 2 . :c :next :d ; :id 3 . :d :next :e ; :id 4 .",
        shapes="""
            :S sh:targetNode :a, :c ;
                sh:property [ sh:path :next ; sh:node :S ], [ sh:path :id ; sh:minCount 1 ] .
            :P sh:targetNode :a, :c ; sh:path :next ; sh:property :P ; sh:in ( :a :d ) .
        """,
    )

    assert rows("rule", "focus", "value") == [
        (":P :next sh:in", "a", "b"),
        (":P :next sh:in", "a", "b"),
        (":P :next sh:in", "d", "e"),
        (":S :next sh:node", "c", "d"),
    ]


def test_notices_tell_of_imports_idle_shapes_and_subclasses_that_do_not_count(turtle, hornbeam):
    turtle(
        data=":ava a :Child .",
        shapes="<a:o> owl:imports <a:i> . :Child rdfs:subClassOf :Person . :S sh:targetClass :Person .",
    )
    status, _, said = hornbeam(*CHECK)

    assert status == 0
    assert all(words in said for words in ("a:i", "No shape has a target", "give that file as a graph too"))


def test_triple_rules_deduce_edges_labels_and_values(turtle, caplog):
    def rule(parts):
        subject, predicate, target, *condition = parts.split(" | ")
        rest = "".join(f" ; sh:condition {shape}" for shape in condition)
        terms = f"sh:subject {subject} ; sh:predicate {predicate} ; sh:object {target}"
        return f"[ a sh:TripleRule ; {terms}{rest} ]"

    rules = [
        "sh:this | :above | [ sh:path [ sh:alternativePath ( :on ( :on :above ) ) ] ]",
        "sh:this | :sizes | [ sh:path ( :on :w ) ]",
        "[ sh:path :on ] | :bears | true",
        "sh:this | rdf:type | :Square | [ sh:property [ sh:path :w ; sh:equals :h ; sh:minCount 1 ] ]",
        "sh:this | :odd | 1 | [ sh:property [ sh:path :odd ; sh:maxCount 0 ] ]",
    ]
    turtle(
        data=":a a :Box ; :on :b ; :w 1 ; :h 1 . :b a :Box ; :on :c ; :w 2 ; :h 3 .",
        shapes=f":S sh:targetClass :Box ; sh:rule {', '.join(map(rule, rules))}, [ a sh:SPARQLRule ] .",
    )
    facts = hb.deduce("data.ttl", shapes="shapes.ttl").facts

    assert {" ".join(row[:3]).replace("http://example.org/", "") for row in facts.rows()} == {
        *("a above b", "a above c", "b above c", "a sizes 2", "b bears true", "c bears true", "a type Square")
    }
    assert "left out 2 sh:rules" in caplog.text


def test_converted_rules_run_by_themselves_and_beside_other_shapes(turtle, hornbeam):
    turtle(
        data=PEOPLE,
        shapes=of_person("sh:path ( :home :zip ) ; sh:datatype xsd:integer"),
        other=of_person("sh:path ( :home rdf:type ) ; sh:maxCount 0"),
    )
    assert hornbeam("rules", "convert", "shapes.ttl", "-o", "shapes.rules").status == 0
    assert "not { has_datatype(?value, xsd:integer) = true }" in Path("shapes.rules").read_text()

    table = hb.check("data.ttl", "shapes.rules", shapes="other.ttl", blame=False)
    assert table.select(pl.col("?this", "focus").str.tail(2)).rows() == [("bo", None), (None, "va")]
    assert "Give it as --shapes" in hornbeam("check", "data.ttl", "--rules", "shapes.ttl").err
