"""Offset rules and range rules, counted from the graph, and their votes on a node's value."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.graph.graph import Graph
from hornbeam.models.numbers.groups import Groups, Peers
from hornbeam.models.numbers.measurements import Measurement
from hornbeam.runtime.arrays import Floats, Ints, Longs, rows_of, run_starts
from hornbeam.runtime.sorted_keys import occurrences, pair_keys

OWN, MEDIAN, LEAST, GREATEST, SIBLINGS, OVERALL = range(6)
"""The forms of rule: an offset from an own value or from neighbours' values, or a range."""
MOST_VOTES = 12

_BANDS = 10
_LEAST_SUPPORT = 5
_BAND_PRIOR = 10
"""A band of a rule is shrunk towards the whole rule, as if by this many examples."""


class NodeIndex:
    """By node: its links to neighbours, labels and discrete values, and its measured values."""

    def __init__(self, graph: Graph, measurements: Sequence[Measurement]) -> None:
        self.graph, self.measurements = graph, measurements
        measured = {measurement.name for measurement in measurements}
        discrete = [graph.attribute_arc(n) for n, name in enumerate(graph.attributes) if name not in measured]
        self.own_arc, every = len(graph.adjacency.spans), np.arange(len(graph.nodes))
        links = graph.rows([*range(graph.type_arc + 1), *discrete])
        links = np.concatenate([links, rows_of(self.own_arc, every, every)])
        self.arcs, self.sources, self.targets = links[np.argsort(links[:, 1], kind="stable")].T.copy()

        nodes = np.concatenate([measurement.nodes for measurement in measurements])
        order = np.argsort(nodes, kind="stable")
        self.holders = nodes[order]
        self.attributes = np.repeat(np.arange(len(measurements)), [len(m.nodes) for m in measurements])[order]
        self.positions = np.concatenate([m.positions for m in measurements])[order]
        ranks = np.concatenate(
            [np.searchsorted(m.ordered, m.positions) / len(m.ordered) for m in measurements]
        )
        self.bands = (ranks[order] * _BANDS).astype(np.int64)


class Rules:
    """The rules for one attribute.

    A vote is a row: its `owner` (a place among the nodes asked about), the rule (`form`, `arc`, `source`
    attribute), the `anchor` that it starts from, the `count` and `spread` of the values behind that, the
    `witness` value nearest to it, the shared end `via`, and the `centre` and `scale` that it predicts.
    """

    def __init__(self, index: NodeIndex, attribute: int) -> None:
        self._index, self._attribute = index, attribute
        self._measurement = measurement = index.measurements[attribute]
        owners, links = occurrences(index.sources, measurement.nodes)
        keys = pair_keys(index.arcs[links], index.targets[links])
        self._siblings = Groups(keys, measurement.positions[owners])
        self._sibling_values = np.flatnonzero(index.attributes == attribute)[owners]
        self._counted: dict[str, Groups] = {}
        self.known_votes = self.votes(measurement.nodes, measurement.positions)

    def votes(self, nodes: Ints, truths: Floats | None = None) -> pl.DataFrame:
        """Each node's narrowest votes, by owner. `truths` count the rules, each left out of its own votes."""
        measurement = self._measurement
        owners, links = occurrences(self._index.sources, nodes)
        ranges = self._ranges(owners, links, truths is not None)
        votes = pl.concat([*self._offsets(owners, links), ranges], how="vertical_relaxed")
        overall = pl.DataFrame({"owner": np.arange(len(nodes))}).with_columns(
            form=OVERALL, count=len(measurement.nodes), centre=measurement.centre, scale=measurement.width
        )
        best = (
            self._scaled(votes, truths)
            .sort("owner", "scale", maintain_order=True)
            # One value reached by several rules is still one piece of evidence.
            .filter((pl.col("owner") * 2**32 + pl.col("witness")).is_first_distinct())
            .filter(pl.int_range(pl.len()).over("owner") < MOST_VOTES - 1)
        )
        return (
            pl.concat([overall, best], how="diagonal_relaxed").sort("owner", maintain_order=True).fill_null(0)
        )

    def _offsets(self, owners: Longs, links: Longs) -> list[pl.DataFrame]:
        index, measurements = self._index, self._index.measurements
        arcs = index.arcs[links]
        runs = np.cumsum(run_starts(pair_keys(owners, arcs)))
        edges = np.flatnonzero((arcs < index.graph.type_arc) | (arcs == index.own_arc))
        places, values = occurrences(index.holders, index.targets[links[edges]])
        places, sources = edges[places], index.attributes[values]
        is_hidden = (sources == self._attribute) & (index.holders[values] == index.sources[links[places]])
        is_comparable = np.array([bool(m.knee) == bool(self._measurement.knee) for m in measurements])
        kept = is_comparable[sources] & ~is_hidden
        places, values = places[kept], values[kept]
        groups = Groups(runs[places] * len(measurements) + sources[kept], index.positions[values])
        peers, firsts = groups.whole(groups.keys), places[groups.order[groups.begins[:-1]]]
        shared = {
            "owner": owners[firsts],
            "arc": arcs[firsts],
            "count": peers.counts,
            "spread": peers.width(),
        }

        def votes(form: int, level: float) -> pl.DataFrame:
            witnesses = values[peers.member(level)]
            return pl.DataFrame(
                shared
                | {
                    "form": np.where(arcs[firsts] == index.own_arc, OWN, form),
                    "via": index.holders[witnesses],
                }
                | {"source": index.attributes[witnesses], "witness": witnesses}
                | {"anchor": peers.quantile(level), "band": index.bands[witnesses]}
            ).filter((peers.counts > 1) | (form == MEDIAN))

        return [votes(MEDIAN, 0.5), votes(LEAST, 0), votes(GREATEST, 1)]

    def _ranges(self, owners: Longs, links: Longs, are_known: bool) -> pl.DataFrame:
        """For each node and arc, the tightest group of siblings that the node is in."""
        arcs, targets = self._index.arcs[links], self._index.targets[links]
        peers = self._siblings.others() if are_known else self._siblings.whole(pair_keys(arcs, targets))
        counts, spreads = peers.counts, peers.width()
        looseness = np.where(counts > 0, spreads + self._measurement.width / (counts + 1), np.inf)
        starts = run_starts(pair_keys(owners, arcs))
        runs = np.cumsum(starts) - 1
        best = np.flatnonzero(
            (looseness == np.minimum.reduceat(looseness, np.flatnonzero(starts))[runs]) & (counts > 0)
        )
        best = best[run_starts(runs[best])]
        return pl.DataFrame(
            {"owner": owners[best], "arc": arcs[best], "count": counts[best], "spread": spreads[best]}
            | {"form": np.full(len(best), SIBLINGS), "via": targets[best]}
            | {"source": np.full(len(best), self._attribute)}
            | {"witness": self._sibling_values[peers.member(0.5)[best]], "anchor": peers.quantile(0.5)[best]}
            | {"band": np.log2(counts[best]).astype(np.int64).clip(0, _BANDS - 1)}
        )

    def _scaled(self, votes: pl.DataFrame, truths: Floats | None) -> pl.DataFrame:
        """Add each rule's usual offset and error, and drop the rules that say nothing."""
        owners, arcs, sources, forms, bands, counts = (
            votes["owner", "arc", "source", "form", "band", "count"].to_numpy().T
        )
        anchors, spreads = votes["anchor", "spread"].to_numpy().T
        rules = (arcs * len(self._index.measurements) + sources) * OVERALL + forms
        targets = anchors if truths is None else truths[owners]

        def peers(name: str, keys: Longs, values: Floats) -> Peers:
            if truths is None:
                return self._counted[name].whole(keys)
            self._counted[name] = Groups(keys, values)
            return self._counted[name].others()

        def usual(name: str, values: Floats, level: float) -> tuple[Peers, Floats]:
            """The values over the whole rule, and their quantile in the vote's band of it."""
            whole, band = peers(name, rules, values), peers(name + " by band", rules * _BANDS + bands, values)
            trust = band.counts / (band.counts + _BAND_PRIOR)
            return whole, trust * band.quantile(level) + (1 - trust) * whole.quantile(level)

        offsets, offset = usual("offset", targets - anchors, 0.5)
        centres = anchors + np.where(forms == SIBLINGS, 0, offset)
        errors, scales = usual("error", abs(targets - centres), 0.75)
        measurement, covered = self._measurement, peers("target", rules, targets)
        margin = 1 + _LEAST_SUPPORT / np.maximum(covered.counts, 1)
        # A large group's own spread says more than its rule's.
        scales = np.where(forms == SIBLINGS, (scales * 5 + spreads * (counts - 1)) / (counts + 4), scales)
        scales = np.maximum(scales * margin, measurement.resolution)
        # A rule must beat the overall range, or it would only make errors look plausible. An offset from
        # another attribute must beat its own nodes' range, or it is that range under a misleading name.
        overall = np.maximum(covered.width(), measurement.width) + abs(
            covered.quantile(0.5) - measurement.centre
        )
        is_useful = np.where(
            sources == self._attribute,
            np.minimum(errors.quantile(0.75) * margin, scales) < 0.9 * overall,
            offsets.width() * margin < 0.9 * covered.width(),
        )
        return votes.with_columns(centre=centres, scale=scales).filter(
            is_useful & (covered.counts >= _LEAST_SUPPORT)
        )
