"""A graph, and the state of a chase of it, as named arrays for a store to keep."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from hornbeam.deduction.chase.chase import Chase, ChaseState
from hornbeam.deduction.explain.conflicts import clashing_cells
from hornbeam.graph.adjacency import Adjacency
from hornbeam.graph.graph import Graph
from hornbeam.graph.names import Names
from hornbeam.graph.value_table import ValueTable
from hornbeam.prediction.predictor import Predictor
from hornbeam.rules.selection import RuleSelection
from hornbeam.runtime.arrays import frozen
from hornbeam.storage.auxiliary import TRIPLES
from hornbeam.storage.fact_base import Statistics

STATE_LAYOUT = 6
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
    (fanouts, ordering), facts, state = chase.base.statistics(), chase.base.facts, chase.state
    return {
        "fanouts": np.array(sorted(fanouts.items())).reshape(-1, 2),
        "ordering": ordering,
        "words": facts.arena.words[: min(facts.arena.words[0], len(facts.arena.words))],
        "spare": facts.arena.spare,
        "directories": facts.directories[: 2 * chase.names_at_start[0]],
        "mirrored": facts.mirrored[: 2 * chase.names_at_start[0]],
        "cells": state.cells,
        "computed": chase.base.vocabulary.values.keys.series.slice(chase.names_at_start[3]),
        "names": np.array(chase.names_at_start, np.int64),
        "counters": np.array([STATE_LAYOUT, state.round, state.cell_count, state.deduced_count], np.int64),
    }


def restored(
    graph: Graph,
    rules: RuleSelection,
    predictors: Mapping[str, Predictor],
    max_facts: int | None,
    parts: Mapping[str, Any],
) -> Chase | None:
    """The chase whose state was saved, or `None` if this version cannot use that."""
    if "counters" not in parts or parts["counters"][0] != STATE_LAYOUT:
        return None
    statistics = Statistics(
        {int(arc): fanout for arc, fanout in parts["fanouts"].tolist()}, parts["ordering"]
    )
    chase = Chase(graph, rules, predictors, max_facts, len(parts["spare"]), statistics)
    # The nodes that stand for deduced literals are not saved.
    if parts["names"].tolist() != chase.names_at_start or chase.base.vocabulary.arcs_of(TRIPLES):
        return None
    _, next_round, cell_count, deduced_count = parts["counters"].tolist()
    chase.base.vocabulary.values.keys.extend(parts["computed"])
    chase.base.adopt(parts["words"], parts["spare"], parts["directories"], parts["mirrored"])
    chase.restore(ChaseState(next_round, parts["cells"], cell_count, deduced_count))
    return chase


def absent_conflicts(chase: Chase) -> dict[str, Any]:
    """Which denials have no match, and whether no cell clashes."""
    denials = [number for number in range(len(chase.logic.denials)) if not chase.watch.matches(number)]
    return {"denials": denials, "clashes": not len(clashing_cells(chase))}


def assume_absent(chase: Chase, absent: Mapping[str, Any]) -> None:
    for number in absent["denials"]:
        chase.watch.note_denial(number, has_one=False)
    if absent["clashes"]:
        chase.watch.note_clashes(np.empty(0, np.int32))
