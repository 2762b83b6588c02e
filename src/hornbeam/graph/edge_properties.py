"""The properties of an edge as one canonical text, so that equal sets of properties are equal texts.

The text is a JSON object with sorted keys and no spaces. Text, numbers and booleans are JSON's own, any other
value is an object with its kind, and several values are a sorted array:

    {"dist":226,"note":{"kind":"text@en","text":"daily"},"tags":["a","b"]}
"""

import polars as pl

from hornbeam.graph.columns import EDGE, NO_EDGE_PROPERTIES, PROPERTIES, TRIPLE
from hornbeam.graph.values import BOOLEAN, NUMBER, TEXT

VALUES_SCHEMA = pl.Schema({"row": pl.UInt32(), **dict.fromkeys(["name", "kind", "text"], pl.String())})

_STRING = r'"(?:[^"\\]|\\.)*"'
_VALUE = rf'(?:{_STRING}|\{{"kind":{_STRING},"text":{_STRING}\}}|[-+.0-9a-z]+)'
_MEMBER = rf"{_STRING}:(?:{_VALUE}|\[{_VALUE}(?:,{_VALUE})*\])"
_ROW, _NAME, _KIND, _TEXT = map(pl.col, VALUES_SCHEMA)


def packed(values: pl.DataFrame, length: int) -> pl.Series:
    """`length` texts, from the canonical values `row name kind text`. A row with no value gets null."""
    values = values.select(VALUES_SCHEMA.names()).cast(VALUES_SCHEMA).sort(VALUES_SCHEMA.names())
    values = values.filter(pl.any_horizontal(pl.all().ne_missing(pl.all().shift())))
    values = values.with_columns(map(_quoted, values.select("name", "text")))
    typed = pl.concat_str(pl.lit('{"kind":"'), _KIND, pl.lit('","text":'), _TEXT, pl.lit("}"))
    bare = pl.when(_KIND.is_in([NUMBER, BOOLEAN])).then(_TEXT.str.strip_chars('"'))
    value = bare.when(_KIND == TEXT).then(_TEXT).otherwise(typed)
    is_first, is_last = (
        _ROW.ne_missing(_ROW.shift(step)) | _NAME.ne_missing(_NAME.shift(step)) for step in (1, -1)
    )
    pieces = pl.concat_str(
        pl.when(is_first).then(_NAME + ":"),
        pl.when(is_first & ~is_last).then(pl.lit("[")),
        value,
        pl.when(is_last & ~is_first).then(pl.lit("]")),
        ignore_nulls=True,
    )
    rows = values.select("row", text=pieces).group_by("row", maintain_order=True).agg("text")
    texts = pl.repeat(None, length, dtype=pl.String, eager=True).rename(PROPERTIES)
    return texts.scatter(rows["row"], "{" + rows["text"].list.join(",") + "}")


def unpacked(texts: pl.Series) -> pl.DataFrame:
    """The values `row name kind text` in canonical texts, in order. `row` is the position in `texts`."""
    rows = texts.cast(pl.String).to_frame(PROPERTIES).with_row_index("row").drop_nulls()
    members = (
        rows.select(PROPERTIES).unique().with_columns(member=pl.col(PROPERTIES).str.extract_all(_MEMBER))
    )
    members = members.explode("member").with_columns(name=pl.col("member").str.extract(f"^{_STRING}", 0))
    after_name = pl.col("member").str.slice(_NAME.str.len_chars() + 1)
    values = members.select(PROPERTIES, "name", text=after_name.str.extract_all(_VALUE)).explode("text")
    is_typed = _TEXT.str.starts_with("{")
    values = values.with_columns(
        kind=pl.when(_TEXT.str.starts_with('"'))
        .then(pl.lit(TEXT))
        .when(is_typed)
        .then(_TEXT.str.extract('^."kind":"([^"]*)"'))
        .when(_TEXT.is_in(["true", "false"]))
        .then(pl.lit(BOOLEAN))
        .otherwise(pl.lit(NUMBER)),
        text=pl.when(is_typed)
        .then(_TEXT.str.replace('^."kind":"[^"]*","text":', "").str.head(-1))
        .otherwise(_TEXT),
    )
    values = values.with_columns(map(_unquoted, values.select("name", "text")))
    return rows.join(values, PROPERTIES, maintain_order="left_right").select(VALUES_SCHEMA.names())


def _quoted(texts: pl.Series) -> pl.Series:
    if not texts.str.contains(r'["\\\x00-\x1f]').any():
        return ('"' + texts + '"').rename(texts.name)
    objects = texts.to_frame("_").to_struct(texts.name).struct.json_encode()
    return objects.str.strip_prefix('{"_":').str.strip_suffix("}")


def _unquoted(tokens: pl.Series) -> pl.Series:
    escaped = tokens.str.contains("\\", literal=True).arg_true()
    texts = tokens.str.strip_chars('"')
    return (
        texts.scatter(escaped, tokens.gather(escaped).str.json_decode(pl.String)) if len(escaped) else texts
    )


def edge_properties_in(facts: pl.DataFrame) -> pl.DataFrame:
    """A facts table's `Graph.edge_properties`."""
    if PROPERTIES not in facts.columns:
        return NO_EDGE_PROPERTIES
    edges = facts.filter(pl.col(PROPERTIES).is_not_null(), kind=EDGE).select(NO_EDGE_PROPERTIES.columns)
    return edges.cast(pl.String).unique().sort(edges.columns)


def with_edge_properties(facts: pl.DataFrame, properties: pl.DataFrame) -> pl.DataFrame:
    """A facts table with a row for each of the parallel edges in `properties`, in the order of both."""
    if properties.is_empty():
        return facts
    edges = properties.with_columns(kind=pl.lit(EDGE))
    return facts.join(edges, [*TRIPLE, "kind"], "left", maintain_order="left_right")
