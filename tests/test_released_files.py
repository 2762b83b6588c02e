"""What released versions wrote opens, whole, and answers as it did. See `cases/README.md`."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb

CASES = Path(__file__).parent / "cases"
MODELS = json.loads((CASES / "model-1/answers.json").read_text())
REASONS = json.loads((CASES / "model-1/reasons.json").read_text())
STORES = json.loads((CASES / "store-1-journals/answers.json").read_text("utf-8"))
TRIPLE = ["subject", "relation", "object"]
TABLES = ["csv", "tsv", "xlsx", "jsonl", "parquet"]


def rows(frame):
    return [list(row) for row in frame.rows()]


def assert_scored(found, expected):
    assert rows(found[TRIPLE]) == [row[:3] for row in expected]
    assert found["score"].to_list() == pytest.approx([row[3] for row in expected], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("saved_again", [False, True])
def test_a_model_of_format_1(name, saved_again, tmp_path):
    folder, expected = CASES / "model-1", MODELS[name]
    graph, model = hb.read(folder / "graph.tsv"), hb.load_model(folder / f"{name}.model")
    if saved_again:
        model.save(tmp_path / "again")
        model = hb.load_model(tmp_path / "again")

    assert (model.method, model.settings) == (expected["method"], expected["settings"])
    assert (len(model.rules), list(map(str, model.rules[:2]))) == (expected["rules"], expected["first_rules"])
    answers = model.predict(graph, queries=folder / "questions.tsv", top=3)
    for key, found in (("answers", answers), ("suggestions", model.suggest(graph, top=3))):
        assert_scored(found, expected[key])
        assert found["reason"].to_list() == REASONS[name][key]
    languages = [node for node in graph.nodes if node.startswith("language")]
    for person, accepted in zip(("p0", expected["answers"][0][0]), expected["accepted"], strict=True):
        assert list(model.bind(graph).predicts([person] * len(languages), "speaks", languages)) == accepted


@pytest.mark.parametrize("version", [2, 3])
def test_a_model_with_labels_and_twins(version):
    folder, own = CASES / "model-2", CASES / f"model-{version}"
    expected = json.loads((own / "answers.json").read_text())
    graph, model = hb.read(folder / "graph.tsv"), hb.load_model(own / "paths.model")

    answers = model.predict(graph, queries=folder / "questions.tsv", top=2)

    assert (len(model.rules), list(map(str, model.rules[:2]))) == (expected["rules"], expected["first_rules"])
    assert_scored(answers, expected["answers"])
    assert rows(answers["reason", "query", "kind"]) == [row[4:] for row in expected["answers"]]
    assert model.explain(graph, "p2", "pairsWith", "p26").score == pytest.approx(expected["twin"], rel=1e-4)


@pytest.mark.parametrize("name", STORES)
def test_a_store_of_format_1_with_a_journal(name, tmp_path):
    expected = STORES[name]
    store = hb.open_store(shutil.copytree(CASES / "store-1-journals" / name, tmp_path / "store"))

    assert (rows(store.facts), rows(store.conflicts)) == (expected["facts"], expected["conflicts"])
    assert str(store.why(expected["fact"])) == expected["proof"]
    removed = pl.DataFrame(expected["remove"], [*TRIPLE, "kind"], orient="row")
    assert rows(store.update(remove=removed)) == expected["changes"]
    assert hb.open_store(tmp_path / "store").facts.equals(store.facts)


@pytest.mark.parametrize("name", ["store-2", "store-3"])
def test_a_store_of_a_later_format(name, tmp_path):
    expected = json.loads((CASES / name / "answers.json").read_text())
    store = hb.open_store(shutil.copytree(CASES / name / "store", tmp_path / "store"))

    assert (rows(store.facts), rows(store.conflicts)) == (expected["facts"], expected["conflicts"])
    assert rows(store.to_graph().to_frame()) == expected["stored"]
    assert str(store.why(expected["fact"])) == expected["proof"]
    assert rows(store.update(remove=[row[:3] for row in expected["remove"]])) == expected["changes"]
    assert hb.open_store(tmp_path / "store").facts.equals(store.facts)


def test_a_store_of_format_1_whose_state_has_an_earlier_layout(tmp_path):
    result = hb.open_store(shutil.copytree(CASES / "store-1", tmp_path / "store"))

    assert result.facts.rows() == [
        ("en_France", "equivalent", "fr_France", "edge"),
        ("fr_France", "population", "67M", "text"),
    ]
    assert result.why('fr_France.population = "67M"').depth == 2


@pytest.mark.parametrize("ending", TABLES)
def test_decisions(ending):
    folder = CASES / "review-1"
    rules = (
        "@confidence(0.9) friend(?x, ?y) :- knows(?x, ?y). @confidence(0.5) met(?y, ?x) :- friend(?x, ?y)."
    )

    found = hb.complete(
        folder / "graph.parquet", rules=rules, confidence="stated", decisions=folder / f"decisions.{ending}"
    )

    assert found.filter(relation="friend")["subject"].to_list() == ["plain"]
    assert set(found.filter(relation="met")["object"]) == {"'=2", "007", "@home", "Al"}


@pytest.mark.parametrize("ending", TABLES)
def test_rule_files(ending):
    text = (CASES / "rules-1/written.rules").read_text()

    for name in ("written.rules", f"written.{ending}"):
        assert hb.read_rules(CASES / "rules-1" / name).to_text() == text


def test_proposed_rules():
    assert len(hb.read_rules(CASES / "rules-1/proposed.rules")) == 3
