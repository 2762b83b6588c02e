"""Reading edge properties: from the other columns of a table of edges, from JSON, and from values."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import polars as pl

from hornbeam.graph.columns import EDGE, LABEL, NODE, PROPERTIES
from hornbeam.graph.datatypes import canonical, spell_numbers
from hornbeam.graph.edge_properties import VALUES_SCHEMA, packed, unpacked
from hornbeam.graph.values import NUMBER, TEXT, UNKNOWN, Value
from hornbeam.io.graphs.cleaning import clean_rows
from hornbeam.io.graphs.column_kinds import AttributeColumn, decide_kinds
from hornbeam.io.tables.bad_rows import BadRows, shown
from hornbeam.io.tables.json_lines import decode_json, json_value
from hornbeam.runtime.messages import notice

_STRING = r'"[^"\\\x00-\x1f]*"'
_MEMBER = rf"{_STRING}:(?:{_STRING}|true|false|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?)"
_PLAIN = rf"^\{{{_MEMBER}(?:,{_MEMBER})*\}}$"
"""The usual objects, which need no JSON parser."""

Property = tuple[int, str, str, str]
"""The edge's row, and the property's name, kind and text."""


def property_kinds(columns: Iterable[AttributeColumn]) -> dict[str, str]:
    """A declared kind holds for its own table only, since two relations may use one name differently."""
    return decide_kinds((column for column in columns if not column.declared), {})


def column_properties(columns: list[AttributeColumn], kinds: Mapping[str, str], length: int) -> pl.Series:
    """The texts of `length` edges, whose positions are the columns' ids."""
    values = (
        column.cells.select(
            "line", row="id", name=pl.lit(column.name), kind=pl.lit(_kind(column, kinds)), text="object"
        )
        for column in columns
    )
    return checked_properties(pl.concat(values), length, columns[0].grid.bad)


def _kind(column: AttributeColumn, kinds: Mapping[str, str]) -> str:
    if not (kind := column.declared):
        return kinds[column.name]
    is_numeric = kind == NUMBER and not spell_numbers(column.texts).has_nulls()
    if is_numeric or (kind != NUMBER and column._replace(stored=None).fits(kind)):
        return kind
    notice(f'{column.grid.source}: "{column.name}" is read as text, since some of its cells are no {kind}.')
    return TEXT


def listed_properties(properties: Iterable[Property], lines: pl.Series, bad: BadRows) -> pl.Series:
    """The texts of the edges on these lines."""
    values = pl.DataFrame(list(properties), VALUES_SCHEMA, orient="row")
    return checked_properties(values.with_columns(line=lines.gather(values["row"])), len(lines), bad)


def checked_properties(values: pl.DataFrame, length: int, bad: BadRows) -> pl.Series:
    """The texts of `length` edges, from `line row name kind text` as written."""
    is_no_value = pl.col("kind").str.strip_chars().str.to_lowercase().is_in([EDGE, LABEL, NODE, UNKNOWN])
    values = bad.remove(values, is_no_value, pl.format("a property has the kind {}", shown(pl.col("kind"))))
    rows = values.select("line", "row", "kind", subject=pl.lit(EDGE), relation="name", object="text")
    rows = clean_rows(rows, bad).select("row", pl.col("relation", "kind", "object").cast(pl.String))
    spelled = canonical(rows.select("kind", text="object"))
    return packed(rows.select("row", name="relation").hstack(spelled), length)


def with_json_properties(rows: pl.DataFrame, bad: BadRows) -> pl.DataFrame:
    """Respell the JSON objects in the column `properties`, and remove the rows where it has other text."""
    cell = pl.col(PROPERTIES)
    # A spreadsheet puts such a cell in quotes, which a TSV of facts takes literally.
    unquoted = cell.str.extract(r'^"(\{.*\})"$').str.replace_all('""', '"', literal=True).fill_null(cell)
    rows = rows.with_columns(pl.when(cell.str.strip_chars() != "").then(unquoted))
    written = (
        rows.select("line", PROPERTIES).drop_nulls().unique(PROPERTIES, keep="first", maintain_order=True)
    )
    is_plain = written[PROPERTIES].str.contains(_PLAIN)
    found, broken = list[Property](), list[str]()
    for row, text in zip((~is_plain).arg_true(), written[PROPERTIES].filter(~is_plain), strict=True):
        try:
            found += [(row, name, *value) for name, value in json_properties(decode_json(text))]
        except (ValueError, RecursionError, AttributeError):
            broken.append(text)
    plain = unpacked(written.select(pl.when(is_plain).then(cell)).to_series())
    values = pl.concat([plain, pl.DataFrame(found, VALUES_SCHEMA, orient="row")])
    cause = pl.format('the properties {} are not a JSON object like {{"since":2020}}', shown(cell))
    rows = bad.remove(rows, cell.is_in(broken), cause)
    texts = checked_properties(values.with_columns(written["line"].gather(values["row"])), len(written), bad)
    return rows.with_columns(
        cell.replace_strict(written[PROPERTIES], texts, default=None, return_dtype=pl.String)
    )


def json_properties(members: Mapping[str, Any]) -> Iterator[tuple[str, Value]]:
    for name, held in members.items():
        for item in held if isinstance(held, list) else [held]:
            if isinstance(item, dict) and item.keys() == {"kind", "text"}:
                yield name, Value(str(item["kind"]), str(item["text"]))
            elif item is not None:
                yield name, json_value(item)
