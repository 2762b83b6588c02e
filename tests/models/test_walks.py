"""The walking kernels against slow, obvious versions."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product
from math import log1p, sqrt
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hornbeam as hb
from hornbeam.models import standing
from hornbeam.models.paths.softmax import SoftmaxLoss
from hornbeam.models.scorer import ModelScorer
from hornbeam.models.walks import analogies, layout
from hornbeam.models.walks.layout import CHAIN, HAS, LIKE_ANSWER, LIKE_SOURCE
from hornbeam.models.walks.memory import new_scratch
from hornbeam.models.walks.pools import POOL_LANES, POOLS, score_lanes
from hornbeam.models.walks.rule_book import RuleBook
from hornbeam.models.walks.sampler import ExampleSampler
from hornbeam.models.walks.scorer import WalkScorer
from hornbeam.models.walks.terms import Terms
from hornbeam.models.walks.traces import evidence_for, paths_to
from hornbeam.prediction.query_graph import NOBODY, QueryGraph
from hornbeam.prediction.scorer import Scorer
from hornbeam.runtime.arrays import rows_of
from hornbeam.runtime.workers import Workers
from tests.naive import graph_of
from tests.profiles import scaled

NODES, ARCS = 6, 4
PATHS = [path for length in (1, 2, 3) for path in product(range(ARCS), repeat=length)]
# Two facts apart from the rest keep every name, and so every id, in each graph.
FRAME = [(f"n{node}", "", "", "node") for node in range(NODES)] + [("y", r, "z", "edge") for r in "pq"]

facts = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 1), st.integers(0, 5)), min_size=4, max_size=30)
few = scaled(40)


def query_graph_of(triples, twins=()):
    edges = [(f"n{s}", "pq"[r], f"n{o}", "edge") for s, r, o in triples]
    return QueryGraph(graph_of(FRAME + edges), twins=twins)


def targets(triples, arc, node):
    ends = ((o, s) if arc & 1 else (s, o) for s, r, o in triples if r == arc >> 1)
    return sorted(target for source, target in ends if source == node)


def walks(triples, path, source):
    found = [[source]]
    for arc in path:
        found = [
            [*walk, node] for walk in found for node in targets(triples, arc, walk[-1]) if node not in walk
        ]
    return found


def probability(triples, path, nodes):
    return np.prod([1 / len(targets(triples, arc, node)) for arc, node in zip(path, nodes, strict=False)])


def chains(paths):
    return Terms.of(CHAIN, np.array([path + (-1,) * (3 - len(path)) for path in paths]), 0.3)


def every_term(paths=PATHS):
    arcs = np.arange(ARCS)[:, None]
    singles = (Terms.of(kind, arcs) for kind in (HAS, LIKE_SOURCE, LIKE_ANSWER))
    terms = Terms.join(Terms.of(np.arange(HAS), np.zeros((HAS, 0))), *singles, chains(paths))
    return replace(terms, weights=np.random.default_rng(0).normal(size=terms.weights.shape).astype("f4") / 3)


def gathered(query_graph, terms, arc, source, hidden=NOBODY, index=None):
    """The values by term and node, of every term but the priors."""
    index, question = index or query_graph.index, rows_of(source, hidden)
    found = evidence_for(index, terms.plan(arc), new_scratch(index), question, range(len(query_graph.nodes)))
    rows = zip(*(column.tolist() for column in found), strict=True)
    priors = layout.DEGREE, layout.TAKEN, HAS
    return {(term, node): values for node, term, values in rows if terms.kinds[term] not in priors}


def scorer_of(query_graph, terms):
    return WalkScorer(RuleBook.of("pq", [terms] * ARCS), query_graph)


def pool_values(total):
    return np.stack([np.log1p(1000 * total) / 4, np.log1p(30 * total) / 2, np.sqrt(total)], axis=-1)


def with_pools(terms, table):
    """Fill in the pools of a table of values by answer and term."""
    first, ahead, back = table.T * terms.trust[:, None] ** np.array([1, 0.5, 0.5])[:, None, None]
    for pool, kind, parts in (
        (layout.CHAIN_POOL, CHAIN, ahead**2),
        (layout.BACKWARD_POOL, CHAIN, back**2),
        (layout.COUNT_POOL, CHAIN, first / 10),
        (layout.SOURCE_POOL, LIKE_SOURCE, first),
        (layout.ANSWER_POOL, LIKE_ANSWER, first),
    ):
        table[:, pool] = pool_values(parts[terms.kinds == kind].sum(axis=0))
    return table


def loss_of(examples, terms, by_curvature=False):
    """With its derivatives by each term's weights, and by the log of its trust."""
    loss, slopes = SoftmaxLoss([examples], factors := terms.factors)(by_curvature)
    by_weight = slopes.terms[:, :3].copy()
    by_weight[POOLS] = slopes.pools[:, POOL_LANES].T
    return loss, by_weight, (slopes.terms * factors.terms)[:, POOL_LANES].sum(axis=1)


def assert_close(found, expected):
    assert found.keys() == expected.keys()
    np.testing.assert_allclose([found[key] for key in expected], list(expected.values()), rtol=1e-4)


@few
@given(facts, st.lists(st.sampled_from(PATHS), min_size=1, max_size=40, unique=True), st.integers(0, 5))
def test_chains_count_the_paths_that_repeat_no_node(triples, paths, source):
    query_graph, terms = query_graph_of(triples), every_term(paths)
    first, sums = len(terms) - len(paths), defaultdict(lambda: np.zeros(3))
    for term, path in enumerate(paths, first):
        for walk in walks(triples, path, source):
            back = probability(triples, [arc ^ 1 for arc in path[::-1]], walk[::-1])
            sums[term, walk[-1]] += 1, probability(triples, path, walk), back
    found = {
        key: values for key, values in gathered(query_graph, terms, 0, source).items() if key[0] >= first
    }
    assert_close(found, {key: [log1p(n), sqrt(ahead), sqrt(back)] for key, (n, ahead, back) in sums.items()})


@few
@given(facts, st.integers(0, 5), st.booleans())
def test_an_lnn_counts_each_path_as_one_or_as_its_mean_strength(triples, source, weighted):
    query_graph = query_graph_of(triples)

    def strength(arc, start, end):
        return (1 + arc + 2 * start + 3 * end) / 40 if weighted else 1

    edges = [strength(arc, *pair) for arc in range(ARCS) for pair in query_graph.facts(arc)]
    index = query_graph.index._replace(strengths=np.array(edges, np.float32)) if weighted else None
    expected = Counter()
    for term, path in enumerate(PATHS):
        for walk in walks(triples, path, source):
            expected[term, walk[-1]] += np.mean(list(map(strength, path, walk, walk[1:])))
    found = gathered(query_graph, chains(PATHS), 0, source, index=index)
    assert_close({key: values[0] for key, values in found.items()}, expected)


@few
@given(facts, st.integers(0, 3), st.integers(0, 5))
def test_rules_with_constants_have_their_counted_confidence(triples, head, source):
    terms, confidences = every_term(PATHS[:1]), defaultdict(list)
    known = targets(triples, head, source)
    for term in np.flatnonzero((terms.kinds == LIKE_SOURCE) | (terms.kinds == LIKE_ANSWER)):
        body = terms.arcs[term, 0]
        for constant, answer in product(range(NODES), repeat=2):
            members = targets(triples, body ^ 1, constant)
            if terms.kinds[term] == LIKE_SOURCE:
                peers = [own for peer in members if peer != source and (own := targets(triples, head, peer))]
                support, cases = sum(answer in own for own in peers) * (source in members), len(peers)
            else:
                cases = len(members) - 1
                support = min(len(set(known) & set(members)), cases) * (answer in members)
            if support > 0:
                confidences[term, answer].append(support / (cases + analogies.DOUBT))
    found = gathered(query_graph_of(triples), terms, head, source)
    found = {
        key: values[:2] for key, values in found.items() if terms.kinds[key[0]] in (LIKE_SOURCE, LIKE_ANSWER)
    }
    assert_close(found, {key: [max(some), sum(some) ** 0.25] for key, some in confidences.items()})


@few
@given(facts, st.integers(0, 100), st.booleans())
def test_hiding_a_fact_scores_every_answer_as_removing_it_does(triples, pick, backwards):
    subject, relation, target = fact = sorted(triples)[pick % len(triples)]
    arc, (source, hidden) = 2 * relation + backwards, (target, subject) if backwards else (subject, target)
    with_it = scorer_of(query_graph_of(triples), every_term()).scores(arc, rows_of(source, hidden))
    without = scorer_of(query_graph_of(triples - {fact}), every_term()).scores(arc, rows_of(source, NOBODY))
    np.testing.assert_allclose(with_it, without, atol=1e-5)


TWINS = {
    "symmetric": ([("p", 1, "p", 0)], lambda s, r, o: {(s, r, o), (o, r, s) if r == 0 else (s, r, o)}),
    "inverse": ([("q", 0, "p", 1), ("q", 1, "p", 0)], lambda s, r, o: {(s, r, o), (o, 1 - r, s)}),
    "synonym": ([("q", 0, "p", 0), ("q", 1, "p", 1)], lambda s, r, o: {(s, r, o), (s, 1 - r, o)}),
}


@few
@given(facts, st.integers(0, 100), st.booleans(), st.sampled_from(sorted(TWINS)))
def test_hiding_a_fact_hides_its_twins(triples, pick, backwards, kind):
    twins, forms = TWINS[kind]
    triples = {form for triple in triples for form in forms(*triple)}
    subject, relation, target = fact = sorted(triples)[pick % len(triples)]
    arc, (source, hidden) = 2 * relation + backwards, (target, subject) if backwards else (subject, target)
    whole, rest = (
        scorer_of(query_graph_of(k, twins), every_term()) for k in (triples, triples - forms(*fact))
    )
    np.testing.assert_allclose(
        whole.scores(arc, rows_of(source, hidden)), rest.scores(arc, rows_of(source, NOBODY)), atol=1e-5
    )


def without_loops(triples):
    return {(s, r, o) for s, r, o in triples if s != o}


@few
@given(facts.map(without_loops), st.integers(0, 3), st.integers(0, 5), st.sampled_from([None, *TWINS]))
def test_one_walk_gives_each_known_answer_the_evidence_that_hiding_it_does(triples, arc, source, kind):
    twins, forms = TWINS.get(kind, ((), lambda *fact: {fact}))
    query_graph = query_graph_of({form for triple in triples for form in forms(*triple)}, twins)
    index, plan = query_graph.index, every_term().plan(arc)

    def evidence(hidden, node):
        _, terms, values = evidence_for(index, plan, new_scratch(index), rows_of(source, hidden), [node])
        return dict(zip(terms.tolist(), values, strict=True))

    for node in range(NODES):
        hidden = node if node in query_graph.answers(arc, source) else NOBODY
        shared, alone = evidence(layout.EACH, node), evidence(hidden, node)
        assert shared.keys() == alone.keys()
        for term, values in alone.items():
            # Where a relation is symmetric, the answer may be a peer, and then its fact is one more case.
            is_doubted = kind == "symmetric" and every_term().kinds[term] == LIKE_SOURCE
            assert (shared[term] >= values * (0.79 if is_doubted else 0.9999)).all()
            assert (shared[term] <= values * 1.0001).all()


def test_a_shared_walk_takes_back_only_the_votes_that_were_sampled():
    """Each answer has constants of its own, which it shares with one other node, so no rule supports it."""
    answers, constants = range(3 * analogies.PEERS // 2), range(3 * analogies.CONSTANTS // 2)
    triples = [("s", "p", f"a{k}") for k in answers]
    triples += [(f"{node}{k}", "q", f"c{k}.{c}") for k in answers for c in constants for node in "ab"]
    # But two answers share a constant, and the poll skips the second of them.
    graph = hb.read([*triples, ("a1", "r", "both"), ("a10", "r", "both")])
    index, terms = QueryGraph(graph).index, Terms.of(LIKE_ANSWER, np.array([[2], [4]]))
    question = rows_of(graph.nodes.find("s"), layout.EACH)
    nodes = np.sort([graph.nodes.find(f"a{k}") for k in answers])
    plan = Terms.join(every_term()[:HAS], terms).plan(0)
    places, found, _ = evidence_for(index, plan, new_scratch(index), question, nodes)
    assert list(zip(places[found >= HAS], found[found >= HAS], strict=True)) == [(2, HAS + 1)]


@few
@given(facts.map(without_loops), st.integers(0, 3))
def test_a_fact_stands_against_the_open_questions_rivals_where_the_walk_is_shared(triples, arc):
    scorer = scorer_of(query_graph := query_graph_of(triples), every_term())
    pairs = query_graph.facts(arc)
    with patch("hornbeam.models.walks.scorer.SHARING_ANSWERS", 1):
        found = scorer.standings(arc, rows_of(*pairs.T, pairs[:, 1]))
    own = scorer.scores(arc, pairs)[np.arange(len(pairs)), pairs[:, 1]]
    rivals = ModelScorer.standings(scorer, arc, rows_of(pairs[:, 0], NOBODY, pairs[:, 1]))[:, standing.TOTAL]
    np.testing.assert_allclose(found[:, standing.SCORE], own, atol=1e-3)
    np.testing.assert_allclose(found[:, standing.TOTAL], np.logaddexp(own, rivals), atol=1e-3)


@few
@given(facts, st.integers(1, 4))
def test_each_fact_is_a_true_answer_of_one_example(triples, sharing):
    query_graph, random = query_graph_of(triples), np.random.default_rng(0)
    pairs = random.permutation(query_graph.facts(0))
    with Workers(1) as workers, patch("hornbeam.models.walks.questions._MOST_TRUE", 3):
        examples = ExampleSampler(query_graph.index, 0, workers, random).examples(
            every_term(), pairs, 3, sharing
        )
    expected = []
    for source in np.unique(pairs[:, 0]):
        answers = query_graph.answers(0, source).tolist()
        size = 3 if len(answers) >= sharing else 1
        expected += [answers[at : at + size] for at in range(0, len(answers), size)]
    starts = zip(examples.candidate_ends, examples.true_counts, strict=False)
    assert sorted(sorted(examples.candidates[at : at + true]) for at, true in starts) == sorted(expected)


@few
@given(facts, st.integers(0, 3))
def test_standings_are_those_among_all_scores(triples, arc):
    scorer = scorer_of(query_graph := query_graph_of(triples), every_term())
    pairs = np.array(list(product(range(NODES), repeat=2)), np.int32)
    asked = rows_of(*query_graph.asking(arc, pairs).T, pairs[:, 1])
    fast, slow = scorer.standings(arc, asked), ModelScorer.standings(scorer, arc, asked)
    columns = [standing.SCORE, standing.TOTAL, standing.RIVAL_SCORE]
    np.testing.assert_allclose(fast[:, columns], slow[:, columns], atol=1e-3)
    rivals = scorer.scores(arc, asked[:, :2].copy())[
        np.arange(len(asked)), fast[:, standing.RIVAL].astype(int)
    ]
    np.testing.assert_allclose(rivals, slow[:, standing.RIVAL_SCORE], atol=1e-3)
    # The kernel counts only the rivals that a rule reaches.
    assert (fast[:, standing.ABOVE] <= slow[:, standing.ABOVE]).all()


@few
@given(facts, st.integers(0, 3), st.integers(1, 9), st.booleans())
def test_the_shortlist_is_the_top_of_all_scores(triples, arc, top, with_ties):
    terms = replace(chains(PATHS), weights=np.ones((len(PATHS), 3), "f4")) if with_ties else every_term()
    scorer, batch = scorer_of(query_graph_of(triples), terms), rows_of(np.arange(NODES), NOBODY)
    (nodes, scores), (slow_nodes, slow_scores) = (
        scorer.best(arc, batch, top),
        Scorer.best(scorer, arc, batch, top),
    )
    np.testing.assert_array_equal(scores, slow_scores)
    np.testing.assert_array_equal(nodes[np.isfinite(scores)], slow_nodes[np.isfinite(scores)])


@few
@given(facts, st.integers(0, 3), st.integers(0, 5), st.integers(0, 5))
def test_contributions_add_up_to_the_score(triples, arc, source, answer):
    scorer, question = scorer_of(query_graph_of(triples), every_term()), rows_of(source, NOBODY)
    total = sum(part.value for part in scorer.contributions(arc, question, answer))
    assert total == pytest.approx(scorer.scores(arc, question)[0, answer], abs=1e-4)


@few
@given(facts, st.sampled_from(PATHS), st.integers(0, 5), st.integers(0, 5))
def test_traced_paths_are_the_real_ones(triples, path, source, answer):
    index = query_graph_of(triples).index
    found = paths_to(
        index, chains([path]).plan(0), new_scratch(index), rows_of(source, NOBODY), list(path), answer
    )
    assert sorted(found.tolist()) == [walk for walk in walks(triples, path, source) if walk[-1] == answer]


@few
@given(facts, st.integers(1, 4))
def test_the_search_finds_each_path_that_explains_two_facts(triples, length):
    query_graph, support = query_graph_of(triples), Counter()
    pairs = query_graph.facts(0)
    for (source, answer), size in product(pairs.tolist(), range(1, length + 1)):
        rest = (triples | {(6, 0, 7), (6, 1, 7)}) - {(source, 0, answer)}
        for path in product(range(ARCS), repeat=size):
            support[path] += any(walk[-1] == answer for walk in walks(rest, path, source))
    with Workers(1) as workers:
        found = ExampleSampler(query_graph.index, 0, workers, np.random.default_rng(0)).find_chains(
            pairs, length, 1000
        )
    paths = {tuple(row[row >= 0]) for row in found.arcs}
    assert paths == {path for path, count in support.items() if count >= min(2, len(pairs))}


@few
@given(facts)
def test_examples_hold_the_true_answer_first_and_give_the_full_softmax(triples):
    query_graph, terms = query_graph_of(triples), every_term()
    pairs, scorer = query_graph.facts(0), scorer_of(query_graph, terms)
    with Workers(1) as workers:
        sampler = ExampleSampler(query_graph.index, 0, workers, np.random.default_rng(0))
        losses = []
        for _ in range(60):  # Nodes that no rule reaches are sampled, so the sum is right on average.
            examples = sampler.examples(terms, pairs[:1], 100)
            loss = loss_of(examples, terms)[0]
            losses.append(np.exp(loss))
    scores = scorer.scores(0, pairs[:1])[0].astype(float)
    others = np.setdiff1d(query_graph.answers(0, pairs[0, 0]), pairs[0, 1])
    true, *wrong = examples.candidates
    assert true == pairs[0, 1]
    assert len(set(wrong) - {true, *others}) == len(wrong)
    expected = np.delete(np.exp(scores - scores[pairs[0, 1]]), others).sum()
    assert np.mean(losses) == pytest.approx(expected, rel=1e-4, abs=5 * np.std(losses) / sqrt(len(losses)))


@few
@given(facts, st.sampled_from([1, np.inf]))
def test_the_softmax_has_the_gradient_and_curvature_of_its_formula(triples, sharing):
    query_graph, terms = query_graph_of(triples), every_term()
    with Workers(1) as workers:
        examples = ExampleSampler(query_graph.index, 0, workers, np.random.default_rng(0)).examples(
            terms, query_graph.facts(0), 3, sharing
        )
    loss, gradient, curvature = 0, np.zeros(terms.weights.shape), np.zeros(terms.weights.shape)
    for question in range(len(examples.evidence_ends) - 1):
        offsets = examples.offsets[slice(*examples.candidate_ends[question : question + 2])]
        rows, table = (
            slice(*examples.evidence_ends[question : question + 2]),
            np.zeros((len(offsets), *gradient.shape)),
        )
        table[examples.evidence.nodes[rows], examples.evidence.terms[rows]] = examples.evidence.values[rows]
        odds = np.exp((with_pools(terms, table) * terms.weights).sum(axis=(1, 2)) + offsets)
        for true in range(count := examples.true_counts[question]):
            own = [true, *range(count, len(odds))]
            probabilities = odds[own] / odds[own].sum()
            loss -= np.log(probabilities[0])
            gradient += np.tensordot(probabilities, table[own], 1) - table[true]
            curvature += np.tensordot(probabilities * (1 - probabilities), table[own] ** 2, 1)
    (value, fast, by_trust), bent = loss_of(examples, terms), loss_of(examples, terms, by_curvature=True)[1]
    assert value == pytest.approx(loss, abs=1e-3)
    np.testing.assert_allclose([fast, bent], [gradient, curvature], atol=1e-3)
    turn = np.random.default_rng(1).choice([-0.01, 0.01], len(terms))
    up, down = (loss_of(examples, replace(terms, trust=terms.trust * np.exp(t)))[0] for t in (turn, -turn))
    assert by_trust @ turn == pytest.approx((up - down) / 2, abs=1e-4)


@pytest.mark.parametrize("spokes", [layout.MAX_BRANCHING, layout.MAX_BRANCHING + 1])
def test_a_path_ends_at_too_large_a_hub(spokes):
    query_graph = QueryGraph(hb.read((f"s{spoke}", "p", "hub") for spoke in range(spokes)))
    reached = gathered(query_graph, chains([(0, 1)]), 0, query_graph.nodes.find("s0"))
    assert len(reached) == (spokes - 1 if spokes == layout.MAX_BRANCHING else 0)


def test_hiding_equals_removing_where_neighbours_are_sampled():
    random = np.random.default_rng(0)
    triples = {(f"a{s}", "pq"[r], f"b{o}") for s, r, o in random.integers([900, 2, 4], size=(3000, 3))}
    triples |= {(f"a{s}", r, "b0") for s, r in [(0, "p"), (0, "q")]}
    terms, found = every_term(), []
    for graph, hide in ((hb.read(triples), True), (hb.read(triples - {("a0", "p", "b0")}), False)):
        index, ends = QueryGraph(graph).index, (graph.nodes.find("b0"), graph.nodes.find("a0"))
        question = rows_of(ends[0], ends[1] if hide else NOBODY)
        found.append(evidence_for(index, terms.plan(1), new_scratch(index), question, [ends[1]])[1:])
    assert len(found[0][0]) > 5
    np.testing.assert_array_equal(found[0][0], found[1][0])
    np.testing.assert_array_equal(found[0][1], found[1][1])


@few
@given(facts, st.integers(0, 5))
def test_a_score_is_the_weighted_sum_of_the_terms_and_their_pools(triples, source):
    query_graph, terms, question = query_graph_of(triples), every_term(), rows_of(source, NOBODY)
    index, table = query_graph.index, np.zeros((NODES, *terms.weights.shape))
    nodes, found, values = evidence_for(index, terms.plan(0), new_scratch(index), question, range(NODES))
    table[nodes, found] = values
    expected = (with_pools(terms, table) * terms.weights).sum(axis=(1, 2))
    np.testing.assert_allclose(
        scorer_of(query_graph, terms).scores(0, question)[0, :NODES], expected, atol=1e-4
    )


def test_pools_have_their_values_at_every_size():
    terms, totals = every_term(), np.append(0, np.geomspace(1e-9, 1e9, 500))
    score_lanes(terms.factors.pools, lanes := np.repeat(totals[:, None], 8, axis=1).astype(np.float32))
    expected = pool_values(totals) @ terms.weights[POOLS].T
    np.testing.assert_allclose(lanes[:, POOL_LANES], expected, rtol=1e-5, atol=1e-5)
