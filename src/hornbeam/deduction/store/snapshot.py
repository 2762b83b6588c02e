"""A graph, and the state of a chase of it, as named arrays for a store to keep."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.deduction.chase.chase import Chase, ChaseState
from hornbeam.graph.adjacency import Adjacency
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.value_table import ValueTable
from hornbeam.runtime.arrays import frozen
from hornbeam.storage.auxiliary import TRIPLES

STATE_LAYOUT = 5
"""Raise this whenever the tables, the cells or the compilation of rules change. A state with another layout
is not read, and the store's graph is chased again instead. A test fails if this is forgotten."""

StoredPart = NDArray[Any] | pl.Series


def graph_parts(graph: Graph) -> dict[str, StoredPart]:
    """The keys are the store's format. They are spelled out, so that renaming a field cannot change it."""
    return {
        "nodes": graph.nodes.series,
        "relations": graph.relations.series,
        "labels": graph.labels.series,
        "attributes": graph.attributes.series,
        "values": graph.values.keys.series,
        "spans": graph.adjacency.spans,
        "directory": graph.adjacency.directory,
        "sources": graph.adjacency.sources,
        "targets": graph.adjacency.targets,
        "listed_nodes": graph.listed_nodes,
    }


def graph_from(parts: Mapping[str, Any]) -> Graph:
    return Graph(
        nodes=Names(parts["nodes"]),
        relations=Names(parts["relations"]),
        labels=Names(parts["labels"]),
        attributes=Names(parts["attributes"]),
        values=ValueTable(Names(parts["values"])),
        adjacency=Adjacency(
            spans=frozen(parts["spans"]),
            directory=frozen(parts["directory"]),
            sources=frozen(parts["sources"]),
            targets=frozen(parts["targets"]),
        ),
        listed_nodes=parts["listed_nodes"],
    )


def state_parts(chase: Chase) -> dict[str, StoredPart]:
    facts, state = chase.base.facts, chase.state
    return {
        "words": facts.arena.words[: min(facts.arena.words[0], len(facts.arena.words))],
        "spare": facts.arena.spare,
        "directories": facts.directories[: 2 * chase.names_at_start[0]],
        "mirrored": facts.mirrored[: 2 * chase.names_at_start[0]],
        "cells": state.cells,
        "computed": chase.base.vocabulary.values.keys.series.slice(chase.names_at_start[3]),
        "names": np.array(chase.names_at_start, np.int64),
        "counters": np.array([STATE_LAYOUT, state.round, state.cell_count, state.deduced_count], np.int64),
    }


def state_shards(parts: Mapping[str, Any]) -> int | None:
    """How many shards a saved state has; `None` if this version cannot use it."""
    return len(parts["spare"]) if "counters" in parts and parts["counters"][0] == STATE_LAYOUT else None


def restore_state(chase: Chase, parts: Mapping[str, Any]) -> bool:
    """Put a saved state into a new chase of the same graph, rules and predictors, if it fits."""
    if state_shards(parts) != chase.base.shards or parts["names"].tolist() != chase.names_at_start:
        return False
    if chase.base.vocabulary.arcs_of(TRIPLES):  # The nodes that stand for deduced literals are not saved.
        return False
    _, next_round, cell_count, deduced_count = parts["counters"].tolist()
    chase.base.vocabulary.values.keys.extend(parts["computed"])
    chase.base.adopt(parts["words"], parts["spare"], parts["directories"], parts["mirrored"])
    chase.restore(ChaseState(next_round, parts["cells"], cell_count, deduced_count))
    return True
