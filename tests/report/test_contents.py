from collections import Counter
from xml.etree import ElementTree

import polars as pl
import pytest
from hypothesis import given

import hornbeam as hb
from hornbeam.api.example import copy_example
from hornbeam.reporting import rule_rows, survey
from hornbeam.reporting.examples import find_examples
from hornbeam.reporting.finding_rows import doubt_rows
from hornbeam.reporting.names import shown_names
from hornbeam.reporting.plain_words import plain_words
from hornbeam.reporting.prose import Node, pieces_of
from hornbeam.reporting.words import Words
from hornbeam.rules.drawing import draw, statements_of
from hornbeam.rules.substitution import filled_rule
from hornbeam.runtime.workers import Workers
from tests import naive, strategies
from tests.io.shop import sqlite_file
from tests.judging.worlds import firm
from tests.profiles import scaled
from tests.report.pages import data_of, spelled

LABEL = "http://www.w3.org/2000/01/rdf-schema#label"


@scaled(80)
@given(strategies.property_graphs, strategies.edge_rules())
def test_examples_are_what_support_and_pca_count(facts, rule):
    world, relation = naive.World(facts), rule.head[0].relation
    if relation not in {edge[1] for edge in world.edges}:
        return
    with Workers(1) as workers:
        [(right, wrong)] = find_examples(naive.graph_of(facts), [rule], workers)

    counts = naive.measures(world, rule)
    assert len({example[0] for example in right}) == min(3, counts["support"])
    ends = [Counter(edge[end] for edge in world.edges if edge[1] == relation) for end in (0, 2)]
    degrees = list(max(ends, key=len).values())
    assert (wrong is None) == (degrees.count(1) < 0.9 * len(degrees))
    if wrong is not None:
        assert len({example[0] for example in wrong}) == min(3, counts["pca_body_size"] - counts["support"])
    matches = [filled_rule(rule, binding) for binding in world.matches(rule.body)]
    possible = [[s[:3] for s in statements_of(match.head + match.body, "known")] for match in matches]
    for example in right:
        assert example[0][:3] in world.edges
        assert [statement[:3] for statement in example] in possible
    for head, *body, instead in wrong or ():
        assert head[:3] not in world.edges and instead[:3] in world.edges
        assert head.subject == instead.subject or head.object == instead.object
        assert [statement[:3] for statement in (head, *body)] in possible


@given(strategies.association_rules())
def test_any_rule_is_drawn_with_an_arrow_for_each_literal(rule):
    statements = statements_of(rule.head, "new") + statements_of(rule.body, "known")

    if statements:
        drawing = ElementTree.fromstring(draw(statements))
        assert len(drawing.findall("g/path")) == len(statements)
        _, top, _, height = map(float, drawing.get("viewBox").split())
        assert all(top < float(text.get("y")) < top + height for text in drawing.iter("text"))


def test_nodes_show_their_name_or_label():
    facts = {("a", "name", "Ana", "text"), ("a", LABEL, "Other", "text"), ("c", "name", " ", "text")}
    facts |= {("b", LABEL, "Wien", "text@de"), ("b", LABEL, "Vienna", "text@en")}

    shown = shown_names(naive.graph_of(facts), ["b", "a", "c", "http://example.org/city#Oslo", "/m/01"])

    assert shown == ["Vienna", "Ana", "c", "Oslo", "/m/01"]


def test_the_page_has_what_the_commands_give_on_any_thread_count(hasty):
    graph = naive.graph_of([*sorted(firm(48))[5:], ("p40", "livesIn", "000", "edge")])

    [html] = {hb.report(graph, top=50, threads=threads).html for threads in (1, 3)}

    found = data_of(html)["findings"]
    for tab, table in (("suggestions", hb.complete(graph, top=50)), ("doubts", hb.audit(graph, top=50))):
        assert len(table) and [row["id"] for row in found[tab]] == table["id"].to_list()


def test_a_long_list_is_cut_and_says_so(monkeypatch, untrained):
    monkeypatch.setattr(rule_rows, "MOST_RULES", 3)
    monkeypatch.setattr(survey, "MOST_ROWS", 2)
    graph = hb.example_graph()

    html = hb.report(graph, rules=hb.mine(graph, relation="worksIn")[::-1], top=3).html

    data = data_of(html)
    assert {row["rule"] for row in data["findings"]["suggestions"]} <= {row["rule"] for row in data["rules"]}
    assert "holds 3 of" in html and "holds 3 of 6" in html


def test_the_command_takes_rules_constraints_and_decisions(hornbeam, tmp_path, monkeypatch, untrained):
    monkeypatch.chdir(tmp_path)
    edges, nodes, _ = copy_example(tmp_path)
    (tmp_path / "given.rules").write_text(
        "worksIn(?x, ?y) :- memberOf(?x, ?z), partOf(?z, ?y).\nPerson(?x) :- knows(?x, ?y).\n"
        "colleague(?x, ?y) :- pairsWith(?x, ?y)."
    )
    (tmp_path / "must.rules").write_text(
        "Project(?y) :- worksOn(?x, ?y).\nfalse :- worksIn(Yara_Rowan, Data)."
    )
    (tmp_path / "seen.csv").write_text("subject,relation,object,decision\nDev_Oak,worksIn,Design,reject\n")

    def page(*options):
        outcome = hornbeam(
            "report", edges, "--nodes", nodes, "--rules", "given.rules", *options, "-o", "r.html"
        )
        assert outcome.status == 0, outcome.err
        data = data_of((tmp_path / "r.html").read_text("utf-8"))
        return data, {spelled(data, row["facts"])[0][0] for row in data["findings"]["suggestions"]}

    (tmp_path / "later.csv").write_text("subject,relation,object,decision\n")
    reviews = "--decisions", "seen.csv", "--decisions", "later.csv"
    data, subjects = page("--constraints", "must.rules", *reviews)

    assert page()[1] - subjects == {"Dev_Oak", "Yara_Rowan"}
    assert len(data["rules"]) == 3
    assert [spelled(data, row["facts"]) for row in data["findings"]["conflicts"]] == [
        [
            ("Mina_Birch", "worksOn", "Lisbon", "wrong"),
            ("Lisbon", "type", "City", "known"),
            ("Lisbon", "type", "Project", "absent"),
        ]
    ]


def test_the_command_takes_a_database_or_nodes_alone(hornbeam, tmp_path, untrained):
    (tmp_path / "people.csv").write_text("id,name\n1,Ana Oak\n2,Ana Oak\n3,Bo,Elm\n4,Cy Fir\n")
    page = tmp_path / "r.html"

    assert hornbeam("report", sqlite_file(tmp_path / "shop.db"), "-o", page).status == 0
    assert "<h1>shop.db</h1>" in page.read_text("utf-8")
    assert hornbeam("report", "--nodes", tmp_path / "people.csv", "--skip-bad-rows", "-o", page).status == 0
    html = page.read_text("utf-8")
    assert "<h1>people.csv</h1>" in html and "people.csv: skipped 1 bad row" in html
    assert str(tmp_path) not in html


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("?a = ?b :- airport(?a), airport(?b), ?a.code = ?b.code.", "no two airport nodes share their code"),
        ("?a = ?b :- owns(?a, ?c), owns(?b, ?c).", "no two nodes share their owns"),
        ("City(?y) :- livesIn(?x, ?y).", "if ?x livesIn ?y, then ?y is a City"),
        ("false :- Team(?t), not leads(?, ?t).", "it never happens that ?t is a Team and not (?1 leads ?t)"),
    ],
)
def test_a_constraint_without_a_name_is_put_in_words(rule, words):
    assert plain_words(hb.parse_rules(rule)[0]) == words


def test_two_rivals_with_one_score_are_a_tie_and_namesakes_are_told_apart():
    graph = naive.graph_of(
        naive.edge_facts(("a", "in", town) for town in "xyz")
        | {(town, "name", "Ely", "text") for town in "xyz"}
        | {("x", "type", "Region", "label")}
    )
    rows = [("x", 0.5, "in(a, y)"), ("y", 0.48, "in(a, x)"), ("z", 0.2, "in(a, x)")]
    doubts = pl.DataFrame(rows, ["object", "score", "reason"], orient="row").with_columns(
        **{name: pl.lit(k) for name, k in {"subject": "a", "relation": "in", "kind": "edge"}.items()},
        action=pl.lit("remove"),
        id="object",
    )
    words = Words(graph, graph)

    assert ["tie" in row for row in doubt_rows(words, doubts)] == [True, True, False]
    assert sorted(words.listed("")["namesakes"].values()) == ["Region", "y", "z"]


def test_a_message_names_its_nodes_and_values(untrained):
    graph = naive.graph_of({("1", "name", "Ana", "text"), ("1", "age", "1", "number")})
    rule = '@message("{?x} is {?v}") false :- ?v = ?x.age, ?v < 18.'

    data = data_of(hb.report(graph, constraints=rule).html)

    assert "".join(data["words"][k] for k in data["findings"]["conflicts"][0]["why"]) == "Ana is 1"


def test_a_reason_is_cut_into_its_facts_and_nodes():
    graph = naive.graph_of(
        {("a, b", "p", "1", "edge"), ("1", "age", "5", "number"), ("1", "type", "T", "label")}
    )
    reason = 'For p("a, b", ?), "1" is likelier :- T("1"), "1".age = 5.5, q(a, b). The age of 1, by p(it, 1).'

    assert [k[:3] if isinstance(k, tuple) else k for k in pieces_of(reason, graph)] == [
        *("For ", ("a, b", "p", "?"), ", ", Node("1"), " is likelier, because ", ("1", "type", "T"), ", "),
        *(("1", "age", "5.5"), ", q(a, b). The age of ", Node("1"), ", by ", "p ", Node("1"), "."),
    ]


@pytest.mark.parametrize("options", [["-o", "other.tsv"], ["-o", "old.html", "--missing", "2"], []])
def test_bad_options_leave_an_earlier_report(hornbeam, tmp_path, monkeypatch, options):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "graph.tsv").write_text("a\tp\tb\n")
    (tmp_path / "old.html").write_text("earlier")

    assert hornbeam("report", "graph.tsv", *options).status == 2
    assert {path.name for path in tmp_path.iterdir()} == {"graph.tsv", "old.html"}
    assert (tmp_path / "old.html").read_text() == "earlier"


def test_a_proof_and_a_summary_render_in_a_notebook_as_text():
    graph = hb.read([("<b>", "<i>", "c"), ("c", "<i>", "d")])
    proof = hb.deduce(graph, 'far(?x, ?z) :- "<i>"(?x, ?y), "<i>"(?y, ?z).').why(("<b>", "far", "d"))

    drawn, summary = (
        ElementTree.fromstring(f"<div>{x._repr_html_()}</div>") for x in (proof, hb.info(graph))
    )

    assert sorted(text.text for text in drawn.iter("text")) == ["<b>", "<i>", "<i>", "c", "d", "far"]
    assert drawn.find("pre").text == str(proof)
    assert [cell.text for cell in summary.iter("td")] == ["<i>", "2", "2", "2"]
