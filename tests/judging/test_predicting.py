"""`complete` and `predict` for labels, values, numbers and relations."""

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.graph.properties import MARK
from hornbeam.rules.parser import parse_rule
from tests.completion.worlds import are_in
from tests.judging.worlds import facts_in, firm, table

HIDDEN = {
    fact
    for fact in firm()
    if fact[0][0] == "p" and int(fact[0][1:]) % 11 == {"type": 1, "floor": 2, "livesIn": 3}.get(fact[1])
}
PAY = {(f"p{n}", "pay", str(1000 * (n % 12 + 1) + n), "number") for n in range(1, 144)}


@pytest.fixture(scope="module")
def graph():
    return hb.read(table(firm() - HIDDEN | PAY))


@pytest.fixture(scope="module")
def model(graph):
    return hb.train(graph, max_length=2, threads=1)


def test_hidden_labels_and_values_are_suggested(graph):
    found = hb.complete(graph, min_score=0)

    assert set(facts_in(found[: len(HIDDEN)])) == HIDDEN
    assert found["score"].is_between(0, 0.95).all()
    assert set(found["action"]) == {"add"}
    assert MARK not in found.write_csv()
    assert all(parse_rule(text) for text in found[: len(HIDDEN)]["reason"])


def test_a_given_model_suggests_one_kind(graph, model):
    labels = {fact for fact in HIDDEN if fact[3] == "label"}

    assert set(facts_in(hb.complete(graph, model=model, kind="label", top=len(labels)))) == labels


def test_items_are_suggested_on_a_bipartite_graph():
    random = np.random.default_rng(0)
    taste = [(f"u{user}", "likes", f"i{user % 10}_{item}") for user in range(150) for item in range(8)]
    is_gone = random.random(len(taste)) < 0.2
    facts = pl.DataFrame(taste, ["subject", "relation", "object"], orient="row")

    found = hb.complete(facts.filter(~is_gone), top=150)

    assert are_in(found, facts.filter(is_gone)).sum() > 135


def test_given_facts_are_scored_in_their_order(graph):
    true = [("p3", "livesIn", "003"), ("p4", "livesIn", "004"), ("p1", "type", "Seller")]
    true += [("p2", "floor", "02"), ("p0", "pay", "1060")]
    false = [("p3", "livesIn", "001"), ("p1", "type", "Team"), ("p2", "floor", "01"), ("p0", "pay", "90000")]
    false += [("nobody", "livesIn", "001")]

    found = hb.predict(graph, facts=true + false)

    assert found["subject", "relation", "object"].rows() == true + false
    assert found["query"].to_list() == list(range(len(found)))
    assert found["score"][: len(true)].min() > 0.5 > found["score"][len(true) :].max()
    assert not found["reason"].has_nulls()
    assert MARK not in found.write_csv()


def test_rules_score_given_facts(case, hornbeam):
    case("score-given-triples")

    status, out, _ = hornbeam("predict", "g.tsv", "--rules", "r.rules", "--facts", "ask.tsv")

    assert status == 0
    assert pl.read_csv(out.encode(), separator="\t")[:, :4].rows() == [("c", "knows", "b", 0.7)]


@pytest.mark.parametrize("is_given", [False, True])
def test_questions_of_every_kind(graph, model, is_given):
    questions = [("p1", "type", "?"), ("p0", "pay", "?"), ("p3", "?", "003"), ("p2", "floor", "?")]
    questions += [("p3", "livesIn", "?")]

    found = hb.predict(graph, queries=questions, model=model if is_given else None, top=1)

    label, number, *others = facts_in(found)
    assert [label, *others] == [
        ("p1", "type", "Seller", "label"),
        ("p3", "livesIn", "003", "edge"),
        ("p2", "floor", "02", "text"),
        ("p3", "livesIn", "003", "edge"),
    ]
    assert float(found["low"][1]) <= float(number[2]) <= float(found["high"][1]) < 3000
    assert found["query"].to_list() == list(range(5))
    assert MARK not in found.write_csv()


@pytest.mark.parametrize("query", ["type(nobody, ?)", "floors(p2, ?)", "floor(?, nowhere)", "pay(nobody, ?)"])
def test_an_unknown_name_in_a_question_is_named_plainly(graph, model, query):
    with pytest.raises(hb.HornbeamError, match=r"nobody|floors|nowhere") as raised:
        hb.predict(graph, query, model=model)

    assert MARK not in str(raised.value)


@pytest.mark.parametrize(
    "question", [("p1", "type"), ("p2", "floor"), ("p3", "livesIn"), ("p3", "pairsWith")]
)
def test_a_score_is_the_sum_of_its_explanation(graph, model, question):
    for *fact, score in model.predict(graph, queries=[(*question, "?")], top=3)[:, :4].rows():
        explanation = model.explain(graph, *fact)

        assert explanation.score == pytest.approx(score, abs=1e-3)
        assert MARK not in str(explanation)
        for part in explanation.contributions:
            assert MARK not in "".join([part.name, *part.paths])
            assert part.kind != "rule" or parse_rule(part.name)


def test_a_stored_fact_is_explained_without_its_twin(graph, model):
    explanation = model.explain(graph, "p0", "pairsWith", "p72")

    assert explanation.known
    assert "pairsWith(p72, p0)" not in str(explanation.to_dict())


def test_the_rules_of_a_model_parse(model):
    text = model.rules.to_text()

    assert len(hb.parse_rules(text)) == len(model.rules)
    assert ".floor" in text
    assert MARK not in text + repr(model) + "".join([*model.relations, *map(str, model.settings.items())])
    assert "0010ffff" not in (text + str(model.settings)).lower()


def test_a_model_with_properties_and_twins_survives_its_file(graph, model, tmp_path):
    questions = [("p1", "type", "?"), ("p2", "floor", "?"), ("?", "pairsWith", "p3")]
    model.save(tmp_path / "model")

    loaded = hb.load_model(tmp_path / "model")

    assert list(loaded.trained.twins) == list(model.trained.twins) != []
    assert list(loaded.trained.attributes) == list(model.trained.attributes) == ["floor"]
    assert loaded.predict(graph, queries=questions).equals(model.predict(graph, queries=questions))
    assert loaded.rules.to_text() == model.rules.to_text()


def test_the_commands_never_show_the_mark(graph, model, hornbeam, tmp_path):
    model.save(file := tmp_path / "m.model")
    graph.to_frame().write_parquet(facts := tmp_path / "g.parquet")
    (questions := tmp_path / "q.tsv").write_text("?\ttype\tNothing\n?\ttype\tSeller\np1\tfloor\t?\n")

    for command in (["predict", "--queries", questions], ["complete", "--top", 50]):
        status, out, err = hornbeam(command[0], facts, "--model", file, *command[1:])

        assert status == 0, err
        assert MARK not in out + err


def test_labels_are_learned_beside_an_embedding(graph):
    random, valid = np.random.default_rng(0), table(k for k in HIDDEN if k[3] == "edge")
    vectors = ((list(k), random.normal(size=(len(k), 2))) for k in (graph.nodes, graph.relations))
    embedding = hb.import_vectors("transe", *vectors, norm=2)

    model = hb.train(graph, embeddings=embedding, valid=valid, max_length=2, threads=1)

    answer = model.predict(graph, queries=[("p1", "type", "?")], top=1).row(0, named=True)
    assert answer["object"] == "Seller"
    assert model.explain(graph, "p1", "type", "Seller").score == pytest.approx(answer["score"], abs=1e-3)
