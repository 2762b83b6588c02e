"""`triple`, local names, and the functions of RDF terms."""

import pytest

import hornbeam as hb
from hornbeam.deduction.distributed.chase import refuse_on_cluster
from hornbeam.graph.values import XSD
from tests import naive

PREFIXES = f"@prefix local: <urn:hornbeam:local:> . @prefix xsd: <{XSD}> . "
GRAPH = naive.frame_of(
    {
        ("a", "p", "b", "edge"),
        ("a", "p", "01", XSD + "int"),
        ("a", "p", "1", "number"),
        ("b", "q", "1", "number"),
        ("b", "q", 'say "hi"', "text@en"),
        ("b", "type", "B", "label"),
    }
)


def deduced(rules):
    return {" ".join(row[:3]) for row in hb.deduce(GRAPH, PREFIXES + rules, threads=1).facts.rows()}


def test_a_triple_is_an_edge_a_label_or_a_value_as_it_was_written():
    rules = """
        ?x.n = ?n :- *(?x), ?n = count{?p, ?y : triple(?x, ?p, ?y)}.
        shares(?x, ?y) :- triple(?x, p, ?v), triple(?y, q, ?v).
        Padded(?x) :- triple(?x, p, "01"^^xsd:int).
        ?x.said += name(?v) :- triple(?x, q, ?v), language(?v) = "en", kind(?v) = "literal".
    """
    counting, others = rules.strip().split("\n", 1)

    assert deduced(others) == {"a shares b", "a type Padded", 'b said say "hi"'}
    broken = hb.check(GRAPH, "false :- *(?x), count{?p, ?y : triple(?x, ?p, ?y)} = 3.", blame=False)
    assert broken["?x"].to_list() == ["a", "b"]
    with pytest.raises(hb.HornbeamError, match="depends on itself"):
        deduced(counting)


def test_triples_include_deduced_facts_and_are_proved_by_them_after_updates_and_in_stores(tmp_path):
    rules = '?x.r += ?v + 1 :- ?x.q = ?v, kind(?v) = "number". Two(?x) :- triple(?x, r, "2"^^xsd:integer).'
    result = hb.deduce(GRAPH, PREFIXES + rules, threads=1)
    assert [premise.fact for premise in result.why("Two(b)").premises] == [result.why("b.r = 2").fact]

    result.update(add=naive.frame_of({("a", "q", "1", "number")}))
    result.save(tmp_path / "store")
    with hb.open_store(tmp_path / "store") as reopened:
        assert reopened.facts.filter(kind="label")["subject"].to_list() == ["a", "b"]


def test_local_names_are_in_no_result_or_wildcard_and_check_applies_their_rules():
    local = "local:linked(?y, ?x) :- p(?x, ?y). local:Start(?x) :- p(?x, ?)."

    assert deduced(local + " any(?x, ?y) :- *(?x, ?y), not local:Start(?y).") == {"a any b"}
    broken = hb.check(GRAPH, PREFIXES + local + " false :- local:linked(?x, ?).")
    assert broken["?x", "subject", "relation", "object"].rows() == [("b", "a", "p", "b")]
    assert hb.implies(PREFIXES + local, PREFIXES + "local:Start(?x) :- p(?x, ?x).") is None


@pytest.mark.parametrize(
    ("left", "right", "order"),
    [
        ("1", '"1.0"^^xsd:decimal', "="),
        ('"10"^^xsd:byte', "9.5", ">"),
        ('"1.5"^^xsd:integer', "2", "none"),
        ('"2020"^^xsd:gYear', "2021", "none"),
        ('"2020-01-01"^^xsd:date', '"2021-01-01"', "none"),
        ('"2020-01-01T00:00:00"^^xsd:dateTime', '"2020-01-01T13:00:00Z"^^xsd:dateTime', "none"),
        ('"2020-01-01T00:00:00"^^xsd:dateTime', '"2020-01-01T15:00:00Z"^^xsd:dateTime', "<"),
        ('"NaN"^^xsd:double', "1", "none"),
        ('"-INF"^^xsd:float', "1", "<"),
        ('"a"', '"b"', "<"),
        ('"a"@en', '"b"@en', "none"),
        ("false", "true", "<"),
        ("?x", "1", "none"),
    ],
)
def test_compare_orders_as_sparql_does(left, right, order):
    assert deduced(f"?x.o += compare({left}, {right}) :- B(?x).") == {f"b o {order}"}


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("triple(?x, p, ?y) :- q(?x, ?y).", "A head cannot add a `triple`"),
        ("r(?x, ?y) :- triple(?x, p, ?y).", "may be a literal"),
        ("A(?x), local:B(?x) :- B(?x).", "only local names"),
        ("p(?x, ?y) :- triple(?y, p, ?x), *(?x).", "through `triple`"),
    ],
)
def test_what_cannot_be_done_with_them_is_refused(rule, cause):
    with pytest.raises(hb.HornbeamError, match=cause):
        deduced(rule)


@pytest.mark.parametrize("rule", ["A(?x) :- triple(?x, p, ?).", "local:A(?x) :- B(?x)."])
def test_a_cluster_refuses_them(rule):
    with pytest.raises(hb.HornbeamError, match="A cluster cannot run"):
        refuse_on_cluster(hb.parse_rules(PREFIXES + rule))
