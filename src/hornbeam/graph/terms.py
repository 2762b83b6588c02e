"""RDF literals as nodes, for the rules that read triples. Each is named as its literal was written."""

import re

import polars as pl

from hornbeam.graph.iris import RDF
from hornbeam.graph.values import BOOLEAN, NUMBER, TAGGED_TEXT, TEXT, XSD, Value, datatype_of, typed_value

LANG_STRING = RDF + "langString"

# The text needs no escapes, since the last quote ends it.
_LITERAL = r'(?s)^".*"(?:\^\^<[^"]*>|@[a-z0-9-]+)$'
_KIND, _TEXT = pl.col("kind"), pl.col("text")
_IS_TAGGED = _KIND.str.starts_with(TAGGED_TEXT)


def literal_name(value: Value) -> str:
    """Such as `"chat"@fr` or `"5"^^<http://www.w3.org/2001/XMLSchema#integer>`."""
    is_tagged = value.kind.startswith(TAGGED_TEXT)
    return f'"{value.text}"' + (value.kind.removeprefix(TEXT) if is_tagged else f"^^<{datatype_of(value)}>")


def literal_value(name: str) -> Value | None:
    """The literal that has this name, if any has."""
    if not (name.startswith('"') and re.fullmatch(_LITERAL, name)):
        return None
    text, _, ending = name[1:].rpartition('"')
    return Value(TEXT + ending, text) if ending.startswith("@") else typed_value(text, ending[3:-1])


def datatypes_of(values: pl.DataFrame) -> pl.Series:
    """The datatype of each `kind text`."""
    fractions = values.filter(_KIND == NUMBER, _TEXT.str.contains("[.e]"))["text"].unique()
    of_fractions = pl.Series([datatype_of(Value(NUMBER, text)) for text in fractions], dtype=pl.String)
    return values.select(
        pl.when(_KIND == NUMBER)
        .then(_TEXT.replace_strict(fractions, of_fractions, default=XSD + "integer"))
        .when(_IS_TAGGED)
        .then(pl.lit(LANG_STRING))
        .otherwise(_KIND.replace({TEXT: XSD + "string", BOOLEAN: XSD + "boolean"}))
    ).to_series()


def literal_names(values: pl.DataFrame) -> pl.Series:
    """`literal_name` for each `kind text`."""
    typed = pl.format("^^<{}>", pl.lit(datatypes_of(values)))
    ending = pl.when(_IS_TAGGED).then(_KIND.str.strip_prefix(TEXT)).otherwise(typed)
    return values.select(pl.format('"{}"{}', _TEXT, ending)).to_series()


def literal_values(names: pl.Series) -> pl.DataFrame:
    """`kind text` for each name, or nulls if it is no literal's. A number's kind is its datatype."""
    name, ending = pl.col("name"), pl.col("ending")
    datatype = ending.str.strip_prefix("^^<").str.strip_suffix(">").replace(XSD + "string", TEXT)
    return (
        names.to_frame("name")
        .select(name=pl.when(name.str.contains(_LITERAL)).then(name))
        .with_columns(ending=name.str.split('"').list.last())
        .select(
            kind=pl.when(ending.str.starts_with("@")).then(TEXT + ending).otherwise(datatype),
            text=name.str.strip_suffix('"' + ending).str.strip_prefix('"'),
        )
    )
