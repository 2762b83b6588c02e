"""NetworkX graphs, in and out."""

import math
from collections.abc import Iterator
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NODE
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value, parse_number
from hornbeam.io.graphs.cleaning import clean_facts
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.runtime.errors import HornbeamError, require
from hornbeam.runtime.messages import counted, notice

_RELATION_KEYS = ("relation", "predicate", "type", "label")
_LABEL_KEYS = ("labels", "label")
_DEFAULT_RELATION = "edge"

_Fact = tuple[str, str, str, str]


def network_facts(network: Any, bad: BadRows) -> pl.DataFrame:
    distinct = len({str(node) for node in network}) == len(network)
    require(distinct, f"Two nodes of {bad.source} are the same as text, as 1 and '1' are. Rename one.")
    rows = [*_node_rows(network), *_edge_rows(network, bad.source)]
    frame = pl.DataFrame(rows, dict.fromkeys(FACT_COLUMNS, pl.String), orient="row")
    return clean_facts(frame.with_row_index("line", 1), bad)


def _node_rows(network: Any) -> Iterator[_Fact]:
    for node, data in network.nodes(data=True):
        yield str(node), "", "", NODE
        for key, held in data.items():
            several = isinstance(held, list | tuple | set | frozenset) and not isinstance(held, Value)
            for item in held if several else [held]:
                if item is None or (isinstance(item, Real) and math.isnan(item)):
                    continue
                if key in _LABEL_KEYS and not isinstance(item, Value):
                    yield str(node), LABEL_RELATION, str(item), LABEL
                else:
                    kind, text = _value(item)
                    yield str(node), str(key), text, kind


def _value(item: Any) -> Value:
    if isinstance(item, Value):
        return item
    if isinstance(item, bool | np.bool_):
        return Value.of(bool(item))
    if isinstance(item, Decimal):
        return Value(NUMBER, str(item))
    if isinstance(item, Real):
        return Value(NUMBER, str(int(item) if isinstance(item, Integral) else float(item)))
    return Value(TEXT, str(item))


def _edge_rows(network: Any, source: str) -> Iterator[_Fact]:
    edges = network.edges(keys=True, data=True) if network.is_multigraph() else network.edges(data=True)
    unnamed, unused = 0, set[str]()
    for subject, target, *key, data in edges:
        holder = next((name for name in _RELATION_KEYS if data.get(name) is not None), None)
        named_by_key = bool(key) and isinstance(key[0], str)
        relation = str(data[holder]) if holder else key[0] if named_by_key else _DEFAULT_RELATION
        unnamed += not (holder or named_by_key)
        unused.update(str(name) for name in data if name != holder)
        yield str(subject), relation, str(target), EDGE
        if not network.is_directed() and subject != target:
            yield str(target), relation, str(subject), EDGE
    if unnamed:
        notice(f'{source}: the relation is "{_DEFAULT_RELATION}" for {counted(unnamed, "edge")} without one.')
    if unused:
        notice(f"{source}: edge properties are not used, so these are left out: {', '.join(sorted(unused))}.")


def facts_network(facts: pl.DataFrame) -> Any:
    try:
        import networkx  # type: ignore[import-untyped]
    except ImportError:
        raise HornbeamError("NetworkX is not installed. Run: pip install networkx") from None
    network = networkx.MultiDiGraph()
    for subject, relation, target, kind in facts.iter_rows():
        network.add_node(subject)
        if kind == EDGE:
            network.add_edge(subject, target, key=relation, relation=relation)
        elif kind == LABEL:
            network.nodes[subject].setdefault("labels", []).append(target)
        elif kind != NODE:
            value = _python_value(relation, Value(kind, target))
            network.nodes[subject].setdefault(relation, []).append(value)
    for _, data in network.nodes(data=True):
        data.update({key: held[0] for key, held in data.items() if len(held) == 1 and key != "labels"})
    return network


def _python_value(attribute: str, value: Value) -> Any:
    """A `Value` remains where a plain Python value would be read back as something else."""
    if attribute in _LABEL_KEYS or value.kind not in (TEXT, NUMBER, BOOLEAN):
        return value
    if value.kind == NUMBER:
        return parse_number(value.text)
    return value.text == "true" if value.kind == BOOLEAN else value.text
