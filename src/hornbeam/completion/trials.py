"""Trials: hide a tenth of the edges, find rules and candidates without them, and see which come back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.completion.candidates import Candidates, confidence_table, find_candidates
from hornbeam.completion.edges import among, edge_rows, without_edges
from hornbeam.completion.twins import Twins
from hornbeam.graph import Graph
from hornbeam.rules.syntax import Rule
from hornbeam.runtime.arrays import Flags, Floats, Ints, Longs
from hornbeam.runtime.messages import progress
from hornbeam.runtime.workers import Workers
from hornbeam.scoring.apply import RuleScorer

PARTS = 10
"""The edges are dealt into this many parts, and a trial hides one."""

FEWEST_CONFIRMED = 150
"""With fewer hidden facts recovered, there is too little data to learn from."""

_EDGES_IN_ALL_TRIALS = 500_000
_PREDICTIONS_IN_ALL_TRIALS = 120_000_000
_PREDICTIONS_PER_RULE = 1000
"""What finding and planning a rule costs, in predictions."""


class Measured(NamedTuple):
    """Rules, with their measures on one graph."""

    rules: Sequence[Rule]
    measures: pl.DataFrame


RuleSource = Callable[[Graph], Measured]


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
    twins: Twins


def run_trials(
    graph: Graph, whole: Measured, source: RuleSource, types: bool, seed: int, workers: Workers
) -> Trials | None:
    """`None` if there is too little data."""
    edges, twins = edge_rows(graph), Twins.of(graph)
    parts, count = _deal(edges, twins.facts_of(edges), seed), _affordable(len(edges), whole)
    positions = {(rule.head, rule.body): position for position, rule in enumerate(whole.rules)}
    # Hiding lowers every confidence, so those of the whole graph would mislead what the trials teach.
    on_whole = confidence_table(whole.measures)
    sums, seen = np.zeros_like(on_whole), np.zeros((len(on_whole), 1))
    found, confirmed = [], []
    with progress("Recovering hidden facts", count) as advance:
        for part in range(count):
            hidden = edges[parts == part]
            rest = without_edges(graph, hidden)
            rules, measures = source(rest)
            if not rules:
                continue
            table = confidence_table(measures)
            candidates = find_candidates(RuleScorer(rest, rules, table), graph, types, seed, workers)
            # No trial hides an edge and keeps its twin, so it could only learn that such edges are false.
            found.append(candidates.take(twins.stored_share(rest, candidates.rows) == 0))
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
            np.concatenate([part.cues for part in found]),
            found[0].names,
        ),
        np.concatenate(confirmed),
        count,
        np.bincount(edges[parts < count, 0] >> 1, minlength=len(graph.relations)),
        np.where(seen > 0, sums / seen.clip(1), on_whole),
        twins,
    )


def _deal(edges: Ints, facts: Longs, seed: int) -> Longs:
    """Each edge's part, which its twins share. A relation is spread evenly, and a lone edge is in no part."""
    firsts = np.unique(facts)
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), edges[firsts, 0]))
    parts = np.empty(len(edges), np.int64)
    parts[firsts[order]] = np.arange(len(firsts)) % PARTS
    parts[np.bincount(edges[:, 0])[edges[:, 0]] == 1] = PARTS
    return parts[facts]


def _affordable(edges: int, whole: Measured) -> int:
    """A small graph needs every trial, and a large one has enough hidden facts after one or two."""
    predictions = int(whole.measures["body_size"].sum()) + _PREDICTIONS_PER_RULE * len(whole.rules)
    wanted = min(_EDGES_IN_ALL_TRIALS / max(edges, 1), _PREDICTIONS_IN_ALL_TRIALS / max(predictions, 1))
    return int(np.clip(round(wanted), 1, PARTS))
