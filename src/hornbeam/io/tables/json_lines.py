"""JSON Lines: an object or an array on each line."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT, Value
from hornbeam.io.streams import read_lines
from hornbeam.io.tables.bad_rows import BadRows
from hornbeam.io.tables.frames import concat_batches
from hornbeam.io.tables.grid import Grid

_ROWS_PER_BATCH = 100_000


class _Numeral(str):
    """A number as it was written. Polars' reader would turn the name `7.50` into `7.5`."""


_KINDS = {_Numeral: NUMBER, bool: BOOLEAN}
_decode = json.JSONDecoder(parse_int=_Numeral, parse_float=_Numeral, parse_constant=lambda _: None).decode


def decode_json(text: str) -> Any:
    """Numbers keep their digits. Raises `ValueError` or `RecursionError`."""
    record = _decode(text)
    if "\\u" in text:  # Half of a surrogate pair is no text.
        json.dumps(record, ensure_ascii=False).encode()
    return record


def json_value(item: Any) -> Value:
    """A part of what `decode_json` gives. An object or an array is its JSON text."""
    return Value(_KINDS.get(type(item), TEXT), str(item) if isinstance(item, str) else _encoded(item))


def _encoded(item: Any) -> str:
    """`json.dumps` would put the numerals in quotes."""
    if isinstance(item, dict):
        return "{" + ", ".join(f"{_encoded(key)}: {_encoded(held)}" for key, held in item.items()) + "}"
    if isinstance(item, list):
        return "[" + ", ".join(map(_encoded, item)) + "]"
    return item if isinstance(item, _Numeral) else json.dumps(item, ensure_ascii=False)


def read_json_lines(path: Path, encoding: str) -> Grid:
    bad = BadRows(str(path))
    return records_grid(json_records(path, encoding, bad), bad)


def json_records(path: Path, encoding: str, bad: BadRows) -> Iterator[tuple[int, Any]]:
    """Each line's number, with its object or array."""
    shape: type | None = None
    for line, text in enumerate(read_lines(path, encoding), 1):
        if (record := _record(text, line, shape, bad)) is not None:
            shape = type(record)
            yield line, record


def records_grid(numbered: Iterator[tuple[int, Any]], bad: BadRows) -> Grid:
    positions: dict[str | int, int] = {}
    kinds: dict[int, set[str]] = defaultdict(set)
    batches = []
    while batch := list(islice(numbered, _ROWS_PER_BATCH)):
        records = [record if isinstance(record, dict) else dict(enumerate(record)) for _, record in batch]
        columns = {"line": pl.Series([line for line, _ in batch], dtype=pl.UInt32)}
        for key in dict.fromkeys(key for record in records for key in record):
            position = positions.setdefault(key, len(positions))
            columns[str(position)] = _column([record.get(key) for record in records], kinds[position])
        batches.append(pl.DataFrame(columns))
    if not positions:
        bad.settle(skip=False, remedy="JSON Lines has one whole object or array on each line.")
    batches.append(pl.DataFrame(schema={"line": pl.UInt32, "0": pl.String}))
    rows = concat_batches(batches)
    if not isinstance(next(iter(positions), 0), str):
        return Grid(rows.lazy(), bad)
    settled = {position: found.pop() if len(found) == 1 else TEXT for position, found in kinds.items()}
    return Grid(rows.lazy(), bad, [str(key) for key in positions], settled)


def _record(text: str, line: int, shape: type | None, bad: BadRows) -> Any:
    if not text.strip():
        return None
    try:
        record = decode_json(text)
    except (ValueError, RecursionError) as error:
        bad.add(line, f"this is not JSON ({getattr(error, 'msg', 'it cannot be decoded')})")
        return None
    if not isinstance(record, shape or (dict, list)):
        bad.add(line, "every line must be an object, or every line an array")
        return None
    return record


def _column(cells: list[Any], kinds: set[str]) -> pl.Series:
    """The cells as text, or as lists of text. Their kinds are added to `kinds`."""

    def text(cell: Any) -> str | None:
        if cell is None:
            return None
        kinds.add(_KINDS.get(type(cell), TEXT))
        return cell if isinstance(cell, str) else _encoded(cell)

    if list not in set(map(type, cells)):
        return pl.Series([text(cell) for cell in cells], dtype=pl.String)
    lists = [[text(item) for item in (cell if isinstance(cell, list) else [cell])] for cell in cells]
    return pl.Series(lists, dtype=pl.List(pl.String))
