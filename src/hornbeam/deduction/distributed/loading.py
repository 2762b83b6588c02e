"""From each member's share of the input to its own facts, in ids that all members agree on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from hornbeam.cluster.team import Exchanges, Seat
from hornbeam.deduction.distributed.directory import SAMPLES_PER_MEMBER, Directory, numbered
from hornbeam.deduction.distributed.outline import NamedNodes, NamedValues, Outline
from hornbeam.deduction.distributed.placement import Owners, Pairs, joined_pairs, unary_pairs
from hornbeam.deduction.distributed.shares import Share
from hornbeam.deduction.distributed.value_keys import UNKNOWN_KEY, keys_of, values_of
from hornbeam.graph.adjacency import build_adjacency
from hornbeam.graph.columns import EDGE, LABEL
from hornbeam.graph.datatypes import canonical, value_frame
from hornbeam.graph.names import Names
from hornbeam.graph.notation import Notation
from hornbeam.graph.numbering import NumberedFacts, number_facts
from hornbeam.graph.values import Value
from hornbeam.graph.vocabulary import ANY_NODE, ATTRIBUTE, LISTED, PREDICTED, Predicate, predicates_of
from hornbeam.rules.strata import copied_attributes
from hornbeam.rules.syntax import Rule, parts_in
from hornbeam.runtime.arrays import Flags, Ints, run_starts
from hornbeam.runtime.errors import did_you_mean, require
from hornbeam.storage.auxiliary import FIRST_TOKEN


@dataclass
class Loaded:
    seat: Seat
    nodes: Directory
    values: Directory
    owners: Owners
    outline: Outline
    first_known: int
    """Ids below this are unknown values."""
    highest_unknown: int
    """The highest `#number` that the graph stores."""
    spellings: pl.DataFrame
    """The spellings that this member read of values that heads may copy."""


def load(
    seat: Seat, share: Share, rules: Sequence[Rule], partition: str | None
) -> Exchanges[tuple[Loaded, dict[Predicate, Pairs]]]:
    """What all members agree on, and the facts whose sources this member owns."""
    graph, spellings = yield from share.read(seat)
    notation = Notation(spellings)
    pieces: dict[str | None, NumberedFacts] = {None: graph}
    pieces.update((name, number_facts(edges)) for name, edges in share.predicted.items())
    size = sum(len(sources) for sources, _ in graph.pairs)
    own_names = graph.relations.series, graph.labels.series, graph.attributes.series
    told = yield from seat.gather((size, *own_names))
    sizes, *name_lists = zip(*told, strict=True)
    relations, labels, attributes = (Names.of(*names) for names in name_lists)

    named_nodes, named_values = _constants(rules)
    stride = sum(sizes) // (SAMPLES_PER_MEMBER * seat.size) + 1
    subjects = np.concatenate([np.sort(sources)[::stride] for sources, _ in graph.pairs])
    columns = [pl.Series(named_nodes, dtype=pl.String), *(piece.nodes.series for piece in pieces.values())]
    nodes, ids = yield from numbered(seat, pl.concat(columns), graph.nodes.decode(subjects))
    constant_ids, *node_ids = np.split(ids, np.cumsum([len(column) for column in columns[:-1]]))
    texts = canonical(value_frame(named_values))
    texts = pl.concat([texts, graph.values.decode(np.arange(len(graph.values)))])
    values, value_ids = yield from numbered(seat, keys_of(texts))

    targets = {LABEL: labels.encode(graph.labels.series), ATTRIBUTE: value_ids[len(named_values) :]}
    facts = {ANY_NODE: unary_pairs(node_ids[0]), LISTED: unary_pairs(node_ids[0][graph.listed_nodes])}
    for (predictor, piece), ids in zip(pieces.items(), node_ids, strict=True):
        predicates = predicates_of(piece.relations, piece.attributes)
        for predicate, (sources, ends) in zip(predicates, piece.pairs, strict=True):
            if len(sources):
                key = predicate if predictor is None else Predicate(PREDICTED, predicate.name, predictor)
                facts[key] = ids[sources], (ids if predicate.kind == EDGE else targets[predicate.kind])[ends]
    del graph, pieces, piece, sources, ends

    owners = Owners(seat, np.repeat(np.arange(seat.size, dtype=np.uint8), np.diff(nodes.bounds)))
    if partition is not None:
        require(
            partition in attributes,
            f'`partition=`: the nodes have no attribute "{partition}".{did_you_mean(partition, attributes)}',
        )
        parts = yield from seat.gather(facts.get(Predicate(ATTRIBUTE, partition), joined_pairs([])))
        _follow_partition(owners, *joined_pairs(parts))
    facts = yield from _sent_to_owners(owners, facts)

    unknown = values.own.filter(values.own.str.starts_with(UNKNOWN_KEY))
    highest = [int(text[1:]) for text in values_of(unknown.tail(1))["text"]]
    unknowns = yield from seat.gather((len(unknown), max(highest, default=0)))
    node_table = NamedNodes(dict(zip(named_nodes, constant_ids.tolist(), strict=True)))
    value_table = NamedValues(dict(zip(named_values, value_ids[: len(named_values)].tolist(), strict=True)))
    no_facts = build_adjacency([]), np.empty(0, np.int32)
    outline = Outline(node_table, relations, labels, attributes, value_table, *no_facts)
    first_known = sum(count for count, _ in unknowns)
    highest_unknown, spellings = max(n for _, n in unknowns), notation.of_attributes(copied_attributes(rules))
    return Loaded(seat, nodes, values, owners, outline, first_known, highest_unknown, spellings), facts


def _constants(rules: Sequence[Rule]) -> tuple[list[str], list[Value]]:
    parts = list(parts_in(literal for rule in rules for literal in rule.head + rule.body))
    return sorted({k for k in parts if isinstance(k, str)}), sorted(
        {k for k in parts if isinstance(k, Value)}
    )


def _follow_partition(owners: Owners, nodes: Ints, values: Ints) -> None:
    """Assign nodes to owners by their least value, keeping the owners balanced."""
    order = np.lexsort((values, nodes))
    order = order[run_starts(nodes[order])]
    _, groups, sizes = np.unique(values[order], return_inverse=True, return_counts=True)
    middles = np.cumsum(sizes) - (sizes + 1) // 2
    owners.of_nodes[nodes[order]] = (middles * owners.seat.size // max(len(order), 1))[groups]


def _sent_to_owners(owners: Owners, facts: dict[Predicate, Pairs]) -> Exchanges[dict[Predicate, Pairs]]:
    parcels: list[dict[Predicate, Pairs]] = [{} for _ in range(owners.seat.size)]
    while facts:
        predicate, pairs = facts.popitem()
        for parcel, part in zip(parcels, owners.divided(pairs, owners.of_nodes[pairs[0]]), strict=True):
            parcel[predicate] = part
    parts = defaultdict(list)
    for parcel in (yield parcels):
        while parcel:
            predicate, pairs = parcel.popitem()
            parts[predicate].append(pairs)
    return {predicate: joined_pairs(parts.pop(predicate)) for predicate in sorted(parts)}


def are_known_values(loaded: Loaded, ids: Ints) -> Flags:
    return (ids >= loaded.first_known) & (ids < FIRST_TOKEN)
