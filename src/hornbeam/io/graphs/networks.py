"""NetworkX graphs, in and out."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, NODE, PROPERTIES
from hornbeam.graph.edge_properties import unpacked
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value, parse_number
from hornbeam.io.graphs.elements import RELATION_KEYS, Elements
from hornbeam.runtime.errors import HornbeamError, require

_LABEL_KEYS = ("labels", "label")


def add_network(network: Any, elements: Elements) -> None:
    distinct = len({str(node) for node in network}) == len(network)
    require(
        distinct, f"Two nodes of {elements.bad.source} are the same as text, as 1 and '1' are. Rename one."
    )
    for line, (node, data) in enumerate(network.nodes(data=True), 1):
        labels, values = [], []
        for name, item in _items(data):
            if name in _LABEL_KEYS and not isinstance(item, Value):
                labels.append(str(item))
            else:
                values.append((name, _value(item)))
        elements.node(line, str(node), labels, values)
    edges = network.edges(keys=True, data=True) if network.is_multigraph() else network.edges(data=True)
    for line, (subject, target, *key, data) in enumerate(edges, len(network) + 1):
        holders = (name for name in RELATION_KEYS if not isinstance(data.get(name), Value | list | None))
        holder, key = next(holders, None), key[0][:1] if key and isinstance(key[0], tuple) else key
        relation = str(data[holder]) if holder else key[0] if key and isinstance(key[0], str) else None
        values = [(name, _value(item)) for name, item in _items(data) if name != holder]
        elements.edge(line, (str(subject), str(target)), relation, values, not network.is_directed())


def _items(data: Mapping[Any, Any]) -> Iterator[tuple[str, Any]]:
    for key, held in data.items():
        several = isinstance(held, list | tuple | set | frozenset) and not isinstance(held, Value)
        for item in held if several else [held]:
            if item is not None and not (isinstance(item, Real) and math.isnan(item)):
                yield str(key), item


def _value(item: Any) -> Value:
    if isinstance(item, Value):
        return item
    if isinstance(item, bool | np.bool_):
        return Value.of(bool(item))
    if isinstance(item, Decimal):
        return Value(NUMBER, str(item))
    if isinstance(item, Real) and not (isinstance(item, float) and math.isinf(item)):
        return Value(NUMBER, str(int(item) if isinstance(item, Integral) else float(item)))
    return Value(TEXT, str(item))


def facts_network(facts: pl.DataFrame) -> Any:
    try:
        import networkx  # type: ignore[import-untyped]
    except ImportError:
        raise HornbeamError("NetworkX is not installed. Run: pip install networkx") from None
    network, properties = networkx.MultiDiGraph(), defaultdict[int, list[tuple[str, Value]]](list)
    for row, name, kind, text in unpacked(facts[PROPERTIES]).rows() if PROPERTIES in facts.columns else ():
        properties[row].append((name, Value(kind, text)))
    values, edges = defaultdict[str, list[tuple[str, Value]]](list), Counter[tuple[str, str, str]]()
    for row, (subject, relation, target, kind) in enumerate(facts[FACT_COLUMNS].iter_rows()):
        network.add_node(subject)
        if kind == EDGE:
            earlier, own = edges[subject, relation, target], properties.pop(row, [])
            edges[subject, relation, target] += 1
            data = _data(own, RELATION_KEYS if "relation" in dict(own) else ())
            key = (relation, earlier) if earlier else relation
            network.add_edges_from([(subject, target, key, {"relation": relation} | data)])
        elif kind == LABEL:
            network.nodes[subject].setdefault("labels", []).append(target)
        elif kind != NODE:
            values[subject].append((relation, Value(kind, target)))
    for node, own in values.items():
        data = _data(own, _LABEL_KEYS)
        if "labels" in data:
            data["labels"] = [
                *network.nodes[node].get("labels", []),
                *(v for name, v in own if name == "labels"),
            ]
        network.nodes[node].update(data)
    return network


def _data(values: list[tuple[str, Value]], reserved: Collection[str]) -> dict[str, Any]:
    """A `Value` remains where a plain Python value would be read back as something else."""
    data = defaultdict(list)
    for name, value in values:
        data[name].append(value if name in reserved else _python_value(value))
    return {name: held[0] if len(held) == 1 else held for name, held in data.items()}


def _python_value(value: Value) -> Any:
    if value.kind == NUMBER:
        return parse_number(value.text)
    return {TEXT: value.text, BOOLEAN: value.text == "true"}.get(value.kind, value)
