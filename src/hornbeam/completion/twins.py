"""Edges that a graph stores twice: both ways, or again under an inverse or a second name.

Such twins are one fact, and go missing together. A trial that hid only one would learn that a missing fact
always has its twin, and would score the facts that are really missing near 0. So chances are measured on a
*folded* graph, which has each such fact once, and a suggestion is then given in each of its forms.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, NODE, TRIPLE, fact_rows
from hornbeam.graph.graph import Graph
from hornbeam.graph.rows import ARC, SOURCE, TARGET
from hornbeam.prediction.suggesting import NO_SUGGESTIONS
from hornbeam.rules.parser import parse_rule
from hornbeam.rules.syntax import Edge, Rule, Variable, format_literal
from hornbeam.runtime.sorted_keys import occurrences, pair_keys

_TWINNED_SHARE = 0.95
"""Relations are twins if this share of each one's edges is in the other. A choice, and not a measured one."""
_FEWEST_TWINS = 10
_X, _Y = Variable("x"), Variable("y")


class Twin(NamedTuple):
    """An edge of `relation` is also stored under `name`. A symmetric relation is its own, turned round."""

    relation: str
    name: str
    is_turned: bool
    share: float

    def of(self, triples: pl.DataFrame) -> pl.DataFrame:
        """The twins of the rows of `relation`, with their other columns."""
        ends = {"subject": "object", "object": "subject"} if self.is_turned else {}
        return triples.filter(relation=self.relation).with_columns(relation=pl.lit(self.name), **ends)

    def edge(self, edge: Edge) -> Edge:
        return Edge(self.name, *(edge.subject, edge.object)[:: -1 if self.is_turned else 1])

    def inverse(self) -> Self:
        return self._replace(relation=self.name, name=self.relation)


def find_twins(graph: Graph) -> list[Twin]:
    """Each pair of twin relations once, from the earlier name to the later."""
    edges = graph.edges()
    edges = edges[edges[:, SOURCE] != edges[:, TARGET]]
    keys = pair_keys(edges[:, 1:].min(axis=1), edges[:, 1:].max(axis=1))
    order = np.argsort(keys, kind="stable")
    own, other = (order[places] for places in occurrences(keys[order], keys[order]))
    is_pair = (own != other) & (edges[own, ARC] <= edges[other, ARC])
    own, other = edges[own[is_pair]], edges[other[is_pair]]
    pairs, counts = np.unique(
        pair_keys(own[:, 0], other[:, 0] ^ (own[:, 1] != other[:, 1])), return_counts=True
    )
    arcs, twins, sizes = pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(edges[:, ARC])
    shares = counts / np.maximum(sizes[arcs], sizes[twins & ~1])
    return [
        Twin(graph.relations[arcs[at] >> 1], graph.relations[twins[at] >> 1], bool(twins[at] & 1), shares[at])
        for at in np.flatnonzero((shares >= _TWINNED_SHARE) & (counts >= _FEWEST_TWINS))
    ]


class Folding:
    """A graph with every twin filled in, and then with one relation for each set of twin relations."""

    def __init__(self, graph: Graph, twins: list[Twin]) -> None:
        self._renamings: list[Twin] = []
        """From each relation that stays to those that it stands for."""
        for twin in twins:
            folded = {other.name for other in self._renamings}
            if twin.name != twin.relation and folded.isdisjoint([twin.relation, twin.name]):
                self._renamings.append(twin)
        self.symmetric = {twin.name for twin in twins if twin.name == twin.relation}
        self._twins = list(dict.fromkeys([*twins, *map(Twin.inverse, twins)]))
        self.graph, self._edges = graph, pl.DataFrame(schema=dict.fromkeys(TRIPLE, pl.String))
        if twins:
            listed = fact_rows(graph.nodes.series, "", "", NODE)
            facts = graph.to_frame()
            self._edges = facts.filter(kind=EDGE).select(TRIPLE)
            edges = self.folded(self._edges)
            edges = pl.concat([edges, *(twin.of(edges) for twin in twins if twin.name == twin.relation)])
            rows = pl.concat([edges.with_columns(kind=pl.lit(EDGE)), facts.remove(kind=EDGE), listed])
            self.graph = Graph.from_facts(rows)

    def folded(self, triples: pl.DataFrame) -> pl.DataFrame:
        """The same facts under the relations that stay."""
        is_renamed = pl.col("relation").is_in([twin.name for twin in self._renamings])
        return pl.concat(
            [triples.remove(is_renamed), *(twin.inverse().of(triples) for twin in self._renamings)]
        )

    def folded_rule(self, rule: Rule) -> Rule:
        return _rewritten(rule, {twin.name: twin.inverse() for twin in self._renamings})

    def for_all_twins(self, constraints: Sequence[Rule]) -> list[Rule]:
        """Each constraint, and again about the twins of its edges, so that twins are dropped together."""
        variants = (_rewritten(rule, {twin.relation: twin}) for rule in constraints for twin in self._twins)
        return list(dict.fromkeys([*constraints, *variants]))

    def folded_name(self, relation: str) -> str:
        return next((twin.relation for twin in self._renamings if twin.name == relation), relation)

    def unfolded(self, suggestions: pl.DataFrame) -> pl.DataFrame:
        """Suggestions for the folded graph, each followed by its twins. A symmetric one comes in one way."""
        parts = [suggestions.with_row_index("rank")]
        turnings = [Twin(name, name, True, 1) for name in sorted(self.symmetric)]
        for twins in (turnings, self._renamings):
            given = pl.concat(parts)
            parts += [_with_heads_of(twin, given) for twin in twins]
        return (
            pl.concat(parts)
            .unique(TRIPLE, keep="first", maintain_order=True)
            .sort("rank", maintain_order=True)
            .drop("rank")
        )

    @staticmethod
    def with_stored_reasons(suggestions: pl.DataFrame, lone_twins: pl.DataFrame) -> pl.DataFrame:
        """Where a reason has an edge that was only filled in, it gets the stored twin in its place."""
        heads = [
            format_literal(Edge(relation, *ends))
            for relation, *ends in lone_twins["relation", "subject", "object"].rows()
        ]
        stored = {
            f" {head}": reason.removeprefix(f"{head} :-").removesuffix(".")
            for head, reason in zip(heads, lone_twins["reason"], strict=True)
        }
        return suggestions.with_columns(pl.col("reason").str.replace_many(stored)) if stored else suggestions

    def lone_twins(self, highest_score: float) -> pl.DataFrame:
        """Suggestions for the edges whose twins the graph has, scored by the share that it has twice."""
        parts = [NO_SUGGESTIONS]
        for twin in self._twins:
            head = Edge(twin.name, _X, _Y)
            absent = twin.of(self._edges).join(self._edges, TRIPLE, "anti", maintain_order="left")
            edges = (Edge(relation, subject, target) for subject, relation, target in absent.iter_rows())
            reasons = [str(Rule((edge,), (twin.inverse().edge(edge),))) for edge in edges]
            parts.append(
                absent.with_columns(
                    score=pl.lit(highest_score * twin.share, pl.Float64),
                    reason=pl.Series(reasons, dtype=pl.String),
                    rule=pl.lit(str(Rule((head,), (twin.inverse().edge(head),)))),
                )
            )
        return pl.concat(parts).unique(TRIPLE, keep="first", maintain_order=True)


def _rewritten(rule: Rule, twins: Mapping[str | None, Twin]) -> Rule:
    head, body = (
        tuple(twins[k.relation].edge(k) if isinstance(k, Edge) and k.relation in twins else k for k in part)
        for part in (rule.head, rule.body)
    )
    return replace(rule, head=head, body=body)


def _with_heads_of(twin: Twin, suggestions: pl.DataFrame) -> pl.DataFrame:
    """The twins of some suggestions, with the same bodies for their reasons and their rules."""

    @cache
    def twin_rule(text: str) -> str:
        rule = parse_rule(text)
        return str(replace(rule, head=tuple(twin.edge(k) for k in rule.head if isinstance(k, Edge))))

    def twin_reason(row: dict[str, str]) -> str:
        edge = Edge(row["relation"], row["subject"], row["object"])
        return format_literal(edge) + row["reason"].removeprefix(format_literal(twin.inverse().edge(edge)))

    twins = twin.of(suggestions)
    return twins.with_columns(
        reason=pl.Series(map(twin_reason, twins.iter_rows(named=True)), dtype=pl.String),
        rule=pl.Series(map(twin_rule, twins["rule"]), dtype=pl.String),
    )
