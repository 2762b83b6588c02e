"""Graphs in JSON: the lines that `apoc.export.json` writes, and KGX's one object of nodes and edges."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from hornbeam.io.files import ending_of
from hornbeam.io.graphs.edge_properties import json_properties
from hornbeam.io.graphs.elements import Elements
from hornbeam.io.streams import text_blocks
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.grid import Grid
from hornbeam.io.tables.json_lines import decode_json, json_records, records_grid
from hornbeam.runtime.errors import HornbeamError, require


def is_apoc_json(path: Path, encoding: str) -> bool:
    if ending_of(path) not in (".json", ".jsonl", ".ndjson") or not path.is_file():
        return False
    first = next(text_blocks(path, encoding), "").lstrip().partition("\n")[0]
    with suppress(ValueError, RecursionError, AttributeError):
        record = decode_json(first)
        is_node = record.get("type") == "node" and record.keys() <= {"type", "id", "labels", "properties"}
        return is_node or (record.get("type") == "relationship" and isinstance(record.get("start"), dict))
    return False


def add_apoc_json(path: Path, encoding: str, elements: Elements) -> None:
    """An export of relationships alone describes its nodes only at their ends."""
    listed, at_ends = set[str | None](), dict[str | None, tuple[int, Any]]()

    def add_node(line: int, node: Any) -> None:
        values = list(json_properties(node.get("properties") or {}))
        elements.node(line, _id(node), map(str, node.get("labels") or ()), values)

    for line, record in json_records(path, encoding, elements.bad):
        try:
            if record["type"] == "node":
                add_node(line, record)
                listed.add(_id(record))
                at_ends.pop(_id(record), None)
                continue
            ends, values = (record["start"], record["end"]), json_properties(record.get("properties") or {})
            elements.edge(line, (_id(ends[0]), _id(ends[1])), str(record["label"]), values)
            for end in ends:
                if _id(end) not in listed and isinstance(end.get("properties", {}), dict):
                    at_ends.setdefault(_id(end), (line, end))
        except (KeyError, TypeError, AttributeError):
            elements.bad.add(line, "this is neither a node nor a relationship, as APOC writes them")
    for line, node in at_ends.values():
        add_node(line, node)


def _id(node: Any) -> str | None:
    return None if node["id"] is None else str(node["id"])


def document_grids(path: Path, encoding: str) -> tuple[list[Grid], list[Grid]]:
    """The tables of edges and of nodes in `{"nodes": [...], "edges": [...]}`, if they have rows."""
    remedy = (
        'A .json file is APOC\'s export, or one object of "nodes" and "edges". '
        "Name other JSON Lines .jsonl, and JSON-LD .jsonld."
    )
    text = "".join(text_blocks(path, encoding))
    try:
        document = decode_json(text)
    except (ValueError, RecursionError) as error:
        place = f"{path}, line {error.lineno}" if hasattr(error, "lineno") else path
        cause = getattr(error, "msg", "it cannot be decoded")
        raise HornbeamError(f"{place}: this is not whole JSON ({cause}). {remedy}") from None
    keys = document.keys() if isinstance(document, dict) else set()
    require("nodes" in keys and "edges" in keys, f"{path} is no graph. {remedy}")

    def grids(noun: str) -> list[Grid]:
        records = document[f"{noun}s"]
        are_objects = isinstance(records, list) and all(isinstance(record, dict) for record in records)
        require(are_objects, f'{path}: "{noun}s" must be a list of objects.')
        return [records_grid(enumerate(records, 1), BadRows(str(path), noun))] if any(records) else []

    require(document.get("directed") is not False, f"{path} is undirected. Pass it in through NetworkX.")
    return grids("edge"), grids("node")
