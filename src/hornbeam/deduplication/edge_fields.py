"""The fields that hold the edges of a kind of node."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from hornbeam.deduplication.blocking import unordered
from hornbeam.deduplication.fields import Field, Role, pairs_of, positions_of, set_field
from hornbeam.deduplication.lists import bags_of
from hornbeam.deduplication.shape_levels import ArcFit
from hornbeam.graph.graph import Graph
from hornbeam.runtime.arrays import Flags, Ints, run_starts
from hornbeam.runtime.sorted_keys import pair_keys

_MOST_ARCS, _FEWEST_USERS, _MOST_CLASSES = 6, 20, 1000
_REGROUPED = 0.15
"""If this share of an arc's edges lead to duplicates, each source may have its own copy of those nodes. Then
sharing the very same copy says something else: that two nodes are from one source."""


class _Edges(NamedTuple):
    owners: Ints
    """By position among the nodes of the kind."""
    arcs: Ints
    targets: Ints

    def where(self, is_chosen: Flags) -> "_Edges":
        return _Edges(*(column[is_chosen] for column in self))


def edge_fields(graph: Graph, nodes: Ints, groups: Ints) -> Iterator[Field]:
    """The neighbours of some nodes. Neighbours of one group count as the same.

    Each arc that many of the nodes have is a field, and the rest are one more.
    """
    positions, count = positions_of(graph, nodes), len(nodes)
    pairs = [pairs_of(graph, arc, positions) for arc in range(graph.type_arc)]
    sizes = np.array([len(owners) for owners, _ in pairs])
    if not sizes.any():
        return
    users = np.array([run_starts(owners).sum() for owners, _ in pairs])
    owners, targets = map(np.concatenate, zip(*pairs, strict=True))
    edges = _Edges(owners, np.repeat(np.arange(len(pairs), dtype=np.int32), sizes), targets)
    ranks = np.argsort(np.argsort(-users, kind="stable"))
    is_common = (ranks < _MOST_ARCS) & (users > count / 4)
    is_known = (ranks < _MOST_CLASSES) & (users >= _FEWEST_USERS)
    for arc in np.flatnonzero(is_common).tolist():
        name, (sources, ends) = graph.relations[arc >> 1] + (" (incoming)" if arc & 1 else ""), pairs[arc]
        if (groups[ends] != ends).mean() > _REGROUPED:
            yield set_field(f"{name} as stored", Role.NEIGHBOURS, sources, ends, count)
        yield set_field(name, Role.NEIGHBOURS, sources, groups[ends], count)
    if len((rest := edges.where(~is_common[edges.arcs])).arcs):
        name = "other edges" if is_common.any() else "edges"
        yield set_field(name, Role.NEIGHBOURS, rest.owners, pair_keys(rest.arcs, groups[rest.targets]), count)
    if _are_mixed(edges):
        yield set_field("neighbours", Role.NEIGHBOURS, owners, groups[targets], count)
        yield from _halves_field(edges, count)
    if np.count_nonzero(users) > 2 * _MOST_ARCS and is_known.any():
        yield _arcs_field(edges.where(is_known[edges.arcs]), count)
    if (is_single := is_known & ~is_common & (users >= 0.97 * sizes)).any():
        yield _single_field(edges.where(is_single[edges.arcs]), groups, count)
    # A relation with loops may well join a node to its duplicate.
    has_loops = np.bincount(edges.arcs[positions[targets] == owners], minlength=len(sizes)) > 0.01 * sizes
    if len((inner := edges.where((positions[targets] >= 0) & ~has_loops[edges.arcs])).arcs):
        links = unordered(inner.owners, positions[inner.targets])
        yield set_field("an edge joins them", Role.LINKS, inner.owners, links, count)


def _are_mixed(edges: _Edges) -> bool:
    """Whether a tenth of the edges lead to a node that another arc also leads to."""
    some_arc = np.zeros(edges.targets.max() + 1, np.int32)
    some_arc[edges.targets] = edges.arcs
    return bool((some_arc[edges.targets] != edges.arcs).mean() > 0.1)


def _arcs_field(edges: _Edges, count: int) -> Field:
    """Two arcs fit as far as the nodes with the rarer one have the other too."""
    from scipy.sparse import csr_array

    bags, _ = bags_of(edges.owners, np.unique(edges.arcs, return_inverse=True)[1], count)
    held, sizes = bags.by_node, bags.by_item.sizes
    table = csr_array((np.ones(len(held.items), np.float32), held.items, held.starts), (count, len(sizes)))
    fit = np.ascontiguousarray((table.T @ table).toarray() / np.minimum.outer(sizes, sizes), np.float32)
    shape = ArcFit(np.arange(len(sizes), dtype=np.int32), fit, is_strict=False)
    return Field("their relations seldom go together", Role.SHAPE, held, bags, shape=shape)


def _single_field(edges: _Edges, groups: Ints, count: int) -> Field:
    """Two edges of a single-valued relation do not fit."""
    keys, items = np.unique(pair_keys(edges.arcs, groups[edges.targets]), return_inverse=True)
    bags, numbers = bags_of(edges.owners, items, count)
    classes = np.unique(keys >> 32, return_inverse=True)[1][np.argsort(numbers)].astype(np.int32)
    shape = ArcFit(classes, 1 - np.eye(classes.max() + 1, dtype=np.float32), is_strict=True)
    return Field("a single-valued relation differs", Role.SHAPE, bags.by_node, bags, shape=shape)


def _halves_field(edges: _Edges, count: int) -> Iterator[Field]:
    """Edges that lack their usual companion, as `parent(a, x)` may `child(x, a)`. A duplicate may have it."""
    table = pl.LazyFrame({"node": edges.owners, "arc": edges.arcs, "target": edges.targets})
    mates, sizes = table.rename({"arc": "mate"}), table.group_by("arc").len()
    together = table.join(mates, ["node", "target"]).filter(pl.col("arc") != pl.col("mate"))
    usual = (
        together.group_by("arc", "mate")
        .agg(both=pl.len())
        .join(sizes, "arc")
        .join(sizes.rename({"arc": "mate", "len": "other"}), "mate")
        .filter(pl.col("both") >= _FEWEST_USERS, 2 * pl.col("both") >= pl.max_horizontal("len", "other"))
    )
    halves = table.join(usual.select("arc", "mate"), "arc").join(mates, ["node", "target", "mate"], "anti")
    whole = pl.struct("target", low=pl.min_horizontal("arc", "mate"), high=pl.max_horizontal("arc", "mate"))
    item = 2 * (whole.rank("dense") - 1) + (pl.col("arc") < pl.col("mate"))
    owners, items = halves.select("node", item.cast(pl.Int32)).collect().to_numpy().T
    if len(items):
        bags, numbers = bags_of(owners, items, count, (int(items.max()) | 1) + 1)
        yield Field(
            "halves of edges", Role.HALVES, bags.by_node, bags, mates=numbers[np.argsort(numbers) ^ 1]
        )
