import json

import pytest

import hornbeam as hb


def deduce_case(hornbeam, folder, *more, command="deduce"):
    predictor = ["--predictor", f"m={folder / 'predicted.tsv'}"] * (folder / "predicted.tsv").exists()
    return hornbeam(command, folder / "graph.tsv", "--rules", folder / "program.rules", *predictor, *more)


@pytest.mark.parametrize(
    ("case", "status"), [("friends", 0), ("shop", 0), ("clothing", 0), ("population", 1), ("awards", 1)]
)
def test_the_worked_cases(hornbeam, cases, case, status):
    folder = cases / "deduce" / case

    outcome = deduce_case(hornbeam, folder, "--keep-going")

    assert (outcome.status, outcome.out) == (status, (folder / "expected.tsv").read_text())


def test_a_conflict_is_listed_once_and_no_facts_are_written(hornbeam, cases, tmp_path):
    facts, conflicts, feedback = (
        tmp_path / name for name in ("facts.tsv", "conflicts.jsonl", "feedback.tsv")
    )

    outcome = deduce_case(
        hornbeam, cases / "deduce/population", "-o", facts, "--conflicts", conflicts, "--feedback", feedback
    )

    assert (outcome.status, facts.exists()) == (1, False)
    assert json.loads(conflicts.read_text()) == {
        "rule": "?a.population = ?b.population :- equivalent(?a, ?b).",
        "kind": "values",
        "nodes": "en_France, fr_France",
        "values": '"67M", "68M"',
        "facts": 'Country(en_France); Country(fr_France); en_France.name = "France"; '
        'en_France.population = "67M"; fr_France.name = "France"; fr_France.population = "68M"; '
        "predicts(m, equivalent(en_France, fr_France))",
    }
    assert feedback.read_text().splitlines()[1:] == ["en_France\tequivalent\tfr_France\tm\tfalse"]


def test_what_a_head_enforces_on_a_predictor_is_a_true_example():
    result = hb.deduce([("a", "p", "b")], "predicts(m, q(?y, ?x)) :- p(?x, ?y).", predictors={"m": []})

    assert result.feedback.rows() == [("b", "q", "a", "m", True)]


def test_why_gives_json_and_exits_1_for_a_miss(hornbeam, cases):
    folder = cases / "deduce/shop"

    proved = deduce_case(hornbeam, folder, "--fact", "likes(Cy, Skirt)", "--json", command="why")
    missed = deduce_case(hornbeam, folder, "--fact", "likes(Ben, Skirt)", command="why")
    conflict = deduce_case(hornbeam, cases / "deduce/awards", "--fact", "false", command="why")

    assert (proved.status, json.loads(proved.out)["depth"]) == (0, 2)
    assert (missed.status, missed.out.splitlines()[-1]) == (1, "  fails: follows(Ben, Store)")
    assert "predicts(m, won(Taxi, Lion))  [predicted]" in conflict.out


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("q(?x, ?z) :- owns(?x, ?y).", "?z"),
        ("q(?x, ?y) :- owns(?x, ?y), predicts(linker, q(?x, ?y)).", '"linker"'),
    ],
)
def test_a_bad_rule_exits_2_with_its_line(hornbeam, cases, tmp_path, rule, cause):
    (tmp_path / "bad.rules").write_text(f"# A comment.\n\n{rule}\n")

    status, _, err = hornbeam("deduce", cases / "input/sparse.tsv", "--rules", tmp_path / "bad.rules")

    assert status == 2
    assert "line 3" in err
    assert cause in err


@pytest.mark.parametrize(
    ("answer", "cause"), [(lambda: 1 / 0, "ZeroDivisionError"), (lambda: [0.7], "True or False")]
)
def test_a_failing_predictor_is_reported_with_the_rule(answer, cause):
    class Faulty:
        def predicts(self, subjects, relation, objects):
            return answer()

    with pytest.raises(hb.HornbeamError, match=f"(?s)line 2.*{cause}"):
        hb.deduce(
            [("a", "p", "b")], "\nq(?x, ?y) :- p(?x, ?y), predicts(m, q(?x, ?y)).", predictors={"m": Faulty()}
        )


def test_air_routes(shared):
    folder = shared / "data/air-routes"
    graph = hb.read(folder / "edges.csv.gz", nodes=folder / "nodes.csv.gz")
    codes = dict(graph.to_frame().filter(relation="code").select("subject", "object").rows())

    clashes = hb.check(graph, '?x = ?y :- airport(?x), airport(?y), ?x.icao = ?y.icao, ?x.icao != "none".')

    assert {frozenset((codes[x], codes[y])) for x, y in clashes["?x", "?y"].rows()} == {
        frozenset(p) for p in (("PLX", "YTY"), ("DCY", "KGT"))
    }
    assert len(clashes) == 2
    assert len(hb.deduce(graph, "route(?y, ?x) :- route(?x, ?y).").facts) == 339
