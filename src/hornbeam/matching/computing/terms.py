"""The functions of RDF terms. They take values and nodes, and a node may stand for a literal."""

import numpy as np
import polars as pl

from hornbeam.graph.columns import NODE
from hornbeam.graph.datatypes import DATES, DURATIONS, NUMERIC, are_ill_typed, canonical
from hornbeam.graph.iris import BLANK
from hornbeam.graph.ordering import INSTANT, PLACE, order_values
from hornbeam.graph.terms import datatypes_of, literal_values
from hornbeam.graph.times import moments
from hornbeam.graph.values import BOOLEAN, TAGGED_TEXT, TEXT, UNKNOWN, XSD
from hornbeam.matching.computing.columns import TermColumn, term_codes, terms_with
from hornbeam.runtime.arrays import Longs

_KIND, _TEXT = pl.col("kind"), pl.col("text")
_IS_TAGGED = _KIND.str.starts_with(TAGGED_TEXT)
_ZONE_SECONDS = 14 * 3600
"""A time with no zone may lie this far to either side of UTC."""

_FAMILIES = {
    **{XSD + name: XSD + "decimal" for name in NUMERIC},
    **{XSD + name: XSD + "duration" for name in DURATIONS},
    **{XSD + name: XSD + name for name in (*DATES, "time", "gYear", "string", "boolean")},
    XSD + "dateTimeStamp": XSD + "dateTime",
}
"""The datatypes that have an order. Two literals compare only within a family."""


def of_terms(function: str, first: TermColumn, second: TermColumn | None = None) -> TermColumn:
    ours = _opened(first)
    if second is None:
        result = pl.when(_TEXT.is_not_null()).then(_of_one(function, first.table, ours.table))
        return terms_with(TEXT, ours.table.select(result).to_series(), first.rows)
    theirs, words = _opened(second), ["false", "true"]
    if function == "same_term":
        answers = np.equal(*term_codes(_with_datatypes(ours), _with_datatypes(theirs)))
    elif function == "has_datatype":
        datatypes = terms_with(TEXT, _valid_datatypes(ours.table), ours.rows)
        answers = np.equal(*term_codes(datatypes, terms_with(TEXT, theirs.table["text"], theirs.rows)))
    else:
        answers, words = _order(ours, theirs), ["<", "=", ">", "none"]
    answers = np.where(first.are_defined & second.are_defined, answers, len(words))
    return terms_with(TEXT if function == "compare" else BOOLEAN, pl.Series([*words, None]), answers)


def _opened(column: TermColumn) -> TermColumn:
    """With its literal in place of each node that stands for one."""
    if not (names := column.texts_where((_KIND == NODE) & _TEXT.str.starts_with('"'))).count():
        return column
    table = literal_values(names).with_columns(pl.col(old.name).fill_null(old) for old in column.table)
    return TermColumn(table, column.rows)


def _of_one(function: str, given: pl.DataFrame, opened: pl.DataFrame) -> pl.Expr:
    match function:
        case "name":
            return _TEXT
        case "kind":
            return (
                pl.when(_KIND.ne(given["kind"]))
                .then(pl.lit("literal"))
                .when((_KIND == NODE) & _TEXT.str.starts_with(BLANK))
                .then(pl.lit("blank"))
                .when(_IS_TAGGED)
                .then(pl.lit(TEXT))
                .otherwise(_KIND)
            )
        case "language":
            return pl.when(_IS_TAGGED).then(_KIND.str.strip_prefix(TAGGED_TEXT)).otherwise(pl.lit(""))
    return pl.when(_KIND != NODE).then(pl.lit(datatypes_of(opened)))


def _with_datatypes(column: TermColumn) -> TermColumn:
    kind = pl.when(_IS_TAGGED).then(_KIND).otherwise(pl.lit(datatypes_of(column.table)))
    return TermColumn(column.table.with_columns(kind=kind), column.rows)


def _valid_datatypes(terms: pl.DataFrame) -> pl.Series:
    """Each term's datatype. It is null for a node, and for a text that its datatype does not allow."""
    datatypes = datatypes_of(terms)
    is_valid = (terms["kind"] != NODE).to_numpy().copy()
    for datatype in terms.filter(_KIND.str.starts_with(XSD))["kind"].unique():
        rows = (terms["kind"] == datatype).arg_true()
        is_valid[rows.to_numpy()] = ~are_ill_typed(datatype, terms["text"][rows].fill_null("")).to_numpy()
    return datatypes.set(pl.Series(~is_valid), None)


def _order(left: TermColumn, right: TermColumn) -> Longs:
    """0, 1 or 2 as the left is less, equal or greater, and 3 if SPARQL's `<` would have no answer."""
    both = pl.concat([left.table, right.table])
    families = _valid_datatypes(both).replace_strict(_FAMILIES, default=None, return_dtype=pl.String)
    both = both.with_columns(kind=pl.when(families.is_null()).then(pl.lit(UNKNOWN)).otherwise(_KIND))
    both = both.with_columns(_TEXT.fill_null(""))
    ordering, is_dated = (
        order_values(canonical(both)),
        families.is_in([XSD + k for k in DATES]).fill_null(False),
    )
    places = np.where(is_dated.to_numpy(), ordering[:, INSTANT], ordering[:, PLACE]).astype(np.int64)
    codes = families.rank("dense").fill_null(0).to_numpy()
    ours, theirs = left.rows, len(left.table) + right.rows
    is_comparable = (codes[ours] == codes[theirs]) & (np.minimum(places[ours], places[theirs]) >= 0)
    if is_dated.any():
        found = moments(both["text"].set(~is_dated, None).str.strip_chars())
        seconds, has_zone = found["seconds"].fill_null(0).to_numpy(), found["has_zone"].to_numpy()
        is_far = np.abs(seconds[ours] - seconds[theirs]) > _ZONE_SECONDS
        is_comparable &= is_far | (has_zone[ours] == has_zone[theirs])
    return np.where(is_comparable, np.sign(places[ours] - places[theirs]) + 1, 3)
