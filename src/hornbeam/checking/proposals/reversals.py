"""Constraints on an edge's way back: symmetry, inverses, and properties that are the same both ways."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from hornbeam.checking.proposals.proposal import Proposal, Thresholds, X, Y, spoken, with_article
from hornbeam.graph.columns import PROPERTIES
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.rules.syntax import Attribute, Comparison, Contradiction, Edge, NamedEdge, Variable
from hornbeam.runtime.arrays import Ints, Longs, rows_of
from hornbeam.runtime.sorted_keys import occurrences, pair_keys

_SAMPLED_EDGES = 200
_SAMPLE_SLACK = 0.1
_CLUSTERED = 0.05
_FEWEST_IN_A_PATTERN = 10


class Reversals:
    def __init__(self, graph: Graph, thresholds: Thresholds) -> None:
        self.graph, self.thresholds = graph, thresholds
        edges = graph.edges()
        order = np.argsort(keys := pair_keys(edges[:, SOURCE], edges[:, TARGET]), kind="stable")
        self._keys, self._relations = keys[order], edges[order, ARC] >> 1

    def of_relation(self, relation: int) -> Iterator[Proposal]:
        graph, chance = self.graph, np.random.default_rng(0)
        subjects, objects = graph.adjacency.pairs(2 * relation)
        subjects, objects = (ends[subjects != objects] for ends in (subjects, objects))
        sample = chance.permutation(len(subjects))[:_SAMPLED_EDGES]
        back = np.bincount(
            self._relations[occurrences(self._keys, pair_keys(objects[sample], subjects[sample]))[1]]
        )
        name = graph.relations[relation]
        for other in np.flatnonzero(
            back > (self.thresholds.min_confidence - _SAMPLE_SLACK) * len(sample)
        ).tolist():
            lacking = np.flatnonzero(~graph.has(rows_of(2 * other, objects, subjects)))
            if not _are_a_pattern(subjects, objects, lacking):
                reverse = graph.relations[other]
                title = f"every {spoken(name)} edge has {with_article(reverse)} edge back"
                yield Proposal(
                    title, Edge(reverse, Y, X), (Edge(name, X, Y),), "edge", len(subjects), len(lacking)
                )
        if relation < len(back) and back[relation]:
            yield from self._equal_both_ways(name)

    def _equal_both_ways(self, relation: str) -> Iterator[Proposal]:
        edges = self.graph.edge_properties.filter(relation=relation).remove(
            pl.col("subject") == pl.col("object")
        )
        values = unpacked(edges[PROPERTIES])
        values = values.hstack(edges["subject", "object"][values["row"]])
        pairs = values.join(
            values,
            left_on=["subject", "object", "name", "kind"],
            right_on=["object", "subject", "name", "kind"],
        )
        pairs = pairs.filter(pl.col("subject") < pl.col("object")).sort(
            "name", "row", "row_right", "text", "text_right"
        )
        out, back = Variable("out"), Variable("back")
        for (name,), own in pairs.partition_by("name", as_dict=True).items():
            if 2 * (own["text"] == own["text_right"].shuffle(0)).sum() < len(own):
                differ = Comparison(Attribute(out, name), "!=", Attribute(back, name))
                body = NamedEdge(Edge(relation, X, Y), out), NamedEdge(Edge(relation, Y, X), back), differ
                title = f"the {spoken(name)} of {with_article(relation)} edge is the same both ways"
                cases, exceptions = (
                    k.n_unique(["subject", "object"]) for k in (own, own.remove(text=pl.col("text_right")))
                )
                yield Proposal(title, Contradiction(), body, "pair", cases, exceptions)


def _are_a_pattern(subjects: Ints, objects: Ints, exceptions: Longs) -> bool:
    """Mistakes are scattered. Exceptions that gather at some nodes, as one-way routes do, are a pattern."""
    if len(exceptions) < _FEWEST_IN_A_PATTERN:
        return False
    ends = np.unique(np.stack([subjects, objects]), return_inverse=True)[1].reshape(2, -1)
    degrees, odd = np.bincount(ends.ravel()), ends[:, exceptions]
    quieter = np.where(degrees[odd[0]] < degrees[odd[1]], odd[0], odd[1])
    others = (np.bincount(odd.ravel())[quieter] - 1) / np.maximum(degrees[quieter] - 1, 1)
    return bool(others.mean() > 2 * len(exceptions) / len(subjects) + _CLUSTERED)
