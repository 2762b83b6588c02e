"""Negation, merges, edge properties and severities, as users meet them."""

import polars as pl
import pytest

import hornbeam as hb
from tests import naive
from tests.cluster.teams import LocalTeam, deduce_on
from tests.deduction.naive_chase import Oracle

PEOPLE = [("ann", "knows", "bo"), ("bo", "knows", "cy"), ("cy", "likes", "ann")]


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        (
            "A(?x) :- knows(?x, ?), not B(?x).\nB(?x) :- C(?x).\nC(?x) :- A(?x).",
            r"(?s)`not`.*line 1.*line 3.*line 2",
        ),
        ("?x.n = count{?y : ?y.n = 1} :- knows(?x, ?).", "attribute n depends on itself through `count`"),
        (
            "@merge ?x = ?y :- A(?x), A(?y).\nA(?x) :- knows(?x, ?), not likes(?x, ?).",
            r"(?s)line 2.*depends on `not likes",
        ),
        ("@merge ?x = ?y :- knows(?x, ?y), ?x != ?y.", r"depends on `\?x != \?y`"),
    ],
)
def test_rules_that_cannot_be_stratified_are_refused(rules, cause):
    for command in (hb.deduce, hb.check):
        with pytest.raises(hb.HornbeamError, match=cause):
            command(PEOPLE, rules)


def test_the_new_words_are_still_names():
    rules = "in(?x, ?y), not(?x), year(?y), as(?x, count) :- knows(?x, ?y), not likes(?y, ?)."

    assert hb.deduce(PEOPLE, rules).facts["relation", "object"].rows() == [
        ("as", "count"),
        ("in", "bo"),
        ("type", "not"),
        ("type", "year"),
    ]


def test_an_underscore_is_a_name_and_its_warning_points_to_the_question_mark(caplog):
    assert hb.deduce(PEOPLE, "A(?x) :- knows(?x, _).").facts.is_empty()
    assert "write `?`" in caplog.text


def test_a_proof_says_what_was_looked_for_and_lists_what_was_counted():
    result = hb.deduce(PEOPLE, "A(?x) :- *(?x), not likes(?x, ?), count{?y : *(?y, ?x)} = 1.")

    assert str(result.why("A(bo)")).splitlines()[1:] == [
        "├─ count{?y : *(?y, bo)} = 1  [over ann]",
        "│  └─ knows(ann, bo)  [stored]",
        "└─ not likes(bo, ?)  [looked for, and not found]",
    ]
    assert str(result.why("A(cy)")).endswith("fails: not likes(cy, ?)")


def test_a_predictor_is_asked_last_and_may_be_negated():
    oracle = Oracle([("ann", "likes", "bo")])
    rules = "A(?x) :- knows(?x, ?y), length(name(?x)) = 3, predicts(m, likes(?x, ?y))."
    denied = "B(?x) :- knows(?x, ?), not { knows(?x, ?y), predicts(m, likes(?x, ?y)) }."

    assert hb.deduce(PEOPLE, rules, predictors={"m": oracle}).facts["subject"].to_list() == ["ann"]
    assert oracle.asked == [("ann", "likes", "bo")]
    for result in (
        hb.deduce(PEOPLE, denied, predictors={"m": oracle}),
        deduce_on(LocalTeam(2), PEOPLE, denied, {"m": oracle}),
    ):
        assert result.facts["subject"].to_list() == ["bo"]


@pytest.mark.parametrize("key", ["?x.isbn = ?y.isbn", "lower(?x.isbn) = lower(?y.isbn)"])
def test_a_large_group_merges_in_proportion_to_its_size(key):
    ids = "b" + pl.int_range(10_000, eager=True).cast(pl.String)
    graph = hb.read([("b7", "by", "ann")], nodes=pl.DataFrame({"id": ids, "isbn": "x", "shelf": ids}))

    result = hb.deduce(graph, f"@merge ?x = ?y :- {key}.", max_facts=100_000)

    assert result.merges["group"].value_counts().rows() == [("b0", 10_000)]
    assert result.why("by(b9999, ann)").holds
    assert result.why("b12 = b9000").holds
    assert len(hb.check(graph, f"?x = ?y :- {key}.", blame=False)) == 10_000
    with pytest.raises(hb.HornbeamError, match="@merge"):
        _ = result.facts


def test_merging_joins_unknown_values_and_a_removal_splits_a_node():
    rules = "@merge ?x = ?y :- same(?x, ?y).  ?x.age :- knows(?x, ?)."
    result = hb.deduce([("b", "knows", "c"), ("a", "same", "b")], rules)
    assert result.facts.filter(relation="age")["subject", "object"].rows() == [("a", "#1"), ("b", "#1")]

    result.update(remove=[("a", "same", "b")])

    assert (result.facts.rows(), len(result.merges)) == ([("b", "age", "#1", "unknown")], 0)


def test_check_sees_a_merged_node_as_one_and_blames_stored_facts_behind_helpers():
    graph = [("kid", "mother", "ann"), ("kid", "mother", "a_lee"), ("ann", "same", "a_lee")]
    key = "?a = ?b :- mother(?k, ?a), mother(?k, ?b)."

    assert len(hb.check(graph, key, blame=False)) == 1
    assert hb.check(graph, key + " @merge ?x = ?y :- same(?x, ?y).").is_empty()
    found = hb.check(graph, "false :- Twin(?x).", deduce="Twin(?x) :- same(?x, ?).")
    assert found.select("?x", "relation", "object").rows() == [("ann", "same", "a_lee")]


def test_a_bad_value_or_a_missing_fact_is_blamed_and_not_the_label_in_scope():
    graph = naive.frame_of({("a", "type", "A", "label"), ("a", "code", "x", "text"), ("b", "p", "b", "edge")})
    rules = [
        'false :- A(?x), not { ?x.code matches "[0-9]" }.',
        "false :- A(?x), not p(?x, b).",
        "false :- A(?x), not p(?x, ?).",
    ]

    assert [hb.check(graph, rule).select("relation", "action").row(0) for rule in rules] == [
        ("code", "remove"),
        ("p", "add"),
        (None, None),
    ]


def test_warnings_are_listed_and_leave_the_exit_status_alone(tmp_path, hornbeam):
    hb.write(hb.read(PEOPLE), graph := tmp_path / "g.tsv")
    (rules := tmp_path / "w.rules").write_text(
        '@severity("warning") @message("{?x} knows {?n}") '
        "false :- knows(?x, bo), ?n = count{?y : knows(?x, ?y)}.\n"
        "@merge ?x = ?y :- likes(?x, ?y), likes(?y, ?x)."
    )

    status, out, _ = hornbeam("check", graph, "--rules", rules, "--no-blame")
    assert (status, out.splitlines()[1].split("\t")[1:]) == (0, ["ann", "1", "warning", "ann knows 1"])
    status, _, err = hornbeam("deduce", graph, "--rules", rules, "--merges", tmp_path / "m.csv")
    assert (status, "message: ann knows 1" in err, (tmp_path / "m.csv").read_text().split()) == (
        0,
        True,
        ["group,node"],
    )
    hb.read_rules(rules).save(tmp_path / "w.csv")
    assert list(hb.read_rules(tmp_path / "w.csv")) == list(hb.read_rules(rules))


def test_score_measures_a_rule_with_negation():
    graph = [*PEOPLE, ("bo", "likes", "cy")]

    found = hb.score(
        graph, "likes(?x, ?y) :- knows(?x, ?y), not knows(?y, ?).  likes(?x, ?y) :- knows(?x, ?y)."
    )

    assert found.measures["support", "body_size"].rows() == [(1, 1), (1, 2)]


def test_analysis_stays_sound():
    given = ["A(?x) :- B(?x), not C(?x).", "D(?x) :- B(?x).", "D(?x) :- B(?x), E(?x)."]

    assert hb.implies(given, "A(?x) :- B(?x).") is None
    assert hb.implies(given, "D(?x) :- B(?x), C(?x).") is True
    assert hb.implies(given, given[0]) is True
    assert list(map(str, hb.minimize(given))) == given[:2]
    assert hb.check_rules([*given, "false :- A(?x), not B(?x)."]).satisfiable is None
    assert len(hb.minimize(['@severity("warning") false :- ?x.a > 1.', "false :- ?x.a > 2."])) == 2


@pytest.mark.parametrize(
    ("rule", "form"), [("@merge ?x = ?y :- knows(?x, ?y).", "@merge"), ("A(?x) :- knows(?x, ?) as ?e.", "as")]
)
def test_a_cluster_refuses_by_name_what_it_cannot_run(rule, form):
    with pytest.raises(hb.HornbeamError, match=f"cannot run `{form}`"):
        deduce_on(LocalTeam(1), PEOPLE, rule)


def test_the_faults_of_air_routes(shared):
    graph = hb.read(shared / "data/air-routes/edges.csv.gz", nodes=shared / "data/air-routes/nodes.csv.gz")
    rules = """
        @name("alone") false :- airport(?a), not route(?a, ?), not route(?, ?a).
        @name("dist") false :- route(?a, ?b) as ?out, route(?b, ?a) as ?back, ?out.dist != ?back.dist.
        @name("far") false :- route(?a, ?b) as ?e, ?a.code = "SNA", ?b.code = ?to, ?e.dist = ?miles,
            abs(distance_km(?a.lat, ?a.lon, ?b.lat, ?b.lon) / 1.609344 - ?miles) > 100.
    """

    found = hb.check(graph, rules, blame=False)

    assert dict(found["rule"].value_counts().rows()) == {"alone": 28, "dist": 9, "far": 1}
    assert found.filter(rule="far").select("?to", "?miles").rows() == [("SLC", "226")]
