"""What the page shows of a node: its source row, its labels and attributes, and some of its edges."""

import json
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from hornbeam.graph.columns import LABEL_RELATION, NODE, fact_rows
from hornbeam.graph.joins import targets_of
from hornbeam.reporting.annotations import source_rows
from hornbeam.reporting.words import Words

_MOST_TARGETS, _MOST_RELATIONS, _LONGEST_VALUE = 5, 30, 300


@dataclass
class _Card:
    """An entry is a predicate, how many targets it has, and the first of them."""

    source: int | None
    values: list[list[int]] = field(default_factory=list)
    outgoing: list[list[int]] = field(default_factory=list)
    incoming: list[list[int]] = field(default_factory=list)
    is_cut: int = 0


def node_cards(words: Words) -> dict[int, str]:
    """A card for each node that has a word so far, by the number of that word.

    Each is a JSON text of its own, so that the page parses only those that it shows.
    """
    graph, numbers = words.graph, words.nodes()
    names = pl.Series(list(numbers), dtype=pl.String)
    ids = graph.nodes.encode(names)
    names, ids = names.filter(ids >= 0), ids[ids >= 0]
    places = source_rows(fact_rows(names, "", "", NODE), graph, or_of_subject=True)
    cards = [_Card(words.number(place, "place") if place else None) for place in places]
    for arc in (*range(graph.type_arc, len(graph.adjacency.sizes), 2), *range(graph.type_arc)):
        owners, targets = targets_of(graph, arc, ids)
        is_kept = np.arange(len(owners)) - np.searchsorted(owners, owners) < _MOST_TARGETS
        counts, owners, targets = np.bincount(owners), owners[is_kept], targets[is_kept]
        if not len(owners):
            continue
        name, part, kind = graph.vocabulary.predicate(arc).name, "values", "value"
        if arc < graph.type_arc:
            texts, part, kind = graph.nodes.decode(targets), "incoming" if arc & 1 else "outgoing", "node"
        elif arc == graph.type_arc:
            texts, name, kind = graph.labels.decode(targets), LABEL_RELATION, "label"
        else:
            texts = graph.values.decode(targets)["text"]
            texts = (texts.str.head(_LONGEST_VALUE) + "…").zip_with(
                texts.str.len_chars() > _LONGEST_VALUE, texts
            )
        predicate = words.number(name, "relation")
        for owner, count, text in zip(owners.tolist(), counts[owners].tolist(), texts.to_list(), strict=True):
            entries = getattr(cards[owner], part)
            if not entries or entries[-1][0] != predicate:
                if kind == "node" and len(entries) == _MOST_RELATIONS:
                    cards[owner].is_cut = 1
                    continue
                entries.append([predicate, count])
            entries[-1].append(words.number(text, kind))
    packed = (json.dumps([*vars(card).values()], separators=(",", ":")) for card in cards)
    return dict(zip(map(numbers.__getitem__, names), packed, strict=True))
