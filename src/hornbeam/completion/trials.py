"""Trials: hide a tenth of the edges, find rules and candidates without them, and see which come back."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.candidates import Candidates, confidence_table, find_candidates
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET, among, positions_in
from hornbeam.io.rules.rule_set import RuleSet
from hornbeam.prediction.query_graph import QueryGraph
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers

PARTS = 10
"""The edges are dealt into this many parts, and a trial hides one."""

FEWEST_CONFIRMED = 150
"""With fewer hidden facts recovered, there is too little data to learn from."""

_EDGES_IN_ALL_TRIALS = 500_000
_PREDICTIONS_IN_ALL_TRIALS = 120_000_000
_PREDICTIONS_PER_RULE = 1000
"""What finding and planning a rule costs, in predictions."""


RuleSource = Callable[[Graph], RuleSet]


@dataclass(frozen=True, eq=False)
class Trials:
    candidates: Candidates
    """Those of all trials, one after another."""
    confirmed: Flags
    """Whether each candidate was hidden."""
    count: int
    hidden: Longs
    """How many edges of each relation were hidden in all."""
    confidences: Floats
    """For each rule of the whole graph, its mean confidences in the trials."""


def run_trials(
    graph: Graph, whole: RuleSet, source: RuleSource, assumptions: Assumptions, workers: Workers
) -> Trials | None:
    """`None` if there is too little data."""
    edges = graph.edges()
    facts = _with_one_direction(edges, assumptions.symmetric_arcs(graph))
    parts, count = _deal(edges, facts, assumptions.seed), _affordable(edges, facts, whole)
    positions = {(rule.head, rule.body): position for position, rule in enumerate(whole)}
    # Hiding lowers every confidence, so those of the whole graph would mislead what the trials teach.
    on_whole = confidence_table(whole.measures)
    sums, seen = np.zeros_like(on_whole), np.zeros((len(on_whole), 1))
    found, confirmed = [], []
    with progress("Recovering hidden facts", count) as advance:
        for part in range(count):
            hidden = edges[parts == part]
            rest = graph.without(hidden)
            rules = source(rest)
            if not rules:
                continue
            table = confidence_table(rules.measures)
            found.append(
                find_candidates(RuleScorer(QueryGraph(rest), rules, table), graph, assumptions, workers)
            )
            confirmed.append(among(found[-1].rows, hidden))
            places = np.array([positions.get((rule.head, rule.body), -1) for rule in rules], np.int64)
            np.add.at(sums, places[places >= 0], table[places >= 0])
            np.add.at(seen, places[places >= 0], 1)
            advance(1)
    if sum(flags.sum() for flags in confirmed) < FEWEST_CONFIRMED:
        return None
    return Trials(
        Candidates(
            np.concatenate([part.rows for part in found]),
            np.concatenate([part.features for part in found]),
            found[0].names,
        ),
        np.concatenate(confirmed),
        count,
        np.bincount(
            edges[(parts < count) & (facts == np.arange(len(edges))), 0] >> 1, minlength=len(graph.relations)
        ),
        np.where(seen > 0, sums / seen.clip(1), on_whole),
    )


def _with_one_direction(edges: Ints, symmetric: Ints) -> Longs:
    """For each edge, its own position, or in a symmetric relation that of its direction from the lower id."""
    facts = np.arange(len(edges))
    backward = np.flatnonzero(np.isin(edges[:, ARC], symmetric) & (edges[:, SOURCE] > edges[:, TARGET]))
    reverses = positions_in(edges[backward][:, [0, 2, 1]], edges)
    facts[backward[reverses >= 0]] = reverses[reverses >= 0]
    return facts


def _deal(edges: Ints, facts: Longs, seed: int) -> Longs:
    """Each edge's part. A relation's facts are spread evenly over the parts, and a lone one is in none."""
    firsts = np.unique(facts)
    arcs = edges[firsts, ARC]
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), arcs))
    parts = np.empty(len(edges), np.int64)
    parts[firsts[order]] = np.arange(len(firsts)) % PARTS
    parts[firsts[np.bincount(arcs)[arcs] == 1]] = PARTS
    return parts[facts]


def _affordable(edges: Ints, facts: Longs, whole: RuleSet) -> int:
    """A small graph needs every trial, and a large one has enough hidden facts after one or two."""
    predictions = int(whole.measures["body_size"].sum()) + _PREDICTIONS_PER_RULE * len(whole)
    wanted = min(_EDGES_IN_ALL_TRIALS / max(len(edges), 1), _PREDICTIONS_IN_ALL_TRIALS / max(predictions, 1))
    wanted *= len(edges) / max(len(np.unique(facts)), 1)  # An edge and its reverse are one hidden fact.
    return int(np.clip(round(wanted), 1, PARTS))
