"""Applying and importing vectors."""

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.prediction.query_graph import QueryGraph, open_questions

NAMES = [f"n{number}" for number in range(150)]
GRAPH = [(name, "r", NAMES[number // 3]) for number, name in enumerate(NAMES)]


def formula(family, norm, head, relation, tail):
    if family == "cp":
        return (head[:4] * relation * tail[4:]).sum()
    if family == "complex":
        return (head * relation * tail.conj()).sum().real
    return 2 - np.linalg.norm((head + relation if family == "transe" else head * relation) - tail, norm)


@pytest.mark.parametrize(
    ("family", "norm"),
    [("cp", 2), ("complex", 2), ("transe", 1), ("transe", 2), ("rotate", 1), ("rotate", 2)],
)
def test_imported_vectors_score_by_their_formula_in_both_directions(family, norm):
    random = np.random.default_rng(0)
    nodes, relation = random.normal(size=(150, 8)), random.normal(size=4 if family == "cp" else 8)
    given, inverse = relation, random.normal(size=4)
    if family in ("complex", "rotate"):
        nodes = nodes + 1j * random.normal(size=nodes.shape)
        relation = np.exp(1j * given) if family == "rotate" else given + 1j * random.normal(size=8)
        given = given if family == "rotate" else relation
    inverses = {"r": inverse} if family == "cp" else None
    model = hb.import_vectors(family, (NAMES, nodes), {"r": given}, inverses=inverses, margin=2, norm=norm)

    def expected(head, tail, backwards):
        head, tail = nodes[NAMES.index(head)], nodes[NAMES.index(tail)]
        if backwards and inverses:
            return formula(family, norm, tail, inverse, head)
        return formula(family, norm, head, relation, tail)

    found = model.predict(GRAPH, queries=[("n7", "r", "?"), ("?", "r", "n7")], top=500)
    assert len(found) == 149 + 147
    wanted = [expected(head, tail, query) for head, tail, query in found["subject", "object", "query"].rows()]
    np.testing.assert_allclose(found["score"], wanted, atol=1e-4)

    query_graph = QueryGraph(hb.read(GRAPH))
    scorer, strengths = model.trained.scorer(query_graph), []

    def belief(arc, source, answer):
        scores = scorer.scores(arc, open_questions(np.array([source])))[0].astype(float)
        log_share = scores[answer] - np.logaddexp.reduce(scores[query_graph.answers(arc, source)])
        return log_share / 2 if family[0] == "c" else scores[answer]

    for arc in (0, 1):
        for source, answer in query_graph.facts(arc):
            mean = (belief(arc, source, answer) + belief(arc ^ 1, answer, source)) / 2
            strengths.append(1 / (1 + np.exp(-mean)) if family[0] == "c" else np.tanh(mean))
    np.testing.assert_allclose(scorer.edge_strengths(), strengths, atol=1e-4)


@pytest.mark.parametrize(
    ("family", "nodes", "relations", "message"),
    [
        ("cp", {"a": [1, 2]}, {"r": [1]}, "`inverses="),
        ("complex", {"a": [1, 2, 3]}, {"r": [1, 2, 3]}, "even number"),
        ("transe", {"a": [1, 2]}, {"r": [1]}, "needs 2, not 1"),
        ("transe", {"a": [1, 2], "b": [1]}, {"r": [1, 2]}, "same length"),
        ("transe", {"a": [np.nan]}, {"r": [1]}, '"a" has a missing'),
        ("transe", (["a", "a"], [[1], [2]]), {"r": [1]}, "several vectors"),
        ("transe", (["a"], [[1], [2]]), {"r": [1]}, "1 names for 2 vectors"),
        ("distmult", {"a": [1]}, {"r": [1]}, "must be one of"),
    ],
)
def test_vectors_that_do_not_fit_are_refused(family, nodes, relations, message):
    with pytest.raises(hb.HornbeamError, match=message):
        hb.import_vectors(family, nodes, relations)


def test_paths_weighs_imported_vectors_on_validation_facts(world):
    graph, left_out = world
    random = np.random.default_rng(0)
    junk = [{name: random.normal(size=4) for name in names} for names in (graph.nodes, graph.relations)]
    with pytest.raises(hb.HornbeamError, match="`valid="):
        hb.train(graph, embeddings=hb.import_vectors("transe", *junk, norm=2))
    calibrated = hb.import_vectors("transe", *junk, norm=2, graph=graph, valid=left_out[::2])
    assert (
        hb.train(graph, embeddings=calibrated, max_length=2)
        .evaluate(graph, left_out[1::2], filter=left_out)
        .mrr
        > 0.9
    )


def test_lnn_refuses_a_margin_that_would_count_paths_against_their_answers():
    pytest.importorskip("torch")
    vectors = {"a": [0.0], "b": [1.0]}, {"r": [0.5]}
    with pytest.raises(hb.HornbeamError, match="`margin="):
        hb.train([("a", "r", "b")], method="lnn-mp", embeddings=hb.import_vectors("transe", *vectors))
    hb.train([("a", "r", "b")], method="lnn-mp", embeddings=hb.import_vectors("transe", *vectors, margin=1))


def test_a_few_steps_of_training_reach_the_model():
    pytest.importorskip("torch")
    model = hb.train(GRAPH[:6], method="complex", rank=8, epochs=10, threads=1)
    assert model.explain(GRAPH[:6], *GRAPH[4]).score > 0.1  # Untrained vectors give about 1e-8.


@pytest.mark.parametrize("family", ["complex", "rotate"])
def test_what_vectors_do_not_show_is_asked_for(family):
    random = np.random.default_rng(0)
    nodes, relation = (
        random.normal(size=(rows, 4)) + 1j * random.normal(size=(rows, 4)) for rows in (150, 1)
    )

    def scores(view, **options):
        model = hb.import_vectors(family, (NAMES, view(nodes)), (["r"], view(relation)), norm=2, **options)
        return model.predict(GRAPH, "r(n7, ?)")

    expected = scores(lambda rows: rows)
    assert scores(lambda rows: rows.view(np.float64), layout="interleaved").equals(expected)
    assert scores(lambda rows: np.hstack([rows.real, rows.imag]), layout="halves").equals(expected)
    with pytest.raises(hb.HornbeamError, match="`layout="):
        scores(lambda rows: rows.view(np.float64))
    with pytest.raises(hb.HornbeamError, match="`norm="):
        hb.import_vectors("transe", (NAMES, nodes.real), (["r"], relation.real))
