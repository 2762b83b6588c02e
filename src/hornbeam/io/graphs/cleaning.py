"""Checking names and values, and putting them in canonical form.

Names are held as categories, so that each distinct name is checked once however often it occurs.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hornbeam.graph.columns import EDGE, FACT_COLUMNS, LABEL, LABEL_RELATION, NODE, TRIPLE
from hornbeam.graph.datatypes import spell_numbers
from hornbeam.graph.iris import KEPT_AS_WRITTEN
from hornbeam.graph.names import distinct
from hornbeam.graph.values import BOOLEAN, NUMBER, TAGGED_TEXT, TEXT, UNKNOWN, XSD, typed_value
from hornbeam.io.tables.bad_rows import BadRows, shown

MAX_NAME_BYTES = 65_535
FACTS_SCHEMA = pl.Schema(dict.fromkeys(FACT_COLUMNS, pl.Categorical()))

_KINDS = (EDGE, LABEL, NODE, TEXT, NUMBER, BOOLEAN, UNKNOWN)
_TAGGED_KIND = rf"^{TAGGED_TEXT}[a-z]+(?:-+[a-z0-9]+)*$"
_DATATYPE = r'^[A-Za-z][A-Za-z0-9+.-]*:[^\s<>"]*$'
_TRIPLES = pl.Schema(dict.fromkeys(TRIPLE, pl.String()))
_PLAIN_NAME = r"^[!-~](?:[ -~]*[!-~])?$"
_KIND, _OBJECT = pl.col("kind"), pl.col("object")


def clean_names(rows: pl.DataFrame, columns: Sequence[str], bad: BadRows) -> pl.DataFrame:
    """Trim these columns, normalise all but IRIs, and remove the rows in which one is not a name."""
    for column in columns:
        rows = rows.cast({column: pl.Categorical})
        written = distinct(rows[column]).cast(pl.String)
        names = written.str.strip_chars()
        if names.str.contains(r"[^\x00-\x7f]").any():
            # Concatenated files keep the BOM of each.
            names = names.str.strip_prefix("\ufeff").str.strip_chars()
            names = names.zip_with(names.str.contains(KEPT_AS_WRITTEN), names.str.normalize("NFC"))
        if (names != written).any():
            rows = rows.with_columns(_respelled(rows[column], written, names))
        flaws = {
            "is missing": names.fill_null("") == "",
            f"is longer than the limit of {MAX_NAME_BYTES:,} bytes": names.str.len_bytes() > MAX_NAME_BYTES,
            "holds a NUL byte, as a damaged file does": names.str.contains("\0", literal=True),
        }
        for cause, flawed in flaws.items():
            if flawed.any():
                among = pl.col(column).cast(pl.String).is_in(names.filter(flawed).implode(), nulls_equal=True)
                rows = bad.remove(rows, among, f"the {column} {cause}")
    return rows


def plain_edges(source: object) -> pl.DataFrame | None:
    """The facts of a frame or list of triples whose names plainly need no cleaning, without hashing them."""
    if isinstance(source, list) and all(
        type(row) is tuple and list(map(type, row)) == [str] * 3 for row in source
    ):
        source = pl.DataFrame(source, _TRIPLES, orient="row")
    if not isinstance(source, pl.DataFrame) or source.schema != _TRIPLES:
        return None
    names = pl.concat(source.get_columns())
    is_plain = not names.has_nulls() and all(source.select(pl.all().str.contains(_PLAIN_NAME).all()).row(0))
    is_short = np.max(names.str.len_bytes().to_numpy(), initial=0) <= MAX_NAME_BYTES
    kinds = pl.Series("kind", [EDGE]).new_from_index(0, len(source))
    return source.hstack([kinds]) if is_plain and is_short else None


def _respelled(column: pl.Series, written: pl.Series, names: pl.Series) -> pl.Series:
    codes = written.cast(column.dtype).to_physical()
    return column.to_physical().replace_strict(codes, names.cast(pl.Categorical), return_dtype=pl.Categorical)


def clean_rows(rows: pl.DataFrame, bad: BadRows) -> pl.DataFrame:
    """Check and respell the rows `line subject relation object kind` by their kinds. Other columns stay."""
    written = _KIND.cast(pl.String).str.strip_chars()
    lower = written.str.to_lowercase()
    plain = lower.is_in(_KINDS) | lower.str.contains(_TAGGED_KIND)
    spelled = pl.when(plain).then(lower).when(written.str.contains(_DATATYPE)).then(written)
    rows = rows.cast({"kind": pl.Categorical})
    kinds = rows["kind"].unique().cast(pl.String).to_frame().with_columns(spelled=spelled)
    if kinds["spelled"].has_nulls() or not kinds["kind"].equals(kinds["spelled"]):
        rows = rows.with_columns(spelled=_respelled(rows["kind"], kinds["kind"], kinds["spelled"]))
        cause = f"the kind {{}} is none of {', '.join(_KINDS)}; if it is an edge property, pass `columns=`"
        rows = bad.remove(rows, pl.col("spelled").is_null(), pl.format(cause, shown(_KIND)))
        rows = rows.with_columns(kind="spelled").drop("spelled")
    rows = clean_names(rows, ["subject"], bad).with_row_index("order")
    given = {kind: rows.filter(kind=kind) for kind in kinds["spelled"].drop_nulls().unique().sort()}
    parts = [_clean_kind(part, kind, bad).cast(FACTS_SCHEMA) for kind, part in given.items()]
    rows = rows.cast(FACTS_SCHEMA)
    if not all(part.equals(before) for part, before in zip(parts, given.values(), strict=True)):
        rows = pl.concat(parts).sort("order")
    return rows.drop("order")


def _clean_kind(rows: pl.DataFrame, kind: str, bad: BadRows) -> pl.DataFrame:
    if kind == NODE:
        return rows.with_columns(relation=pl.lit(""), object=pl.lit(""))
    if kind == LABEL:
        return clean_names(rows.with_columns(relation=pl.lit(LABEL_RELATION)), ["object"], bad)
    if kind == EDGE:
        return clean_names(rows, ["relation", "object"], bad)
    rows = clean_names(rows, ["relation"], bad).with_columns(_OBJECT.cast(pl.String).fill_null(""))
    trimmed = _OBJECT.str.strip_chars()
    if kind == NUMBER:
        spelled, expected = pl.lit(spell_numbers(rows["object"])), "a finite number, written like -1234.5"
    elif kind == BOOLEAN:
        lower = trimmed.str.to_lowercase()
        spelled, expected = pl.when(lower.is_in(["true", "false"])).then(lower), "true or false"
    elif kind == UNKNOWN:
        spelled, expected = trimmed.str.extract("^(#[0-9]{0,12})$"), "an unknown value, written like #1"
    elif kind in (XSD + "string", XSD + "integer", XSD + "double", XSD + "boolean"):
        kinds = [typed_value(text, kind).kind for text in rows["object"]]
        return rows.with_columns(kind=pl.Series(kinds, dtype=pl.String))
    else:
        return rows
    cause = pl.format(f"the {{}} {{}} is not {expected}", "relation", shown(_OBJECT))
    rows = bad.remove(rows.with_columns(spelled=spelled), pl.col("spelled").is_null(), cause)
    return rows.with_columns(object="spelled").drop("spelled")
