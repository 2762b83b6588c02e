"""The commands that make or take a model, as a user runs them."""

import json
import shlex
from pathlib import Path

import polars as pl
import pytest

import hornbeam as hb


def write(name, rows):
    Path(name).write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


@pytest.fixture
def run(hornbeam, world, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hb.write(world[0], "g.tsv")
    write("test.tsv", world[1])
    trained("paths").save("m")
    return lambda line: hornbeam(*shlex.split(line))


def test_train_then_evaluate(run, world):
    write("valid.tsv", [*world[1][:5], ("stranger", "livesIn", "town1")])
    trained = run("train g.tsv -o new --valid valid.tsv --max-length 2")
    assert trained.status == 0
    assert "valid.tsv: 1 row with a name that the graph lacks" in trained.err
    result = json.loads(run("evaluate g.tsv --model new --test test.tsv --filter valid.tsv --json").out)
    assert result["questions"] == 2 * len(world[1])
    assert result["mrr"] > 0.95
    assert [row["relation"] for row in result["relations"]] == ["livesIn", "speaks"]
    assert run("evaluate g.tsv --model new --test test.tsv").out.startswith(
        "relation\tquestions\tmrr\thits@1"
    )


def test_unknown_names_in_files_keep_their_rows(run):
    write("q.tsv", [("p1", "livesIn", "?"), ("stranger", "livesIn", "?"), ("?", "speaks", "Elvish")] * 2)
    status, out, err = run("predict g.tsv --model m --queries q.tsv --top 2")
    header, *rows = (line.split("\t") for line in out.splitlines())
    assert (status, header) == (0, ["subject", "relation", "object", "score", "reason", "query"])
    assert [row[-1] for row in rows] == list("001122334455")
    assert err.count("graph lacks") == 1
    assert "4 rows" in err
    write("t.tsv", [("stranger", "livesIn", "town1"), ("p1", "unheardOf", "p2")])
    status, out, err = run("evaluate g.tsv --model m --test t.tsv --json")
    assert (status, json.loads(out)["questions"]) == (0, 4)
    assert "2 rows" in err


def test_a_models_rules_can_be_listed_and_applied(run):
    assert run("model rules m -o learned.rules").status == 0
    assert Path("learned.rules").read_text().count("@weight") == len(hb.load_model("m").rules)
    assert json.loads(run("evaluate g.tsv --rules learned.rules --test test.tsv --json").out)["mrr"] > 0.9


def test_vectors_are_imported_from_tables(run):
    write("nodes.tsv", [("name", "x"), ("p1", 0), ("007", 1), ("NA", 5)])
    write("relations.tsv", [("r", 1.5)])
    write("small.tsv", [("007", "r", "p1"), ("NA", "r", "p1")])
    assert run("model import transe nodes.tsv relations.tsv -o v --margin 1 --norm 2").status == 0
    assert "p1\tr\t007\t0.5\t" in run("predict small.tsv --model v --query 'r(p1, ?)' --top 1").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("predict g.tsv --model m --query 'bornIn(?, Land1)'", 'Did you mean "land1"'),
        ("predict g.tsv --model m --query 'liveIn(p1, ?)'", 'Did you mean "livesIn"'),
        ("predict g.tsv --model m", "either --query or --queries"),
        ("predict g.tsv --model m --rules m --query 'livesIn(p1, ?)'", "either --model or --rules"),
        ("predict g.tsv --model m --queries test.tsv", 'needs "?" for exactly one'),
        ("predict g.tsv --model m --query 'livesIn(p1, ?)' --top 0", "at least 1"),
        ("predict g.tsv --model m --query 'livesIn(p1, ?)' --combine max", "not for a model"),
        ("predict g.tsv --model g.tsv --query 'livesIn(p1, ?)'", "not a Hornbeam model"),
        ("complete g.tsv --model m --max-atoms 2", "without options for rules"),
        ("complete g.tsv --model m --missing 0.1", "--missing is for the default scores"),
        ("why g.tsv --fact 'livesIn(p1, town1)'", "either --model, or --rules"),
        ("why g.tsv --model m --fact 'Person(p1)'", "A model explains edges"),
        ("why g.tsv --model m --fact 'liveIn(p1, town1)'", 'Did you mean "livesIn"'),
        ("evaluate g.tsv --model absent --test test.tsv", "no such file"),
        ("train g.tsv -o g.tsv", "also an input"),
        ("train g.tsv -o new --valid g.tsv", "leaves no fact to train on"),
        ("train g.tsv -o new --max-length 9", "from 1 to 8"),
        ("train g.tsv -o new --rank 5", "not for paths"),
        ("train g.tsv -o new --device cuda", "not for paths"),
        ("train g.tsv -o new --embeddings m", "needs a model of cp"),
        ("train g.tsv -o new --feedback g.tsv", "needs the columns"),
        ("model import transe g.tsv g.tsv -o new", "g.tsv"),
    ],
)
def test_bad_usage_is_explained(run, line, message):
    status, _, err = run(line)
    assert status == 2
    assert message in err
    assert not Path("new").exists()


@pytest.mark.parametrize("device", ["cuda:99", "abacus"])
def test_a_device_that_is_absent_is_explained(run, device):
    pytest.importorskip("torch")
    status, _, err = run(f"train g.tsv -o new --method complex --device {device}")
    assert status == 2
    assert "Use --device cpu" in err


def test_the_graphs_encoding_also_applies_to_the_files_beside_it(run):
    Path("old.tsv").write_text("Zoë\tlivesIn\ttown1\n", "cp1252")
    Path("asked.tsv").write_text("Zoë\tspeaks\t?\n", "cp1252")
    assert (
        run("predict old.tsv --model m --queries asked.tsv --encoding cp1252").out.count("\nZoë\tspeaks") == 2
    )
    assert run("evaluate g.tsv --model m --test old.tsv --filter old.tsv --encoding cp1252").status == 0


def test_rules_that_give_no_answer_say_so(run):
    Path("r.rules").write_text("@confidence(0.5) livesIn(?x, ?y) :- basedIn(?x, ?y).")
    status, _, err = run("predict g.tsv --rules r.rules --query 'livesIn(p1, ?)'")
    assert (status, err.strip()) == (0, "Found no new answer.")


def test_training_tells_of_validation_facts_in_the_graph_and_of_names_without_vectors(run):
    write("small.tsv", [("a", "r", "b"), ("b", "s", "c")])
    write("valid.tsv", [("a", "r", "b"), ("a", "r", "c")])
    hb.import_vectors("transe", {"a": [0]}, {"r": [1]}).save("v")
    status, _, err = run("train small.tsv -o new --valid valid.tsv --embeddings v")
    assert status == 0
    assert "valid.tsv: the graph has 1 of these facts" in err
    assert 'no vector for 2 nodes of the graph, such as "b"' in err
    assert 'no vector for 1 relation of the graph, such as "s"' in err


def test_a_row_that_is_no_edge_shifts_no_questions_number(run):
    rows = [("?", "type", "Person", "label"), ("p1", "livesIn", "?", "edge")]
    write("q.tsv", [("subject", "relation", "object", "kind"), *rows])
    last = run("predict g.tsv --model m --queries q.tsv --top 1").out.splitlines()[-1].split("\t")
    assert (last[1], last[-1]) == ("livesIn", "1")


def table(text):
    return pl.read_csv(text.encode(), separator="\t", quote_char=None)


def workplace(graph, person):
    """A person's firm, and its town."""
    edges = {(subject, relation): target for subject, relation, target, _ in graph.to_frame().rows()}
    return edges[person, "worksAt"], edges[edges[person, "worksAt"], "basedIn"]


@pytest.fixture
def homes(world):
    """The facts of `livesIn` that the graph lacks."""
    return [triple for triple in world[1] if triple[1] == "livesIn"]


def test_complete_with_a_model_finds_the_facts_that_were_left_out(run, world, trained, homes):
    status, out, _ = run(f"complete g.tsv --model m --relation livesIn --top {len(homes)}")

    found, expected = table(out), trained("paths").suggest(world[0], len(homes), "livesIn")
    assert (status, sorted(found[:, :3].rows())) == (0, homes)
    assert found[:, :3].equals(expected[:, :3])
    assert found["score"].to_list() == pytest.approx(expected["score"].to_list(), abs=1e-3)
    for person, reason in found["subject", "reason"].rows():
        assert "basedIn({}, {})".format(*workplace(world[0], person)) in reason


def test_complete_with_a_model_heeds_decisions_constraints_and_a_least_score(run, homes):
    rejected, forbidden, *others = homes
    write("d.tsv", [("subject", "relation", "object", "decision"), (*rejected, "reject")])
    Path("c.rules").write_text(f"false :- livesIn({forbidden[0]}, ?town).")

    status, out, _ = run(
        "complete g.tsv --model m --relation livesIn --min-score 0.5 --decisions d.tsv --constraints c.rules"
    )

    assert (status, sorted(table(out)[:, :3].rows())) == (0, others)


def test_why_with_a_model_splits_the_score_that_predict_gives(run, world, homes):
    person, _, town = homes[0]
    [best] = table(run(f"predict g.tsv --model m --query 'livesIn({person}, ?)' --top 1").out).to_dicts()
    line = f"why g.tsv --model m --fact 'livesIn({person}, {town})'"

    tree, told = run(line), json.loads(run(f"{line} --json").out)

    assert (best["object"], told["question"], told["known"]) == (town, f"livesIn({person}, ?)", False)
    assert sum(part["value"] for part in told["contributions"]) == pytest.approx(best["score"], rel=1e-3)
    [path] = next(part["paths"] for part in told["contributions"] if part["kind"] == "rule")
    firm, _ = workplace(world[0], person)
    assert path == f"worksAt({person}, {firm}), basedIn({firm}, {town})"
    assert (tree.status, path in tree.out) == (0, True)
    assert tree.out.startswith(f"livesIn({person}, {town}) scores {told['score']:.4g} as an answer")


@pytest.mark.parametrize("predictor", ["m", "test.tsv"])
def test_a_model_or_a_file_of_triples_is_a_predictor_for_deduce_and_why(run, homes, predictor):
    Path("r.rules").write_text(
        "home(?x, ?t) :- worksAt(?x, ?f), basedIn(?g, ?t), predicts(guess, livesIn(?x, ?t))."
    )
    given = f"g.tsv --rules r.rules --predictor guess={predictor}"
    stored = [row[:3] for row in hb.read("g.tsv").to_frame().filter(relation="livesIn").rows()]
    person, _, town = homes[0]
    elsewhere = next(other for *_, other in homes if other != town)

    deduced = table(run(f"deduce {given}").out)
    proved, refused = (run(f"why {given} --fact 'home({person}, {t})' --json") for t in (town, elsewhere))

    expected = homes + stored * (predictor == "m")  # A model also accepts what the graph has.
    assert set(deduced["subject", "object"].rows()) == {(subject, target) for subject, _, target in expected}
    assert (proved.status, refused.status, json.loads(refused.out)["holds"]) == (0, 1, False)
    bases = {step["fact"]: step["basis"] for step in json.loads(proved.out)["steps"]}
    assert bases[f"predicts(guess, livesIn({person}, {town}))"] == "predicted"
