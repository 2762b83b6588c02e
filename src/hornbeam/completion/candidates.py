"""The facts that rules predict for a graph, each with the features that tell a true one from a false one."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from hornbeam.completion.assumptions import Assumptions
from hornbeam.completion.profiles import Profiles
from hornbeam.graph.graph import Graph
from hornbeam.prediction.admission import Admission
from hornbeam.prediction.rule_scorer import RuleScorer
from hornbeam.prediction.suggesting import best_facts
from hornbeam.runtime.arrays import Floats, Ints, Longs, Singles, rows_of
from hornbeam.runtime.sorted_keys import counts_in, pair_keys
from hornbeam.runtime.workers import Workers

Feature = tuple[str, NDArray[Any]]

_EVIDENCE = ("blend", "rc", "pca", "cwa", "strongest_pca", "strongest_cwa")
_CANDIDATES, _CANDIDATES_PER_EDGE, _FEWEST = 400_000, (0.5, 3), 200
_DOUBT = 3
"""Wrong predictions added to every rule's count, which matter only where it is small."""
_SHARPNESS = 8
"""A sum of this power of the confidences follows the strongest of them."""


class Candidates(NamedTuple):
    rows: Ints
    """(arc, subject, object, best rule, number of rules)."""
    features: Singles
    names: list[str]
    """The name of each column of `features`."""


def confidence_table(measures: pl.DataFrame) -> Floats:
    """A row for each rule, with a confidence for each kind of evidence."""
    support, body, pca_body, rc = (
        measures[name].to_numpy() for name in ("support", "body_size", "pca_body_size", "rc_confidence")
    )
    pca, cwa, rc = support / (pca_body + _DOUBT), support / (body + _DOUBT), rc * body / (body + _DOUBT)
    # Never 0, so that a given rule with no support still proposes its facts.
    blend = (3 * rc + pca) / 4 + 1e-6 / (body + _DOUBT)
    return np.column_stack([blend, rc, pca, cwa, pca**_SHARPNESS, cwa**_SHARPNESS])


def only_helps(feature: str) -> bool:
    """Whether more of this feature can never make a fact less likely."""
    return feature in _EVIDENCE or feature.endswith(("confidence", "profile", "lacks", "share", "lead"))


def quotas(graph: Graph) -> Longs:
    """How many candidates each relation may have."""
    per_edge = np.clip(_CANDIDATES / max(graph.edge_count, 1), *_CANDIDATES_PER_EDGE)
    most: Longs = (graph.adjacency.sizes[: graph.type_arc : 2] * per_edge).astype(np.int64) + _FEWEST
    return most


def find_candidates(
    scorer: RuleScorer, whole: Graph, assumptions: Assumptions, workers: Workers
) -> Candidates:
    """For each relation, its quota of the admissible facts with the most evidence.

    The scorer's graph may be a part of `whole`, which alone says what is usual for a relation.
    """
    graph, admission, most = scorer.graph, Admission(scorer.graph, assumptions.types), quotas(whole)
    relations = np.flatnonzero(scorer.rule_counts[: len(graph.relations)]).tolist()
    parts = [best_facts(scorer, admission, [2 * number], most[number], workers) for number in relations]
    rows, sums = map(np.concatenate, zip(scorer.no_candidates, *parts, strict=True))
    names, columns = [], []
    # On one thread sums have one order, so the result is the same on any number of cores.
    with threadpool_limits(1, "blas"):
        profiles = Profiles(graph, assumptions.seed)
    for name, column in _features(scorer, whole, rows, sums, profiles):
        names.append(name)
        columns.append(column.astype(np.float32))
    features = np.column_stack(columns)
    if assumptions.symmetric:  # The other way has had its part in the features, as a rival.
        is_kept = ~np.isin(rows[:, 0], assumptions.symmetric_arcs(graph)) | (rows[:, 1] <= rows[:, 2])
        rows, features = rows[is_kept], features[is_kept]
    return Candidates(rows, features, names)


def _features(
    scorer: RuleScorer, whole: Graph, rows: Ints, sums: Floats, profiles: Profiles
) -> Iterator[Feature]:
    graph, (arcs, subjects, objects, best_rules, rule_counts) = scorer.graph, rows.T
    yield "relation", arcs >> 1
    yield "rules", rule_counts
    yield from zip(_EVIDENCE, sums.T, strict=True)
    yield "best_confidence", scorer.confidences[best_rules, 0]
    yield "best_pca_confidence", scorer.confidences[best_rules, 2]
    yield "best_rule_atoms", np.array([len(rule.body) for rule in scorer.rules])[best_rules]
    yield "mean_confidence", sums[:, 0] / rule_counts
    yield "rule_share", sums[:, 0] / np.maximum(scorer.rule_counts[arcs >> 1], 1)

    edges = graph.edges()
    degrees = np.bincount(edges[:, 1:].ravel(), minlength=len(scorer.base.vocabulary.nodes))
    pairs = np.sort(pair_keys(edges[:, 1], edges[:, 2]))
    yield "links_forward", counts_in(pairs, pair_keys(subjects, objects))
    yield "links_backward", counts_in(pairs, pair_keys(objects, subjects))
    yield "reverse_is_known", graph.has(rows_of(arcs, objects, subjects))
    yield "is_loop", subjects == objects

    ends = {"subject": (arcs, subjects, objects), "object": (arcs ^ 1, objects, subjects)}
    expected = {end: profiles.expects(*question) for end, question in ends.items()}
    both = expected["subject"] + expected["object"]
    yield "profile", both
    sizes = whole.adjacency.sizes[: whole.type_arc]
    fan_out = sizes / [len(whole.adjacency.distinct_sources(arc)) for arc in range(len(sizes))]
    for side, (end, (directed, nodes, _)) in enumerate(ends.items()):
        question = pair_keys(directed, nodes)
        known = counts_in(np.sort(pair_keys(edges[:, 0] ^ side, edges[:, 1 + side])), question)
        yield f"{end}_values", _coarse(known)
        yield f"{end}_values_to_usual", _coarse(known) - np.log2(fan_out[directed])
        yield f"{end}_degree", _coarse(degrees[nodes])
        yield f"{end}_fan_out", fan_out[directed]
        yield f"{end}_profile", expected[end]
        yield f"{end}_lacks", np.where(known == 0, profiles.expects(directed, nodes), np.nan)
        yield from _against_rivals(f"{end}_rules", question, sums[:, 0])
        yield from _against_rivals(f"{end}_profiles", question, both.clip(1e-4))
    yield from _against_rivals("pair_rules", pair_keys(subjects, objects), sums[:, 0])
    yield from _against_rivals("pair_profiles", pair_keys(subjects, objects), both.clip(1e-4))


def _against_rivals(name: str, groups: Longs, strengths: Floats) -> Iterator[Feature]:
    """How each candidate stands among those of its group: its share, and its ratio to the best other."""
    order = np.lexsort((-strengths, groups))
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    group = np.empty(len(order), np.int64)
    group[order] = np.repeat(np.arange(len(starts)), sizes)
    rival = strengths[order[starts]][group]
    rival[order[starts]] = np.where(sizes > 1, strengths[order[starts + (sizes > 1)]], 0)
    yield f"{name}_share", strengths / np.bincount(group, strengths)[group]
    yield f"{name}_lead", strengths / (strengths + rival)


def _coarse(counts: Longs) -> Floats:
    """Exact counts would let the trees tell how many of a hub's edges a trial hid, which is no evidence."""
    return np.floor(np.log2(counts + 1 + (counts > 1)))
