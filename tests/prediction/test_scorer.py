"""One contract for every kind of `Scorer`."""

from itertools import product

import numpy as np
import pytest

import hornbeam as hb
from hornbeam.graph.rows import RANK
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.rules.parser import parse_program
from hornbeam.runtime.arrays import rows_of
from hornbeam.runtime.workers import Workers
from tests.models.worlds import towns

RULES = """
livesIn(?x, ?y) :- worksAt(?x, ?f), basedIn(?f, ?y).
livesIn(?x, ?y) :- bornIn(?x, ?l), bornIn(?z, ?l), livesIn(?z, ?y).
speaks(?x, ?y) :- bornIn(?x, ?l), bornIn(?z, ?l), speaks(?z, ?y).
"""


def rules(graph):
    return RuleScorer(QueryGraph(graph), parse_program(RULES), np.array([0.9, 0.2, 0.7]))


def paths(graph):
    return hb.train(graph, max_length=2, threads=1).trained.scorer(QueryGraph(graph))


def paths_asked_from_the_other_end(graph):
    scorer = paths(graph)
    scorer.calibration.sides[:] ^= 1
    return scorer


@pytest.mark.parametrize("make", [rules, paths, paths_asked_from_the_other_end])
def test_facts_score_as_they_do_among_the_candidates(make):
    graph, _ = towns(people=60)
    scorer, nodes = make(graph), range(len(graph.nodes))
    arcs = [scorer.query_graph.arc(relation) for relation in ("livesIn", "speaks")]
    listed = {}
    for arc, node in product(arcs, nodes):
        for rows, strengths in scorer.candidates(rows_of(scorer.asked_arc(arc), node), 0):
            facts = map(tuple, rows[:, :RANK].tolist())
            listed.update(zip(facts, scorer.score_of(strengths[:, 0]).tolist(), strict=True))
    facts = np.array(list(product(arcs, nodes, nodes)), np.int32)
    new = np.random.default_rng(0).permutation(facts[~graph.has(facts)])

    with Workers(2) as workers:
        scores = scorer.fact_scores(new, workers)

    assert scores == pytest.approx([listed.get(tuple(fact), 0) for fact in new.tolist()], rel=1e-5)
    assert 0 == scores.min() < scores.max() <= 1
