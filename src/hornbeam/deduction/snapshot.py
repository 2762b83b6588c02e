"""A graph, and the state of a chase of it, as named arrays for a store to keep."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.deduction.chase import Chase
from hornbeam.graph import Graph
from hornbeam.graph.adjacency import Adjacency
from hornbeam.graph.names import Names
from hornbeam.graph.value_table import ValueTable
from hornbeam.runtime.arrays import frozen

STATE_LAYOUT = 2
"""Raise this whenever the tables, the cells or the compilation of rules change. A state with another layout
is not read, and the store's graph is chased again instead."""

Part = NDArray[Any] | pl.Series
_NAMES = ("nodes", "relations", "labels", "attributes")


def graph_parts(graph: Graph) -> dict[str, Part]:
    names = {field: getattr(graph, field).series for field in _NAMES} | {"values": graph.values.keys.series}
    return names | graph.adjacency._asdict() | {"listed_nodes": graph.listed_nodes}


def graph_from(parts: Mapping[str, Any]) -> Graph:
    nodes, relations, labels, attributes = (Names(parts[field]) for field in _NAMES)
    adjacency = Adjacency(*(frozen(parts[field]) for field in Adjacency._fields))
    return Graph(
        nodes,
        relations,
        labels,
        attributes,
        ValueTable(Names(parts["values"])),
        adjacency,
        parts["listed_nodes"],
    )


def state_parts(chase: Chase) -> dict[str, Part]:
    facts, classes = chase.store.facts, chase.engine.classes
    return {
        "words": facts.arena.words[: min(facts.arena.words[0], len(facts.arena.words))],
        "spare": facts.arena.spare,
        "directories": facts.directories[: 2 * chase.names_at_start[0]],
        "mirrored": facts.mirrored[: 2 * chase.names_at_start[0]],
        "cells": classes.cells[: classes.filled[0]],
        "names": np.array(chase.names_at_start, np.int64),
        "counters": np.array(
            [STATE_LAYOUT, chase.round, classes.filled[0], chase.engine.added.sum()], np.int64
        ),
    }


def state_shards(parts: Mapping[str, Any]) -> int | None:
    """How many shards a saved state has; `None` if this version cannot use it."""
    return len(parts["spare"]) if "counters" in parts and parts["counters"][0] == STATE_LAYOUT else None


def restore_state(chase: Chase, parts: Mapping[str, Any]) -> bool:
    """Put a saved state into a new chase of the same graph, rules and predictors, if it fits."""
    if state_shards(parts) != chase.store.shards or parts["names"].tolist() != chase.names_at_start:
        return False
    _, chase.round, filled, added = parts["counters"].tolist()
    chase.store.adopt(parts["words"], parts["spare"], parts["directories"], parts["mirrored"])
    chase.engine.classes = chase.engine.classes._replace(cells=parts["cells"], filled=np.array([filled]))
    chase.engine.credit[0, len(chase.rules)] = added
    return True
