"""One contract for every method, and what the rule models promise beyond it."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import hornbeam as hb
from hornbeam.models.scorer import ModelScorer
from hornbeam.rules.parser import parse_rule
from tests.models.conftest import METHODS, train
from tests.models.worlds import noise, towns

PLANTED = "livesIn(?x, ?y) :- worksAt(?x, ?a), basedIn(?a, ?y), ?x != ?a, ?x != ?y, ?a != ?y."


def of(relation, triples):
    return [triple for triple in triples if triple[1] == relation]


def edges(graph):
    return set(graph.to_frame().drop("kind").rows())


def test_it_finds_facts_that_were_left_out(model, world):
    ranks = model.evaluate(world[0], of("livesIn", world[1])).ranks.filter(asked="object")["rank"]
    # Guessing among the 12 towns gives 0.26, and the embeddings reach 0.8 or more.
    assert (1 / ranks).mean() > (0.95 if len(model.rules) else 0.7)


@pytest.mark.parametrize("name", METHODS[:-1])
def test_it_stays_at_chance_on_a_random_graph(name):
    graph, left_out = noise()
    ranks = train(graph, name).evaluate(graph, left_out).ranks["rank"]
    assert (1 / ranks).mean() < 0.085  # Chance is 0.055, give or take 0.005.
    assert 42 < ranks.mean() < 53


def test_a_saved_model_gives_the_same_results(model, world, tmp_path):
    model.save(tmp_path / "model")
    loaded, graph = hb.load_model(tmp_path / "model"), world[0]
    assert loaded.predict(graph, "speaks(?, language1)").equals(model.predict(graph, "speaks(?, language1)"))
    assert loaded.suggest(graph, 5, "livesIn").equals(model.suggest(graph, 5, "livesIn"))
    assert loaded.rules == model.rules
    assert (loaded.settings, repr(loaded)) == (model.settings, repr(model))


@pytest.mark.parametrize(
    ("query", "asked"), [("livesIn(p3, ?)", "object"), ("speaks(?, language1)", "subject")]
)
def test_a_score_is_the_sum_of_its_explanation(model, world, query, asked):
    answers = model.predict(world[0], query, top=5)
    assert answers["score"].is_sorted(descending=True)
    assert not set(answers[:, :3].rows()) & edges(world[0])
    for *fact, score in answers[:, :4].rows():
        parts = model.explain(world[0], *fact, asked=asked).to_dict()["contributions"]
        assert sum(part["value"] for part in parts) == pytest.approx(score, rel=1e-4, abs=1e-4)


def test_suggestions_are_new_and_a_longer_list_only_adds_to_them(model, world):
    many = model.suggest(world[0], 60, threads=1)
    assert many.columns == ["subject", "relation", "object", "score", "reason"]
    assert not set(many[:, :3].rows()) & edges(world[0])
    assert (many["subject"] != many["object"]).all()
    assert many.head(7).equals(model.suggest(world[0], 7, threads=3))


def test_applying_any_model_needs_no_pytorch(trained, world, tmp_path):
    paths = [tmp_path / name for name in ("lnn-cm", "rotate", "paths+complex")]
    for path in paths:
        trained(path.name).save(path)
    script = """
import sys, hornbeam as hb
sys.modules["torch"] = None
graph = hb.read([("p1", "worksAt", "firm1"), ("firm1", "basedIn", "town1")])
print([len(hb.load_model(path).predict(graph, "livesIn(p1, ?)")) for path in sys.argv[1:]], hb.train(graph))
try:
    hb.train(graph, method="cp")
except hb.HornbeamError as error:
    print(error)
"""
    output = subprocess.run([sys.executable, "-c", script, *paths], capture_output=True, text=True).stdout
    assert "[3, 3, 3] <Model: paths" in output
    assert "pip install torch" in output


@pytest.mark.parametrize("name", ["paths", "lnn-mp", "lnn-cm", "lnn-mp+cp"])
def test_the_planted_rule_comes_out_on_top(trained, name):
    best = next(rule for rule in trained(name).rules if rule.head[0].relation == "livesIn")
    assert best.body == parse_rule(PLANTED).body


def test_planted_rules_with_constants_are_listed_and_used(trained, world):
    model = trained("paths")
    best = next(rule for rule in model.rules if rule.head[0].relation == "speaks" and rule.confidence)
    assert best.body[0].object.replace("land", "language") == best.head[0].object
    subject, _, language = of("speaks", world[1])[0]
    land = language.replace("language", "land")
    answer = model.predict(world[0], f"speaks({subject}, ?)", top=1)
    assert answer["reason"][0] == f"speaks({subject}, {language}) :- bornIn({subject}, {land})."
    assert f"speaks(?x, {language}) :- bornIn(?x, {land})." in str(
        model.explain(world[0], subject, "speaks", language)
    )


def test_listed_rules_parse_and_fall_in_weight(trained):
    rules = trained("paths").rules
    assert list(hb.parse_rules(rules.to_text())) == list(rules)
    assert rules.to_frame()["weight"].is_sorted(descending=True)


def test_an_explanation_shows_real_paths_and_hides_a_known_fact(trained, world):
    known = edges(world[0])
    fact = min(of("livesIn", known))
    explanation = trained("paths").explain(world[0], *fact)
    (firm,) = [target for subject, _, target in of("worksAt", known) if subject == fact[0]]
    assert explanation.known
    assert explanation.contributions[0].paths == (f"worksAt({fact[0]}, {firm}), basedIn({firm}, {fact[2]})",)
    assert explanation.score == pytest.approx(trained("paths").explain(known - {fact}, *fact).score)


@pytest.mark.parametrize("name", ["paths", "lnn-mp"])
def test_a_rule_model_applies_to_new_nodes_and_other_relation_numbers(trained, name):
    graph, left_out = towns(seed=5, prefix="new ")
    graph = hb.read(graph, [("new p1", "admires", "new p2")])
    assert trained(name).evaluate(graph, of("livesIn", left_out)).mrr > 0.95


def test_threads_and_row_order_change_nothing(world, tmp_path):
    rows = sorted(edges(world[0]))
    for name, (order, threads, seed) in {"a": (1, 1, 0), "b": (-1, 3, 0), "c": (1, 1, 1)}.items():
        hb.train(rows[::order], valid=world[1][::order], max_length=3, threads=threads, seed=seed).save(
            tmp_path / name
        )
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes() != (tmp_path / "c").read_bytes()


@pytest.mark.parametrize("name", ["paths", "lnn-mp", "paths+complex"])
def test_a_predictor_accepts_true_facts_and_refuses_false_ones(trained, world, name):
    predictor = trained(name).bind(world[0])
    subjects, _, places = zip(*of("livesIn", world[1]), strict=True)
    elsewhere = [f"town{(int(place[4:]) + 1) % 12}" for place in places]
    assert np.mean(predictor.predicts(subjects, "livesIn", places)) > 0.8
    assert not any(predictor.predicts(subjects, "livesIn", elsewhere))
    subject, _, place = min(of("livesIn", edges(world[0])))
    assert predictor.predicts([subject, "nobody", subject], "livesIn", [place, place, "nowhere"]) == [
        True,
        False,
        False,
    ]
    assert predictor.predicts([subject], "unheardOf", [place]) == [False]
    assert predictor.predicts([], "livesIn", []) == []


def test_the_best_suggestions_are_the_facts_that_were_left_out(trained, world):
    found = trained("paths").suggest(world[0], len(world[1]))
    assert len(set(found[:, :3].rows()) & set(world[1])) > 0.9 * len(world[1])
    assert found["score"].is_between(0, 1).all()


def test_too_many_questions_are_screened_for_the_promising_ones(trained, world, monkeypatch, caplog):
    everything = trained("paths").suggest(world[0], 20, "livesIn")
    monkeypatch.setattr(ModelScorer, "most_questions", 1)
    assert trained("paths").suggest(world[0], 20, "livesIn").equals(everything)
    assert "most promising 100 of" in caplog.text


def test_feedback_changes_weights_and_is_never_contradicted(trained, world):
    graph, (*false, spare) = world[0], of("livesIn", world[1])
    rows = [(*fact, "m", "false") for fact in false] + [("p1", "livesIn", "firm1", "m", "true")]
    feedback = pl.DataFrame(rows, ["subject", "relation", "object", "predictor", "truth"], orient="row")
    model = hb.train(graph, feedback=feedback, max_length=2)
    assert model.explain(graph, *spare).score < trained("paths").explain(graph, *spare).score - 0.5
    assert model.bind(graph).predicts([false[0][0], "p1"], "livesIn", [false[0][2], "firm1"]) == [False, True]
    assert not set(model.suggest(graph, 200)[:, :3].rows()) & set(false)


@pytest.mark.parametrize("method", ["paths", "lnn-mp", "complex"])
def test_a_run_with_no_time_says_so_and_still_gives_a_model(method, world, caplog, tmp_path):
    if method != "paths":
        pytest.importorskip("torch")
    hb.train(world[0], method=method, time_limit=1e-6).save(tmp_path / "model")
    model = hb.load_model(tmp_path / "model")
    assert model.cut_short
    assert "time limit" in caplog.text
    assert len(model.predict(world[0], "livesIn(p1, ?)")) == 10


@pytest.mark.parametrize("method", ["paths", "lnn-mp", "lnn-cm", "cp", "rotate"])
@pytest.mark.parametrize(
    "triples", [[("a", "r", "a")], [("a", "r", "b")], [("a", "r", "b"), ("b", "s", "a")]]
)
def test_the_smallest_graphs_train(method, triples):
    if method != "paths":
        pytest.importorskip("torch")
    model = hb.train(triples, method=method, valid=[("a", "t", "c"), ("c", "r", "a")], threads=1)
    assert model.evaluate(triples, [("b", "r", "a")]).overall["questions"] == 2
    assert len(model.suggest(triples)) <= 2
